"""Songs and their desk moves. Field names are those of the file and of the tools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from backline_service.desk_rows import StripMove
from backline_service.errors import Conflict, NotFound, quoted
from backline_service.workspace import fold_name

VERSION = 1
MAX_SONGS = 500
MAX_MOVES = 128
MOVE_FIELDS = ("strip", "db", "by_db", "mute", "pan", "fade_s")
SONG_FIELDS = ("name", "patch", "tempo", "key", "backing_track", "click", "notes", "moves")


@dataclass(frozen=True)
class Move(StripMove):
    line: int = field(default=0, compare=False)

    def given(self) -> dict[str, Any]:
        return _given(self, MOVE_FIELDS)

    def mistake(self) -> str | None:
        return super().mistake() if self.strip else "A move needs a strip."


@dataclass(frozen=True)
class Song:
    name: str
    patch: str | None = None
    tempo: float | None = None
    key: str | None = None
    backing_track: str | None = None
    click: str | None = None
    notes: str | None = None
    moves: tuple[Move, ...] | None = None
    # The line of each field.
    lines: Mapping[str, int] = field(default_factory=dict, compare=False)

    def given(self) -> dict[str, Any]:
        return _given(self, SONG_FIELDS)


@dataclass(frozen=True)
class Setlist:
    songs: tuple[Song, ...] = ()
    mainstage_strips: tuple[str, ...] = ()


def index_named(songs: Sequence[Song], name: str) -> int | None:
    alike = [at for at, song in enumerate(songs) if fold_name(song.name) == fold_name(name)]
    found = [at for at in alike if songs[at].name == name] or alike
    if len(found) > 1:
        raise Conflict(
            f"{len(found)} songs are called {quoted(name)}. Cue or remove one by its number, or "
            "rename one in the file.",
            nearest=[str(at + 1) for at in found],
        )
    return found[0] if found else None


def index_of(songs: Sequence[Song], text: str) -> int:
    """A name comes before a number, since a song may be called 1999."""
    if (index := index_named(songs, text)) is not None:
        return index
    if text.strip().isdecimal() and 1 <= int(text) <= len(songs):
        return int(text) - 1
    raise NotFound.among("song", text, [song.name for song in songs])


def _given(item: object, names: Sequence[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(item, name)) is not None}
