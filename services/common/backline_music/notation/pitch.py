"""Pitch names (C4 is 60) and General MIDI drum names."""

import re
from collections.abc import Mapping

from backline_service.errors import InvalidArgument, nearest_names, quoted

from .typed_text import plain

# A kit's notes, by the names of their samples.
Pads = Mapping[str, int]
NO_PADS: Pads = {}

_LETTERS = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
_SPELLINGS = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
_NAME = re.compile(r"([a-g](?:#{1,2}|b{1,2})?)(-?\d{1,3})?")
_NUMBER = re.compile(r"-?\d{1,9}")

# The first name is the one printed.
DRUMS = {
    35: ("kick-2", "acoustic bass drum", "bass drum 2"),
    36: ("kick", "bass drum 1", "bass drum", "electric bass drum", "kick drum", "bd"),
    37: ("rim", "side stick", "rimshot", "cross stick", "rs"),
    38: ("snare", "acoustic snare", "snare drum", "sd", "sn"),
    39: ("clap", "hand clap", "claps", "cp"),
    40: ("snare-2", "electric snare"),
    41: ("low-floor-tom",),
    42: ("hat", "closed hi-hat", "closed hat", "hi-hat", "hats", "hi-hats", "hh", "ch", "chh"),
    43: ("floor-tom", "high floor tom", "ft"),
    44: ("pedal-hat", "pedal hi-hat", "foot hat", "ph"),
    45: ("low-tom", "lt"),
    46: ("open-hat", "open hi-hat", "open hh", "oh", "ohh"),
    47: ("mid-tom", "low-mid tom", "tom", "mt"),
    48: ("high-mid-tom",),
    49: ("crash", "crash cymbal 1", "crash cymbal", "crash 1", "cymbal", "cr", "cy"),
    50: ("high-tom", "ht"),
    51: ("ride", "ride cymbal 1", "ride cymbal", "ride 1", "rd"),
    52: ("china", "chinese cymbal"),
    53: ("ride-bell", "bell"),
    54: ("tambourine", "tamb"),
    55: ("splash", "splash cymbal"),
    56: ("cowbell",),
    57: ("crash-2", "crash cymbal 2"),
    58: ("vibraslap",),
    59: ("ride-2", "ride cymbal 2"),
    60: ("high-bongo", "bongo"),
    61: ("low-bongo",),
    62: ("mute-conga", "mute high conga"),
    63: ("high-conga", "open high conga", "conga"),
    64: ("low-conga",),
    65: ("high-timbale", "timbale"),
    66: ("low-timbale",),
    67: ("high-agogo", "agogo"),
    68: ("low-agogo",),
    69: ("cabasa",),
    70: ("shaker", "maracas"),
    71: ("short-whistle", "whistle"),
    72: ("long-whistle",),
    73: ("short-guiro", "guiro"),
    74: ("long-guiro",),
    75: ("claves", "clave"),
    76: ("high-wood-block", "wood block"),
    77: ("low-wood-block",),
    78: ("mute-cuica",),
    79: ("open-cuica", "cuica"),
    80: ("mute-triangle",),
    81: ("open-triangle", "triangle"),
}


def _drum_key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower()).replace("high", "hi").replace("low", "lo")


_DRUM_PITCHES = {_drum_key(name): pitch for pitch, names in DRUMS.items() for name in names}


def find_drum(name: str) -> int | None:
    return _DRUM_PITCHES.get(_drum_key(name))


def semitones_above_c(name: str) -> int:
    """A letter and its accidentals. Cb is -1 and B# is 12, which keeps their octave right."""
    accidentals = name[1:].lower()
    return _LETTERS[name[0].lower()] + accidentals.count("#") - accidentals.count("b")


def parse_pitch(text: str, pads: Pads = NO_PADS) -> int:
    """A name with its octave (`F#3`), a MIDI number, a drum (`open hat`) or one of the pads."""
    word = plain(text).strip().lower()
    if _NUMBER.fullmatch(word):
        pitch = int(word)
    elif name := _NAME.fullmatch(word):
        if name[2] is None:
            raise InvalidArgument(
                f"The pitch {quoted(text)} needs an octave, such as {word.capitalize()}4. "
                "Middle C is C4."
            )
        pitch = 12 * (int(name[2]) + 1) + semitones_above_c(name[1])
    elif drum := find_drum(word):
        pitch = drum
    elif named := [note for pad, note in pads.items() if _drum_key(plain(pad)) == _drum_key(word)]:
        pitch = named[0]
    else:
        raise InvalidArgument(
            f"{quoted(text)} is not a pitch. Write a name and octave (C4, F#3, Bb2), "
            "a MIDI number or a drum.",
            nearest=nearest_names(word, [*pads, *(names[0] for names in DRUMS.values())]),
        )
    if not 0 <= pitch <= 127:
        raise InvalidArgument(
            f"Pitch {word.capitalize()} is out of range: use 0 to 127 (C-1 to G9)."
        )
    return pitch


def pitch_name(pitch: int) -> str:
    return f"{_SPELLINGS[pitch % 12]}{pitch // 12 - 1}"


def drum_name(pitch: int) -> str:
    """The General MIDI drum, or the pitch's name where there is none."""
    return DRUMS[pitch][0] if pitch in DRUMS else pitch_name(pitch)
