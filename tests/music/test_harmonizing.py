import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backline_music.harmony import tones
from backline_music.notation import (
    SCALES,
    Key,
    MeterChange,
    MeterMap,
    Note,
    Span,
    parse_chart,
    parse_key,
    parse_pitch,
    parse_signature,
)
from backline_music.theory.chord_finding import chords_to_follow
from backline_music.theory.harmonizing import harmonizations, harmonize, is_tune

METER, EIGHT_BARS, G = MeterMap(), Span(0, 8 * 3840), parse_key("G")


def line(text):
    """Quarter notes, each `-` holding one for another beat."""
    notes = []
    for beat, word in enumerate(text.replace("|", " ").split()):
        if word == "-":
            notes[-1] = Note(notes[-1].start, notes[-1].length + 960, notes[-1].pitch)
        else:
            notes.append(Note(beat * 960, 960, parse_pitch(word)))
    return notes


TUNE = line(
    "G4 G4 B4 D5 | E5 E5 D5 - | C5 C5 B4 B4 | A4 A4 G4 - |"
    "D5 C5 B4 G4 | C5 B4 A4 - | G4 B4 A4 F#4 | G4 - - -"
)


def test_each_chart_holds_the_downbeats_notes_and_closes_from_v_to_i():
    found = list(harmonizations(TUNE, EIGHT_BARS, METER, G))
    assert len(found) >= 3
    for _, harmony in found:
        downbeats = [note for note in TUNE if not note.start % 3840]
        assert all(
            n.pitch % 12 in tones(harmony.slot_at(n.start).chord)
            or harmony.slot_at(n.start).chord.root == 2
            for n in downbeats
        )
        assert [slot.chord.root for slot in harmony.slots[-2:]] == [2, 7]
        assert harmony.slot_at(2 * 3840).chord.symbol in ("C", "Am", "Cmaj7", "Am7")


def test_a_seed_repeats_its_chart_and_other_seeds_give_others():
    def chart(seed):
        return chords_to_follow(TUNE, EIGHT_BARS, METER, G, seed).chart(EIGHT_BARS, METER)

    assert chart(3) == chart(3)
    assert len({chart(seed) for seed in range(10)}) >= 5
    assert all(chart(seed).endswith("D | G") for seed in range(10))


@pytest.mark.parametrize(
    ("text", "key", "ending"),
    [
        ("A4 C5 E5 C5 | D5 F5 D5 - | B4 - G#4 B4 | A4 - - -", "Am", "E | Am"),
        ("C5 E5 G5 E5 | F5 A5 F5 - | E5 - C5 E5 | D5 - - -", "C", "C | G"),
    ],
)
def test_a_minor_tune_gets_a_major_dominant_and_an_open_one_a_half_close(text, key, ending):
    span = Span(0, 4 * 3840)
    assert harmonize(line(text), span, METER, parse_key(key)).chart(span, METER).endswith(ending)


def test_a_bass_line_and_chords_are_no_tune():
    assert is_tune(TUNE)
    assert not is_tune([Note(n.start, n.length, n.pitch - 36) for n in TUNE])
    assert not is_tune([*TUNE, *(Note(n.start, n.length, n.pitch - 4) for n in TUNE)])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(
        st.builds(Note, st.integers(0, 11_000), st.integers(1, 5000), st.integers(0, 127)),
        min_size=1,
        max_size=12,
    ),
    st.sampled_from(["4/4", "3/4", "6/8", "9/8", "5/4", "7/8", "1/4", "2/2"]),
    st.builds(Key, st.integers(0, 11), st.sampled_from(list(SCALES.values()))),
)
def test_any_notes_get_charts_that_read_back(notes, signature, key):
    meter = MeterMap([MeterChange(1, parse_signature(signature))])
    span = Span(0, meter.ceil_to_bar(16_000))
    for _, harmony in harmonizations(notes, span, meter, key, seed=1):
        assert harmony.slots
        assert parse_chart(harmony.chart(span, meter), meter).slots == harmony.slots
