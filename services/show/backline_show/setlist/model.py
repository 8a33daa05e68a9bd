"""Songs, their parts and their desk moves. Field names are those of the file and of the tools."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from backline_service.desk_rows import StripMove
from backline_service.errors import Conflict, NotFound, quoted
from backline_service.workspace import fold_name

VERSION = 2
MAX_SONGS = 500
MAX_PARTS = 200
MAX_MOVES = 128
MOVE_FIELDS = ("strip", "to", "db", "by_db", "mute", "pan", "fade_s")
PART_FIELDS = ("name", "patch", "at_s", "bar", "tempo", "key", "notes", "moves")
SONG_FIELDS = (
    *("name", "patch", "tempo", "key", "time_signature", "backing_track", "click", "bars_s"),
    *("notes", "moves", "parts"),
)
MAX_OUTPUTS = 128
PEDALS = ("next", "back", "play", "stop")
TIME_SIGNATURE = re.compile(r"([1-9]\d?) ?/ ?(1|2|4|8|16|32)")


@dataclass(frozen=True)
class Move(StripMove):
    line: int = field(default=0, compare=False)

    def given(self) -> dict[str, Any]:
        return _given(self, MOVE_FIELDS)

    def mistake(self) -> str | None:
        return super().mistake() if self.strip else "A move needs a strip."


@dataclass(frozen=True)
class Part:
    """A stretch of a song, which starts from what the song and its earlier parts have set."""

    name: str
    patch: str | None = None
    at_s: float | None = None
    bar: float | None = None
    tempo: float | None = None
    key: str | None = None
    notes: str | None = None
    moves: tuple[Move, ...] | None = None
    lines: Mapping[str, int] = field(default_factory=dict, compare=False)

    def given(self) -> dict[str, Any]:
        return _given(self, PART_FIELDS)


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
    parts: tuple[Part, ...] | None = None
    time_signature: str | None = None
    # When the first bars start in the backing track. The tempo gives those after them.
    bars_s: tuple[float, ...] | None = None
    # The user's own fields, such as the artist.
    extra: Mapping[str, str] = field(default_factory=dict, hash=False)

    def given(self) -> dict[str, Any]:
        return _given(self, SONG_FIELDS)

    @property
    def layers(self) -> tuple["Song | Part", ...]:
        """All that can hold a patch and moves."""
        return (self, *(self.parts or ()))

    def layers_to(self, part: int) -> tuple["Song | Part", ...]:
        """Its own, and those of its parts up to and including that one."""
        return self.layers[: part + 2]

    @property
    def positions(self) -> int:
        """How many places of the set it takes."""
        return len(self.parts or (self,))

    def part_name(self, part: int) -> str:
        return self.parts[part].name if self.parts else ""

    def label(self, part: int) -> str:
        return f"{self.name}: {self.parts[part].name}" if self.parts else self.name


@dataclass(frozen=True)
class Outputs:
    """Where playback goes. Outputs are counted from 1."""

    device: str | None = None
    track: tuple[int, ...] | None = None
    click: tuple[int, ...] | None = None

    def given(self) -> dict[str, Any]:
        return _given(self, ("device", "track", "click"))

    @property
    def audience(self) -> tuple[int, ...]:
        return self.track or (1, 2)

    @property
    def highest(self) -> int:
        return max(self.audience + (self.click or ()))

    def mistake(self) -> str | None:
        if shared := set(self.audience) & set(self.click or ()):
            return f"Output {min(shared)} carries the track, so the audience would hear the click."
        used = self.audience + (self.click or ())
        return "An output is listed twice." if len(set(used)) < len(used) else None


@dataclass(frozen=True)
class FootSwitch:
    """A MIDI input, and what each of its pedals sends."""

    port: str = ""
    next: str | None = None
    back: str | None = None
    play: str | None = None
    stop: str | None = None

    def given(self) -> dict[str, Any]:
        return _given(self, ("port", *PEDALS))

    @property
    def presses(self) -> dict[str, str | None]:
        """By action, as the player words them. None for one that is not understood."""
        return {name: _press(text) for name in PEDALS if (text := getattr(self, name))}

    def action_of(self, press: str) -> str | None:
        return next((name for name, each in self.presses.items() if each == press), None)

    def mistake(self) -> str | None:
        if not self.port:
            return "A foot switch needs a `port`: its MIDI input's name, or part of that."
        presses = list(self.presses.values())
        if None in presses:
            return "A pedal looks like cc 80, note 60 or program 3, with a number up to 127."
        return "Two pedals send the same message." if len(set(presses)) < len(presses) else None


@dataclass(frozen=True)
class Setlist:
    songs: tuple[Song, ...] = ()
    mainstage_strips: tuple[str, ...] = ()
    # The console snapshot from which every song starts.
    baseline: str | None = None
    outputs: Outputs = Outputs()
    foot_switch: FootSwitch | None = None

    @property
    def uses_mainstage(self) -> bool:
        return any(layer.patch for song in self.songs for layer in song.layers)

    @property
    def moves(self) -> Iterator[Move]:
        return (move for song in self.songs for layer in song.layers for move in layer.moves or ())

    @property
    def version(self) -> int:
        """The oldest that can hold it."""
        newer: list[object] = [
            self.baseline,
            self.outputs.given(),
            self.foot_switch,
            *(move.to for move in self.moves),
        ]
        newer += [s.parts or s.time_signature or s.bars_s or s.extra for s in self.songs]
        return VERSION if any(newer) else 1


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


def part_index(song: Song, text: str | int, near: int) -> int:
    """Of several choruses, this is the first from `near` on. An int is never taken for a name."""
    if isinstance(text, int):
        return min(text, song.positions) - 1
    names = [part.name for part in song.parts or ()]
    if alike := [at for at, name in enumerate(names) if fold_name(name) == fold_name(text)]:
        return next((at for at in alike if at >= near), alike[-1])
    if text.strip().isdecimal() and 1 <= int(text) <= song.positions:
        return int(text) - 1
    if not names:
        raise NotFound(f"{quoted(song.name)} has no parts.")
    raise NotFound.among(f"part of {quoted(song.name)} called", text, names)


def position_at(songs: Sequence[Song], index: int, part: int = 0) -> int:
    """Each part counts, and so does each song that has none."""
    return sum(song.positions for song in songs[:index]) + part + 1


def _press(text: str) -> str | None:
    match = re.fullmatch(r"(cc|note|program|pc)\s*([0-9]{1,3})", text.casefold())
    if not match or int(match[2]) > 127:
        return None
    return f"{'program' if match[1] == 'pc' else match[1]} {int(match[2])}"


def _given(item: object, names: Sequence[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(item, name)) is not None}
