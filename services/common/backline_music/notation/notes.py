"""Notes, and the stretch of time that a piece of text covers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import attrgetter

from backline_service.errors import InvalidArgument, LimitExceeded

from .timeline import check_extent

DEFAULT_VELOCITY = 100
MAX_NOTES = 100_000


@dataclass(frozen=True, slots=True)
class Note:
    """Pulses from 0, a length of at least 1, MIDI pitch, velocity 1-127, chance in percent."""

    start: int
    length: int
    pitch: int
    velocity: int = DEFAULT_VELOCITY
    cents: float = 0.0
    chance: int = 100

    @property
    def end(self) -> int:
        return self.start + self.length


@dataclass(frozen=True)
class Pattern:
    """Notes in time order and their span, rests included. Notes may ring on past `end`."""

    notes: tuple[Note, ...]
    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start

    def placed(self, at: int = 0, repeat: int = 1) -> "Pattern":
        """The pattern with its 1|1 moved to `at`, and its span played `repeat` times in all."""
        if repeat < 1:
            raise InvalidArgument(f"repeat is {repeat}: it counts every pass, so use 1 or more.")
        start = at + self.start
        end = start + repeat * self.length
        check_extent(end)
        check_note_count(repeat * len(self.notes))
        notes = (
            replace(note, start=at + turn * self.length + note.start)
            for note in self.notes
            for turn in range(repeat)
        )
        return Pattern(in_time_order(notes), start, end)


def in_time_order(notes: Iterable[Note]) -> tuple[Note, ...]:
    order = attrgetter("start", "pitch", "length", "velocity", "cents", "chance")
    return tuple(sorted(notes, key=order))


def check_note_count(count: int) -> None:
    if count > MAX_NOTES:
        raise LimitExceeded(f"That makes more than {MAX_NOTES:,} notes. Split it into parts.")


def checked_velocity(velocity: int) -> int:
    if not 1 <= velocity <= 127:
        raise InvalidArgument(f"Velocity {velocity} is out of range: use 1 to 127.")
    return velocity
