"""What a transform is, and what it is given."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from backline_music.notation import Key, MeterMap, Note, Span, parse_key, parse_length, parse_pitch
from backline_music.options import Option, Settings
from backline_service.errors import InvalidArgument

KEY = Option("key")
# How far a loosely played note can be from the chord or the bar line that it belongs to.
LOOSE = 60


@dataclass(frozen=True)
class SongContext:
    key: Key
    meter: MeterMap = field(default_factory=MeterMap)
    # The range that the caller named, if any.
    span: Span | None = None
    region_starts: Sequence[int] = ()
    is_kit: bool = False
    pads: Mapping[str, int] = field(default_factory=dict)
    # The notes of the parts that steps name as `source`.
    sources: Mapping[str, Sequence[Note]] = field(default_factory=dict)


@dataclass(frozen=True)
class TransformContext:
    """What a transform is given beside its notes: its settings, the song, and chance."""

    settings: Settings
    around: SongContext
    random: Random

    @property
    def key(self) -> Key:
        return parse_key(self.text("key")) if "key" in self.settings else self.around.key

    def text(self, name: str) -> str:
        if name not in self.settings:
            raise InvalidArgument(f"Give `{name}`.")
        return self.settings.text(name)

    def length(self, name: str, at: int = 0) -> int:
        return parse_length(self.text(name), self.around.meter, at=at)

    def signed_length(self, name: str, at: int) -> int:
        text = self.text(name).strip()
        size = parse_length(text.lstrip("+-−"), self.around.meter, at=at)
        return -size if text[0] in "-−" else size

    def pitch(self, name: str) -> int:
        return parse_pitch(self.text(name), self.around.pads)

    def needs_one_of(self, *names: str) -> None:
        if not any(name in self.settings for name in names):
            raise InvalidArgument(f"Give one of {', '.join(names)}.")

    def span(self, notes: Sequence[Note]) -> Span:
        """The range that was named, or else the whole bars in which the notes start."""
        meter, named = self.around.meter, self.around.span
        if named and named.start <= notes[0].start and notes[-1].start < named.end:
            return named
        return Span(meter.floor_to_bar(notes[0].start), meter.ceil_to_bar(notes[-1].start + 1))

    def into_bar(self, pulse: int) -> int:
        return pulse - self.around.meter.floor_to_bar(pulse)

    def nudged(self, pulse: int, by: float) -> int:
        """A small move, which never takes a note out of the front of its region."""
        starts = self.around.region_starts
        index = bisect_right(starts, pulse)
        return max(starts[index - 1] if index else 0, pulse + round(by))


Apply = Callable[[Sequence[Note], TransformContext], Sequence[Note]]


@dataclass(frozen=True)
class Transform:
    name: str
    description: str
    options: tuple[Option, ...]
    # Takes at least one note, in time order.
    apply: Apply
    needs_pitches: bool


def transform(
    description: str, *options: Option, name: str = "", needs_pitches: bool = False
) -> Callable[[Apply], Transform]:
    return lambda apply: Transform(
        name or apply.__name__, description, options, apply, needs_pitches
    )


def stacks(notes: Sequence[Note]) -> list[list[Note]]:
    """Notes in time order, grouped into those struck together, each group from low to high."""
    groups: list[list[Note]] = []
    for note in notes:
        last = groups[-1][-1] if groups else None
        # A strum is one chord, but a fast run, whose notes do not overlap, is not.
        if last and note.start - last.start <= min(LOOSE, last.length // 2):
            groups[-1].append(note)
        else:
            groups.append([note])
    return [sorted(group, key=lambda note: note.pitch) for group in groups]
