import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backline_music.notation import (
    MeterChange,
    MeterMap,
    Signature,
    Span,
    TempoChange,
    TempoMap,
    format_length,
    format_position,
    format_range,
    format_seconds,
    parse_length,
    parse_position,
    parse_range,
    parse_signature,
)
from backline_service.errors import InvalidArgument, LimitExceeded

BAR = 3840
STEADY = TempoMap.constant(120)
MIXED = MeterMap([MeterChange(3, Signature(6, 8)), MeterChange(5, Signature(3, 4))])


@pytest.mark.parametrize(
    ("text", "pulse"),
    [
        ("1|1", 0),
        (" 2 | 2.5 ", BAR + 1440),
        ("1|1.333", 320),
        ("1|1.33", 320),
        ("1|1.666", 640),
        ("1|1+2/3", 640),
        ("1|1⅓", 320),
        ("Bar 3", 2 * BAR),
        ("3|6", 2 * BAR + 2400),
        ("6", 2 * BAR + 3 * 2880),
        ("12.5s", 24000),
        ("1:02s", 62 * 1920),
    ],
)
def test_positions(text, pulse):
    assert parse_position(text, MIXED, STEADY) == pulse


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("0|1", "count from 1"),
        ("1|0", "count from 1"),
        ("1|5", r"no beat 5.*2\|1"),
        ("1.5", r"bar\|beat"),
        ("1 1", r"bar\|beat"),
        ("-2s", r"bar\|beat"),
        ("1|1+1/8", "decimals"),
    ],
)
def test_bad_positions_say_the_fix(text, says):
    with pytest.raises(InvalidArgument, match=says):
        parse_position(text, MIXED, STEADY)


def test_the_timeline_has_an_end():
    with pytest.raises(LimitExceeded, match="10,000 bars"):
        parse_position("999999|1")


@pytest.mark.parametrize("denominator", [1, 2, 4, 8, 16, 32])
def test_every_pulse_of_a_beat_prints_and_parses_back(denominator):
    meter = MeterMap([MeterChange(1, Signature(2, denominator))])
    pulses = range(BAR // denominator + 1)
    assert [parse_position(format_position(each, meter), meter) for each in pulses] == list(pulses)


def test_every_length_prints_and_parses_back():
    lengths = range(1, 2 * BAR)
    assert [parse_length(format_length(each)) for each in lengths] == list(lengths)


def test_printing_is_what_a_musician_would_write():
    assert list(map(format_position, (0, 320, 1440))) == ["1|1", "1|1.333", "1|2.5"]
    assert list(map(format_length, (720, 320, 2 * BAR, 37))) == ["1/8.", "1/8t", "2/1", "37p"]
    assert [format_seconds(pulse, STEADY) for pulse in (0, 19200, 24000)] == ["0s", "10s", "12.5s"]


def test_bars_beats_and_seconds_are_measured_where_they_start():
    assert parse_length("2 bars", MIXED, at=BAR) == BAR + 2880
    assert parse_length("3beats", MIXED, at=2 * BAR) == 1440
    slowing = TempoMap([TempoChange(0, 120), TempoChange(BAR, 60)])
    assert parse_length("2s", MIXED, slowing, at=BAR // 2) == 1920 + 960


@pytest.mark.parametrize("text", ["4", "0/4", "1/0", "long", "1/4x"])
def test_bad_lengths_are_refused(text):
    with pytest.raises(InvalidArgument, match="length"):
        parse_length(text)


@pytest.mark.parametrize(
    "text", ["bars 2-3", "2-3", "Bars 2 to 3", "2–3", "2..3", "2|1-4|1", "2s-6s", "2|1 to bar 3"]
)
def test_ways_to_say_bars_two_to_three(text):
    span = parse_range(text, tempo=STEADY)
    assert span == Span(BAR, 3 * BAR)
    assert format_range(span) == "bars 2-3"


@pytest.mark.parametrize("text", ["3-2", "2|1", "10-20s", "1-2-3", "", "-3"])
def test_empty_and_unclear_ranges_are_refused(text):
    with pytest.raises(InvalidArgument, match="range"):
        parse_range(text, tempo=STEADY)


def test_signatures_and_tempos_have_ranges():
    assert parse_signature("7 / 8") == Signature(7, 8)
    with pytest.raises(InvalidArgument, match="1, 2, 4, 8, 16 or 32"):
        parse_signature("4/3")
    for bpm in (10, float("nan")):
        with pytest.raises(InvalidArgument, match="30 to 1000"):
            TempoMap.constant(bpm)


def test_text_placed_later_sees_the_meter_from_there():
    later = MIXED.seen_from(MIXED.bar_start(4))
    assert [str(later.signature_of(bar)) for bar in (1, 2)] == ["6/8", "3/4"]


def test_a_tempo_step_waits_for_the_engines_next_reading():
    tempo = TempoMap([TempoChange(0, 120), TempoChange(100, 60)])
    assert tempo.seconds_at(1120) == pytest.approx(160 / 1920 + 1)


def test_a_ramp_is_a_staircase_of_80_pulse_steps():
    tempo = TempoMap([TempoChange(0, 60, ramp_to_next=True), TempoChange(BAR, 180)])
    ramp = sum(5 / (60 + 120 * cell / 48) for cell in range(48))
    assert tempo.seconds_at(BAR + 960) == pytest.approx(ramp + 1 / 3)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.builds(TempoChange, st.integers(0, 20000), st.floats(30, 1000), st.booleans())),
    st.integers(0, 30000),
)
def test_seconds_convert_back_to_their_pulse(changes, pulse):
    tempo = TempoMap(changes)
    assert tempo.pulse_at(tempo.seconds_at(pulse)) == pulse
