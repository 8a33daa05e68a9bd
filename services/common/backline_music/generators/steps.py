"""The step notation of styles: a character for each sixteenth, `.` a rest and `_` a hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from backline_music.notation import QUARTER, Span, parse_pitch
from backline_service.errors import InvalidArgument, quoted

STEP = QUARTER // 4


@dataclass(frozen=True)
class Hit:
    start: int
    length: int
    mark: str

    @property
    def end(self) -> int:
        return self.start + self.length


def hits(pattern: str, bars: Sequence[Span]) -> list[Hit]:
    """The pattern's bars, parted by `|`, play in turn. Each is cut or repeated to fit."""
    written = pattern.replace(" ", "").split("|")
    found: list[Hit] = []
    for index, bar in enumerate(bars):
        marks = written[index % len(written)]
        for step, start in enumerate(range(bar.start, bar.end, STEP)):
            mark, length = marks[step % len(marks)], min(STEP, bar.end - start)
            if mark not in "._":
                found.append(Hit(start, length, mark))
            elif mark == "_" and found and found[-1].end == start:
                found[-1] = replace(found[-1], length=found[-1].length + length)
    return found


def rows(grid: str) -> Iterator[tuple[int, str]]:
    """Each drum and its pattern. Rows are parted by lines or by `;`."""
    for row in grid.replace(";", "\n").splitlines():
        if row.strip():
            name, pattern = row.split(maxsplit=1)
            yield parse_pitch(name), pattern


def checked_rhythm(text: str, marks: str = "xXo") -> str:
    """A caller's pattern."""
    pattern = "".join(text.split()).replace("-", ".").strip("|")
    strange = set(pattern) - set(marks + "._|")
    if strange or not set(pattern) & set(marks) or not all(pattern.split("|")):
        raise InvalidArgument(
            f"{quoted(text)} is not a rhythm. Give each sixteenth one of {' '.join(marks)}, "
            ". for a rest or _ to hold, with | between bars: x__x__x_."
        )
    return pattern
