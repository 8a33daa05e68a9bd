"""Playback through PortAudio into JACK's dummy driver, beside a render and a separation.

It takes PLAYBACK_S seconds of song, 300 by default. JACK runs without -S, so a late callback is
a hole in the recording, and in real time if the system allows it. A virtual machine that fills
all its cores may be stopped by its host's quota: keep it under that with `taskset -c 0`.
"""

import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import psutil
import soundfile

from backline_service.jobs import UNFINISHED_STATES
from benchmarks.measuring import report
from tests.chaos.surroundings import offline_variables, write_source
from tests.mainstage.stagehand import Jack
from tests.show.tracks import RATE, midi_times, silence, write_song
from tests.support.rack import running_rack
from tests.support.waiting import eventually

SONG_S = float(os.environ.get("PLAYBACK_S", 300))
PERIOD = 1024
# As `jack_lsp -l` gives it for the dummy driver's playback ports.
PORT_LATENCY = 2 * PERIOD
STARTS = 10
PART_GAP_S = 5
PATCHES = ("Organ", "Strings")
SERVICES = "console,mainstage,opendaw,player,show,stems"


def run(folder):
    workspace = folder / "workspace"
    write_source(workspace / "long.wav", seconds=600, rate=44_100)
    wanted = write_song(workspace, "song", SONG_S)
    with (
        Jack(folder, "-R -t 2000", f"-p {PERIOD} -P 4") as jack,
        offline_variables(folder) as offline,
    ):
        variables = offline | jack.variables | {"BACKLINE_PLAYER_AUDIO_API": "jack"}
        with running_rack(workspace, services=SERVICES, env=variables) as rack:
            song = {"name": "Song", "backing_track": "song.wav", "click": "song click.wav"}
            outputs = {"device": "system", "click": [3]}
            assert rack.call("show_setlist", songs=[song], outputs=outputs, check=True)["ok"]
            rack.call("show_cue", song="Song")
            _starts(rack, jack, folder)
            _whole_song(rack, jack, folder, wanted)
    is_real_time = "Cannot use real-time" not in (folder / "jackd.log").read_text()
    report("JACK had real-time priority", is_real_time, "")


def _starts(rack, jack, folder):
    calls = []
    with _Recorder(jack, folder / "starts") as recorder:
        for _ in range(STARTS):
            calls.append(time.time())
            rack.call("show_play", action="play")
            time.sleep(0.3)
            silence(rack)
            time.sleep(0.3)
    firsts = np.flatnonzero(recorder.sound[:, 0] == 0.25)
    delays = [
        (recorder.time_of(at) - called) * 1000 for at, called in zip(firsts, calls, strict=True)
    ]
    report("from the MCP call to the first sample, median", statistics.median(delays), "ms")
    report(f"  worst of {STARTS}", max(delays), "ms", under=100)


def _whole_song(rack, jack, folder, wanted):
    times = np.arange(PART_GAP_S, SONG_S - 1, PART_GAP_S)
    parts = [{"name": f"At {s:g}", "at_s": s, "patch": PATCHES[n % 2]} for n, s in enumerate(times)]
    rack.call("show_setlist", songs=[{"name": "Song", "parts": [{"name": "Top"}, *parts]}])
    rack.call("daw_generate", parts=[{"kind": "song", "style": "house", "bars": 512}], seed=1)
    over = Event()
    with ThreadPoolExecutor() as pool:
        loads = [pool.submit(_keep_busy, rack, over, start) for start in (_render, _split)]
        try:
            time.sleep(5)
            psutil.cpu_percent(percpu=True)
            with _Recorder(jack, folder / "song") as recorder:
                rack.call("show_play", action="play")
                time.sleep(SONG_S + 1)
                ended = eventually(lambda: (now := _playback(rack))["state"] != "playing" and now)
            busy = psutil.cpu_percent(percpu=True)
            report("the busiest core's use meanwhile", max(busy), "%")
        finally:
            over.set()
    report("renders and splits begun meanwhile", sum(load.result() for load in loads), "")
    start = np.flatnonzero(recorder.sound[:, 0])[0]
    heard = recorder.sound[start : start + len(wanted)]
    wrong = np.flatnonzero((heard != wanted[: len(heard)]).any(axis=1))
    report(
        f"seconds that null against the files, of {SONG_S:g}",
        min([*wrong[:1], len(heard)]) / RATE,
        "s",
        at_least=SONG_S,
    )
    report("dropouts that the player counted", ended["dropouts"], "", under=1)
    report("periods that JACK itself was late for", recorder.late_periods, "")
    arrivals = [at for _, at in midi_times(rack.workspace)]
    report(
        f"timed patch changes that arrived, of {len(times)}", len(arrivals), "", at_least=len(times)
    )
    moments = [recorder.time_of(_frame_of(wanted, round(s * RATE), recorder.sound)) for s in times]
    errors = [min(abs(at - moment) for at in arrivals) * 1000 for moment in moments]
    report("a patch change's distance from its sample, median", statistics.median(errors), "ms")
    report("  worst", max(errors), "ms", under=20)


def _frame_of(wanted, frame, sound):
    """Where a frame of the song is in the recording, which every lost period shifts."""
    for ahead in range(0, RATE, PERIOD):
        mark = wanted[frame + ahead : frame + ahead + 4, 0]
        for at in np.flatnonzero(sound[:, 0] == mark[0]):
            if np.array_equal(sound[at : at + 4, 0], mark):
                return at - ahead
    raise AssertionError(f"A second from frame {frame} is missing from the recording.")


def _playback(rack):
    return rack.call("show_play", action="status")["playback"]


def _render(rack, number):
    # A change to the song, or the render would come from the cache.
    rack.call("daw_timeline", tempo=[{"bpm": 120 + number}])
    return rack.call("daw_render", wait_s=0)["job"]


def _split(rack, number):
    write_source(rack.workspace / "long.wav", seconds=600 + number, rate=44_100)
    return rack.call("split_stems", file="long.wav", mode="hpss", wait_s=0)["job"]


def _keep_busy(rack, over, start):
    begun = 0
    while not over.is_set():
        job, begun = start(rack, begun), begun + 1
        while job["state"] in UNFINISHED_STATES:
            action = "cancel" if over.is_set() else "wait"
            job = rack.result("rack_job", action=action, id=job["id"], wait_s=2).structured_content[
                "job"
            ]
    return begun


class _Recorder:
    """Runs `benchmarks.jack_tape`, and then holds its sound and its clock."""

    def __init__(self, jack, stem):
        self._stem, self._environment = stem, os.environ | jack.variables

    def __enter__(self):
        command = [sys.executable, "-m", "benchmarks.jack_tape", self._stem]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(command, env=self._environment, **pipes)
        self._process.stdout.readline()
        return self

    def __exit__(self, *exception):
        self._process.communicate()
        self.sound = soundfile.read(self._stem.with_suffix(".wav"), dtype="float32")[0]
        self._starts = np.load(self._stem.with_suffix(".npy"))
        self.late_periods = int((np.diff(self._starts) > 1.9 * PERIOD / RATE).sum())

    def time_of(self, frame):
        """When it leaves the device."""
        period, offset = divmod(int(frame), PERIOD)
        return self._starts[period] + (PORT_LATENCY + offset) / RATE
