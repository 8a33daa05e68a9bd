"""A file's ticks on the engine's timeline.

The engine takes a narrower range of tempos than MIDI, changes tempo only every 80 pulses and
changes meter only on bar lines. Where a file does otherwise its seconds are kept, and the
written tempo and bars give way.
"""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

from backline_service.errors import InvalidArgument

from ..notation.timeline import (
    DENOMINATORS,
    MAX_BPM,
    MAX_NUMERATOR,
    MIN_BPM,
    QUARTER,
    TEMPO_CELL,
    WHOLE,
    MeterChange,
    MeterMap,
    Signature,
    TempoChange,
    TempoMap,
    pulses_per_second,
)
from .smf import TEMPO, TIME_SIGNATURE, MidiFile

_MICROSECONDS_A_MINUTE = 60_000_000
_SHORTEST_BAR = WHOLE // DENOMINATORS[-1]


@dataclass(frozen=True)
class _Stretch:
    """From here to the next stretch the tempo is steady."""

    tick: int
    seconds: float
    pulse: float
    seconds_per_tick: float
    bpm: float
    rescaled: bool

    def seconds_at(self, tick: int) -> float:
        return self.seconds + (tick - self.tick) * self.seconds_per_tick


class Clock:
    """A MIDI file's ticks as the song's pulses. What cannot be kept is appended to `losses`."""

    def __init__(self, file: MidiFile, losses: list[str]) -> None:
        self._file = file
        self._losses = losses
        self._stretches = self._read_stretches()
        self._ticks = [stretch.tick for stretch in self._stretches]
        self.tempo = _engine_tempo(self._stretches)
        self.meter = self._read_meter()

    def pulse_at(self, tick: int) -> int:
        stretch = self._stretches[bisect_right(self._ticks, tick) - 1]
        return self.tempo.pulse_at(stretch.seconds_at(tick))

    def _read_stretches(self) -> list[_Stretch]:
        file = self._file
        bpms = {0: 120.0}
        for tick, data in file.metas(TEMPO):
            if len(data) < 3 or not any(data[:3]):
                self._losses.append("An invalid tempo was ignored.")
            else:
                bpms[tick] = _intended_bpm(int.from_bytes(data[:3]))
        stretches: list[_Stretch] = []
        seconds = pulse = 0.0
        for tick, written in bpms.items():
            if stretches:
                last = stretches[-1]
                seconds = last.seconds_at(tick)
                pulse = last.pulse + (seconds - last.seconds) * pulses_per_second(last.bpm)
            rate = file.ticks_per_second or file.ticks_per_quarter * written / 60
            bpm = _playable_bpm(written)
            # Rounding keeps a change that is on the engine's grid exactly on it.
            stretches.append(
                _Stretch(tick, seconds, round(pulse, 4), 1 / rate, bpm, bpm != written)
            )
        if any(stretch.rescaled for stretch in stretches):
            self._losses.append(
                f"Tempos outside {MIN_BPM:g} to {MAX_BPM:g} BPM were doubled or halved into range, "
                "with note values to match: the timing is the same, but bar numbers differ."
            )
        return stretches

    def _read_meter(self) -> MeterMap:
        signatures = {0: Signature()}
        for tick, data in self._file.metas(TIME_SIGNATURE):
            try:
                signatures[tick] = Signature(data[0], 2 ** data[1])
            except (IndexError, InvalidArgument):
                self._losses.append(
                    f"A time signature beyond {MAX_NUMERATOR} beats or 32nd notes, or an invalid "
                    "one, was ignored. The notes keep their time."
                )
        downbeats = {}
        for tick, signature in sorted((signatures | self._realignments(signatures)).items()):
            pulse = self.pulse_at(tick)
            downbeat = round(pulse / _SHORTEST_BAR) * _SHORTEST_BAR
            if downbeat != pulse:
                self._losses.append(
                    "A bar line was moved to the nearest 32nd note. The notes keep their time."
                )
            downbeats[downbeat] = signature
        return _meter_with_downbeats(downbeats)

    def _realignments(self, signatures: dict[int, Signature]) -> dict[int, Signature]:
        """The file's first bar line after each rescaled passage, so that bars line up again."""
        if self._file.ticks_per_second:
            return {}
        ticks = list(signatures)
        found = {}
        for earlier, stretch in pairwise(self._stretches):
            if earlier.rescaled and not stretch.rescaled:
                index = bisect_right(ticks, stretch.tick)
                since, signature = ticks[index - 1], signatures[ticks[index - 1]]
                bar = signature.bar_length * self._file.ticks_per_quarter / QUARTER
                line = round(stretch.tick + (since - stretch.tick) % bar)
                if index == len(ticks) or line < ticks[index]:
                    found[line] = signature
        return found


def _intended_bpm(microseconds: int) -> float:
    """Files hold whole microseconds a quarter, so 140 BPM is stored as 140.00014."""
    bpm = _MICROSECONDS_A_MINUTE / microseconds
    tidy = round(bpm, 1)
    return tidy if abs(_MICROSECONDS_A_MINUTE / tidy - microseconds) < 1 else bpm


def _playable_bpm(bpm: float) -> float:
    while bpm < MIN_BPM:
        bpm *= 2
    while bpm > MAX_BPM:
        bpm /= 2
    return bpm


def _engine_tempo(stretches: list[_Stretch]) -> TempoMap:
    """A cell with a change inside it gets the tempo that makes it last as long as in the file."""
    pulses = [stretch.pulse for stretch in stretches]

    def stretch_at(pulse: int) -> _Stretch:
        return stretches[bisect_right(pulses, pulse) - 1]

    def seconds_at(pulse: int) -> float:
        stretch = stretch_at(pulse)
        return stretch.seconds + (pulse - stretch.pulse) / pulses_per_second(stretch.bpm)

    bpms = {}
    for pulse in pulses:
        cell = int(pulse // TEMPO_CELL) * TEMPO_CELL
        if pulse == cell:
            bpms[cell] = stretch_at(cell).bpm
        else:
            seconds = seconds_at(cell + TEMPO_CELL) - seconds_at(cell)
            bpms[cell] = min(MAX_BPM, max(MIN_BPM, 60 * TEMPO_CELL / QUARTER / seconds))
            bpms[cell + TEMPO_CELL] = stretch_at(cell + TEMPO_CELL).bpm
    changes: list[TempoChange] = []
    for cell, bpm in bpms.items():
        if not changes or abs(bpm - changes[-1].bpm) > 1e-6:
            changes.append(TempoChange(cell, bpm))
    return TempoMap(changes)


def _meter_with_downbeats(downbeats: dict[int, Signature]) -> MeterMap:
    """A signature that arrives in mid-bar cuts that bar short, as after a pickup."""
    changes: list[MeterChange] = []

    def change_to(signature: Signature, bar: int) -> None:
        if not changes or changes[-1].signature != signature:
            changes.append(MeterChange(bar, signature))

    bar = 1
    for (start, signature), (end, _) in pairwise(downbeats.items()):
        whole_bars, rest = divmod(end - start, signature.bar_length)
        if whole_bars:
            change_to(signature, bar)
            bar += whole_bars
        for short in _short_bars(rest, signature):
            change_to(short, bar)
            bar += 1
    change_to(downbeats[max(downbeats)], bar)
    return MeterMap(changes)


def _short_bars(length: int, signature: Signature) -> list[Signature]:
    if not length:
        return []
    for denominator in DENOMINATORS[DENOMINATORS.index(signature.denominator) :]:
        beats, rest = divmod(length, WHOLE // denominator)
        if not rest and beats <= MAX_NUMERATOR:
            return [Signature(beats, denominator)]
    beats, rest = divmod(length, signature.beat_length)
    return [Signature(beats, signature.denominator), *_short_bars(rest, signature)]
