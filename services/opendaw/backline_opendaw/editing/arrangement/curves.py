"""Values that move through time: automation, and the tempo."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby, zip_longest
from operator import attrgetter
from typing import NamedTuple

from backline_music.notation import Span

LINE = 0.5


class Point(NamedTuple):
    """A point of a curve.

    `bend` is the share of the way to the next point gone at half time. With None it holds.
    """

    at: int
    value: float
    bend: float | None = LINE


Curve = Sequence[Point]

_at = attrgetter("at")


def value_at(curve: Curve, at: float, *, arriving: bool = False) -> float:
    """At a jump, the value after it, or with `arriving` the value before it."""
    following = (bisect_left if arriving else bisect_right)(curve, at, key=_at)
    if following == 0:
        return curve[0].value
    last = curve[following - 1]
    if following == len(curve) or last.bend is None:
        return last.value
    goal = curve[following]
    progress = _eased((at - last.at) / (goal.at - last.at), last.bend)
    return last.value + progress * (goal.value - last.value)


def excerpt(curve: Curve, span: Span, to: int | None = None) -> list[Point]:
    """The same movement over the span, with a point at each end, moved to start at `to`."""
    first, last = bisect_right(curve, span.start, key=_at), bisect_left(curve, span.end, key=_at)
    points = [
        Point(span.start, value_at(curve, span.start), curve[first - 1].bend if first else None),
        *curve[first:last],
        Point(span.end, value_at(curve, span.end, arriving=True), None),
    ]
    # Part of a bent segment is a bent segment, with a gentler bend.
    for index in {0, len(points) - 2}:
        here, goal = points[index], points[index + 1]
        if here.bend not in (None, LINE) and abs(goal.value - here.value) > 1e-9:
            halfway = value_at(curve, (here.at + goal.at) / 2)
            points[index] = here._replace(bend=(halfway - here.value) / (goal.value - here.value))
    shift = 0 if to is None else to - span.start
    return [point._replace(at=point.at + shift) for point in points]


def joined(parts: Iterable[Curve]) -> list[Point]:
    """Excerpts end to end, without the points that change nothing."""
    points = at_most_two(point for part in parts for point in part)
    kept: list[Point] = []
    for point, following in zip_longest(points, points[1:]):
        is_level = bool(kept) and _same(kept[-1].value, point.value)
        stays = not following or point.bend is None or following.at == point.at
        if is_level and (stays or (following and _same(point.value, following.value))):
            kept[-1] = kept[-1]._replace(bend=None)
        else:
            kept.append(point)
    return kept


def at_most_two(points: Iterable[Point]) -> list[Point]:
    """In time order. One position holds a value, or the two ends of a jump."""
    kept = []
    for _, group in groupby(sorted(points, key=_at), _at):
        first, *others = group
        jumps = others and not _same(first.value, others[-1].value)
        kept += [first._replace(bend=None), others[-1]] if jumps else [first, *others][-1:]
    return kept


def overlaid(curve: Curve, patch: Curve) -> list[Point]:
    """The curve as it was, except between the patch's first and last points."""
    start, end = patch[0].at, patch[-1].at
    before = excerpt(curve, Span(0, start)) if start else []
    return joined([before, patch, excerpt(curve, Span(end, max(end, curve[-1].at) + 1))])


def _same(one: float, other: float) -> bool:
    return abs(one - other) < 1e-7


def _eased(progress: float, bend: float) -> float:
    if abs(bend - LINE) < 1e-6:
        return progress
    bend = min(max(bend, 1e-9), 1 - 1e-9)
    return float(bend**2 / (1 - 2 * bend) * (((1 - bend) / bend) ** (2 * progress) - 1))
