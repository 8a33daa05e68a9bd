"""Scales and keys, and moving by steps within them."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from backline_service.errors import InvalidArgument, nearest_names, quoted

from .pitch import semitones_above_c
from .typed_text import plain


@dataclass(frozen=True)
class Scale:
    name: str
    steps: tuple[int, ...]
    description: str
    aliases: tuple[str, ...] = ()


SCALES = {
    scale.name: scale
    for scale in (
        Scale("major", (0, 2, 4, 5, 7, 9, 11), "Bright and settled", ("ionian", "maj")),
        Scale("minor", (0, 2, 3, 5, 7, 8, 10), "Dark", ("aeolian", "natural minor", "min")),
        Scale("dorian", (0, 2, 3, 5, 7, 9, 10), "Minor with a raised sixth: funk, modal jazz"),
        Scale("phrygian", (0, 1, 3, 5, 7, 8, 10), "Minor with a flat second: metal, trap"),
        Scale("lydian", (0, 2, 4, 6, 7, 9, 11), "Major with a raised fourth: floating"),
        Scale("mixolydian", (0, 2, 4, 5, 7, 9, 10), "Major with a flat seventh: rock, folk"),
        Scale("locrian", (0, 1, 3, 5, 6, 8, 10), "For half-diminished chords"),
        Scale("harmonic minor", (0, 2, 3, 5, 7, 8, 11), "Minor with a leading tone"),
        Scale("melodic minor", (0, 2, 3, 5, 7, 9, 11), "Major with a flat third", ("jazz minor",)),
        Scale("phrygian dominant", (0, 1, 4, 5, 7, 8, 10), "Flamenco, klezmer", ("hijaz",)),
        Scale("lydian dominant", (0, 2, 4, 6, 7, 9, 10), "For 7#11 chords", ("acoustic",)),
        Scale("altered", (0, 1, 3, 4, 6, 8, 10), "For 7alt chords", ("super locrian",)),
        Scale("hungarian minor", (0, 2, 3, 6, 7, 8, 11), "Harmonic minor with a raised fourth"),
        Scale("double harmonic", (0, 1, 4, 5, 7, 8, 11), "Major with a flat second and sixth"),
        Scale("major pentatonic", (0, 2, 4, 7, 9), "Major without semitones", ("pentatonic",)),
        Scale("minor pentatonic", (0, 3, 5, 7, 10), "Minor without semitones"),
        Scale("blues", (0, 3, 5, 6, 7, 10), "Minor pentatonic and a flat fifth", ("minor blues",)),
        Scale("major blues", (0, 2, 3, 4, 7, 9), "Major pentatonic and a flat third"),
        Scale("hirajoshi", (0, 2, 3, 7, 8), "A Japanese pentatonic scale"),
        Scale("whole tone", (0, 2, 4, 6, 8, 10), "For augmented chords"),
        Scale("diminished", (0, 2, 3, 5, 6, 8, 9, 11), "For dim7 chords", ("whole half",)),
        Scale("half whole", (0, 1, 3, 4, 6, 7, 9, 10), "For 7b9 chords"),
        Scale("chromatic", tuple(range(12)), "All twelve notes"),
    )
}
MAJOR, MINOR = SCALES["major"], SCALES["minor"]

_KEY = re.compile(r"([A-Ga-g])((?:#|b(?!lues)|[ -]?(?i:sharp|flat))?)[\s_-]*(.*)", re.DOTALL)
_LETTERS = "CDEFGAB"
_MAJOR_TONICS = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
_MINOR_TONICS = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B")
# The degree that each semitone above the tonic is spelled as, where the scale lacks it.
_CHROMATIC_DEGREES = (0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6)


def _squeezed(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


_BY_NAME = {
    _squeezed(name): scale for scale in SCALES.values() for name in (scale.name, *scale.aliases)
}


@dataclass(frozen=True)
class Key:
    """A tonic and a scale.

    `tonic` is a pitch class. Degrees count from 0, and run on through the octaves.
    """

    tonic: int
    scale: Scale = MAJOR

    def __str__(self) -> str:
        return f"{self._tonic_name} {self.scale.name}"

    @property
    def is_minor(self) -> bool:
        return 3 in self.scale.steps and 4 not in self.scale.steps

    @cached_property
    def classes(self) -> frozenset[int]:
        return frozenset((self.tonic + step) % 12 for step in self.scale.steps)

    @property
    def seven_note(self) -> "Key":
        """The key that its chords are built in: a pentatonic scale has too few notes for them."""
        if len(self.scale.steps) == 7:
            return self
        return Key(self.tonic, MINOR if self.is_minor else MAJOR)

    def pitch(self, degree: int) -> int:
        octave, index = divmod(degree, len(self.scale.steps))
        return self.tonic + 12 * octave + self.scale.steps[index]

    def degree(self, pitch: int) -> int:
        """Of the scale note at or below the pitch."""
        octave, above = divmod(pitch - self.tonic, 12)
        steps = self.scale.steps
        return octave * len(steps) + sum(step <= above for step in steps) - 1

    def moved(self, pitch: int, degrees: int) -> int:
        """A note outside the scale stays as far above its scale note."""
        degree = self.degree(pitch)
        return self.pitch(degree + degrees) + pitch - self.pitch(degree)

    def written_degree(self, pitch: int) -> int:
        """0 to 6: the letter that a note takes in this key, counted from the tonic's."""
        above, steps = (pitch - self.tonic) % 12, self.seven_note.scale.steps
        return steps.index(above) if above in steps else _CHROMATIC_DEGREES[above]

    def spelled(self, pitch: int) -> str:
        """A name without an octave. Players read B sooner than Cb, so those are avoided."""
        letter = _LETTERS[(_LETTERS.index(self._tonic_name[0]) + self.written_degree(pitch)) % 7]
        sharps = (pitch - semitones_above_c(letter) + 6) % 12 - 6
        name = letter + "#" * sharps + "b" * -sharps
        awkward = abs(sharps) > 1 or name in ("Cb", "Fb", "E#", "B#")
        return _MAJOR_TONICS[pitch % 12] if awkward else name

    @property
    def _tonic_name(self) -> str:
        return (_MINOR_TONICS if self.is_minor else _MAJOR_TONICS)[self.tonic]


def parse_key(text: str) -> Key:
    """`C`, `F#m`, `Bb major`, `E flat minor` or `D dorian`."""
    match = _KEY.fullmatch(plain(text).strip())
    name = {"": "major", "M": "major", "m": "minor"}.get(match[3], match[3]) if match else ""
    scale = _BY_NAME.get(_squeezed(name))
    if not match or not scale:
        tonic = match[1].upper() + match[2] if match else "C"
        raise InvalidArgument(
            f"{quoted(text)} is not a key. Write a tonic and a scale, such as Am, Eb major or "
            "D dorian.",
            nearest=[f"{tonic} {each}" for each in nearest_names(name or text, SCALES)],
        )
    accidental = {"sharp": "#", "flat": "b"}.get(_squeezed(match[2]), match[2])
    return Key(semitones_above_c(match[1] + accidental) % 12, scale)


def nearest_pitch(pitch: float, classes: Collection[int]) -> int:
    """The closest pitch of one of the pitch classes. Of two, the lower."""
    around = range(round(pitch) - 6, round(pitch) + 7)
    return min((each for each in around if each % 12 in classes), key=lambda p: abs(p - pitch))
