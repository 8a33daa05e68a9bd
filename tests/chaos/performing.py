"""The campaign's parts and playback. Every call is made twice, as by a nervous finger."""

import itertools
import threading
import time
from collections import Counter

import numpy as np
import soundfile

from tests.chaos.venue import DESK_INPUTS

# Each has a setlist of its own, whose last part moves its pan.
PANNED_INPUTS = range(41, DESK_INPUTS + 1)
_STEPPED, _TIMED = PANNED_INPUTS[::2], PANNED_INPUTS[1::2]
# A track opens with a level that no other has, and is silent from there on.
_TRACK_RATE, _TRACK_S, _MARK_S, _LEVELS = 8000, 300, 0.1, 256
_TIMED_AT_S = 0.3
_LISTEN_S = 0.6
_TAPE_BLOCK = 480


class Performer:
    def __init__(self):
        self._stepped, self._timed = iter(_STEPPED), iter(_TIMED)
        self._stage = threading.Lock()

    def prepare(self, rack):
        folder = rack.workspace / "sets"
        folder.mkdir()
        for number in PANNED_INPUTS:
            timing = f"at_s: {_TIMED_AT_S}, " * (number in _TIMED)
            last = f"{{name: B, {timing}moves: [{{strip: input/{number}, pan: -0.5}}]}}"
            song = f"{{name: Song, backing_track: sets/{number}.flac, parts: [A, {last}]}}"
            (folder / f"{number}.yaml").write_text(f"songs:\n- {song}\n")
        for number in _TIMED:
            track = np.zeros(_TRACK_RATE * _TRACK_S, np.int16)
            track[: round(_TRACK_RATE * _MARK_S)] = number * 2**15 // _LEVELS
            soundfile.write(folder / f"{number}.flac", track, _TRACK_RATE)

    def step_parts(self, client):
        for number in itertools.islice(self._stepped, 1):
            cue = {"setlist": f"sets/{number}", "part": "next"}
            _twice(client, "show_cue", **cue, position=0)
            client.wrote("desk", _pan(number), _twice(client, "show_cue", **cue, position=1))

    def play_song(self, client):
        if self._stage.acquire(blocking=False):
            try:
                for number in itertools.islice(self._timed, 1):
                    self._play(client, number)
            finally:
                self._stage.release()

    def _play(self, client, number):
        setlist, losses = f"sets/{number}", client.player_losses
        is_silent = client.call("show_play", action="stop", fade_s=0)
        if not (is_silent and client.call("show_cue", setlist=setlist, song="Song")):
            return
        outcome = client.call("show_play", action="play", setlist=setlist).outcome
        time.sleep(_LISTEN_S)
        again = client.call("show_play", action="play", setlist=setlist).outcome
        heard = client.call("show_status", setlist=setlist).content.get("playback", {})
        cued = client.call("show_setlist", setlist=setlist).content.get("last_cue", {})
        client.call("show_play", action="stop", fade_s=0)
        started = _of_both(outcome, again)
        if started == "ok" and heard.get("elapsed_s", 0) < 2 * _MARK_S:
            started = "unknown"
        moved = (
            "ok"
            if [step["outcome"] for step in cued.get("steps", [])] == ["observed"]
            else "unknown"
        )
        # After the player itself has died, a second Play rightly starts the song again.
        if losses % 2 or losses != client.player_losses:
            started = "restarted"
        client.wrote("speakers", str(number), started)
        client.wrote("desk", _pan(number), moved)


def starts_on(tape):
    """How often each track began, in what the simulated device played."""
    samples = np.fromfile(tape, np.float32)[::2] if tape.exists() else np.zeros(0)
    blocks = samples[: len(samples) // _TAPE_BLOCK * _TAPE_BLOCK].reshape(-1, _TAPE_BLOCK)
    is_level = np.ptp(blocks, axis=1) < 0.2 / _LEVELS
    levels = np.round(blocks.mean(axis=1)[is_level] * _LEVELS).astype(int)
    return Counter(str(level) for level, _ in itertools.groupby(levels) if level)


def _pan(number):
    return f"/channel/input/{number}/pan"


def _twice(client, tool, **arguments):
    return _of_both(*(client.call(tool, **arguments).outcome for _ in range(2)))


def _of_both(*outcomes):
    return next((each for each in ("ok", "unknown") if each in outcomes), "not_sent")
