"""The questions that daw_theory answers, and their settings."""

from backline_music.options import Option, whole
from backline_music.voicings import VOICINGS

ASKS: dict[str, tuple[Option, ...]] = {
    "key": (),
    "chords": (),
    "stats": (),
    "rhythm": (),
    "motifs": (),
    "form": (whole("bars", 4, 1, 64),),
    "voice": (Option("voicing", choices=tuple(VOICINGS)), Option("register", "E4")),
    "harmonize": (whole("seed", None, 0, 2**32 - 1),),
    "reharmonize": (),
    "modulate": (Option("to"),),
}
