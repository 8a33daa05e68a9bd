"""A split whose network takes no time, beside the bare reading and writing of its files.

This is the most that any GPU can give. Ours is a whole call through the gateway. Bare is soundfile
reading the song and writing five stems one after another, which are then synced as ours are.
"""

import os
import shutil
import statistics

import soundfile

from benchmarks.measuring import report, seconds_taken
from benchmarks.stems import song, timed
from tests.stems.signals import RATE, assert_adds_up, audio_of, put, read, split
from tests.support.rack import running_rack

SECONDS = 240
ROUNDS = 5
ALBUM = 4
# Python runs it as the model process starts. HTDemucs's chunks come back as all four stems.
INSTANT_NETWORK = """
import sys, types

def load(checkpoint, device, dtype):
    from backline_stems.networks.layout import Layout
    from backline_stems.networks.separator import Separator

    layout = Layout(("drums", "bass", "other", "vocals"), 343_980, centred=True)
    return Separator(layout, dtype, lambda mix: mix[:, None].expand(-1, 4, -1, -1))

module = sys.modules["backline_stems.networks.htdemucs"] = types.ModuleType("instant")
module.load = load
"""


def run(folder):
    from backline_stems.modes import HTDEMUCS
    from tests.stems import shrunken

    (weights,) = shrunken.paths_of(folder, HTDEMUCS)
    weights.parent.mkdir()
    weights.touch()
    (folder / "SHA256SUMS").write_text(shrunken.sums_of(folder))
    (folder / "sitecustomize.py").write_text(INSTANT_NETWORK)
    variables = {"PYTHONPATH": folder, "BACKLINE_STEMS_WEIGHTS": folder}
    with running_rack(folder / "workspace", services="stems", env=variables) as rack:
        laps = []
        for take in range(1 + ROUNDS):
            shutil.rmtree(rack.workspace / "stems", ignore_errors=True)
            file = put(rack, "song.wav", song(SECONDS, take))
            os.sync()
            unsynced_s, paths = timed(_copy, rack.workspace / file, folder)
            bare_s = unsynced_s + seconds_taken(lambda paths=paths: _sync(paths))
            for path in paths:
                path.unlink()
            our_s, result = timed(split, rack, file=file)
            laps.append((unsynced_s, bare_s, our_s))
        assert_adds_up(audio_of(rack, result), song(SECONDS, ROUNDS))
        files = [put(rack, f"{take}.wav", song(SECONDS, 10 + take)) for take in range(ALBUM)]
        os.sync()
        album_s, _ = timed(split, rack, files=files)
    unsynced_s, bare_s, our_s = map(statistics.median, zip(*laps[1:], strict=True))
    report("bare reading and writing", bare_s, "s")
    report("split_stems, four minutes into four stems and a residual", our_s, "s")
    report("time over bare", our_s / bare_s, "x", under=1.5)
    report("time over bare, if bare is spared its syncs", our_s / unsynced_s, "x")
    report(f"time over bare, each of {ALBUM} files in one job", album_s / ALBUM / bare_s, "x")


def _copy(source, folder):
    mix, paths = read(source), [folder / f"{number}.wav" for number in range(5)]
    for path in paths:
        soundfile.write(path, mix, RATE, "FLOAT")
    return paths


def _sync(paths):
    for path in paths:
        with path.open("ab") as file:
            os.fsync(file.fileno())
