"""Lead-sheet chord symbols to the tones that they name. Voicing is a separate step."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from backline_service.errors import InvalidArgument, quoted

from .pitch import semitones_above_c
from .typed_text import plain

_ROOT = r"[A-Ga-g][#b]?"
_SYMBOL = re.compile(rf"({_ROOT})(.{{0,40}}?)(?:/({_ROOT}))?")
# Only a lone M or m depends on its case.
_WORDS = re.compile(r"major|minor|maj|min|mi|ma(?=\d)|dim|aug|sus|add|alt|omit|no|dom", re.I)
_QUALITY = re.compile(
    r"(?P<triad>min(?:or)?|mi|m(?!aj|a(?!dd|lt))|-|dim|°|o(?!mit)|ø|Ø|aug|\+|dom)?"
    r"(?:\(?(?P<major>maj(?:or)?|ma(?!dd)|M|Δ|∆|△|\^))?"
    r"(?P<size>6/?9|13|11|9|7|6|5|4|2)?"
)
_MODIFIER = re.compile(
    r"sus(?P<sus>[24]?)|add(?P<add>[b#]?(?:13|11|9|6|4|2))|(?:no|omit)(?P<omit>[35])"
    r"|(?P<alter>[b#+-](?:13|11|9|6|5|4))|(?P<alt>alt)|(?P<aug>aug|\+)"
    r"|(?P<extend>13|11|9)|[(), ]"
)
_SEMITONES = {1: 0, 2: 2, 3: 4, 4: 5, 5: 7, 6: 9, 7: 10, 9: 14, 11: 17, 13: 21}
_SHIFTS = {"b": -1, "-": -1, "#": 1, "+": 1}
_MINOR = {"m", "mi", "min", "minor", "-"}
_DIMINISHED = {"dim", "°", "o"}
_HALF_DIMINISHED = {"ø", "Ø"}
_COMMON_QUALITIES = (
    " m 5 6 m6 6/9 7 maj7 m7 mMaj7 m7b5 dim dim7 aug aug7 sus2 sus4 7sus4 add9 madd9 9 maj9 m9 "
    "11 m11 13 maj13 m13 7b5 7#5 7b9 7#9 7#11 7b13 7alt maj7#11"
)

_Tones = dict[int, set[int]]  # Semitones above the root, by degree: 7b9#9 has two ninths.


@dataclass(frozen=True)
class Chord:
    """A chord symbol, understood.

    `root` and `bass` are pitch classes (C is 0). `intervals` rise from 0; a ninth is 14.
    """

    symbol: str
    root: int
    intervals: tuple[int, ...]
    bass: int


def parse_chord(text: str) -> Chord:
    symbol = plain(text).strip()
    match = _SYMBOL.fullmatch(symbol)
    intervals = quality_intervals(match[2]) if match else None
    if not match or not intervals:
        root_name = match[1].capitalize() if match else "C"
        known = [root_name + quality for quality in _COMMON_QUALITIES.split(" ")]
        raise InvalidArgument(
            f"{quoted(text)} is not a chord symbol. Write a root from A to G and a quality, "
            "such as Am7, F#m7b5 or C/E.",
            nearest=get_close_matches(symbol[:50], known, n=5, cutoff=0),
        )
    root = semitones_above_c(match[1]) % 12
    return Chord(symbol, root, intervals, semitones_above_c(match[3]) % 12 if match[3] else root)


def quality_intervals(quality: str) -> tuple[int, ...] | None:
    """The intervals for what follows the root, such as `m7b5`; None if it is no quality."""
    quality = _WORDS.sub(lambda word: word[0].lower(), quality.strip())
    head = _QUALITY.match(quality)
    assert head, "every part of the pattern is optional"
    tones = _stacked_thirds(head["triad"], head["major"], head["size"])
    position = head.end()
    while position < len(quality):
        modifier = _MODIFIER.match(quality, position)
        if not modifier:
            return None
        _modify(tones, modifier)
        position = modifier.end()
    return tuple(sorted(set().union(*tones.values())))


def _stacked_thirds(triad: str | None, major: str | None, size: str | None) -> _Tones:
    flat_fifth = triad in _DIMINISHED or triad in _HALF_DIMINISHED
    minor = flat_fifth or triad in _MINOR
    tones = {1: {0}, 3: {3 if minor else 4}, 5: {6 if flat_fifth else 7}}
    if triad in ("aug", "+"):
        tones[5] = {8}
    implies_seventh = triad in (*_HALF_DIMINISHED, "dom") or major in ("Δ", "∆", "△", "^")
    size = size or ("7" if implies_seventh or (minor and major) else None)
    if size in ("6", "69", "6/9"):
        tones |= {6: {9}} if size == "6" else {6: {9}, 9: {14}}
    elif size == "2":
        tones[9] = {14}
    elif size == "4":
        tones[3] = {5}
    elif size == "5":
        if triad == "-":  # C-5 is a flattened fifth, as C+5 is a raised one.
            tones |= {3: {4}, 5: {6}}
        elif not triad and not major:
            del tones[3]
    elif size:
        tones[7] = {11 if major else 9 if triad in _DIMINISHED else 10}
        tones |= {degree: {_SEMITONES[degree]} for degree in (9, 11, 13) if degree <= int(size)}
        # A natural eleventh clashes with a major third, so players leave one of them out.
        if not minor and size in ("11", "13"):
            del tones[3 if size == "11" else 11]
    return tones


def _modify(tones: _Tones, modifier: re.Match[str]) -> None:
    kind = modifier.lastgroup
    value = modifier[kind] if kind else ""
    if kind == "sus":
        tones[3] = (tones.get(3, set()) - {3, 4}) | {2 if value == "2" else 5}
    elif kind == "omit":
        tones.pop(int(value), None)
    elif kind == "aug":
        tones[5] = {8}
    elif kind == "alt":
        tones |= {5: {8}, 7: {10}, 9: {13, 15}}
    elif kind:
        degree = int(value.lstrip("b#+-"))
        natural = _SEMITONES[degree]
        others = tones.get(degree, set()) - {natural}
        tones[degree] = others | {natural + _SHIFTS.get(value[0], 0)}
