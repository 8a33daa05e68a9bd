from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backline_music.notation import (
    MeterChange,
    MeterMap,
    Signature,
    parse_chart,
    parse_chord,
    parse_chords,
    voice_chords,
)
from backline_service.errors import InvalidArgument, LimitExceeded

SPELLINGS = {
    "C CM Cmaj": (0, 4, 7),
    "Cm Cmin C- CMIN cm": (0, 3, 7),
    "C5": (0, 7),
    "C6": (0, 4, 7, 9),
    "Cm6": (0, 3, 7, 9),
    "C6/9 C69 C6add9": (0, 4, 7, 9, 14),
    "C7 Cdom7 C⁷": (0, 4, 7, 10),
    "Cmaj7 CM7 CΔ CΔ7 C∆7 Cma7 CMAJ7 CMA7": (0, 4, 7, 11),
    "Cm7 C-7 Cmi7 CMI7 C–7": (0, 3, 7, 10),
    "CmMaj7 Cm(maj7) CmM7 C-Δ7": (0, 3, 7, 11),
    "Cm7b5 Cø Cø7 Cm7(♭5) Cm7-5": (0, 3, 6, 10),
    "Cdim C° Co": (0, 3, 6),
    "Cdim7 C°7 Cº7": (0, 3, 6, 9),
    "Caug C+": (0, 4, 8),
    "Caug7 C+7 C7#5 C7+": (0, 4, 8, 10),
    "Csus Csus4": (0, 5, 7),
    "Csus2": (0, 2, 7),
    "C7sus4 C7sus": (0, 5, 7, 10),
    "Cadd9 C(add9) C(9) C2": (0, 4, 7, 14),
    "Cmadd9 Cm(add9)": (0, 3, 7, 14),
    "C9": (0, 4, 7, 10, 14),
    "Cmaj9": (0, 4, 7, 11, 14),
    "C11": (0, 7, 10, 14, 17),
    "Cm11": (0, 3, 7, 10, 14, 17),
    "C13": (0, 4, 7, 10, 14, 21),
    "C13b9": (0, 4, 7, 10, 13, 21),
    "C7(b9,#9)": (0, 4, 7, 10, 13, 15),
    "Cmaj7#11": (0, 4, 7, 11, 18),
    "C7alt Calt": (0, 4, 8, 10, 13, 15),
    "C7no3": (0, 7, 10),
}


@pytest.mark.parametrize(("symbols", "intervals"), SPELLINGS.items())
def test_symbols(symbols, intervals):
    for symbol in symbols.split():
        assert parse_chord(symbol).intervals == intervals, symbol


def test_roots_and_slash_basses():
    chords = map(parse_chord, ["B♭m7/A♭", "F#6/9/C#", "bb", "Cb"])
    assert [(each.root, each.bass) for each in chords] == [(10, 8), (6, 1), (10, 10), (11, 11)]


@pytest.mark.parametrize(
    ("joined", "spaced"),
    [
        ("C–G–Am–F", "C G Am F"),
        ("key Bb: I-V7-vi-bVII", "key Bb: I V7 vi bVII"),
        ("D-7-G7 | C- -", "D-7 G7 | C- ."),
    ],
)
def test_dashes_can_join_chords(joined, spaced):
    assert parse_chart(joined) == parse_chart(spaced)


def test_an_unknown_symbol_offers_the_nearest():
    with pytest.raises(InvalidArgument, match="Line 2, at 'Ebmja7'") as refusal:
        parse_chords("C |\nEbmja7")
    assert "Ebmaj7" in refusal.value.nearest


@pytest.mark.parametrize(
    ("text", "layout", "beats"),
    [
        ("C - G, Am", "C@0+4 G@4+4 Am@8+4", 12),
        ("| C G | Am . . F |", "C@0+2 G@2+2 Am@4+3 F@7+1", 8),
        ("C /// | . | N.C.", "C@0+8", 12),
        ("C G | %", "C@0+2 G@2+2 C@4+2 G@6+2", 8),
        ("F |: C :| x3 G", "F@0+4 C@4+4 C@8+4 C@12+4 G@16+4", 20),
        ("|: C :|: G :|", "C@0+4 C@4+4 G@8+4 G@12+4", 16),
        ("\ufeffC |\r\n\r\nG7(b9, #11) # turn\r\n", "C@0+4 G7(b9, #11)@4+4", 8),
    ],
)
def test_layout(text, layout, beats):
    chart = parse_chart(text)
    slots = (f"{s.chord.symbol}@{s.start // 960}+{s.length // 960}" for s in chart.slots)
    assert " ".join(slots) == layout
    assert chart.length == beats * 960


def test_three_chords_share_a_waltz_bar_but_not_one_of_four_beats():
    waltz = MeterMap([MeterChange(1, Signature(3, 4))])
    assert [slot.start for slot in parse_chart("| C F G |", waltz).slots] == [0, 960, 1920]
    with pytest.raises(InvalidArgument, match=r"C \. F G"):
        parse_chart("| C F G |")


def test_a_huge_repeat_is_refused():
    with pytest.raises(LimitExceeded):
        parse_chart("|: C :| x999999999")


def test_voices_move_by_step_through_a_cadence():
    hands = [each[1:] for each in voice_chords(list(map(parse_chord, ["Dm7", "G7", "Cmaj7"])))]
    for last, hand in pairwise(hands):
        assert max(abs(old - new) for old, new in zip(last, hand, strict=True)) <= 2


symbols = st.builds(
    lambda root, symbol, bass: root + symbol.split()[0][1:] + bass,
    st.sampled_from(["C", "Db", "E", "F#", "A", "Bb"]),
    st.sampled_from(list(SPELLINGS)),
    st.sampled_from(["", "", "/G"]),
)


@settings(derandomize=True, deadline=None)
@given(st.lists(symbols.map(parse_chord), max_size=8))
def test_voicings_hold_the_chord_over_its_bass_in_a_keyboard_register(chords):
    for chord, (bass, *hand) in zip(chords, voice_chords(chords), strict=True):
        assert bass % 12 == chord.bass
        assert 40 <= bass < hand[0] < hand[-1] <= 81
        tones = {interval % 12 for interval in chord.intervals}
        sounding = {(pitch - chord.root) % 12 for pitch in (bass, *hand)}
        assert tones - {7} <= sounding <= tones | {(chord.bass - chord.root) % 12}
