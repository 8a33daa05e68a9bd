"""What each MIDI channel is set to over time, whichever track the setting was written in."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from .smf import PORT, MidiFile, Track

BANK, MODULATION, VOLUME, PAN, EXPRESSION, SUSTAIN, ALL_NOTES_OFF = 0, 1, 7, 10, 11, 64, 123
DATA, DATA_FINE, NRPN_FINE, NRPN, RPN_FINE, RPN = 6, 38, 98, 99, 100, 101
_ALL_SOUND_OFF, _RESET_CONTROLLERS = 120, 121
# Settings that are not controllers are numbered after them.
PROGRAM, _RHYTHM_MODE, BEND, BEND_RANGE = 128, 129, 130, 131
# The bend's range is in cents.
AT_REST = {MODULATION: 0, VOLUME: 100, PAN: 64, EXPRESSION: 127, BEND: 0, BEND_RANGE: 200}

_DRUM_CHANNEL = 9
_GM2_DRUM_BANK, _GM2_MELODY_BANK, _XG_DRUM_BANK = 120, 121, 127
_GS_RESET = re.compile(rb"\x41.\x42\x12\x40\x00\x7f", re.DOTALL)
_XG_ON = re.compile(rb"\x43.\x4c\x00\x00\x7e", re.DOTALL)
_GS_RHYTHM_PART = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.DOTALL)
_XG_PART_MODE = re.compile(rb"\x43.\x4c\x08([\x00-\x0f])\x07(.)", re.DOTALL)
_GS_BLOCK_CHANNELS = (9, *range(9), *range(10, 16))

_Lane = list[tuple[int, int]]  # Tick and value.


@dataclass(frozen=True)
class Voice:
    """One track's notes on one channel."""

    track: int
    channel: int


class Channels:
    """Programs that export every track on channel 1 mean each track's settings to be its own.

    So a voice follows its own track and the tracks that play no notes on its channel. It follows
    other players on the channel only for a setting that it never makes itself.
    """

    def __init__(self, file: MidiFile, voices: set[Voice]) -> None:
        self._ports = [track.first_meta(PORT)[:1] or b"\0" for track in file.tracks]
        self._own: dict[tuple[Voice, int], _Lane] = defaultdict(list)
        self._conducted: dict[tuple[bytes, int, int], _Lane] = defaultdict(list)
        self._everyone: dict[tuple[bytes, int, int], _Lane] = defaultdict(list)
        for index, track in enumerate(file.tracks):
            for tick, channel, setting, value in _settings(track):
                voice, shared = Voice(index, channel), (self._ports[index], channel, setting)
                lane = self._own[voice, setting] if voice in voices else self._conducted[shared]
                lane.append((tick, value))
                self._everyone[shared].append((tick, value))
        for lane in [*self._own.values(), *self._conducted.values(), *self._everyone.values()]:
            lane.sort(key=_tick)
        sysex = [data for track in file.tracks for _, data in track.sysex]
        # On a GS synthesizer bank 127 holds melodic sounds.
        is_gs = any(map(_GS_RESET.match, sysex)) and not any(map(_XG_ON.match, sysex))
        self._drum_banks = {_GM2_DRUM_BANK} if is_gs else {_GM2_DRUM_BANK, _XG_DRUM_BANK}

    def value(self, voice: Voice, setting: int, tick: int, default: int) -> int:
        latest = (-1, default)
        for lane in self._lanes(voice, setting):
            index = bisect_right(lane, tick, key=_tick)
            if index and lane[index - 1][0] >= latest[0]:
                latest = lane[index - 1]
        return latest[1]

    def changes(self, voice: Voice, setting: int, after: int, before: int) -> set[int]:
        """The ticks between those two at which the setting is made."""
        return {
            tick
            for lane in self._lanes(voice, setting)
            for tick, _ in lane[
                bisect_right(lane, after, key=_tick) : bisect_left(lane, before, key=_tick)
            ]
        }

    def next_zero(self, voice: Voice, setting: int, tick: int) -> int | None:
        """When a switch, such as the pedal, is next off: at `tick` or later."""
        ticks = []
        for lane in self._lanes(voice, -setting):
            index = bisect_left(lane, tick, key=_tick)
            ticks += [each for each, _ in lane[index : index + 1]]
        return min(ticks, default=None)

    def is_drums(self, voice: Voice, tick: int) -> bool:
        bank = self.value(voice, BANK, tick, 0)
        on_drum_channel = voice.channel == _DRUM_CHANNEL and bank != _GM2_MELODY_BANK
        usual = on_drum_channel or bank in self._drum_banks
        return bool(self.value(voice, _RHYTHM_MODE, tick, usual))

    def _lanes(self, voice: Voice, setting: int) -> tuple[_Lane, ...]:
        shared = (self._ports[voice.track], voice.channel, setting)
        if own := self._own.get((voice, setting)):
            return self._conducted.get(shared, []), own
        return (self._everyone.get(shared, []),)


def _tick(event: tuple[int, int]) -> int:
    return event[0]


def _settings(track: Track) -> list[tuple[int, int, int, int]]:
    """Tick, channel, setting and value. A switch's offs are also listed under its negative."""
    found = list(_bend_ranges(track))
    for tick, message in track.messages:
        if message.type == "pitchwheel":
            found.append((tick, message.channel, BEND, message.pitch))
        elif message.type == "program_change":
            found.append((tick, message.channel, PROGRAM, message.program))
        elif message.type == "control_change":
            control, channel = message.control, message.channel
            if control in (BANK, MODULATION, VOLUME, PAN, EXPRESSION):
                found.append((tick, channel, control, message.value))
            elif control in (SUSTAIN, _RESET_CONTROLLERS):
                down = control == SUSTAIN and message.value >= 64
                found.append((tick, channel, SUSTAIN, int(down)))
                if not down:
                    found.append((tick, channel, -SUSTAIN, 0))
                if control == _RESET_CONTROLLERS:
                    reset = (MODULATION, EXPRESSION, BEND)
                    found += [(tick, channel, each, AT_REST[each]) for each in reset]
            elif control in (ALL_NOTES_OFF, _ALL_SOUND_OFF):
                found.append((tick, channel, -ALL_NOTES_OFF, 0))
    for tick, data in track.sysex:
        if match := _GS_RHYTHM_PART.match(data):
            found.append((tick, _GS_BLOCK_CHANNELS[match[1][0] & 0x0F], _RHYTHM_MODE, match[2][0]))
        elif match := _XG_PART_MODE.match(data):
            found.append((tick, match[1][0], _RHYTHM_MODE, match[2][0]))
    return found


def _bend_ranges(track: Track) -> Iterator[tuple[int, int, int, int]]:
    """Data entry sets the range while registered parameter 0 is the chosen one."""
    chosen: dict[tuple[int, int], int] = {}
    for tick, message in track.messages:
        if message.type != "control_change":
            continue
        channel, control, value = message.channel, message.control, message.value
        if control in (RPN, RPN_FINE):
            chosen[channel, control] = value
        elif control in (NRPN, NRPN_FINE):
            chosen[channel, RPN] = 127
        elif chosen.get((channel, RPN)) == chosen.get((channel, RPN_FINE)) == 0:
            if control == DATA:
                chosen[channel, DATA] = value
                yield tick, channel, BEND_RANGE, 100 * value
            elif control == DATA_FINE:
                yield tick, channel, BEND_RANGE, 100 * chosen.get((channel, DATA), 2) + value
