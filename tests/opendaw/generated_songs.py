"""Renders of daw_generate, with the truth about them, for scoring analysis and transcription."""

from dataclasses import dataclass

import numpy as np

from backline_music.notation import (
    MeterChange,
    MeterMap,
    TempoMap,
    parse_grid,
    parse_key,
    parse_notes,
    parse_signature,
)

ONSET_TOLERANCE_S = 0.05
DRUM_FAMILIES = {35: 36, 36: 36, 37: 38, 38: 38, 39: 38, 40: 38, 42: 42, 44: 42, 46: 42}


@dataclass
class GeneratedSong:
    style: str
    bpm: float
    sig: str
    key: str
    chords: str
    files: dict  # "mix", and the tracks rendered alone, to workspace paths
    notes: dict  # the tracks rendered alone, to pairs of seconds and pitch

    @property
    def meter(self):
        return MeterMap([MeterChange(1, parse_signature(self.sig))])


def generate(rack, style, seed, solo=("Bass",), **part):
    project = rack.call("daw_project", action="new", name="")["project"]
    part = {"kind": "band", "style": style, "bars": 8, **part}
    (made,) = rack.call("daw_generate", project=project, parts=[part], seed=seed)["parts"]
    solo = [track["target"] for track in made["tracks"] if track["target"] in solo]
    outputs = [{"name": f"{project} mix.wav", "lufs": -16}]
    outputs += [{"name": f"{project} {track}.wav", "tracks": [track]} for track in solo]
    reply = rack.finished("daw_render", project=project, outputs=outputs, tail_s=1)
    files = dict(zip(["mix", *solo], (each["path"] for each in reply["outputs"]), strict=True))
    sig = rack.call("daw_timeline", project=project)["meter"][0]["sig"]
    song = GeneratedSong(style, made["bpm"], sig, made["key"], made.get("chords", ""), files, {})
    for track in solo:
        read = rack.call("daw_notes_read", project=project, targets=[track], format="text")
        song.notes[track] = timed_notes({"bpm": song.bpm, "sig": sig, **read["parts"][0]})
    return song


def timed_notes(reply):
    """The seconds and pitch of each note in a transcription."""
    if not reply.get("notes") and not reply.get("grid"):
        return []
    meter = MeterMap([MeterChange(1, parse_signature(reply["sig"]))])
    parse = parse_grid if reply.get("grid") else parse_notes
    tempo, start_s = TempoMap.constant(reply["bpm"]), reply.get("start_s", 0)
    notes = parse(reply.get("grid") or reply["notes"], meter).notes
    return [(start_s + tempo.seconds_at(note.start), note.pitch) for note in notes]


def note_f1(found, played):
    """A note is right if it has the very pitch, octave included, and starts within 50 ms."""
    left = list(played)
    for at, pitch in found:
        near = (
            each for each in left if each[1] == pitch and abs(each[0] - at) <= ONSET_TOLERANCE_S
        )
        if match := next(near, None):
            left.remove(match)
    return 2 * (len(played) - len(left)) / (len(found) + len(played))


def drum_families(hits):
    """Kicks, snares and hats, each as one pitch. Other drums are left out."""
    return sorted({(at, DRUM_FAMILIES[pitch]) for at, pitch in hits if pitch in DRUM_FAMILIES})


def tempo_is_right(tempo, bpm):
    """Within 1%, or at double or half with the true tempo among the alternatives."""
    offered = [tempo["bpm"], *tempo.get("alternatives", [])] if tempo else []
    return any(abs(each / bpm - 1) <= 0.01 for each in offered)


def key_is_right(key, truth):
    """The key or its relative. A mode counts as major or minor by its third."""
    true = parse_key(truth)
    offered = [parse_key(key[field]) for field in ("name", "relative")] if key else []
    return any((each.tonic, each.is_minor) == (true.tonic, true.is_minor) for each in offered)


def beat_error_s(beats, bpm):
    """How far the worst beat is from the true grid."""
    period = 60 / bpm
    return float(np.abs((np.array(beats) + period / 2) % period - period / 2).max())
