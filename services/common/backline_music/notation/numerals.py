"""Roman numerals to chords in a key, and back."""

import re

from backline_service.errors import InvalidArgument, nearest_names, quoted

from .chord_symbols import Chord, parse_chord, quality_intervals
from .keys import MAJOR, MINOR, Key
from .typed_text import plain

NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII")

_DEGREE = r"([b#]?)(VII|VI|IV|V|III|II|I|vii|vi|iv|v|iii|ii|i)"
_NUMERAL = re.compile(rf"{_DEGREE}(.{{0,40}}?)(?:/{_DEGREE})?(?:/([b#]?)([1-7]))?")
_NAMES_ITS_TRIAD = re.compile(r"m(?!a)|madd|-|dim|°|o(?!mit)|ø|Ø|aug|\+|5$")
_DIMINISHED = ("dim", "°", "o")
# Figures: the chord's size, and which of its tones is in the bass. A lone 6 is an added sixth.
_FIGURES = {"63": ("", 1), "64": ("", 2), "65": ("7", 1), "43": ("7", 2), "42": ("7", 3)}
_SYMBOL = re.compile(r"[A-Ga-g][#b]?(.*?)(?:/[A-Ga-g][#b]?)?")
_COMMON_QUALITIES = ("", "7", "maj7", "6", "9", "sus4", "add9", "dim", "ø7")


def read_chord(text: str, key: Key | None) -> Chord:
    """A lead-sheet symbol or a numeral. A numeral's chord has its lead-sheet symbol."""
    match = _NUMERAL.fullmatch(plain(text).strip())
    if not match:
        return parse_chord(text)
    if key is None:
        raise InvalidArgument(
            f"The numeral {quoted(text)} needs a key. Begin the chords with one: 'key Am: i VI'."
        )
    accidental, numeral, quality, of_accidental, of_numeral, bass_accidental, bass = match.groups()
    home = key = key.seven_note
    if of_numeral:
        tonic = _root(key, of_accidental, NUMERALS.index(of_numeral.upper()))
        key = Key(tonic, MINOR if of_numeral.islower() else MAJOR)
    degree = NUMERALS.index(numeral.upper())
    root = _root(key, accidental, degree)
    if degree == 6 and not accidental and quality.startswith((*_DIMINISHED, "ø", "Ø")):
        root = (key.tonic + 11) % 12  # In minor too, this chord stands on the leading tone.
    inversion = 0
    if quality[-2:] in _FIGURES:
        size, inversion = _FIGURES[quality[-2:]]
        quality = quality[:-2] + size
    if numeral.islower() and not _NAMES_ITS_TRIAD.match(quality):
        quality = "m" + quality
    intervals = quality_intervals(quality)
    if not intervals or inversion >= len(intervals):
        raise InvalidArgument(
            f"{quoted(text)} is not a chord. Write a numeral and a quality, such as ii7 or V7/V.",
            nearest=nearest_names(text, (accidental + numeral + q for q in _COMMON_QUALITIES)),
        )
    lowest = _root(home, bass_accidental, int(bass) - 1) if bass else root + intervals[inversion]
    return chord_on(home, root, quality, lowest)


def chord_on(key: Key, root: int, quality: str, bass: int | None = None) -> Chord:
    """The chord, spelled for the key."""
    intervals = quality_intervals(quality)
    assert intervals, quality
    root, bass = root % 12, (root if bass is None else bass) % 12
    # After a bare letter, b9 or #11 would read as part of the root.
    written = f"({quality})" if quality.startswith(("b", "#")) else quality
    slash = ""
    if bass != root:
        is_chord_tone = (bass - root) % 12 in intervals
        own = Key(root, MINOR if 3 in intervals else MAJOR)
        slash = "/" + (own if is_chord_tone and bass not in key.classes else key).spelled(bass)
    return Chord(key.spelled(root) + written + slash, root, intervals, bass)


def quality_of(chord: Chord) -> str:
    match = _SYMBOL.fullmatch(chord.symbol)
    return match[1] if match else ""


def numeral_of(chord: Chord, key: Key) -> str:
    """A numeral that `read_chord` reads back as the same chord."""
    key = key.seven_note
    accidental, degree = _degree(key, chord.root)
    numeral, quality = NUMERALS[degree], quality_of(chord)
    if 3 in chord.intervals:
        numeral = numeral.lower()
        shorter = re.sub(r"^(?:minor|min|mi|m(?!a[^d])|-)", "", quality)
        if quality_intervals("m" + shorter) == chord.intervals:
            quality = shorter
    if degree == 6 and quality.startswith((*_DIMINISHED, "ø", "Ø")):
        accidental = "" if chord.root == (key.tonic + 11) % 12 else "b"
    slash = ""
    if chord.bass != chord.root:
        bass_accidental, bass = _degree(key, chord.bass)
        slash = f"/{bass_accidental}{bass + 1}"
    return accidental + numeral + quality + slash


def _root(key: Key, accidental: str, degree: int) -> int:
    """A flat counts from the major scale, so that bVI and VI are one chord in a minor key."""
    own, major = key.scale.steps[degree], MAJOR.steps[degree]
    above = {"": own, "b": max(own, major) - 1, "#": min(own, major) + 1}[accidental]
    return (key.tonic + above) % 12


def _degree(key: Key, pitch: int) -> tuple[str, int]:
    spellings = [(sign, degree) for sign in ("", "b", "#") for degree in range(7)]
    fitting = [each for each in spellings if _root(key, *each) == pitch]
    return min(fitting, key=lambda each: each[1] != key.written_degree(pitch))
