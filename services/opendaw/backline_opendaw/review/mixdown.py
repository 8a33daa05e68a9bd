"""A song with the measurements of its mix and tracks, each track as loud as it is in the mix."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from backline_audio.metering.loudness import HOPS_PER_SECOND, Levels, integrated_lufs
from backline_audio.problems.frames import decibels
from backline_music.notation import Span
from backline_opendaw.editing.arrangement.arranging import sections
from backline_opendaw.project.song import Song, Track, TrackKind
from backline_opendaw.review.roles import role_of
from backline_opendaw.review.stems import Reference, Stem

# A track plays while it is within this of its own loud parts.
PLAYING_DB = 20.0
PLAYING_SHARE = 0.25
LOUD_LUFS = -20.0


@dataclass(frozen=True)
class Brief:
    """What a review was asked for."""

    family: str = ""
    reference: Reference | None = None
    focus: Set[str] = frozenset()  # ids
    span: Span | None = None  # if it is not the whole song

    @property
    def first_mix(self) -> bool:
        return bool(self.family or self.reference)


@dataclass(frozen=True, eq=False)
class Section:
    name: str
    span: Span
    hops: slice


@dataclass(frozen=True, eq=False)
class Part:
    """A track or a bus."""

    track: Track
    stem: Stem  # after its fader
    peak_dbtp: float | None
    gain: float  # of power, from there to the mix
    role: str

    @property
    def name(self) -> str:
        return self.track.name

    @cached_property
    def powers(self) -> Levels:
        return self.stem.examination.frames.powers.astype(np.float64) * self.gain

    @cached_property
    def playing(self) -> NDArray[np.bool_]:
        levels = decibels(np.convolve(self.stem.hop_powers, np.ones(5), "same"))
        return np.asarray(levels > levels.max() - PLAYING_DB - 5)

    def plays_in(self, hops: slice) -> bool:
        """Whether it sounds for a good share of them, however faintly."""
        powers = self.stem.hop_powers[hops]
        return bool((powers > powers.max(initial=0) / 100).sum() > PLAYING_SHARE * len(powers))

    def lufs(self, hops: slice = slice(None)) -> float | None:
        """In the mix. It is gated as if it were loud, so that a faint track still has one."""
        powers = self.stem.hop_powers
        if not len(powers) or powers.max() < 1e-11 or not self.gain:
            return None
        lift = 10 ** (LOUD_LUFS / 10) / powers.max()
        lufs = integrated_lufs(powers[hops] * lift)
        return None if lufs is None else lufs + float(decibels(self.gain / lift))


class Mixdown:
    def __init__(
        self, song: Song, stems: Mapping[str, tuple[Stem, float | None]], brief: Brief
    ) -> None:
        """Takes a stem and its true peak for the id of each track, master's being the mix."""
        self.song, self.brief, self._stems = song, brief, stems
        self.span = brief.span or Span(0, song.end)
        self._parts: dict[str, Part] = {}
        self.mix = self._part(song.master)
        self.parts = [self._part(each) for each in song.tracks if each is not song.master]
        # Those that make a sound of their own.
        self.sources = [
            each for each in self.parts if each.track.kind is not TrackKind.BUS and each.lufs()
        ]

    @cached_property
    def sections(self) -> list[Section]:
        marked = [(marker.name, span) for marker, span in sections(self.song)]
        if marked and marked[0][1].start:
            marked.insert(0, ("(start)", Span(0, marked[0][1].start)))
        found, counts = [], Counter[str]()
        for name, span in marked:
            counts[name] += 1
            label = name if counts[name] == 1 else f"{name} ({counts[name]})"
            start, end = max(span.start, self.span.start), min(span.end, self.span.end)
            if start < end:
                hops = slice(self.hop_at(start), self.hop_at(end))
                found.append(Section(label, Span(start, end), hops))
        return found

    def hop_at(self, pulse: int) -> int:
        seconds_at = self.song.tempo.seconds_at
        return round((seconds_at(pulse) - seconds_at(self.span.start)) * HOPS_PER_SECOND)

    def against_mix(self, part: Part, hops: slice = slice(None)) -> float | None:
        own, mix = part.lufs(hops), self.mix.lufs(hops)
        return None if own is None or mix is None else own - mix

    def by_section(self, part: Part) -> dict[Section, float]:
        """Against the mix, where it plays. A tail, or a hit just ahead of the next, is not that."""
        played = (x for x in self.sections if part.plays_in(x.hops))
        levels = {section: self.against_mix(part, section.hops) for section in played}
        return {section: level for section, level in levels.items() if level is not None}

    def is_focus(self, part: Part) -> bool:
        """Named, or else playing into a bus that is."""
        track: Track | None = part.track
        while track and track.id not in self.brief.focus:
            track = self.song.by_id(track.output) if track.output else None
        return track is not None

    def inputs(self, bus: Track) -> list[tuple[Track, float]]:
        """What plays into it, each with the gain of power from after its own fader."""
        found = []
        for track in self.song.tracks:
            if track is not self.song.master and (track.output or self.song.master.id) == bus.id:
                found.append((track, 1.0))
            for send in (each for each in track.sends if each.bus == bus.id):
                level_db = float(send.values["sendGain"])
                fader = 10 ** (float(track.db) / 10) if send.pre else 1
                found.append((track, 10 ** (level_db / 10) / max(fader, 1e-6)))
        return found

    def part(self, track: Track) -> Part:
        return self._parts[track.id]

    def _part(self, track: Track) -> Part:
        if track.id not in self._parts:
            stem, peak = self._stems[track.id]
            gain, role = 1.0, track.kind.value
            if track.kind is not TrackKind.MASTER:
                bus = self.song.by_id(track.output or self.song.master.id)
                gain = self._through(bus) * self._part(bus).gain
            if track.kind in (TrackKind.AUDIO, TrackKind.INSTRUMENT):
                role = role_of(track, stem.examination.frames)
            self._parts[track.id] = Part(track, stem, peak, gain, role)
        return self._parts[track.id]

    def _through(self, bus: Track) -> float:
        """A bus's gain of power: its fader's, or with effects, what was measured across it."""
        if not (bus.automation or bus.mute or bus.pan or any(x.enabled for x in bus.effects)):
            return float(10 ** (float(bus.db) / 10))
        fed = sum(gain * self._stems[x.id][0].hop_powers.sum() for x, gain in self.inputs(bus))
        return float(self._stems[bus.id][0].hop_powers.sum() / fed) if fed else 0.0
