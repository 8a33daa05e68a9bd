import contextlib
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backline_music import notation
from backline_music.notation import (
    MeterChange,
    MeterMap,
    Note,
    Signature,
    format_grid,
    format_notes,
    in_time_order,
    parse_grid,
    parse_notes,
    parse_pitch,
)
from backline_service.errors import InvalidArgument, LimitExceeded, RackError

BAR = 3840
PARSERS = {
    "position": notation.parse_position,
    "length": notation.parse_length,
    "range": notation.parse_range,
    "pitch": parse_pitch,
    "notes": parse_notes,
    "grid": parse_grid,
    "chords": notation.parse_chords,
    "numerals": notation.parse_chords,
}

signatures = st.builds(Signature, st.integers(1, 13), st.sampled_from([2, 4, 8, 16]))
meters = st.lists(st.builds(MeterChange, st.integers(1, 6), signatures), max_size=3).map(MeterMap)
any_note = st.builds(
    Note,
    st.integers(0, 8 * BAR),
    st.integers(1, 2 * BAR),
    st.integers(0, 127),
    st.integers(1, 127),
    st.just(0.0) | st.floats(-50, 50),
    st.just(100) | st.integers(0, 100),
)
drum_hit = st.builds(
    Note,
    st.integers(0, 64).map(lambda n: n * 240) | st.integers(0, 48).map(lambda n: n * 320),
    st.sampled_from([60, 240, 320, 480, BAR, 3 * BAR]),
    st.sampled_from([35, 36, 42, 46, 100]),
    st.sampled_from([100, 127, 50, 83]),
)


@pytest.mark.parametrize(
    ("text", "pitch"),
    {
        "C4": 60, "a4": 69, "F♯3": 54, "B♭2": 46, "bb2": 46, "BB2": 46, "b2": 47, "Cb4": 59,
        "B#3": 60, "C##4": 62, "C-1": 0, "G9": 127, "64": 64, "Kick": 36, "Open Hat": 46,
        "closed_hihat": 42, "Hi-Mid Tom": 48, "clap": 39,
    }.items(),
)  # fmt: skip
def test_pitches(text, pitch):
    assert parse_pitch(text) == pitch


def test_a_misspelt_drum_offers_the_nearest():
    with pytest.raises(InvalidArgument) as refusal:
        parse_notes("1|1 snair")
    assert refusal.value.nearest[0] == "snare"


def test_an_event_with_everything():
    assert parse_notes("2|1.5 C4+E4 1/8. v90 -12.5c 75%").notes == (
        Note(BAR + 480, 720, 60, 90, -12.5, 75),
        Note(BAR + 480, 720, 64, 90, -12.5, 75),
    )


def test_position_length_and_velocity_carry_over_but_cents_and_chance_do_not():
    assert parse_notes("C4 1/8t v80 +5c 50% D4 r\nE4 1 beat").notes == (
        Note(0, 320, 60, 80, 5, 50),
        Note(320, 320, 62, 80),
        Note(960, 960, 64, 80),
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff1|1\tC4+Eb4\t1/4\r\n\r\n1|2 open-hat 1/8\r\n",
        "“1|1 [c4, e♭4] ¼; 1|2 Open Hat ⅛”",
        "# intro\n1 | 1\u00a0C4 + Eb4 1/4  # a third\n46 1/8",
        "```text\r\nC4+Eb4 1 beat open hat 1/8\r\n```",
        "1|1, 60+63, 1/4, V100, 1|2, 46, 1/8",
    ],
)
def test_text_as_people_paste_it(text):
    assert parse_notes(text).notes == (Note(0, 960, 60), Note(0, 960, 63), Note(960, 480, 46))


@pytest.mark.parametrize(
    ("line", "token", "fix"),
    [
        ("1|1 200", "200", "0 to 127"),
        ("1|1 A9", "A9", "0 to 127"),
        ("1|1 C", "C", "such as C4"),
        ("1|1 C4 v0", "v0", "1 to 127"),
        ("1|1 C4 v128", "v128", "1 to 127"),
        ("1|1 C4 1/4 100", "100", "v100"),
        ("5 C4 1/4", "C4", "5|1"),
        ("1|1 C4 0.5", "0.5", "1/4"),
        ("1|1 C4 E4 G4 1/2", "E4", "C4+E4"),
        ("1/8 C4 1/4 D4", "1/4", "pitch first"),
        ("1|1 C4 +60c", "+60c", "+50c"),
        ("1|1 C4 101%", "101%", "100%"),
        ("1|5 C4", "1|5", "2|1"),
        ("1|1 1/4", "1/4", "no pitch"),
    ],
)
def test_errors_name_the_line_the_token_and_the_fix(line, token, fix):
    with pytest.raises(InvalidArgument) as refusal:
        parse_notes(f"C4\r\n\r\n{line}")
    assert refusal.value.message.startswith(f"Line 3, at '{token}': ")
    assert fix in refusal.value.message


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("C4", 0, BAR),
        ("C4 2bars", 0, 2 * BAR),
        ("1|4.5 C4 1/4", 0, BAR),
        ("C4 1/1 r", 0, 2 * BAR),
        ("5|2 C4", 4 * BAR, 5 * BAR),
        ("C4 1/8 D4 end", 0, 960),
        ("C4; 3|1 end", 0, 2 * BAR),
        ("", 0, 0),
    ],
)
def test_the_span_includes_rests(text, start, end):
    pattern = parse_notes(text)
    assert (pattern.start, pattern.end) == (start, end)


def test_placing_moves_and_repeats_the_span():
    placed = parse_notes("2|2 C4").placed(at=BAR, repeat=2)
    assert [note.start for note in placed.notes] == [2 * BAR + 960, 3 * BAR + 960]
    assert (placed.start, placed.end) == (2 * BAR, 4 * BAR)
    with pytest.raises(LimitExceeded, match="100,000 notes"):
        parse_grid("hat xxxxxxxxxxxxxxxx").placed(repeat=9000)


@settings(derandomize=True, deadline=None)
@given(st.lists(any_note | drum_hit, max_size=30), meters, st.booleans())
def test_any_notes_print_and_parse_back_as_text_and_as_a_grid(notes, meter, drums):
    notes += notes[:2]
    assert parse_notes(format_notes(notes, meter, drums=drums), meter).notes == in_time_order(notes)
    grid = format_grid(notes, meter, drums=drums)
    assert parse_grid(grid.text, meter).notes == in_time_order(notes)


@pytest.mark.parametrize("topic", notation.REFERENCE, ids=lambda topic: topic.topic)
def test_every_example_in_the_reference_parses(topic):
    parsed = PARSERS[topic.topic](topic.example)
    assert getattr(parsed, "notes", parsed)


def test_every_example_in_the_manual_parses():
    manual = (Path(__file__).parents[2] / "docs/reference/daw-notation.md").read_text("utf-8")
    examples = dict(re.findall(r"```(\w+)\n(.*?)```", manual, re.DOTALL))
    bars = {kind: PARSERS[kind](text).length / BAR for kind, text in examples.items()}
    assert bars == {"notes": 2, "grid": 4, "chords": 10, "numerals": 8}


PIECES = [*"0149|/.:;+-*%#()[]_ \nxXoCbtcsrv²٣", "C4", "1|1", "kick ", "step ", "end", "m7", "sus"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20))
def test_nonsense_is_only_ever_refused_in_our_own_words(text):
    for parse in PARSERS.values():
        with contextlib.suppress(RackError):
            assert parse(text) is not None
