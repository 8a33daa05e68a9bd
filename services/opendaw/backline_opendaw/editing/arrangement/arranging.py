"""Rearranges the song. Every op cuts the timeline into pieces, and lays them end to end."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import accumulate

from backline_music.notation import MAX_PULSE, MeterChange, MeterMap, Span, TempoChange, parse_range
from backline_music.notation.timeline import check_extent
from backline_opendaw.editing.arrangement import curves
from backline_opendaw.editing.arrangement.automation import read_curve, write_curve
from backline_opendaw.editing.arrangement.curves import LINE, Curve, Point
from backline_opendaw.editing.arrangement.notes import check_note_growth, check_note_limit
from backline_opendaw.editing.arrangement.placement import (
    check_region_limit,
    copy_region,
    fragment,
    refuse_overlaps,
    update,
)
from backline_opendaw.editing.arrangement.timeline import meter_step, position, tempo_step
from backline_opendaw.project.addresses import names_in
from backline_opendaw.project.edit import EVERYTHING, Edit, remove, set_values, step
from backline_opendaw.project.names import Namespace, find_named
from backline_opendaw.project.song import Marker, Region, Song, Track
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import InvalidArgument, NotFound, quoted
from backline_service.workspace import fold_name


@dataclass(frozen=True)
class ArrangeChange:
    op: str
    section: str = ""
    range: str = ""
    to: str = ""
    tracks: Sequence[str] = ()
    ranges: Sequence[str] = ()


@dataclass(frozen=True)
class Piece:
    """A span of the song as it is. A `silent` one takes its length and meter, and nothing else."""

    span: Span
    is_copy: bool = False
    silent: bool = False


# Each piece with the pulse at which it will start.
Layout = Sequence[tuple[Piece, int]]


def sections(song: Song) -> list[tuple[Marker, Span]]:
    """Each runs from its marker to the next, or to the end of the song."""
    markers = song.timeline.markers
    ends = [marker.at for marker in markers[1:]]
    ends += [song.meter.ceil_to_bar(max(song.end, last.at + 1)) for last in markers[-1:]]
    return [(marker, Span(marker.at, end)) for marker, end in zip(markers, ends, strict=True)]


async def arrange(edit: Edit, change: ArrangeChange) -> None:
    song = edit.song
    if change.ranges and (change.op != "cut" or change.section or change.range):
        raise InvalidArgument("`ranges` is for the op cut, in place of section or range.")
    if not change.ranges and bool(change.section) == bool(change.range):
        raise InvalidArgument(f"The op {change.op} needs either a section or a range.")
    if change.to and change.op in ("cut", "insert"):
        raise InvalidArgument(f"The op {change.op} takes no `to`.")
    if not change.to and change.op in ("move", "swap"):
        raise InvalidArgument(f"The op {change.op} needs `to`.")
    only = {song.track(name).id for name in change.tracks}
    if change.ranges:
        spans = [parse_range(each, song.meter, song.tempo) for each in change.ranges]
        await _lay_out(edit, _around(spans), only)
        return
    span = (
        _section(song, change.section)
        if change.section
        else parse_range(change.range, song.meter, song.tempo)
    )
    await _lay_out(edit, _pieces(edit, change, span), only)


async def reorder(edit: Edit, names: Sequence[str]) -> None:
    """What comes before the first marker stays. A section that is not named goes."""
    spans = [_section(edit.song, name) for name in names]
    known = sections(edit.song)
    pieces = [Piece(span, is_copy=span in spans[:at]) for at, span in enumerate(spans)]
    await _lay_out(edit, [_piece(0, known[0][1].start), *pieces, _piece(known[-1][1].end)])


def _section(song: Song, name: str) -> Span:
    if marker := find_named(name, song.timeline.markers):
        return next(span for each, span in sections(song) if each is marker)
    raise NotFound(
        f"There is no section {quoted(name)}. A section starts at a marker: see daw_timeline.",
        nearest=NotFound.among("", name, (each.name for each in song.timeline.markers)).nearest,
    )


def _piece(start: int, end: int = MAX_PULSE) -> Piece:
    return Piece(Span(start, end))


def _around(cuts: Sequence[Span]) -> list[Piece]:
    """The cuts may overlap, and come in any order."""
    pieces, reached = [], 0
    for cut in sorted(cuts, key=lambda each: each.start):
        pieces.append(_piece(reached, max(reached, cut.start)))
        reached = max(reached, cut.end)
    return [*pieces, _piece(reached)]


def _pieces(edit: Edit, change: ArrangeChange, span: Span) -> list[Piece]:
    song, start, end = edit.song, span.start, span.end
    named = find_named(change.to, song.timeline.markers)
    if change.op == "cut":
        return _around([span])
    if change.op == "insert":
        return [_piece(0, start), Piece(span, silent=True), _piece(start)]
    if change.op == "swap":
        other = (
            _section(song, change.to) if named else parse_range(change.to, song.meter, song.tempo)
        )
        first, second = sorted([span, other], key=lambda each: each.start)
        if first.end > second.start:
            raise InvalidArgument("The two parts to swap overlap.")
        between = _piece(first.end, second.start)
        return [_piece(0, first.start), Piece(second), between, Piece(first), _piece(second.end)]
    if named:
        to = named.at
    elif fold_name(change.to) == "end":
        to = max([song.meter.ceil_to_bar(song.end), *(each.end for _, each in sections(song))])
    else:
        to = position(edit, change.to) if change.to else end
    if change.op == "copy":
        return [_piece(0, to), Piece(span, is_copy=True), _piece(to)]
    if start < to < end:
        raise InvalidArgument(f"{quoted(change.to)} is inside the part to move.")
    if to <= start:
        return [_piece(0, to), Piece(span), _piece(to, start), _piece(end)]
    return [_piece(0, start), _piece(end, to), Piece(span), _piece(to)]


async def _lay_out(edit: Edit, given: Sequence[Piece], only: Set[str] = frozenset()) -> None:
    """With `only`, the ids of some tracks, the others and the timeline stay as they are."""
    song, pieces = edit.song, _merged(given)
    tracks = [track for track in song.tracks if track.id in only or not only]
    starts = accumulate((piece.span.length for piece in pieces), initial=0)
    whole = list(zip(pieces, starts, strict=False))
    layout = [(piece, start) for piece, start in whole if not piece.silent]
    if not layout:
        raise InvalidArgument("That would leave nothing of the timeline.")
    last, last_start = whole[-1]
    check_extent(last_start + max(song.end - last.span.start, 0))
    regions = [region for track in tracks for region in track.regions]
    held = [x for piece, _ in layout for x in song.overlapping(regions, piece.span)]
    check_region_limit(song, len(held) - len(regions))
    check_note_limit(sum(_notes_in(song, regions, piece.span) for piece, _ in layout))

    steps = [] if only else [*_meter(song, whole), *_tempo(song, layout), *_markers(song, layout)]
    scraps: set[str] = set()
    for track in tracks:
        steps += _regions(song, track, layout, scraps)
        for lane in track.automation:
            curve = await read_curve(edit, lane)
            if curve and (moved := _spliced(curve, layout)) != curves.joined([curve]):
                steps.append(write_curve(lane.id, moved))
    await edit.apply(steps, EVERYTHING)
    empty = [(t, r) for t in edit.song.tracks for r in t.regions if r.id in scraps and not r.notes]
    await edit.apply([remove(*each) for each in empty], *(track for track, _ in empty))
    refuse_overlaps(song, edit.song)
    check_note_growth(song, edit.song)


def _merged(pieces: Sequence[Piece]) -> list[Piece]:
    """Neighbours that stay neighbours are not cut apart."""
    merged: list[Piece] = []
    for piece in (each for each in pieces if each.span.length > 0):
        last = merged[-1] if merged else None
        if last and last == Piece(
            Span(last.span.start, piece.span.start), piece.is_copy, piece.silent
        ):
            merged[-1] = Piece(Span(last.span.start, piece.span.end), last.is_copy, last.silent)
        else:
            merged.append(piece)
    return merged


def _originals_first(layout: Layout) -> Layout:
    """So that the original keeps its name."""
    return sorted(layout, key=lambda placed: placed[0].is_copy)


def _regions(song: Song, track: Track, layout: Layout, scraps: set[str]) -> Iterator[PageStep]:
    """Adds to `scraps` the cut pieces of note regions, which may turn out to hold no notes."""
    names = names_in(track)
    for lane in track.lanes:
        for region in lane.regions:
            whole, own, tidying = song.span_of(region), None, []
            for piece, start in _originals_first(layout):
                part = Span(max(whole.start, piece.span.start), min(whole.end, piece.span.end))
                if part.end <= part.start:
                    continue
                values = fragment(song, region, part)
                values["position"] = start + part.start - piece.span.start
                if own is None:
                    box, own = region.id, update(region, values)
                else:
                    values["label"] = names.claim(region.name)
                    box, copying = copy_region(region, lane.id, values)
                    yield copying
                if part != whole and not (region.audio or region.loop):
                    tidying.append(step("flatten", region=box))
                    scraps.add(box)
            # Last, because the copies are taken from it as it was.
            yield own or remove(track, region)
            yield from tidying


def _spliced(curve: Curve, layout: Layout) -> list[Point]:
    return curves.joined(curves.excerpt(curve, piece.span, start) for piece, start in layout)


def _tempo(song: Song, layout: Layout) -> list[PageStep]:
    if len(song.tempo.changes) == 1:
        return []
    curve = [Point(x.at, x.bpm, LINE if x.ramp_to_next else None) for x in song.tempo.changes]
    points = _spliced(curve, layout)
    points = curves.joined([[Point(0, points[0].value, None)], points])
    return [tempo_step(TempoChange(x.at, x.value, x.bend is not None) for x in points)]


def _meter(song: Song, layout: Layout) -> list[PageStep]:
    meter, bar = song.meter, 1
    if len(meter.changes) == 1:
        return []
    changes: list[MeterChange] = []
    for piece, _ in layout:
        edges = {piece.span.start, piece.span.end} - {MAX_PULSE}
        if any(meter.floor_to_bar(edge) != edge for edge in edges):
            raise InvalidArgument("The meter changes in this song, so arrange it in whole bars.")
        first, last = meter.bar_at(piece.span.start), meter.bar_at(piece.span.end)
        for old in [first, *(each.bar for each in meter.changes if first < each.bar < last)]:
            if not changes or changes[-1].signature != meter.signature_of(old):
                changes.append(MeterChange(bar + old - first, meter.signature_of(old)))
        bar += last - first
    return [meter_step(MeterMap(changes))]


def _markers(song: Song, layout: Layout) -> Iterator[PageStep]:
    names = Namespace(marker.name for marker in song.timeline.markers)
    for marker, section in sections(song):
        places = [
            start + marker.at - piece.span.start
            for piece, start in _originals_first(layout)
            if piece.span.start <= marker.at < piece.span.end
        ]
        # A section that loses only its opening keeps its marker.
        rest = [start for piece, start in layout if marker.at < piece.span.start < section.end]
        places = places or rest[:1]
        if places:
            check_extent(max(places))
        yield (
            set_values(marker.id, {"position": places[0]})
            if places
            else step("removeMarker", marker=marker.id)
        )
        for at in places[1:]:
            yield step("addMarker", position=at, label=names.claim(marker.name), plays=marker.plays)


def _notes_in(song: Song, regions: Sequence[Region], span: Span) -> int:
    """An estimate, so that far too many are refused before any is made."""
    shares = (
        region.notes * (min(whole.end, span.end) - max(whole.start, span.start)) // whole.length
        for region in song.overlapping(regions, span)
        if (whole := song.span_of(region)).length
    )
    return sum(shares)
