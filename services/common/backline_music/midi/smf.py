"""The bytes of a Standard MIDI File, cut into timed events.

mido decodes the messages, but its file reader is not used: it stops at unknown chunks and bad
key signatures, and it drops the delta time of an unknown meta event, which shifts the track.
"""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

import mido

from backline_service.errors import InvalidArgument, LimitExceeded

MAX_EVENTS = 1_000_000
MAX_TRACKS = 1_000
MAX_VALUE = 127

TRACK_NAME, INSTRUMENT_NAME, LYRIC, MARKER, CUE = 0x03, 0x04, 0x05, 0x06, 0x07
PORT, END_OF_TRACK, TEMPO, TIME_SIGNATURE, KEY_SIGNATURE = 0x21, 0x2F, 0x51, 0x58, 0x59

_META, _SYSEX, _ESCAPE = 0xFF, 0xF0, 0xF7
_ENDINGS = (b"\xff\x2f\x00", b"\xff\x2f")  # A track that has its end is whole, whatever its size.
# Data bytes after the system messages that recorders leave in tracks, though files may not.
_SYSTEM_DATA = {0xF1: 1, 0xF2: 2, 0xF3: 1, 0xF6: 0, 0xF8: 0, 0xFA: 0, 0xFB: 0, 0xFC: 0, 0xFE: 0}
_FRAME_RATES = {24: 24.0, 25: 25.0, 29: 30000 / 1001, 30: 30.0}


@dataclass
class Track:
    """Events with their ticks from the start of the song."""

    messages: list[tuple[int, mido.Message]] = field(default_factory=list)
    metas: list[tuple[int, int, bytes]] = field(default_factory=list)
    sysex: list[tuple[int, bytes]] = field(default_factory=list)
    end: int = 0
    values_out_of_range: int = 0

    def first_meta(self, kind: int) -> bytes:
        return next((data for _, each, data in self.metas if each == kind and data), b"")


@dataclass(frozen=True)
class MidiFile:
    """A tick is a part of a quarter note or, with `ticks_per_second`, a part of a second."""

    tracks: list[Track]
    ticks_per_quarter: int
    ticks_per_second: float | None
    missing_tracks: int

    def metas(self, *kinds: int) -> list[tuple[int, bytes]]:
        """From every track, in time order."""
        found = (
            (tick, data)
            for track in self.tracks
            for tick, kind, data in track.metas
            if kind in kinds
        )
        return sorted(found, key=lambda meta: meta[0])


def decode_text(data: bytes) -> str:
    """The format names no encoding: new programs write UTF-8 and old ones Latin-1."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    return " ".join(text.replace("\0", " ").split())


def parse_file(data: bytes) -> MidiFile:
    data = _unwrapped(data)
    if data[:4] != b"MThd":
        raise InvalidArgument("it does not begin as a MIDI file does")
    if len(data) < 14:
        raise InvalidArgument("it ends inside its header")
    layout, declared_tracks, division = struct.unpack_from(">HHH", data, 8)
    if layout > 2:
        raise InvalidArgument(f"its type is {layout}, and only 0, 1 and 2 exist")
    ticks_per_second = _ticks_per_second(division)
    reader = _TrackReader(cache(mido.Message.from_bytes))
    tracks: list[Track] = []
    for body in _track_chunks(data):
        if len(tracks) == MAX_TRACKS:
            raise LimitExceeded(f"it has more than {MAX_TRACKS:,} tracks")
        # The tracks of a type 2 file are patterns, played one after another.
        start = tracks[-1].end if layout == 2 and tracks else 0
        try:
            tracks.append(reader.read(body, start))
        except (IndexError, ValueError):
            raise InvalidArgument(f"track {len(tracks) + 1} is damaged or cut short") from None
    if not tracks:
        raise InvalidArgument("it has no tracks")
    return MidiFile(tracks, division, ticks_per_second, max(0, declared_tracks - len(tracks)))


def _unwrapped(data: bytes) -> bytes:
    if data[:4] == b"RIFF" and data[8:12] == b"RMID":
        position = 12
        while position + 8 <= len(data):
            name, size = struct.unpack_from("<4sI", data, position)
            position += 8
            if name == b"data":
                return data[position : position + size]
            position += size + size % 2
    return data


def _ticks_per_second(division: int) -> float | None:
    if 0 < division < 0x8000:
        return None
    frames, ticks = 256 - (division >> 8), division & 0xFF
    if frames not in _FRAME_RATES or not ticks:
        raise InvalidArgument("its header gives no valid time division")
    return _FRAME_RATES[frames] * ticks


def _track_chunks(data: bytes) -> Iterator[bytes]:
    position = 0
    while position + 8 <= len(data):
        name, size = struct.unpack_from(">4sI", data, position)
        position += 8
        if name == b"MTrk":
            body = data[position : position + size]
            if len(body) < size and not body.endswith(_ENDINGS):
                raise InvalidArgument("it is cut short in the middle of a track")
            yield body
        position += size


@dataclass
class _TrackReader:
    decode: Callable[[bytes], mido.Message]
    events: int = 0

    def read(self, body: bytes, tick: int) -> Track:
        """Raises IndexError or ValueError where the bytes make no sense."""
        track = Track()
        position = running_status = 0
        while position < len(body):
            self.events += 1
            if self.events > MAX_EVENTS:
                raise LimitExceeded(f"it has more than {MAX_EVENTS:,} events")
            delta, position = _variable_number(body, position)
            tick += delta
            status = running_status
            if body[position] >= 0x80:
                status = body[position]
                position += 1
            if status == _META:
                kind = body[position]
                if kind == END_OF_TRACK:
                    break
                data, position = _sized_data(body, position + 1)
                track.metas.append((tick, kind, data))
            elif status in (_SYSEX, _ESCAPE):
                data, position = _sized_data(body, position)
                track.sysex.append((tick, data))
            elif status in _SYSTEM_DATA:
                position += _SYSTEM_DATA[status]
            else:
                running_status = status
                size = 1 if 0xC0 <= status < 0xE0 else 2
                data = body[position : position + size]
                # Some programs write values past 127. Such a note number is damage.
                if status >= 0x80 and data[-1] > MAX_VALUE:
                    data = data[:-1] + bytes((MAX_VALUE,))
                    track.values_out_of_range += 1
                track.messages.append((tick, self.decode(bytes((status,)) + data)))
                position += size
        track.end = tick
        return track


def _variable_number(body: bytes, position: int) -> tuple[int, int]:
    value = 0
    for index in range(position, position + 4):
        value = value << 7 | body[index] & 0x7F
        if body[index] < 0x80:
            return value, index + 1
    raise ValueError("a variable-length number has at most four bytes")


def _sized_data(body: bytes, position: int) -> tuple[bytes, int]:
    size, position = _variable_number(body, position)
    if position + size > len(body):
        raise ValueError("the event runs past its track")
    return body[position : position + size], position + size
