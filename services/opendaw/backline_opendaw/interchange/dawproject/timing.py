"""A DAWproject's tempo, meter and markers, and where its times fall in a song."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from backline_music.midi import Marker, MidiSong
from backline_music.notation import (
    MAX_BPM,
    MAX_PULSE,
    MIN_BPM,
    QUARTER,
    MeterChange,
    MeterMap,
    Signature,
    TempoChange,
    TempoMap,
)
from backline_music.notation.timeline import pulses_per_second
from backline_opendaw.interchange.dawproject.document import BEATS, SECONDS, clamped, number
from backline_opendaw.interchange.losses import Losses
from backline_service.errors import InvalidArgument, LimitExceeded

MAX_CHANGES = 10_000


@dataclass(frozen=True)
class Window:
    """A view of a timeline: its `time` falls on `pulse`, and is heard from `start` to `end`."""

    tempo: TempoMap
    pulse: float = 0
    time: float = 0
    unit: str = BEATS
    start: float = 0
    end: float = MAX_PULSE + 1

    def pulse_at(self, time: float) -> float:
        if self.unit != SECONDS:
            return self.pulse + (time - self.time) * QUARTER
        seconds = self.tempo.seconds_at(self.pulse) + time - self.time
        whole = self.tempo.pulse_at(seconds)
        rate = pulses_per_second(self.tempo.bpm_at(whole))
        return whole + (seconds - self.tempo.seconds_at(whole)) * rate

    def seconds_at(self, pulse: float) -> float:
        """How far into audio that starts at this timeline's zero."""
        return self.tempo.seconds_at(pulse) - self.tempo.seconds_at(self.pulse_at(0))

    def entering(self, element: Element) -> "Window":
        unit = element.get("timeUnit", self.unit)
        return (
            self if unit == self.unit else replace(self, pulse=self.pulse_at(0), time=0, unit=unit)
        )


def read_timeline(root: Element, losses: Losses) -> MidiSong:
    """As a song with no parts."""
    tempo = TempoMap(_tempos(root, losses))
    window = Window(tempo)
    lanes = [*root.findall("Arrangement/Markers"), *root.findall("Arrangement/Lanes/markers")]
    markers = tuple(
        Marker(
            _within_song(window.entering(lane).pulse_at(number(each, "time"))), each.get("name", "")
        )
        for lane in lanes
        for each in _few(lane.findall("Marker"))
    )
    return MidiSong(tempo, _meter(root, window, losses), markers, (), ())


def _tempos(root: Element, losses: Losses) -> Iterator[TempoChange]:
    def in_range(bpm: float) -> float:
        if not MIN_BPM <= bpm <= MAX_BPM:
            losses.add(f"Tempos outside {MIN_BPM:g} to {MAX_BPM:g} BPM")
        return clamped(bpm, MIN_BPM, MAX_BPM)

    lane = root.find("Arrangement/TempoAutomation")
    points = [] if lane is None else _few(lane.findall("RealPoint"))
    if lane is None or not points:
        yield TempoChange(0, in_range(number(root.find("Transport/Tempo"), "value", 120)))
        return
    points.sort(key=lambda point: number(point, "time"))
    bpms = [in_range(number(point, "value")) for point in points]
    pulse, time, pace = 0.0, 0.0, bpms[0]
    for point, bpm, following in zip(points, bpms, [*bpms[1:], bpms[-1]], strict=True):
        rate = pulses_per_second(pace) if lane.get("timeUnit") == SECONDS else QUARTER
        pulse, time = pulse + (number(point, "time") - time) * rate, number(point, "time")
        ramps = point.get("interpolation") == "linear" and following != bpm
        pace = (bpm + following) / 2 if ramps else bpm
        yield TempoChange(_within_song(pulse), bpm, ramps)


def _meter(root: Element, window: Window, losses: Losses) -> MeterMap:
    stated = [(0, each) for each in root.findall("Transport/TimeSignature")[:1]]
    for lane in root.findall("Arrangement/TimeSignatureAutomation")[:1]:
        pulse_at, points = window.entering(lane).pulse_at, _few(lane.findall("TimeSignaturePoint"))
        stated += [(_within_song(pulse_at(number(each, "time"))), each) for each in points]
    changes, start = [MeterChange(1, Signature())], 0
    for at, each in sorted(stated, key=lambda pair: pair[0]):
        beats = round(number(each, "numerator")), round(number(each, "denominator"))
        try:
            signature = Signature(*beats)
        except InvalidArgument:
            losses.add("Time signatures that the engine lacks", "{}/{}".format(*beats))
            continue
        length = changes[-1].signature.bar_length
        bars = max(0, round((at - start) / length))
        start += bars * length
        if start != at:
            losses.add("The places of time signatures in mid-bar, which moved to a bar line")
        changes.append(MeterChange(changes[-1].bar + bars, signature))
    return MeterMap(changes)


def _within_song(pulse: float) -> int:
    return round(clamped(pulse, 0, MAX_PULSE))


def _few(elements: list[Element]) -> list[Element]:
    if len(elements) > MAX_CHANGES:
        raise LimitExceeded(f"The DAWproject has over {MAX_CHANGES:,} of {elements[0].tag}.")
    return elements
