"""Transforms: worked examples, and what holds for any notes."""

from itertools import pairwise
from random import Random

import pytest

from backline_music.notation import (
    SCALES,
    WHOLE,
    Key,
    MeterMap,
    Note,
    Span,
    in_time_order,
    parse_key,
    parse_notes,
)
from backline_music.transforms import TRANSFORMS, read_steps, transformed
from backline_music.transforms.context import SongContext
from backline_music.transforms.selection import Filter, selected
from backline_service.errors import RackError

C_MAJOR = parse_key("C")
SEEDS = range(25)


def run(notes, *steps, key=C_MAJOR, seed=0, **around):
    return transformed(notes, read_steps(steps), SongContext(key, **around), Random(seed))


def written(text):
    return parse_notes(text).notes


def some_notes(seed, key=None, grid=240):
    """Four bars in which no pitch overlaps itself."""
    random, notes = Random(seed), {}
    for _ in range(30):
        pitch = key.pitch(key.degree(random.randint(52, 76))) if key else random.randint(48, 84)
        start = random.randrange(0, 4 * WHOLE - 480, grid)
        notes[start // 960, pitch] = Note(
            start, min(480, 960 - start % 960), pitch, random.randint(30, 110)
        )
    return in_time_order(notes.values())


@pytest.mark.parametrize(
    ("step", "before", "after"),
    [
        ({"op": "transpose", "semitones": 1, "octaves": -1}, "C4", "C#3"),
        ({"op": "transpose", "degrees": 2}, "C4+D4+B4", "E4+F4+D5"),
        ({"op": "harmonize", "degrees": -2}, "C4", "1|1 C4; 1|1 A3 v85"),
        ({"op": "snap", "key": "A minor pentatonic"}, "F4+B4+C5", "E4+C5"),
        ({"op": "change_key", "to": "Cm"}, "C4+E4+A4", "C4+Eb4+Ab4"),
        ({"op": "change_key", "to": "A"}, "C4+E4", "A3+C#4"),
        ({"op": "invert"}, "C4 1/4 D4 E4", "C4 1/4 B3 A3"),
        ({"op": "invert", "chromatic": True, "axis": 60}, "E4", "Ab3"),
        ({"op": "fold", "low": "C3", "high": "B3"}, "C1+E6", "C3+E3"),
        ({"op": "revoice"}, "C4+E4+G4 1/2 F4+A4+C5", "C4+E4+G4 1/2 C4+F4+A4"),
        ({"op": "revoice", "voicing": "drop2"}, "C4+E4+G4+B4", "G3+C4+E4+B4"),
        ({"op": "revoice", "voicing": "keep", "inversion": 1}, "C4+E4+G4", "E4+G4+C5"),
        ({"op": "quantize", "grid": "1/8", "strength": 0.5}, "1|1.75 C4", "1|1.625 C4"),
        ({"op": "quantize", "ends": True}, "1|1.05 C4 10p", "C4 1/16"),
        ({"op": "swing", "percent": 75, "step": "1/8"}, "C4 1/8 D4", "C4 1/8. D4 1/16"),
        ({"op": "strum", "gap": "1/16"}, "C4+E4", "1|1 C4; 1|1.25 E4 1/8."),
        ({"op": "shift", "by": "-1/8"}, "1|2 C4", "1|1.5 C4"),
        ({"op": "rotate", "by": "1/2"}, "1|4 C4", "1|2 C4"),
        ({"op": "reverse"}, "C4 1/2 D4 1/4", "1|2 D4 1/4 C4 1/2"),
        ({"op": "stretch"}, "2|1 C4 1/4 D4", "2|1 C4 1/2 D4"),
        ({"op": "set", "pitch": "clap", "chance": 50, "cents": -7}, "snare", "clap -7c 50%"),
        ({"op": "delete"}, "C4", ""),
        ({"op": "legato"}, "1|1 C4+E4 1/16; 1|3 G4", "C4+E4 1/2 G4 1/16"),
        ({"op": "gate"}, "C4", "C4 1/8"),
        ({"op": "join"}, "C4 1/4 C4 D4", "C4 1/2 D4 1/4"),
        ({"op": "echo", "delay": "1/4", "repeats": 2, "decay": 0.5}, "C4", "C4 1/4 C4 v50 C4 v25"),
        ({"op": "thin", "amount": 0.5}, "C4 1/8 D4 E4 F4", "C4 1/8 r E4"),
        ({"op": "ratchet", "count": 3}, "C4", "C4 1/8t C4 C4"),
        ({"op": "arpeggiate", "order": "updown"}, "C4+E4+G4", "C4 1/16 E4 G4 E4"),
        ({"op": "velocity", "compress": 0.5, "add": 5}, "C4 v40 D4 v80", "C4 v55 D4 v75"),
        ({"op": "ramp", "from": 20, "to": 100}, "C4 1/4 C4 C4", "C4 v20 C4 v60 C4 v100"),
        ({"op": "accent", "pattern": "Xo."}, "C4 1/16 C4 C4", "C4 1/16 v118 C4 v82 C4 v100"),
        ({"op": "wave", "period": "1/2"}, "C4 1/4 C4", "C4 v80 C4 v120"),
        ({"op": "ornament", "kind": "turn"}, "C4", "D4 1/32 v85 C4 B3 C4 5/32 v100"),
        ({"op": "ornament", "kind": "trill"}, "E4 1/8", "E4 1/32 v85 F4 E4 1/16 v100"),
        ({"op": "ornament", "kind": "passing"}, "C4 1/4 E4", "C4 1/8 D4 v85 E4 1/4 v100"),
    ],
    ids=lambda value: value["op"] if isinstance(value, dict) else "",
)
def test_a_worked_example(step, before, after):
    assert run(written(before), step) == written(after)


@pytest.mark.parametrize(
    ("step", "back"),
    [
        ({"op": "transpose", "semitones": 7}, {"op": "transpose", "semitones": -7}),
        ({"op": "transpose", "degrees": 3}, {"op": "transpose", "degrees": -3}),
        ({"op": "invert", "axis": "E4"},) * 2,
        ({"op": "invert", "axis": "E4", "chromatic": True},) * 2,
        ({"op": "reverse"},) * 2,
        ({"op": "shift", "by": "1/8t"}, {"op": "shift", "by": "-1/8t"}),
        ({"op": "rotate", "by": "3beats"}, {"op": "rotate", "by": "-3beats"}),
        ({"op": "stretch", "factor": 2}, {"op": "stretch", "factor": 0.5}),
        (
            {"op": "change_key", "to": "E dorian"},
            {"op": "change_key", "key": "E dorian", "to": "C"},
        ),
        ({"op": "humanize", "velocity": 0, "timing": 100}, {"op": "quantize"}),
        ({"op": "swing", "percent": 66}, {"op": "quantize", "ends": True}),
    ],
    ids=lambda step: step["op"],
)
def test_a_step_can_be_taken_back(step, back):
    for seed in SEEDS:
        notes, span = some_notes(seed, C_MAJOR), Span(0, 4 * WHOLE)
        there = run(notes, step, span=span)
        assert there != notes
        assert run(there, back, span=span) == notes


@pytest.mark.parametrize("scale", SCALES.values(), ids=lambda scale: scale.name)
def test_steps_in_key_stay_in_key(scale):
    steps = [
        {"op": "transpose", "degrees": -4},
        {"op": "harmonize", "degrees": 2},
        {"op": "invert"},
    ]
    steps += [{"op": "ornament", "kind": kind} for kind in ("turn", "trill", "passing", "slide")]
    for seed in range(4):
        key = Key(seed * 5 % 12, scale)
        snapped = run(some_notes(seed), {"op": "snap"}, key=key)
        assert run(snapped, {"op": "snap"}, key=key) == snapped
        for step in steps:
            assert {note.pitch % 12 for note in run(snapped, step, key=key)} <= key.classes


def test_steps_after_a_change_of_key_work_in_the_new_key():
    steps = {"op": "change_key", "to": "E"}, {"op": "transpose", "degrees": 2}, {"op": "snap"}
    assert run(written("C4 1/4 D4"), *steps) == written("G#4 1/4 A4")


def test_fold_revoice_and_quantize_keep_what_they_should():
    def harmony(notes):
        return {(note.start, note.pitch % 12) for note in notes}

    for seed in SEEDS:
        notes = some_notes(seed, grid=960)
        folded = run(notes, {"op": "fold", "low": "G3", "high": "F#4"})
        assert all(55 <= note.pitch <= 66 for note in folded)
        assert harmony(folded) == harmony(notes)
        for voicing in ("smooth", "close", "open", "drop2"):
            assert harmony(run(notes, {"op": "revoice", "voicing": voicing})) == harmony(notes)
        triplets = run(some_notes(seed, grid=1), {"op": "quantize", "grid": "1/8t"})
        assert all(note.start % 320 == 0 for note in triplets)


def test_humanize_is_seeded_bounded_and_stays_in_its_region():
    notes = tuple(Note(WHOLE * bar, 240, 60) for bar in range(1, 40))
    takes = [run(notes, {"op": "humanize"}, seed=seed) for seed in (1, 1, 2)]
    assert takes[0] == takes[1] != takes[2]
    moves = [new.start - old.start for old, new in zip(notes, takes[0], strict=True)]
    assert -16 <= min(moves) < 0 < max(moves) <= 16
    starts = [note.start for note in notes]
    held = run(notes, {"op": "humanize"}, region_starts=starts)
    assert all(new.start >= old.start for old, new in zip(notes, held, strict=True))


def test_a_groove_carries_swing_and_accents_over():
    straight = written("C4 1/16 " + "C4 " * 15)
    model = run(straight, {"op": "swing", "percent": 70}, {"op": "accent", "pattern": "Xo"})
    copied = run(straight, {"op": "groove", "source": "Hats"}, sources={"Hats": model})
    assert [(n.start, n.velocity) for n in copied] == [(n.start, n.velocity) for n in model]


@pytest.mark.parametrize("name", TRANSFORMS)
def test_any_settings_give_playable_notes_or_a_refusal(name):
    random, results = Random(name), 0
    texts = {"pitch": ["C4", "127"], "key": ["F#m", "C blues"], "pattern": ["Xo"], "source": ["S"]}
    texts |= {"to": texts["key"], "axis": texts["pitch"], "low": ["0", "C3"], "high": ["C6"]}
    for seed in range(30):
        step = {"op": name}
        for option in TRANSFORMS[name].options:
            numbers = option.limits and [*option.limits, min(2, option.limits[1])]
            flags = isinstance(option.default, bool) and [True, False]
            values = numbers or flags or option.choices or texts.get(option.name)
            if seed % 3 == 0 or random.random() < 0.7:
                step[option.name] = random.choice(values or ["1p", "1/16", "3bars", "-1/4", "?"])
        notes = some_notes(seed, grid=random.choice([1, 240, 960]))
        try:
            after = run(notes, step, sources={"S": notes})
        except RackError as refusal:
            assert refusal.message.startswith(f"Step 1 ({name}): ")
            continue
        results += 1
        assert all(n.start >= 0 and n.length >= 1 and 1 <= n.velocity <= 127 for n in after)
        assert all((a.start, a.pitch) < (b.start, b.pitch) for a, b in pairwise(after))
    assert results


@pytest.mark.parametrize(
    ("where", "pitches"),
    [
        (Filter(pitches=["E4", "67"]), [64, 67]),
        (Filter(low="E4", high="G4"), [64, 67]),
        (Filter(max_velocity=50), [67]),
        (Filter(min_length="1/4"), [60, 64]),
        (Filter(max_length="1/8", min_velocity=51), [69]),
        (Filter(beats=[2.5]), [69]),
        (Filter(voice="bottom", beats=[1]), [60]),
    ],
)
def test_the_filter(where, pitches):
    notes = written("C4+E4 1/4 G4 1/8 v40 A4 v90")
    assert [note.pitch for note in selected(notes, where, None, MeterMap(), {})] == pitches
