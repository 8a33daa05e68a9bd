"""Note-ons and note-offs to notes, in ticks."""

from collections import defaultdict, deque
from dataclasses import dataclass

from .channels import ALL_NOTES_OFF, SUSTAIN, Channels, Voice
from .smf import MidiFile

_KeyEvents = list[tuple[int, int]]  # Tick and velocity, which is 0 for a release.


@dataclass(slots=True)
class Keystroke:
    """A note-on with its note-off. `end` is None while the file has not released the key."""

    start: int
    pitch: int
    velocity: int
    end: int | None = None


def keystrokes(file: MidiFile) -> dict[Voice, list[Keystroke]]:
    """Each voice's strokes, pitch by pitch and then in time order."""
    voices: dict[Voice, list[Keystroke]] = {}
    for index, track in enumerate(file.tracks):
        keys: dict[tuple[int, int], _KeyEvents] = defaultdict(list)
        for tick, message in track.messages:
            if message.type in ("note_on", "note_off"):
                velocity = message.velocity if message.type == "note_on" else 0
                keys[message.channel, message.note].append((tick, velocity))
        for (channel, pitch), events in sorted(keys.items()):
            strokes = _pair(pitch, events, restrike_releases=False)
            # With a release missing, first-in-first-out would give every later note the wrong end.
            if any(stroke.end is None for stroke in strokes):
                strokes = _pair(pitch, events, restrike_releases=True)
            if strokes:
                voices.setdefault(Voice(index, channel), []).extend(strokes)
    return voices


def sounding_ends(
    strokes: list[Keystroke], voice: Voice, channels: Channels, track_end: int
) -> list[int]:
    """When each stroke stops sounding: the pedal holds it until it lifts or the key is restruck."""
    ends = []
    for stroke, following in zip(strokes, [*strokes[1:], None], strict=True):
        end = stroke.end
        if end is None:
            end = channels.next_zero(voice, ALL_NOTES_OFF, stroke.start + 1) or track_end
        if channels.value(voice, SUSTAIN, end - 1, 0):
            lifted = channels.next_zero(voice, SUSTAIN, end) or track_end
            if following and following.pitch == stroke.pitch:
                lifted = min(lifted, following.start)
            end = max(end, lifted)
        ends.append(end)
    return ends


def _pair(pitch: int, events: _KeyEvents, restrike_releases: bool) -> list[Keystroke]:
    strokes = []
    held: deque[Keystroke] = deque()
    for tick, velocity in events:
        if held and (restrike_releases or not velocity):
            held.popleft().end = tick
        if velocity:
            strokes.append(Keystroke(tick, pitch, velocity))
            held.append(strokes[-1])
    return strokes
