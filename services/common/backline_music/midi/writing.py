"""A song as a type 1 MIDI file whose ticks are the engine's pulses."""

from collections.abc import Iterable, Iterator
from itertools import count, groupby, pairwise
from operator import itemgetter
from pathlib import Path

import mido

from backline_service.workspace import atomic_write

from ..notation.positions import Span
from ..notation.timeline import QUARTER, TEMPO_CELL, TempoMap
from .channels import BEND
from .controllers import messages
from .parts import MidiPart
from .reading import MidiSong

DRUM_CHANNEL = 9
MELODIC_CHANNELS = [channel for channel in range(16) if channel != DRUM_CHANNEL]

Event = tuple[int, mido.Message | mido.MetaMessage]


def write_midi(path: Path, title: str, song: MidiSong, span: Span) -> None:
    """The file starts where `span` does, which must be on a bar line. This blocks."""
    file = mido.MidiFile(type=1, ticks_per_beat=QUARTER, charset="utf-8")
    file.tracks.append(_track(title, _conductor(song, span), span.start))
    kits, others = count(), count()
    for part in song.parts:
        # When the channels run out, the next parts go to another port.
        if part.is_drums:
            port, channel = next(kits), DRUM_CHANNEL
        else:
            port, index = divmod(next(others), len(MELODIC_CHANNELS))
            channel = MELODIC_CHANNELS[index]
        file.tracks.append(_track(part.name, _played(part, port, channel, span), span.start))
    with atomic_write(path) as scratch:
        file.save(scratch)


def _track(name: str, events: Iterable[Event], start: int) -> mido.MidiTrack:
    track, now = mido.MidiTrack([mido.MetaMessage("track_name", name=name)]), start
    for at, message in sorted(events, key=itemgetter(0)):
        message.time = max(0, at - now)
        now += message.time
        track.append(message)
    return track


def _conductor(song: MidiSong, span: Span) -> Iterator[Event]:
    meter = song.meter
    for at in _within(span, (meter.bar_start(change.bar) for change in meter.changes)):
        signature = meter.signature_of(meter.bar_at(at))
        beats = {"numerator": signature.numerator, "denominator": signature.denominator}
        yield at, mido.MetaMessage("time_signature", **beats)
    for bpm, places in groupby(_within(span, _readings(song.tempo)), song.tempo.bpm_at):
        yield next(places), mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(bpm))
    for marker in song.markers:
        if span.start <= marker.at < span.end:
            yield marker.at, mido.MetaMessage("marker", text=marker.name)


def _within(span: Span, places: Iterable[int]) -> list[int]:
    return sorted({span.start, *(at for at in places if span.start < at < span.end)})


def _readings(tempo: TempoMap) -> Iterator[int]:
    """MIDI has no ramps, so one becomes the steps in which the engine counts it."""
    yield from (change.at + -change.at % TEMPO_CELL for change in tempo.changes)
    for change, following in pairwise(tempo.changes):
        if change.ramp_to_next:
            yield from range(change.at + -change.at % TEMPO_CELL, following.at, TEMPO_CELL)


def _played(part: MidiPart, port: int, channel: int, span: Span) -> Iterator[Event]:
    if port:
        yield 0, mido.MetaMessage("midi_port", port=port)
    yield 0, mido.Message("program_change", channel=channel, program=part.program)
    moves = {"db": [(0, part.volume_db)], "pan": [(0, part.pan)], **part.moves}
    for at, control, value in (each for each in messages(moves) if each[0] < span.end):
        if control == BEND:
            yield at, mido.Message("pitchwheel", channel=channel, pitch=value)
        else:
            yield at, mido.Message("control_change", channel=channel, control=control, value=value)
    # The ends come first, so that at one tick a key is released before it is struck again.
    for note in part.notes:
        yield note.end, mido.Message("note_off", channel=channel, note=note.pitch)
    for note in part.notes:
        yield (
            note.start,
            mido.Message("note_on", channel=channel, note=note.pitch, velocity=note.velocity),
        )
