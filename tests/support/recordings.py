"""Files as a desk's or a field recorder writes them."""

import struct

import numpy as np
import soundfile

RATE = 48_000


def tone(hz, seconds, rate=RATE):
    """At -15.05 dBFS RMS."""
    return (0.25 * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)).astype("f4")


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def desk_recording(path, channels, names=()):
    """One WAV with no channel mask. The names go in iXML, last channel first."""
    soundfile.write(path, np.column_stack(channels), RATE, "PCM_24")
    tracks = "".join(
        f"<TRACK><CHANNEL_INDEX>{number + 8}</CHANNEL_INDEX><INTERLEAVE_INDEX>{number}"
        f"</INTERLEAVE_INDEX><NAME>{name}</NAME></TRACK>"
        for number, name in reversed(list(enumerate(names, 1)))
    )
    xml = (
        f'<?xml version="1.0" encoding="UTF-8"?><BWFXML><TRACK_LIST>{tracks}</TRACK_LIST></BWFXML>'
    )
    body = (chunk(b"iXML", xml.encode() + bytes(7)) if names else b"") + path.read_bytes()[12:]
    path.write_bytes(chunk(b"RIFF", b"WAVE" + body))


def with_stated_length(path, size):
    content = bytearray(path.read_bytes())
    name, order = (b"SSND", "big") if content.startswith(b"FORM") else (b"data", "little")
    at = content.index(name) + 4
    content[at : at + 4] = size.to_bytes(4, order)
    path.write_bytes(content)
