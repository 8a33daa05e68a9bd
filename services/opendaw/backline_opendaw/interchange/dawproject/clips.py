"""What a DAWproject's arrangement plays, with loops, links and nested clips written out."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from xml.etree.ElementTree import Element

from backline_music.notation import Note
from backline_music.notation.timeline import check_extent
from backline_opendaw.interchange.dawproject.document import (
    APPLICATION,
    SECONDS,
    check_depth,
    clamped,
    decibels,
    flag,
    number,
)
from backline_opendaw.interchange.dawproject.timing import Window
from backline_opendaw.interchange.losses import Losses
from backline_service.errors import LimitExceeded

MAX_VISITS = 1_000_000
MAX_REGIONS = 5_000
MAX_GAIN_DB = 24.0
# Audio whose warp markers are all this close to its own time is not stretched.
UNSTRETCHED_S = 0.001

Warp = list[tuple[float, float]]


@dataclass
class Take:
    """A region to be. Times are pulses of the song."""

    name: str
    start: float
    end: float
    mute: bool = False
    notes: list[Note] = field(default_factory=list)
    # For audio: its File element, and pairs of pulse and second in the file, from start to end.
    file: Element | None = None
    warp: Warp = field(default_factory=list)
    stretch: str = ""
    semitones: float = 0
    gain_db: float = 0
    fade_in: float = 0
    fade_out: float = 0


class Arrangement:
    """A DAWproject's timeline.

    `takes` is by the id of a track, and `curves` by the id of a parameter.
    """

    def __init__(self, root: Element, window: Window, losses: Losses) -> None:
        self.takes: dict[str, list[Take]] = defaultdict(list)
        self.curves: dict[str, tuple[Element, Window]] = {}
        self._by_id = {each.get("id"): each for each in root.iter() if "id" in each.attrib}
        self._losses = losses
        self._tempo_changes = [change.at for change in window.tempo.changes]
        self._visits = self._regions = 0
        # Our notes ring on past their region, where other programs end them with the clip.
        self._cuts_notes = all(x.get("name") != APPLICATION for x in root.findall("Application"))
        for lanes in root.findall("Arrangement/Lanes"):
            self._walk(lanes, window, "", None, 0)

    def _walk(
        self, element: Element, window: Window, track: str, clip: Take | None, depth: int
    ) -> None:
        check_depth(depth)
        self._visit(1 + len(element))
        window, track = window.entering(element), element.get("track", track)
        match element.tag:
            case "Lanes" | "Clips":
                clip = clip and _expressed(clip, element)
                for child in element:
                    self._walk(child, window, track, clip, depth + 1)
            case "Clip":
                self._clip(element, window, track, clip, depth)
            case "Notes":
                self._notes(element, window, track, clip)
            case "Audio" | "Warps":
                self._audio(element, window, track, clip or Take("", window.start, window.end))
            case "Points":
                self._points(element, window, track, clip)
            case "Video":
                self._losses.add("Video")

    def _clip(
        self, element: Element, window: Window, track: str, outer: Take | None, depth: int
    ) -> None:
        content = element[0] if len(element) else self._by_id.get(element.get("reference", ""))
        if content is None:
            return
        unit = element.get("contentTimeUnit") or (
            SECONDS if content.tag == "Audio" else window.unit
        )
        time = number(element, "time")
        start = window.pulse_at(time)
        inner = replace(window, pulse=start, time=number(element, "playStart", 0), unit=unit)
        if "duration" in element.attrib:
            end = window.pulse_at(time + number(element, "duration"))
        else:
            end = inner.pulse_at(number(element, "playStop", number(content, "duration", 0)))
        fading = replace(window, time=0, unit=element.get("fadeTimeUnit", window.unit))
        fade_in = (
            replace(fading, pulse=start).pulse_at(abs(number(element, "fadeInTime", 0))) - start
        )
        fade_out = end - replace(fading, pulse=end).pulse_at(
            -abs(number(element, "fadeOutTime", 0))
        )
        inner = replace(inner, start=max(start, window.start), end=min(end, window.end))
        if inner.start < inner.end or outer is None:
            check_extent(end if outer is None else inner.end)
        take = replace(outer) if outer else Take(element.get("name", ""), inner.start, inner.end)
        take.mute |= not flag(element, "enable", True)
        if outer and (fade_in or fade_out):
            take.start, take.end = inner.start, inner.end
        if outer is None or fade_in or fade_out:
            take.fade_in, take.fade_out = fade_in, fade_out
        for each in self._passes(element, inner):
            self._walk(content, each, track, take, depth + 1)
        if outer is None and take.notes:
            self._keep(track, take)

    def _passes(self, clip: Element, window: Window) -> Iterator[Window]:
        loop_start, loop_end = number(clip, "loopStart", 0), number(clip, "loopEnd", 0)
        loops = "loopEnd" in clip.attrib and loop_end > loop_start
        if loops and window.time >= loop_end:
            window = replace(
                window, time=loop_start + (window.time - loop_start) % (loop_end - loop_start)
            )
        while max(window.start, window.pulse) < window.end - 0.5:
            self._visit(10)
            turn = window.pulse_at(loop_end) if loops else window.end
            if turn > window.start:
                yield replace(
                    window, start=max(window.start, window.pulse), end=min(turn, window.end)
                )
            window = replace(window, pulse=turn, time=loop_start)

    def _notes(self, element: Element, window: Window, track: str, clip: Take | None) -> None:
        notes = []
        for note in element.iterfind("Note"):
            time, key = number(note, "time"), round(number(note, "key"))
            start, end = (
                round(window.pulse_at(time)),
                window.pulse_at(time + number(note, "duration")),
            )
            if len(note):
                self._losses.add("Note expressions", self._name(track))
            if not 0 <= key <= 127:
                self._losses.add("Notes outside the MIDI range", self._name(track))
            elif round(window.start) <= start < round(window.end):
                end = min(end, window.end) if self._cuts_notes else end
                check_extent(end)
                velocity = round(clamped(127 * number(note, "vel", 100 / 127), 1, 127))
                notes.append(Note(start, max(1, round(end) - start), key, velocity))
        if clip:
            clip.notes += notes
        elif notes:
            end = max(note.end for note in notes)
            self._keep(track, Take("", window.start, end, notes=notes))

    def _audio(self, element: Element, window: Window, track: str, clip: Take) -> None:
        audio = element if element.tag == "Audio" else element.find("Audio")
        if audio is None or audio.find("File") is None:
            self._losses.add("Warped clips that hold no audio file", self._name(track))
            return
        marks = {
            window.pulse_at(number(x, "time")): number(x, "contentTime")
            for x in element.iterfind("Warp")
        }
        warp = sorted(marks.items())
        zero = window.tempo.seconds_at(warp[0][0]) - warp[0][1] if warp else 0
        first_change, last_change = (
            bisect_right(self._tempo_changes, at) for at in (window.start, window.end)
        )
        places = [*marks, *self._tempo_changes[first_change:last_change]]
        self._visit(len(places))
        stretched = len(warp) > 1 and any(
            abs(window.tempo.seconds_at(at) - zero - _along(warp, at)) > UNSTRETCHED_S
            for at in places
        )
        seconds_at: Callable[[float], float]
        if stretched:
            seconds_at = partial(_along, warp)
            first = _along([(seconds, at) for at, seconds in warp], 0)
        else:
            origin = (
                replace(window, pulse=warp[0][0], time=warp[0][1], unit=SECONDS) if warp else window
            )
            seconds_at, first = origin.seconds_at, origin.pulse_at(0)
        start, end = max(window.start, first), window.end
        if end - start < 0.5:
            return
        inside = [at for at in marks if stretched and start + 1 < at < end - 1]
        mode = "repitch" if audio.get("algorithm") == "repitch" else "smooth"
        take = replace(
            clip,
            start=start,
            end=end,
            notes=[],
            file=audio.find("File"),
            warp=[(at, seconds_at(at)) for at in (start, *sorted(inside), end)],
            stretch=mode if stretched or clip.semitones else "",
            # Of a loop, only the first pass fades in and the last fades out.
            fade_in=min(clip.fade_in, end - start) if start < clip.start + 1 else 0,
            fade_out=min(clip.fade_out, end - start) if end > clip.end - 1 else 0,
        )
        self._keep(track, take)

    def _points(self, element: Element, window: Window, track: str, clip: Take | None) -> None:
        target = element.find("Target")
        if target is None or len(element) < 2:
            return
        if clip is None and "parameter" in target.attrib:
            self.curves[target.attrib["parameter"]] = element, window
        elif not (clip and _constant(element, "gain", "transpose") is not None):
            self._losses.add("Controllers, expressions and automation in clips", self._name(track))

    def _keep(self, track: str, take: Take) -> None:
        self._regions += 1
        if self._regions > MAX_REGIONS:
            raise LimitExceeded(
                f"With its loops written out, the DAWproject has over {MAX_REGIONS:,} clips."
            )
        self.takes[track].append(take)

    def _visit(self, count: int) -> None:
        self._visits += count
        if self._visits > MAX_VISITS:
            raise LimitExceeded(
                "With its loops written out, the DAWproject is too large to import."
            )

    def _name(self, track: str) -> str:
        return self._by_id[track].get("name", "") if track in self._by_id else track


def _expressed(clip: Take, lanes: Element) -> Take:
    """A gain or transposition that holds throughout is the region's own. The notes stay shared."""
    for points in lanes.iterfind("Points") if lanes.tag == "Lanes" else ():
        if (gain := _constant(points, "gain")) is not None:
            clip = replace(clip, gain_db=min(decibels(gain, points.get("unit")), MAX_GAIN_DB))
        if (semitones := _constant(points, "transpose")) is not None:
            clip = replace(clip, semitones=clamped(semitones, -24, 24))
    return clip


def _constant(points: Element, *expressions: str) -> float | None:
    if not any(each.get("expression") in expressions for each in points.iterfind("Target")):
        return None
    values = {number(point, "value") for point in points.iterfind("RealPoint")}
    return values.pop() if len(values) == 1 else None


def _along(line: Sequence[tuple[float, float]], x: float) -> float:
    """The height at `x` of the line through the points, carried on straight past its ends."""
    index = min(max(bisect_right(line, x, key=lambda point: point[0]), 1), len(line) - 1)
    (left, low), (right, high) = line[index - 1 : index + 1]
    return low + (x - left) * (high - low) / (right - left) if right != left else low
