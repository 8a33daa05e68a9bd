"""Every style's whole song with produce: its lift into the chorus, its width and its peak.

The styles were tuned on seed 1. For other seeds: python -m benchmarks.production 7 8
"""

import sys
import tempfile
from pathlib import Path

from backline_music.styles import styles
from benchmarks.measuring import report
from tests.opendaw.produced_songs import faults, figures, produce
from tests.support.rack import running_rack


def run(folder, seeds=(101,)):
    found = {}
    with running_rack(folder / "workspace", services="opendaw") as rack:
        for seed in seeds:
            for style in styles():
                found[f"{style} {seed}"] = figures(*produce(rack, style, seed))
    lifts, sides, basses, peaks = (
        [each[name] for each in found.values() if each[name] is not None]
        for name in ("lift", "side", "bass_side", "peak")
    )
    report("least lift into a chorus, drop or solo", min(lifts), "LU", at_least=2)
    report("side under mid, the least", min(sides), "dB", at_least=8)
    report("side under mid, the most", max(sides), "dB", under=16)
    report("side under mid below 100 Hz, the least", min(basses), "dB", at_least=24)
    report("highest true peak", max(peaks), "dBTP", under=0)
    for name, each in found.items():
        if wrong := faults(each):
            print(f"    {name}: {wrong}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), [int(seed) for seed in sys.argv[1:]] or (101,))
