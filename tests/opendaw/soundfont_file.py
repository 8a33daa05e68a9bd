"""Writes a small SF2 file whose presets are looped sines."""

import struct

import numpy as np

INSTRUMENT, COARSE_TUNE, SAMPLE_ID, SAMPLE_MODES = 41, 51, 53, 54


def _chunk(kind, body):
    return kind + struct.pack("<I", len(body)) + body


def _records(layout, rows):
    return b"".join(struct.pack(layout, *row) for row in rows)


def write_soundfont(path):
    """Program 0, "Sine", plays A4 at 440 Hz. Program 5, "Octave", is tuned an octave up."""
    frames = 4400
    pcm = (16000 * np.sin(2 * np.pi * np.arange(frames) / 100)).astype("<i2").tobytes()
    presets = [(b"Sine", 0, 0, 0), (b"Octave", 5, 0, 1), (b"EOP", 0, 0, 2)]
    sample = (b"A4", 0, frames, 0, frames, 44_000, 69, 0, 0, 1)
    tables = {
        b"phdr": _records("<20sHHH12x", presets),
        b"pbag": _records("<HH", [(0, 0), (1, 0), (3, 0)]),
        b"pmod": bytes(10),
        b"pgen": _records("<Hh", [(INSTRUMENT, 0), (COARSE_TUNE, 12), (INSTRUMENT, 0), (0, 0)]),
        b"inst": _records("<20sH", [(b"Sine", 0), (b"EOI", 2)]),
        # The first zone is a global one, and holds the loop.
        b"ibag": _records("<HH", [(0, 0), (1, 0), (2, 0)]),
        b"imod": bytes(10),
        b"igen": _records("<Hh", [(SAMPLE_MODES, 1), (SAMPLE_ID, 0), (0, 0)]),
        b"shdr": _records("<20s5IBbHH", [sample, (b"EOS", *[0] * 9)]),
    }
    info = {b"ifil": struct.pack("<HH", 2, 1), b"isng": b"EMU8000\0", b"INAM": b"Sines\0"}
    lists = {b"INFO": info, b"sdta": {b"smpl": pcm + bytes(92)}, b"pdta": tables}
    body = b"".join(
        _chunk(b"LIST", kind + b"".join(_chunk(*each) for each in chunks.items()))
        for kind, chunks in lists.items()
    )
    path.write_bytes(_chunk(b"RIFF", b"sfbk" + body))
    return path
