"""The model process's peak memory for 3 and for 30 minutes of audio, in hpss mode.

hpss is the cheapest mode, and takes the same path as any other: decoding, resampling both ways
(the file is at 48 kHz), chunks through torch, overlap-add, and three files written. Each length
gets a new process. It needs 3 GB of disk.
"""

import re
import shutil
import sys
from pathlib import Path

import soundfile

from benchmarks.measuring import report
from benchmarks.stems import timed
from tests.stems.signals import noise, split
from tests.support.rack import running_rack

RATE = 48_000


def run(folder):
    if sys.platform != "linux":
        print("  skipped: peak memory is read from /proc")
        return
    (short_mb, _), (long_mb, long_s) = (_measure(folder, minutes) for minutes in (3, 30))
    report("peak memory, 3 minutes of audio", short_mb, "MB")
    report("peak memory, 30 minutes of audio", long_mb, "MB")
    report("30 minutes over 3", long_mb / short_mb, "x", under=1.1)
    report("hpss, over real time", 30 * 60 / long_s, "x")


def _measure(folder, minutes):
    workspace = folder / f"{minutes} minutes"
    with running_rack(workspace, services="stems", env={"BACKLINE_STEMS_DEVICE": "cpu"}) as rack:
        with soundfile.SoundFile(workspace / "long.wav", "w", RATE, 2, "PCM_16") as file:
            minute = noise(60 * RATE)
            for _ in range(minutes):
                file.write(minute)
        seconds, result = timed(split, rack, file="long.wav", mode="hpss")
        assert result["seconds"] == minutes * 60
        (worker,) = rack.child("stems").children()
        status = Path(f"/proc/{worker.pid}/status").read_text()
    shutil.rmtree(workspace)
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024, seconds
