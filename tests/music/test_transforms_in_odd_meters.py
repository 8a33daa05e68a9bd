"""Transforms count from bar lines. In 4/4 that looks the same as counting from the song's start."""

from dataclasses import replace
from random import Random

import pytest

from backline_music.notation import (
    MeterChange,
    MeterMap,
    Note,
    Signature,
    in_time_order,
    parse_key,
    parse_notes,
)
from backline_music.transforms import read_steps, transformed
from backline_music.transforms.context import SongContext
from backline_music.transforms.selection import Filter, selected


def meter_of(*signatures):
    return MeterMap(MeterChange(bar, Signature(*each)) for bar, each in enumerate(signatures, 1))


CHANGING = meter_of((7, 8), (4, 4), (5, 8), (3, 4))


def run(notes, step, meter=CHANGING, **sources):
    around = SongContext(parse_key("C"), meter, sources=sources)
    return list(transformed(notes, read_steps([step]), around, Random(0)))


def written(text):
    return list(parse_notes(text, CHANGING).notes)


QUANTIZE = {"op": "quantize", "grid": "1/4"}
SWING = {"op": "swing", "step": "1/8", "percent": 75}


@pytest.mark.parametrize(
    ("step", "before", "after"),
    [
        (QUANTIZE, "2|1.1 C4 1/4; 2|2.4 D4 1/4", "2|1 C4 1/4; 2|2 D4 1/4"),
        # The last quarter of 7/8 is cut short, and the next line is the bar's.
        (QUANTIZE, "1|7.3 C4 1/8; 1|7.8 D4 1/8", "1|7 C4 1/8; 2|1 D4 1/8"),
        (QUANTIZE | {"strength": 0.5}, "2|2.25 C4 1/4", "2|2.125 C4 1/4"),
        (QUANTIZE | {"ends": True}, "2|3.1 C4 1/2", "2|3 C4 1/2"),
        (SWING, "2|1 C4 1/8; 2|1.5 D4 1/8", "2|1 C4 1/8.; 2|1.75 D4 1/16"),
        # The odd eighth has no partner.
        (SWING, "1|7 C4 1/16; 1|7.5 D4 1/16", "1|7 C4 1/16; 1|7.5 D4 1/16"),
        (
            {"op": "accent", "pattern": "Xo", "step": "1/4", "amount": 10},
            "2|2 C4 1/4 v100; 2|3 C4 1/4 v100",
            "2|2 C4 1/4 v90; 2|3 C4 1/4 v110",
        ),
        (
            {"op": "wave", "period": "1bar", "depth": 20},
            "2|2 C4 1/4 v100; 2|3 C4 1/4 v100",
            "2|2 C4 1/4 v100; 2|3 C4 1/4 v120",
        ),
        (
            {"op": "thin", "amount": 0.5},
            "2|1 C4 1/8; 2|1.5 C4 1/8; 2|3 C4 1/8; 2|3.5 C4 1/8",
            "2|1 C4 1/8; 2|3 C4 1/8",
        ),
        ({"op": "reverse"}, "3|2 C4 1/8", "3|4 C4 1/8"),
        ({"op": "reverse"}, "1|1 C4 1/8; 2|1 D4 1/4", "1|7 D4 1/4; 2|4.5 C4 1/8"),
        ({"op": "rotate", "by": "1/8"}, "3|5 C4 1/8", "3|1 C4 1/8"),
        ({"op": "rotate", "by": "1beat"}, "2|4 C4 1/4", "2|1 C4 1/4"),
        ({"op": "shift", "by": "1bar"}, "2|1 C4 1/4", "3|1 C4 1/4"),
        ({"op": "stretch"}, "2|2 C4 1/4", "2|3 C4 1/2"),
        ({"op": "set", "length": "1bar"}, "3|1 C4 1/8", "3|1 C4 5/8"),
        (
            {"op": "echo", "delay": "1beat", "repeats": 1, "decay": 0.5},
            "2|1 C4 1/8 v100",
            "2|1 C4 1/8 v100; 2|2 C4 1/8 v50",
        ),
    ],
)
def test_a_step_counts_from_the_bar_that_the_notes_are_in(step, before, after):
    assert run(written(before), step) == written(after)


def test_a_groove_carries_over_by_the_place_in_the_bar():
    step = {"op": "groove", "source": "Model", "grid": "1/4"}
    grooved = run(written("4|2 C4 1/8; 4|3 C4 1/8"), step, Model=written("2|2.25 C4 1/8"))
    assert grooved == written("4|2.25 C4 1/8; 4|3 C4 1/8")


def test_beats_are_those_of_each_bar_even_when_played_early():
    notes = written("1|2 C4 1/8; 1|7.95 D4 1/8; 2|1.5 E4 1/8; 2|2 F4 1/8; 3|2 G4 1/8; 3|3 A4 1/8")
    chosen = selected(notes, Filter(beats=[1, 2]), None, CHANGING, {})
    assert [note.pitch for note in chosen] == [60, 62, 65, 67]


@pytest.mark.parametrize("signature", [(4, 4), (7, 8), (5, 4)], ids=str)
@pytest.mark.parametrize(
    "step",
    [
        {"op": "quantize", "grid": "1/8t", "ends": True},
        {"op": "rotate", "by": "1/4"},
        {"op": "arpeggiate", "step": "1/8"},
        {"op": "accent", "step": "1/8"},
        SWING,
        *({"op": op} for op in ("wave", "thin", "reverse", "stretch", "ramp", "echo", "strum")),
    ],
    ids=lambda step: step["op"],
)
def test_a_pickup_bar_changes_nothing_after_it(step, signature):
    plain, after_pickup = meter_of(signature), meter_of((3, 16), signature)
    pickup = after_pickup.bar_start(2)

    def later(notes):
        return [replace(note, start=note.start + pickup) for note in notes]

    for random in map(Random, range(10)):
        notes = in_time_order(
            Note(random.randrange(plain.bar_start(4)), random.randint(100, 1500), pitch, 80)
            for pitch in range(48, 72)
        )
        assert run(later(notes), step, after_pickup) == later(run(notes, step, plain))
