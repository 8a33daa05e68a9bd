"""Positions, lengths, ranges and signatures as text."""

import re
from dataclasses import dataclass
from fractions import Fraction

from backline_service.errors import InvalidArgument, quoted

from .timeline import COMMON_TIME, WHOLE, MeterMap, Signature, TempoMap, check_extent
from .typed_text import plain

_NUMBER = r"(\d{1,9}(?:\.\d{1,20})?|\.\d{1,20})"
_BAR = re.compile(r"(?:bars?)?(\d{1,9})")
_BAR_BEAT = re.compile(
    r"(?:bars?)?(\d{1,9})\|(\d{1,9})(?:\.(\d{1,20})|\+(\d{1,4})/([1-9]\d{0,3}))?"
)
_SECONDS = re.compile(rf"(?:(\d{{1,4}}):)?{_NUMBER}(?:s|secs?|seconds?)")
_PULSES = re.compile(r"(\d{1,9})(?:p|pulses?)")
_NOTE_VALUE = re.compile(r"(\d{1,9})/([1-9]\d{0,3})(\.{0,2}|d|t)")
_COUNTED = re.compile(rf"{_NUMBER}(bar|beat|p|pulse)s?")
_RANGE_JOINT = re.compile(r"-|\.{2,3}|to")
_SIGNATURE = re.compile(r"(\d{1,4})/(\d{1,4})")
_SPLIT_NUMBER = re.compile(r"\d\s+\d")

_SCALES = {"": Fraction(1), ".": Fraction(3, 2), "..": Fraction(7, 4), "t": Fraction(2, 3)}
_NOTE_VALUES = {
    int(WHOLE // denominator * scale): f"1/{denominator}{mark}"
    for mark, scale in _SCALES.items()
    for denominator in (1, 2, 4, 8, 16, 32, 64)
    if mark != ".."
}
# Nobody who writes 2.33 means three pulses before the triplet.
_ROUNDED_SIXTHS = {"16": 1, "17": 1, "33": 2, "66": 4, "67": 4, "83": 5}
_ROUNDED_SIXTHS |= {"166": 1, "666": 4}


@dataclass(frozen=True)
class Span:
    """Pulses from `start` up to, and not including, `end`."""

    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start


def parse_position(text: str, meter: MeterMap = COMMON_TIME, tempo: TempoMap | None = None) -> int:
    """`5|2.5`, `5` (the start of that bar), `4800p` or, given a tempo map, `12.5s`."""
    word = text if _BAR_BEAT.fullmatch(text) else _squeezed(text)
    if match := _BAR_BEAT.fullmatch(word):
        pulse = _bar_and_beat(match, meter)
    elif match := _BAR.fullmatch(word):
        pulse = meter.bar_start(_counted_from_one(match[1], "bar"))
    elif match := _PULSES.fullmatch(word):
        pulse = int(match[1])
    elif tempo and (match := _SECONDS.fullmatch(word)):
        pulse = tempo.pulse_at(_seconds(match))
    else:
        raise InvalidArgument(
            f"{quoted(text)} is not a position. Write bar|beat, counting from 1|1, such as 5|2.5"
            + (", or seconds, such as 12.5s." if tempo else ".")
        )
    check_extent(pulse)
    return pulse


def format_position(pulse: int, meter: MeterMap = COMMON_TIME) -> str:
    """`bar|beat`, with enough decimals to name the very pulse."""
    bar = meter.bar_at(pulse)
    beat_length = meter.signature_of(bar).beat_length
    beat, rest = divmod(pulse - meter.bar_start(bar), beat_length)
    if not rest:
        return f"{bar}|{beat + 1}"
    digits = f"{rest / beat_length:.{3 if beat_length < 1000 else 4}f}"[2:]
    spellings = (digits.rstrip("0"), digits, digits + "0")
    exact = next(each for each in spellings if _decimal_pulses(each, beat_length) == rest)
    return f"{bar}|{beat + 1}.{exact}"


def format_seconds(pulse: int, tempo: TempoMap) -> str:
    return f"{tempo.seconds_at(pulse):.3f}".rstrip("0").rstrip(".") + "s"


def parse_length(
    text: str, meter: MeterMap = COMMON_TIME, tempo: TempoMap | None = None, at: int = 0
) -> int:
    """`1/4`, `1/8.`, `1/8t`, `2 bars`, `3 beats`, `37p` or, given a tempo map, `1.5s`.

    Bars, beats and seconds are measured from the pulse `at`.
    """
    word = _squeezed(text)
    if match := _NOTE_VALUE.fullmatch(word):
        scale = _SCALES[match[3].replace("d", ".")]
        length = round(Fraction(WHOLE * int(match[1]), int(match[2])) * scale)
    elif match := _COUNTED.fullmatch(word):
        length = _counted_length(Fraction(match[1]), match[2], meter, at)
    elif tempo and (match := _SECONDS.fullmatch(word)):
        length = tempo.pulse_at(tempo.seconds_at(at) + _seconds(match)) - at
    else:
        raise InvalidArgument(
            f"{quoted(text)} is not a length. Write a note value (1/4, dotted 1/8., triplet 1/8t) "
            f"or a number with its unit (2bars, 3beats{', 1.5s' if tempo else ''})."
        )
    if length < 1:
        raise InvalidArgument(f"The length {quoted(text)} is nothing. The shortest is 1p, a pulse.")
    check_extent(length)
    return length


def format_length(length: int) -> str:
    if length in _NOTE_VALUES:
        return _NOTE_VALUES[length]
    value = Fraction(length, WHOLE)
    if value.denominator <= 64 and value.denominator % 5:
        return f"{value.numerator}/{value.denominator}"
    return f"{length}p"


def parse_range(text: str, meter: MeterMap = COMMON_TIME, tempo: TempoMap | None = None) -> Span:
    """`bars 2-3` or `2-3` (both bars, whole), `bar 2`, `2|1-4|1` (up to 4|1) or `10s-20s`."""
    ends = _RANGE_JOINT.split(_squeezed(text).removeprefix("from"))
    last_bar = _BAR.fullmatch(ends[-1])
    in_seconds = [bool(_SECONDS.fullmatch(end)) for end in ends]
    # In 10-20s the first number could be a bar or seconds.
    unclear = any(in_seconds) and any(_BAR.fullmatch(end) for end in ends)
    if not all(ends) or unclear or not (len(ends) == 2 or (len(ends) == 1 and last_bar)):
        raise InvalidArgument(
            f"{quoted(text)} is not a range. Write 'bars 2-3' for both bars whole, 'bar 2', "
            "'2|1-3|3' to stop at a beat, or '10s-20s'."
        )
    start = parse_position(ends[0], meter, tempo)
    end = parse_position(ends[-1], meter, tempo)
    if last_bar:
        end = meter.bar_start(int(last_bar[1]) + 1)
    if end <= start:
        raise InvalidArgument(f"The range {quoted(text)} is empty: it must end after it starts.")
    return Span(start, end)


def format_range(span: Span, meter: MeterMap = COMMON_TIME) -> str:
    first, last = meter.bar_at(span.start), meter.bar_at(span.end - 1)
    if span == Span(meter.bar_start(first), meter.bar_start(last + 1)) and span.length:
        return f"bar {first}" if first == last else f"bars {first}-{last}"
    return f"{format_position(span.start, meter)}-{format_position(span.end, meter)}"


def parse_signature(text: str) -> Signature:
    if match := _SIGNATURE.fullmatch(_squeezed(text)):
        return Signature(int(match[1]), int(match[2]))
    raise InvalidArgument(f"{quoted(text)} is not a time signature. Write it like 4/4 or 6/8.")


def _squeezed(text: str) -> str:
    """Lower case and without spaces, unless that would join two numbers into one."""
    text = plain(text).lower()
    return text if _SPLIT_NUMBER.search(text) else "".join(text.split())


def _seconds(match: re.Match[str]) -> float:
    return 60 * int(match[1] or 0) + float(match[2])


def _counted_from_one(digits: str, what: str) -> int:
    if not int(digits):
        raise InvalidArgument(f"There is no {what} 0: bars and beats count from 1|1.")
    return int(digits)


def _decimal_pulses(digits: str, beat_length: int) -> int:
    if digits in _ROUNDED_SIXTHS:
        return beat_length * _ROUNDED_SIXTHS[digits] // 6
    return round(float(f"0.{digits}") * beat_length)


def _bar_and_beat(match: re.Match[str], meter: MeterMap) -> int:
    bar, beat = _counted_from_one(match[1], "bar"), _counted_from_one(match[2], "beat")
    signature = meter.signature_of(bar)
    offset = (beat - 1) * signature.beat_length
    if match[3]:
        offset += _decimal_pulses(match[3], signature.beat_length)
    elif match[4]:
        if int(match[5]) % 4 == 0 or int(match[4]) >= int(match[5]):
            raise InvalidArgument(
                f"+{match[4]}/{match[5]} could be a note value or a part of a beat. "
                f"Write the beat with decimals, such as {bar}|{beat}.25."
            )
        offset += round(signature.beat_length * int(match[4]) / int(match[5]))
    pulse = meter.bar_start(bar) + offset
    if beat > signature.numerator:
        raise InvalidArgument(
            f"Bar {bar} is in {signature} and has no beat {beat}. "
            f"Counting on from it gives {format_position(pulse, meter)}."
        )
    return pulse


def _counted_length(count: Fraction, unit: str, meter: MeterMap, at: int) -> int:
    bar = meter.bar_at(at)
    signature = meter.signature_of(bar)
    if unit == "beat":
        return round(count * signature.beat_length)
    if unit == "bar":
        bars, part = divmod(count + Fraction(at - meter.bar_start(bar), signature.bar_length), 1)
        last = bar + bars
        return meter.bar_start(last) + round(part * meter.signature_of(last).bar_length) - at
    return round(count)
