"""A MIDI file as a song: tempo, meter, markers and parts."""

from dataclasses import dataclass
from pathlib import Path

from backline_service.errors import InvalidArgument, LimitExceeded, NotFound, RackError, quoted

from ..notation.notes import MAX_NOTES
from ..notation.timeline import MAX_PULSE, MeterMap, TempoMap
from .channels import RPN_FINE, Channels
from .pairing import keystrokes
from .parts import MAX_NAME, MidiPart, PartMaker
from .smf import (
    CUE,
    INSTRUMENT_NAME,
    KEY_SIGNATURE,
    LYRIC,
    MARKER,
    TRACK_NAME,
    MidiFile,
    decode_text,
    parse_file,
)
from .timing import Clock

MAX_FILE_BYTES = 16_000_000

# Bank, modulation, volume, pan, expression, sustain, the bend's range, resets and channel modes.
_CARRIED_CONTROLLERS = {0, 32, 1, 7, 10, 11, 64, 6, 38, 100, 101, *range(120, 128)}


@dataclass(frozen=True)
class Marker:
    at: int
    name: str


@dataclass(frozen=True)
class MidiSong:
    """A MIDI file read as a song.

    `not_carried` says, a sentence each, what the file holds that the song does not.
    """

    tempo: TempoMap
    meter: MeterMap
    markers: tuple[Marker, ...]
    parts: tuple[MidiPart, ...]
    not_carried: tuple[str, ...]


def read_midi(path: Path) -> MidiSong:
    name = quoted(path.name)
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise NotFound(f"There is no file {name}.") from None
    except OSError as error:
        raise InvalidArgument(f"{name} cannot be opened: {error.strerror}.") from None
    try:
        if len(data) > MAX_FILE_BYTES:
            raise LimitExceeded(f"it is over {MAX_FILE_BYTES // 1_000_000} MB")
        return _song(parse_file(data))
    except RackError as error:
        fix = "Export a part of it" if isinstance(error, LimitExceeded) else "Export it again"
        cause = error.message[0].lower() + error.message[1:].rstrip(".")
        raise type(error)(f"{name} cannot be imported: {cause}. {fix} as a MIDI file.") from None


def _song(file: MidiFile) -> MidiSong:
    voices = keystrokes(file)
    if sum(map(len, voices.values())) > MAX_NOTES:
        raise LimitExceeded(f"it has more than {MAX_NOTES:,} notes")
    losses = _unread_events(file)
    clock = Clock(file, losses)
    parts = PartMaker(file, Channels(file, set(voices)), clock, losses).parts(voices)
    markers = dict.fromkeys(
        Marker(clock.pulse_at(tick), decode_text(data)[:MAX_NAME])
        for tick, data in file.metas(MARKER, CUE)
    )
    named = tuple(marker for marker in markers if marker.name and marker.at <= MAX_PULSE)
    return MidiSong(clock.tempo, clock.meter, named, parts, tuple(dict.fromkeys(losses)))


def _unread_events(file: MidiFile) -> list[str]:
    messages = [message for track in file.tracks for _, message in track.messages]
    controllers = {each.control for each in messages if each.type == "control_change"}
    unread = ", ".join(map(str, sorted(controllers - _CARRIED_CONTROLLERS)))
    found = {
        f"Tracks that the header counts but the file lacks: {file.missing_tracks}. "
        "It may be damaged.": file.missing_tracks,
        "Values past 127, which were read as 127.": any(
            track.values_out_of_range for track in file.tracks
        ),
        "Names that are not in UTF-8 were read as Latin-1, which garbles Shift-JIS and other "
        "encodings. Rename those that look wrong.": any(
            name.decode(errors="ignore").encode() != name
            for _, name in file.metas(TRACK_NAME, INSTRUMENT_NAME, MARKER, CUE)
        ),
        "Registered parameters, such as tuning, except the bend's range.": any(
            each.is_cc(RPN_FINE) and 0 < each.value < 127 for each in messages
        ),
        "Aftertouch.": any(each.type in ("aftertouch", "polytouch") for each in messages),
        f"Controllers {unread}.": unread,
        "System exclusive messages, except those that choose drum channels.": any(
            track.sysex for track in file.tracks
        ),
        "Key signatures.": file.metas(KEY_SIGNATURE),
        "Lyrics.": file.metas(LYRIC),
    }
    return [sentence for sentence, present in found.items() if present]
