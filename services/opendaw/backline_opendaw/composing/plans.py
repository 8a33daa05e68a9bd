"""What daw_generate is asked for, and what it decides to write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from backline_music.generators.arranging import Arranged, roles_of
from backline_music.generators.kinds import GENERATORS
from backline_music.notation import Key, MeterMap, Note, Pattern, Span
from backline_music.options import Settings
from backline_music.styles import Player, find_style
from backline_opendaw.composing.writing import Destination, destination
from backline_opendaw.project.names import checked_name
from backline_opendaw.project.song import Song


@dataclass(frozen=True)
class PartRequest:
    """One part, as the caller gave it."""

    kind: str
    target: str = ""
    style: str = ""
    chords: str = ""
    key: str = ""
    bars: int | None = None
    at: str = ""
    bpm: float | None = None
    options: Mapping[str, object] = field(default_factory=dict)
    produce: bool = False

    @property
    def settings(self) -> Settings:
        return Settings(self.kind, GENERATORS[self.kind].options, self.options)

    @property
    def is_ensemble(self) -> bool:
        return self.kind in ("band", "song")

    def destinations(self, song: Song) -> dict[str, Destination]:
        """By role. A variation has none."""
        if self.kind == "variation":
            return {}
        style = find_style(self.style) if self.style else None
        return {
            role: self.place_of(song, (style and style.players[role].name) or role.title())
            for role in roles_of(self.kind, self.settings, style)
        }

    def place_of(self, song: Song, usual_name: str) -> Destination:
        if self.is_ensemble:
            return Destination(checked_name(f"{self.target} {usual_name}", "track"))
        return destination(song, self.target or usual_name)


@dataclass(frozen=True)
class TrackPart:
    """All that one track is to play, as patterns with the names of their regions."""

    where: Destination
    player: Player
    patterns: list[tuple[str, Pattern]]
    role: str = ""

    @property
    def notes(self) -> list[Note]:
        return [note for _, pattern in self.patterns for note in pattern.notes]


@dataclass(frozen=True)
class Composition:
    """Everything that one requested part will write into the song."""

    wish: PartRequest
    span: Span
    meter: MeterMap
    lines: list[TrackPart]
    # The tempo to set, if any.
    bpm: float | None = None
    sections: Sequence[Arranged] = ()
    # The key that its notes are in. Drums have none.
    key: Key | None = None
    # What new tracks are raised by, to suit the rest of the song.
    offset_db: float = 0
