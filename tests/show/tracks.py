"""A set with backing tracks, and what the simulated device played of it."""

import json

import numpy as np
import soundfile

from backline_mainstage.simulator.journal import JOURNAL_NAME
from tests.support.rack import running_rack
from tests.support.waiting import eventually

RATE = 48_000
# Three are used, and drivers are given an even number.
OUTPUTS = 4
SET = """\
version: 2
outputs: {device: system, track: [1, 2], click: 3}
songs:
  - name: Opener
    key: A minor
    tempo: 120
    notes: Count four, lights on the one
    backing_track: long.wav
    click: long click.wav
    parts:
      - {name: Intro, patch: Organ, moves: [{strip: Keys, db: -6}]}
      - {name: Chorus, bar: 2, patch: Strings, notes: Both hands, moves: [{strip: Synth, db: -3}]}
      - {name: Outro, patch: Clavinet}
  - name: Café <b>Ballad</b>
    key: Eb
    tempo: 72
    patch: Grand Piano
    backing_track: short.wav
    click: short click.wav
    moves: [{strip: Guitar, mute: true}]
  - name: Closer
    backing_track: long.wav
    click: long click.wav
    parts:
      - {name: Verse, patch: Electric Piano}
      - {name: Solo, at_s: 1.5, patch: Encore, moves: [{strip: Bass, db: 2}]}
"""


def write_song(folder, name, seconds, rate=RATE):
    """Noise, which matches only itself, and a click twice a second. Gives all three channels."""
    frames = round(seconds * rate)
    track = np.random.default_rng(frames).integers(-8000, 8000, (frames, 2)) / 2**15
    track[0] = 0.25
    click = 0.5 * (np.arange(frames) % (rate // 2) == 0)
    soundfile.write(folder / f"{name}.wav", track, rate, "PCM_24")
    soundfile.write(folder / f"{name} click.wav", click, rate, "PCM_24")
    return np.column_stack([track, click]).astype(np.float32)


def playing_rack(workspace, desk, *options, **variables):
    workspace.mkdir(exist_ok=True)
    write_song(workspace, "long", 120)
    write_song(workspace, "short", 0.6)
    variables = {"OPENMIXER_CONSOLE": desk.address, "BACKLINE_MAINSTAGE_TIMEOUT_S": 30} | variables
    services = "console,mainstage,player,show"
    return running_rack(workspace, "--simulate", *options, services=services, env=variables)


def playback(rack):
    return rack.call("show_play", action="status")["playback"]


def wait_for(rack, state):
    return eventually(lambda: (now := playback(rack))["state"] == state and now, state)


def silence(rack):
    rack.call("show_play", action="stop", fade_s=0)
    eventually(lambda: playback(rack)["state"] not in ("playing", "fading"), "silence")


class Tape:
    """What the simulated device plays from now on."""

    def __init__(self, path):
        self._path = path
        self._start = path.stat().st_size // (4 * OUTPUTS) if path.exists() else 0

    def sound(self):
        """Less the silence at each end."""
        samples = np.fromfile(self._path, np.float32, offset=self._start * 4 * OUTPUTS)
        frames = samples[: len(samples) // OUTPUTS * OUTPUTS].reshape(-1, OUTPUTS)
        sounding = np.flatnonzero(frames.any(axis=1))
        return frames[sounding[0] : sounding[-1] + 1] if len(sounding) else frames[:0]


def midi_times(workspace):
    """When the simulated MainStage received each message, in seconds since 1970."""
    lines = (workspace / ".backline" / "mainstage" / JOURNAL_NAME).read_text().splitlines()
    return [(entry["bytes"], entry["at"]) for entry in map(json.loads, lines)]
