"""A song as the engine last described it: everything but the notes themselves."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from backline_music.notation import Key, MeterMap, Span, TempoMap
from backline_opendaw.devices.catalog import KIT, STRIP
from backline_opendaw.devices.parameters import Parameter, Value
from backline_opendaw.engine.samples import Sample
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
    """Anything in a song that has a name.

    `label` is what the engine stores. `name` is the same, unless that is empty or repeated.
    """

    id: str
    name: str
    label: str


@dataclass(frozen=True)
class Slot:
    """Where a device keeps a sample."""

    id: str
    name: str
    sample: Sample | None


@dataclass(frozen=True)
class Loaded:
    """A soundfont or an amp model."""

    id: str
    name: str


@dataclass(frozen=True)
class Sidechain:
    track: str
    # Taken before that track's effects and fader.
    pre: bool
    # The id of the one pad that is heard.
    pad: str = ""


@dataclass(frozen=True)
class Wire:
    id: str
    # A module's id and its socket, for where the wire starts and where it ends.
    ends: tuple[tuple[str, str], ...]


@dataclass(frozen=True, kw_only=True)
class Device(Item):
    """Anything with parameters."""

    type: str
    # By the engine's path for each parameter.
    values: Mapping[str, Value]
    enabled: bool = True
    # The named sound that it came with, if any.
    sound: str = ""
    # What the engine has no field for. They come with the file, so one may hold anything.
    tags: Mapping[str, object] = field(default_factory=dict)
    # The id of the effect, branch or pad that it is inside.
    parent: str = ""
    sidechain: Sidechain | None = None
    slots: tuple[Slot, ...] = ()
    file: Loaded | None = None
    # For a script device: a digest of its code, and the parameters that the code declares.
    script: int | None = None
    declared: tuple[Parameter, ...] = ()
    # For a Modular: the id of the box that holds its modules, and their wires.
    patch: str = ""
    wires: tuple[Wire, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Pad(Device):
    note: int
    sample: Sample


@dataclass(frozen=True, kw_only=True)
class Send(Device):
    bus: str
    pre: bool


@dataclass(frozen=True)
class Stretch:
    mode: str
    semitones: float
    # Pairs of pulses into the content and seconds after the region's offset.
    warp: tuple[tuple[int, float], ...]


@dataclass(frozen=True)
class Fades:
    """A region's fade in and fade out.

    Lengths are pulses. A curve is the share of the change that is made halfway through.
    """

    fade_in: float = 0
    fade_out: float = 0
    in_curve: float = 0.5
    out_curve: float = 0.5


@dataclass(frozen=True)
class AudioContent:
    sample: Sample
    offset_s: float
    gain_db: float | str
    # Stretched audio follows the tempo. Other audio has its region's duration in seconds.
    stretched: bool
    stretch: Stretch | None = None
    fades: Fades = Fades()


@dataclass(frozen=True)
class Region(Item):
    start: int
    duration: float
    # In the unit of `duration`, and 0 unless the content repeats.
    loop: float
    mute: bool
    notes: int
    audio: AudioContent | None
    # The length of the content in the unit of `duration`, and how many pulses of it are skipped.
    content: float = 0
    skipped: float = 0
    hue: int | None = None
    # Whether it shares its notes with another.
    linked: bool = False
    digest: int = 0


@dataclass(frozen=True, kw_only=True)
class Clip(Region):
    """Content in a launcher slot. It is not heard until it is launched."""

    lane: str
    slot: int
    loops: bool
    reverse: bool
    speed: float


@dataclass(frozen=True)
class Automation:
    """A lane that moves one parameter of a device, a send or the track's strip."""

    id: str
    enabled: bool
    device: str
    path: str
    points: int
    digest: int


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
    automation: tuple[Automation, ...] = ()
    clips: tuple[Clip, ...] = ()
    # The id of the bus or master that it plays into.
    output: str | None = None
    sends: tuple[Send, ...] = ()
    # Branches, modules, and the effects inside branches and pads.
    nested: tuple[Device, ...] = ()
    hue: int | None = None
    frozen: Sample | None = None
    # A production's last bus, through which all its tracks play.
    is_mix_bus: bool = False

    @property
    def strip(self) -> Device:
        values = {"volume": self.db, "panning": self.pan, "mute": self.mute, "solo": self.solo}
        return Device(self.id, self.name, self.name, type=STRIP, values=values)

    @property
    def controls(self) -> list[Device]:
        """All that has parameters."""
        return [*self.devices, *self.nested, *self.pads, *self.sends, self.strip]

    @property
    def is_kit(self) -> bool:
        return self.instrument is not None and self.instrument.type == KIT

    @property
    def is_pitched(self) -> bool:
        """Whether its notes are pitches, and not drums or noises."""
        is_noise = self.instrument is not None and self.instrument.type == "Noise"
        return self.kind is TrackKind.INSTRUMENT and not self.is_kit and not is_noise

    @property
    def pad_outputs(self) -> dict[str, str]:
        """The ids of the buses that pads play straight into, by note."""
        outputs = self.instrument.tags.get("outputs") if self.instrument else None
        return {a: str(b) for a, b in outputs.items()} if isinstance(outputs, dict) else {}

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
        return [*self.devices, *self.nested, *self.pads, *self.sends, *self.regions, *self.clips]

    def plays(self, region: Region) -> bool:
        """Whether it is heard or, for a clip, would be if launched."""
        if isinstance(region, Clip):
            return not region.mute
        return not region.mute and all(x.enabled or region not in x.regions for x in self.lanes)

    def address(self, member: Item) -> str:
        return f"{self.name}/{member.name}"


@dataclass(frozen=True)
class Marker(Item):
    at: int
    # How often its section plays. 0 is for ever.
    plays: int = 1


@dataclass(frozen=True)
class Timeline:
    tempo: TempoMap = field(default_factory=TempoMap)
    meter: MeterMap = field(default_factory=MeterMap)
    markers: tuple[Marker, ...] = ()
    key: Key | None = None
    # In percent, where 50 is straight.
    swing: float = 50
    swing_grid: str = "1/16"
    tuning_hz: float = 440
    loop: Span | None = None
    playhead: int = 0
    click: bool = False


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
    def key(self) -> Key | None:
        return self.timeline.key

    @property
    def end(self) -> int:
        spans = (self.span_of(region) for track in self.tracks for region in track.regions)
        return max((span.end for span in spans), default=0)

    def track(self, name: str) -> Track:
        if found := find_named(name, self.tracks):
            return found
        raise NotFound.among("track", name, (track.name for track in self.tracks))

    @property
    def master(self) -> Track:
        return self.track(MASTER)

    def by_id(self, track_id: str) -> Track:
        return next(each for each in self.tracks if each.id == track_id)

    def latest(self, track: Track) -> Track:
        """The track as it is now, whatever it has been renamed to."""
        return self.by_id(track.id)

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
            yield from (each.audio.sample for each in (*track.regions, *track.clips) if each.audio)
            slots = (slot for device in (*track.devices, *track.nested) for slot in device.slots)
            yield from (slot.sample for slot in slots if slot.sample)
