"""Chords for folk tunes, against those printed with them, the tonic alone and bar-by-bar fitting.

It reads the ABC files in the folder BACKLINE_TUNES, or else in ../shared/data/nottingham. The costs
were set on the even-numbered tunes, and the odd-numbered ones are scored.
"""

import os
from bisect import bisect_right
from pathlib import Path
from statistics import fmean

from backline_music.harmony import Harmony, bars_of, diatonic_chord, tones
from backline_music.notation import ChordSlot, MeterChange, MeterMap, Span, parse_key
from backline_music.theory.chord_finding import find_chords
from backline_music.theory.harmonizing import harmonize
from benchmarks.folk_tunes import read_tunes
from benchmarks.measuring import report

TUNES = Path(os.environ.get("BACKLINE_TUNES", Path(__file__).parents[2] / "shared/data/nottingham"))
MEASURES = (
    "time with the printed root and third",
    "downbeats whose note is in the chord",
    "tunes that close V-I, of those printed so",
)


def tonic_alone(notes, span, meter, key):
    return Harmony([ChordSlot(span.start, span.length, diatonic_chord(key, 0))], key)


METHODS = {
    "the tonic alone": tonic_alone,
    "the best triad for each bar": lambda *tune: find_chords(*tune, plain=True),
    "harmonize": harmonize,
    "harmonize with a seed": lambda *tune: harmonize(*tune, seed=tune[0][0].pitch + len(tune[0])),
}


def run(folder):
    tunes = read_tunes(TUNES)[1::2]
    if not tunes:
        print(f"  There are no ABC tunes in {TUNES}. Set BACKLINE_TUNES.")
        return
    report("tunes", len(tunes), "")
    for name, method in METHODS.items():
        for what, share in zip(MEASURES, shares(tunes, method), strict=True):
            report(f"{name}: {what}", 100 * share, "%")


def shares(tunes, method):
    columns = zip(*(_scores(tune, method) for tune in tunes), strict=True)
    return [fmean(each for each in column if each is not None) for column in columns]


def _scores(tune, method):
    meter, key = MeterMap([MeterChange(1, tune.signature)]), parse_key(tune.key)
    span = Span(0, meter.ceil_to_bar(tune.notes[-1].end))
    harmony, changes = method(tune.notes, span, meter, key), [at for at, *_ in tune.chords]

    def chord_at(pulse):
        slot = harmony.slot_at(pulse)
        return slot and (slot.chord.root, 3 in slot.chord.intervals)

    def closes(roots):
        distinct = [root for at, root in enumerate(roots) if roots[at + 1 : at + 2] != [root]]
        return distinct[-2:] == [(key.tonic + 7) % 12, key.tonic]

    steps = range(changes[0], tune.notes[-1].end, tune.signature.beat_length)
    pitches = {note.start: note.pitch % 12 for note in tune.notes}
    struck = [bar.start for bar in bars_of(span, meter) if bar.start in pitches]
    slots = [(pitches[at], harmony.slot_at(at)) for at in struck]
    is_printed_so = closes([root for _, root, _ in tune.chords])
    return (
        fmean(chord_at(at) == tune.chords[bisect_right(changes, at) - 1][1:] for at in steps),
        fmean(bool(slot) and pitch in tones(slot.chord) for pitch, slot in slots),
        closes([slot.chord.root for slot in harmony.slots]) if is_printed_so else None,
    )
