"""Keys, scales and Roman numerals."""

import pytest

from backline_music.notation import (
    SCALES,
    Key,
    chord_on,
    numeral_of,
    parse_chart,
    parse_chord,
    parse_chords,
    parse_key,
    read_chord,
)
from backline_service.errors import InvalidArgument


@pytest.mark.parametrize(
    ("text", "name"),
    {
        "C": "C major",
        "Am": "A minor",
        "bbm": "Bb minor",
        "BM": "B major",
        "F♯ Minor": "F# minor",
        "E flat major": "Eb major",
        "\ufeffd DORIAN\r\n": "D dorian",
        "Bblues": "B blues",
        "Bb blues": "Bb blues",
        "A harmonic-minor": "A harmonic minor",
        "D#": "Eb major",
    }.items(),
)
def test_keys_as_people_write_them(text, name):
    assert str(parse_key(text)) == name


def test_an_unknown_scale_offers_the_nearest():
    with pytest.raises(InvalidArgument) as refusal:
        parse_key("D dorien")
    assert refusal.value.nearest[0] == "D dorian"


@pytest.mark.parametrize("scale", SCALES.values(), ids=lambda scale: scale.name)
def test_every_key_reads_back_and_its_degrees_are_its_notes(scale):
    for tonic in range(12):
        key = Key(tonic, scale)
        assert parse_key(str(key)) == key
        assert all(key.degree(key.pitch(degree)) == degree for degree in range(-9, 60))
        assert all(parse_chord(key.spelled(pitch)).root == pitch for pitch in range(12))


@pytest.mark.parametrize(
    ("key", "numerals", "symbols"),
    [
        ("C", "I ii iii IV V7 vi vii°", "C Dm Em F G7 Am B°"),
        ("Am", "i iiø7 III iv V VI VII vii°7", "Am Bø7 C Dm E F G G#°7"),
        ("Am", "bIII bVI bVII bII #iv°", "C F G Bb D#°"),
        ("C", "bVII bVI iv Imaj7 ii9 imaj7 IVadd9", "Bb Ab Fm Cmaj7 Dm9 Cmmaj7 Fadd9"),
        ("C", "V7/V V/ii vii°7/V ii7/IV", "D7 A F#°7 Gm7"),
        ("C", "I/3 IV/5 I64 V65 V43 V42 I6 iim7", "C/E F/G C/G G7/B G7/D G7/F C6 Dm7"),
        ("Eb", "I IV ii7 Bb7", "Eb Ab Fm7 Bb7"),
        ("D dorian", "i7 IV7 VII", "Dm7 G7 C"),
        ("E minor pentatonic", "i VI", "Em C"),
    ],
)
def test_numerals_name_the_chords_that_a_musician_means(key, numerals, symbols):
    chart = parse_chart(f"key {key}: {numerals}")
    assert " ".join(slot.chord.symbol for slot in chart.slots) == symbols
    assert parse_chords(numerals, key=parse_key(key)) == parse_chords(symbols)


def test_a_chart_can_change_key():
    chart = parse_chart("Key: C\r\nI | V\r\nKEY = F#m: i | Ⅴ")
    assert [slot.chord.symbol for slot in chart.slots] == ["C", "G", "F#m", "C#"]
    assert str(chart.key) == "C major"


@pytest.mark.parametrize(
    ("text", "words"),
    [("I | V", "needs a key"), ("key H: I", "not a key"), ("key C: Vxyz", "not a chord")],
)
def test_bad_numerals_name_the_cause(text, words):
    with pytest.raises(InvalidArgument, match=words):
        parse_chart(text)


@pytest.mark.parametrize("key", ["C", "F#m", "Eb dorian", "B lydian", "G locrian", "A altered"])
def test_every_chord_survives_the_trip_through_its_numeral(key):
    key = parse_key(key)
    for quality in ["", "m", "7", "m7", "maj7", "mMaj7", "dim", "m7b5", "ø7", "5", "m6", "7#9"]:
        for root in range(12):
            for bass in (root, root + 4, root + 10):
                chord = chord_on(key, root, quality, bass)
                for again in (read_chord(numeral_of(chord, key), key), parse_chord(chord.symbol)):
                    assert (again.root, again.intervals) == (chord.root, chord.intervals)
                    assert again.bass == chord.bass
