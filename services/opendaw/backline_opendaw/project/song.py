"""A song as the engine last described it: everything but the notes themselves."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from backline_opendaw.devices.catalog import KIT
from backline_opendaw.devices.parameters import Value
from backline_opendaw.engine.samples import Sample
from backline_opendaw.notation import MeterMap, Span, TempoMap
from backline_opendaw.project.names import find_named
from backline_service.errors import NotFound

MASTER = "master"
INSTRUMENT = "instrument"


class TrackKind(StrEnum):
    INSTRUMENT = "instrument"
    AUDIO = "audio"
    BUS = "bus"
    MASTER = "master"


@dataclass(frozen=True)
class Item:
    """`label` is what the engine stores. `name` is the same, unless that is empty or repeated."""

    id: str
    name: str
    label: str


@dataclass(frozen=True)
class Device(Item):
    type: str
    enabled: bool
    # The named sound that it came with, if any.
    sound: str
    # By the engine's path for each parameter.
    values: Mapping[str, Value]


@dataclass(frozen=True)
class Pad(Device):
    note: int
    sample: Sample


@dataclass(frozen=True)
class AudioContent:
    sample: Sample
    offset_s: float
    gain_db: float | str
    # Stretched audio follows the tempo. Other audio has its region's duration in seconds.
    stretched: bool


@dataclass(frozen=True)
class Region(Item):
    start: int
    duration: float
    # In the unit of `duration`, and 0 unless the content repeats.
    loop: float
    mute: bool
    notes: int
    audio: AudioContent | None


@dataclass(frozen=True)
class Lane:
    """A track plays all its lanes at once. Within one, regions never overlap."""

    id: str
    enabled: bool
    regions: tuple[Region, ...]


@dataclass(frozen=True)
class Track(Item):
    kind: TrackKind
    db: float | str
    pan: float
    mute: bool
    solo: bool
    # The box whose label names the track: its instrument or its bus.
    input_id: str | None
    instrument: Device | None
    note_effects: tuple[Device, ...]
    effects: tuple[Device, ...]
    pads: tuple[Pad, ...]
    lanes: tuple[Lane, ...]
    automation_lanes: int
    clips: int

    @property
    def is_kit(self) -> bool:
        return self.instrument is not None and self.instrument.type == KIT

    @property
    def devices(self) -> list[Device]:
        """In signal order."""
        return [*self.note_effects, *filter(None, [self.instrument]), *self.effects]

    @property
    def regions(self) -> list[Region]:
        regions = (region for lane in self.lanes for region in lane.regions)
        return sorted(regions, key=lambda region: region.start)

    @property
    def audible_regions(self) -> list[Region]:
        lanes = (lane for lane in self.lanes if lane.enabled)
        return [region for lane in lanes for region in lane.regions if not region.mute]

    @property
    def members(self) -> list[Device | Region]:
        """All that `Track/Name` can address."""
        return [*self.devices, *self.pads, *self.regions]

    def address(self, member: Item) -> str:
        return f"{self.name}/{member.name}"


@dataclass(frozen=True)
class Marker(Item):
    at: int


@dataclass(frozen=True)
class Timeline:
    tempo: TempoMap = field(default_factory=TempoMap)
    meter: MeterMap = field(default_factory=MeterMap)
    markers: tuple[Marker, ...] = ()


@dataclass(frozen=True)
class Song:
    tracks: tuple[Track, ...] = ()
    timeline: Timeline = field(default_factory=Timeline)

    @property
    def tempo(self) -> TempoMap:
        return self.timeline.tempo

    @property
    def meter(self) -> MeterMap:
        return self.timeline.meter

    @property
    def end(self) -> int:
        spans = (self.span_of(region) for track in self.tracks for region in track.regions)
        return max((span.end for span in spans), default=0)

    def track(self, name: str) -> Track:
        if found := find_named(name, self.tracks):
            return found
        raise NotFound.among("track", name, (track.name for track in self.tracks))

    def latest(self, track: Track) -> Track:
        """The track as it is now, whatever it has been renamed to."""
        return next(each for each in self.tracks if each.id == track.id)

    def span_of(self, region: Region) -> Span:
        if region.audio and not region.audio.stretched:
            end = self.tempo.pulse_at(self.tempo.seconds_at(region.start) + region.duration)
            return Span(region.start, max(end, region.start + 1))
        return Span(region.start, region.start + round(region.duration))

    def overlapping(self, regions: Iterable[Region], span: Span) -> list[Region]:
        return [
            region
            for region in regions
            if region.start < span.end and span.start < self.span_of(region).end
        ]

    def samples(self) -> Iterator[Sample]:
        for track in self.tracks:
            yield from (pad.sample for pad in track.pads)
            yield from (region.audio.sample for region in track.regions if region.audio)
