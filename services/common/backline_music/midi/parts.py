"""Parts: the notes that one track plays on one channel with one program."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from ..notation.notes import Note, in_time_order
from ..notation.timeline import WHOLE, check_extent
from .channels import AT_REST, PAN, PROGRAM, VOLUME, Channels, Voice
from .controllers import SILENT_DB as SILENT_DB
from .controllers import Moves, pan_of, read_moves, volume_db
from .general_midi import family_and_sound
from .pairing import Keystroke, sounding_ends
from .smf import INSTRUMENT_NAME, TRACK_NAME, MidiFile, decode_text
from .timing import Clock

MAX_NAME = 60

# For hits written with no length, which the engine would not play.
_DRUM_HIT, _SHORTEST_NOTE = WHOLE // 16, WHOLE // 64


@dataclass(frozen=True)
class MidiPart:
    """One instrument's notes in a MIDI file.

    `name` is unique in its song. `program` counts from 0; `pan` runs from -1 (left) to 1.
    """

    name: str
    notes: tuple[Note, ...]
    program: int
    is_drums: bool
    volume_db: float
    pan: float
    # The nearest synthesized sound.
    sound: str
    moves: Moves = field(default_factory=dict, hash=False)


class PartMaker:
    """Turns MIDI channels into parts. `losses` is appended to."""

    def __init__(self, file: MidiFile, channels: Channels, clock: Clock, losses: list[str]) -> None:
        self._file = file
        self._channels = channels
        self._clock = clock
        self._losses = losses

    def parts(self, voices: dict[Voice, list[Keystroke]]) -> tuple[MidiPart, ...]:
        by_track: dict[int, list[MidiPart]] = defaultdict(list)
        for voice, strokes in voices.items():
            by_track[voice.track] += self._voice_parts(voice, strokes)
        named = []
        for index, parts in by_track.items():
            track = self._file.tracks[index]
            title = decode_text(track.first_meta(TRACK_NAME) or track.first_meta(INSTRUMENT_NAME))
            # The name of a lone track with many parts is the song's.
            if len(parts) > 1 and len(self._file.tracks) == 1:
                title = ""
            for part in parts:
                name = title[:MAX_NAME] if len(parts) == 1 else f"{title[:MAX_NAME]} {part.name}"
                named.append(replace(part, name=name.strip() or part.name))
        return _uniquely_named(named)

    def _voice_parts(self, voice: Voice, strokes: list[Keystroke]) -> list[MidiPart]:
        channels = self._channels
        ends = sounding_ends(strokes, voice, channels, self._file.tracks[voice.track].end)
        groups: dict[tuple[bool, int], list[tuple[Keystroke, int]]] = defaultdict(list)
        for stroke, end in sorted(zip(strokes, ends, strict=True), key=lambda pair: pair[0].start):
            is_drums = channels.is_drums(voice, stroke.start)
            program = channels.value(voice, PROGRAM, stroke.start, 0)
            groups[is_drums, program].append((stroke, end))
        return [self._part(voice, is_drums, group) for (is_drums, _), group in groups.items()]

    def _part(self, voice: Voice, is_drums: bool, played: list[tuple[Keystroke, int]]) -> MidiPart:
        channels = self._channels
        notes = [self._note(stroke, end, is_drums) for stroke, end in played]
        ticks = [stroke.start for stroke, _ in played]
        if not is_drums and any(stroke.end is None for stroke, _ in played):
            self._losses.append("Notes that are never released were ended with their track.")
        program = channels.value(voice, PROGRAM, ticks[0], 0)
        family, sound = family_and_sound(program, is_drums)
        volume, pan = (channels.value(voice, x, ticks[0], AT_REST[x]) for x in (VOLUME, PAN))
        last = max(max(end for _, end in played), ticks[-1] + 1)
        return MidiPart(
            name=family,
            notes=in_time_order(notes),
            program=program,
            is_drums=is_drums,
            volume_db=volume_db(volume),
            pan=pan_of(pan),
            sound=sound,
            moves=read_moves(channels, voice, self._clock, ticks[0], last),
        )

    def _note(self, stroke: Keystroke, end_tick: int, is_drums: bool) -> Note:
        if is_drums:  # Drums ignore the pedal, and often have no note-off.
            end_tick = stroke.end or stroke.start
        start, end = self._clock.pulse_at(stroke.start), self._clock.pulse_at(end_tick)
        check_extent(end)
        length = end - start or (_DRUM_HIT if is_drums else _SHORTEST_NOTE)
        return Note(start, length, stroke.pitch, stroke.velocity)


def _uniquely_named(parts: list[MidiPart]) -> tuple[MidiPart, ...]:
    taken: set[str] = set()
    tries: Counter[str] = Counter()
    unique = []
    for part in parts:
        name = part.name
        while name.casefold() in taken:
            tries[part.name] += 1
            name = f"{part.name} {tries[part.name] + 1}"
        taken.add(name.casefold())
        unique.append(replace(part, name=name))
    return tuple(unique)
