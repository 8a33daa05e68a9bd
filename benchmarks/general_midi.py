"""All 128 General MIDI programs beside FluidSynth, and what a recorded piano costs a render."""

import statistics

import numpy as np

from backline_music.midi.general_midi import PROGRAM_NAMES
from benchmarks.measuring import processor_seconds, report
from tests.opendaw import general_midi
from tests.opendaw.daw_client import Song
from tests.support.rack import running_rack

AT_ONCE = 16
PIANO_PART = {"chords": "Am7 | Fmaj7 | C | G", "repeat": 4}


def run(folder):
    rows = []
    with running_rack(folder / "workspace", services="opendaw") as rack:
        for first in range(0, 128, AT_ONCE):
            programs = range(first, first + AT_ONCE)
            ours, theirs = general_midi.ours(rack, programs), general_midi.theirs(folder, programs)
            rows += [
                x
                for pair in zip(ours, theirs, strict=True)
                for x in general_midi.differences(*pair)
            ]
        costs = [_cpu_s(rack, "grand piano", x) - _cpu_s(rack, "sine", x) for x in range(3)]
    agrees = general_midi.agreement(rows)[1]
    for what, column in zip(
        ("level at the attack", "level after 1 s", "pitch"), agrees.T, strict=True
    ):
        report(f"of {len(rows)} notes, agreeing in {what}", 100 * column.mean(), "%", at_least=95)
    whole = agrees.reshape(128, -1).all(axis=1)
    report("programs that agree in every note", 100 * whole.mean(), "%", at_least=95)
    print(f"    not: {', '.join(np.array(PROGRAM_NAMES)[~whole])}")
    report("CPU that a piano adds to a 32 s render", statistics.median(costs), "s", under=1)


def _cpu_s(rack, sound, take):
    song = Song(rack)
    song.add("Keys", sound, **PIANO_PART)
    song.mix(items=[{"track": "Keys", "db": -take}])
    before = processor_seconds(rack)
    song.render()
    return processor_seconds(rack) - before
