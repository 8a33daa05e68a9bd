"""Maps a file's seconds to bars and beats."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from backline_audio.analysis.attacks import ON_BEAT_S
from backline_audio.analysis.beats import BeatGrid
from backline_audio.metering.loudness import Levels
from backline_music.notation import QUARTER, MeterChange, MeterMap, TempoMap


@dataclass(frozen=True, eq=False)
class Clock:
    """Straight lines between pairs of time and pulse, from 1|1 to past the end of the file."""

    seconds: Levels
    pulses: Levels
    bpm: float
    meter: MeterMap

    @classmethod
    def of_song(cls, tempo: TempoMap, meter: MeterMap, at: int, duration_s: float) -> "Clock":
        """For a file that is played from `at`."""
        zero = tempo.seconds_at(at)
        pulses = np.arange(0, tempo.pulse_at(zero + duration_s) - at + QUARTER, QUARTER / 4)
        seconds = np.array([tempo.seconds_at(at + pulse) - zero for pulse in pulses])
        return cls(seconds, pulses, tempo.bpm_at(at), meter.seen_from(at))

    @classmethod
    def of_pulse(cls, pulse: BeatGrid, duration_s: float) -> "Clock":
        """1|1 is the last downbeat before the first sound, which may be before the file starts."""
        period, bar = 60 / pulse.bpm, pulse.beats_per_bar
        before = pulse.beats[0] - period * np.arange(-pulse.first_downbeat % bar + bar, 0, -1)
        after = np.arange(pulse.beats[-1] + period, duration_s + 2 * period, period)
        seconds = np.concatenate([before, pulse.beats, after])
        beat = pulse.meter.bar_length / bar
        meter = MeterMap([MeterChange(1, pulse.meter)])
        pulses = np.arange(len(seconds), dtype=np.float64) * beat
        return cls(seconds, pulses, pulse.bpm * beat / QUARTER, meter)

    @classmethod
    def of_markers(
        cls, markers: Sequence[tuple[int, float]], bpm: float, meter: MeterMap
    ) -> "Clock":
        """For a file that a song plays through these pairs of pulse and time."""
        pulses, seconds = np.array(markers, np.float64).T
        if pulses[0]:
            zero = seconds[0] - pulses[0] / QUARTER * 60 / bpm
            pulses, seconds = np.append(0, pulses), np.append(zero, seconds)
        return cls(seconds, pulses, bpm, meter)

    def from_bar_of(self, first_s: float) -> "Clock":
        """The same clock of one meter, counted from the bar that holds this time."""
        start = self.meter.floor_to_bar(self.pulse_at(first_s + ON_BEAT_S))
        kept = self.pulses >= start
        return Clock(self.seconds[kept], self.pulses[kept] - start, self.bpm, self.meter)

    def pulse_at(self, seconds: float) -> int:
        return round(np.interp(seconds, self.seconds, self.pulses))

    def beats(self) -> list[int]:
        """The pulse of every beat."""
        beats = [0]
        while beats[-1] < self.pulses[-1]:
            signature = self.meter.signature_of(self.meter.bar_at(beats[-1]))
            beats.append(beats[-1] + signature.beat_length)
        return beats[:-1]

    def timed_beats(self) -> tuple[Levels, Levels]:
        """The seconds of every beat, and how far through its bar it is."""
        beats, meter = self.beats(), self.meter
        places = [
            (beat - meter.floor_to_bar(beat)) / meter.signature_of(meter.bar_at(beat)).bar_length
            for beat in beats
        ]
        return np.interp(beats, self.pulses, self.seconds), np.array(places)
