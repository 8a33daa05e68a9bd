"""Measures a written file without the rack's help."""

import zipfile
from xml.etree import ElementTree

import mido
import numpy as np
import soundfile

from tests.migration.songs import TONE_PEAK, TONES_HZ

FLOOR_DB = -60


def describe(path):
    if not path.exists():
        return None
    return {".mid": _midi, ".dawproject": _dawproject}.get(path.suffix, _audio)(path)


def _audio(path):
    """`vocal` and `hum` are the levels of those tones, in dB from their level in the source."""
    frames, rate = soundfile.read(path, always_2d=True)
    seconds = len(frames) / rate
    window = np.hanning(rate // 2)
    middle = frames[rate // 4 :, 0][: len(window)] * window
    peaks = 2 * np.abs(np.fft.rfft(middle, rate)) / window.sum()
    levels = {
        name: max(20 * np.log10(peaks[hz] / TONE_PEAK + 1e-9), FLOOR_DB)
        for name, hz in TONES_HZ.items()
    }
    return {"format": soundfile.info(path).format, "rate": rate, "seconds": seconds, **levels}


def _midi(path):
    struck = (each for each in mido.MidiFile(path) if each.type == "note_on" and each.velocity)
    return {"pitches": [each.note for each in struck]}


def _dawproject(path):
    with zipfile.ZipFile(path) as archive:
        project = ElementTree.fromstring(archive.read("project.xml"))
    return {"pitches": sorted(int(note.get("key")) for note in project.iter("Note"))}
