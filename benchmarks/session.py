"""A gig's multitrack, 32 mono tracks at 48 kHz: importing it, and rendering all of it or one song.

It runs at a tenth of the size, then at the full 90 minutes if the disk has 60 GB free.
`python -m benchmarks.session MINUTES` runs one length. Memory is the highest sum, sampled every
second, of the proportional set sizes of all the rack's processes. Time is their CPU time.
"""

import shutil
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import soundfile

from benchmarks.measuring import report
from tests.support.rack import running_rack

TRACKS = 32
RATE = 48_000
SONG_MINUTES = 4
FULL_MINUTES = 90
FULL_SIZE_BYTES = 60e9


@dataclass
class Cost:
    rack_mb: float = 0
    service_mb: float = 0
    cpu_s: float = 0
    wall_s: float = 0


def run(folder):
    if sys.platform != "linux":
        print("  skipped: shared memory is counted from /proc")
        return
    measure(folder, FULL_MINUTES // 10)
    if shutil.disk_usage(folder).free < FULL_SIZE_BYTES:
        print("  skipped: the full size needs 60 GB of disk")
    else:
        measure(folder, FULL_MINUTES)


def measure(folder, minutes):
    workspace, first = folder / f"{minutes} minutes", minutes - SONG_MINUTES - 1
    song = range(first, first + SONG_MINUTES)
    print(f"  {TRACKS} tracks of {minutes} minutes")
    with running_rack(workspace, services="opendaw") as rack:
        imported = _import(rack, "Gig", range(minutes))
        report("import: the DAW service's peak memory", imported.service_mb, "MB", under=500)
        _report("import", imported)
        # So that no timed render pays for starting Chromium.
        _render(rack, "Gig", range="0s-1s")
        part, path = _render(rack, "Gig", range=f"{60 * song.start}s-{60 * song.stop}s")
        _report("one song", part)
        error = _largest_error(path, song)
        _import(rack, "Song", song)
        alone, _ = _render(rack, "Song")
        ratio = part.cpu_s / alone.cpu_s
        report("one song, over that song as a project of its own", ratio, "x", under=1.3)
        whole, path = _render(rack, "Gig")
        _report("whole render", whole)
        error_db = 20 * np.log10(max(error, _largest_error(path, range(minutes))))
        report("largest difference from the sum of the tracks", error_db, "dBFS", under=-100)
    shutil.rmtree(workspace)


def _report(name, cost):
    report(f"{name}: the rack's peak memory", cost.rack_mb, "MB", under=2000)
    report(f"{name}: CPU time, in {cost.wall_s:.0f} s by the clock", cost.cpu_s, "s")


def _second(track):
    return np.random.default_rng(track).integers(-400, 400, RATE, np.int16)


def _minute(second, number):
    """Each has a level of its own, so that audio from the wrong minute shows."""
    return np.tile(second * (1 + number % 3) * (-1) ** (number // 3 % 2), 60)


def _import(rack, project, minutes):
    (folder := rack.workspace / project).mkdir()
    for track in range(TRACKS):
        with soundfile.SoundFile(folder / f"{track + 1}.wav", "w", RATE, 1, "PCM_16") as file:
            for number in minutes:
                file.write(_minute(_second(track), number))
    rack.call("daw_project", action="new", name=project)
    with _watching(rack) as cost:
        reply = rack.finished("daw_import", project=project, files=[project])
    assert len(reply["tracks"]) == TRACKS
    shutil.rmtree(folder)
    return cost


def _render(rack, project, **output):
    shutil.rmtree(rack.workspace / ".backline/render-cache", ignore_errors=True)
    with _watching(rack) as cost:
        reply = rack.finished("daw_render", project=project, outputs=[output], tail_s=0)
    return cost, rack.workspace / reply["outputs"][0]["path"]


def _largest_error(path, minutes):
    mix = sum(_second(track) / 2**15 for track in range(TRACKS))
    with soundfile.SoundFile(path) as file:
        assert file.frames == len(minutes) * 60 * RATE
        errors = (file.read(60 * RATE) - _minute(mix, number)[:, None] for number in minutes)
        return max(1e-10, *(np.abs(each).max() for each in errors))


@contextmanager
def _watching(rack):
    cost, stopping, service, seconds = Cost(), threading.Event(), rack.child("opendaw"), {}

    def look():
        total = 0
        for process in (psutil.Process(rack.process.pid), *rack.descendants()):
            with suppress(psutil.Error):
                seconds[process.pid] = sum(process.cpu_times()[:2])
                total += process.memory_full_info().pss
        cost.rack_mb = max(cost.rack_mb, total / 1e6)
        cost.service_mb = max(cost.service_mb, service.memory_info().rss / 1e6)

    def watch():
        while not stopping.wait(1):
            look()

    look()
    before, started, thread = (
        sum(seconds.values()),
        time.monotonic(),
        threading.Thread(target=watch),
    )
    thread.start()
    try:
        yield cost
    finally:
        stopping.set()
        thread.join()
    look()
    cost.cpu_s, cost.wall_s = sum(seconds.values()) - before, time.monotonic() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), int(sys.argv[1]))
