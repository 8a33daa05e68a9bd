"""Every style's whole song with produce: its lift into the chorus, its width and its peak.

The styles were tuned on seeds 1 and 101. For others: python -m benchmarks.production 7 8
With --short, each song is only the eight bars around its first chorus, drop or solo.
"""

import sys
import tempfile
from pathlib import Path

from backline_music.styles import styles
from benchmarks.measuring import report
from tests.opendaw.produced_songs import faults, figures, produce
from tests.support.rack import running_rack

SEED = 102
SHORT_FORMS = {
    "verse-chorus": "verse 2, prechorus 2, chorus 4",
    "club": "groove 2, build 2, drop 4",
    "beat": "verse 4, chorus 4",
    "head": "head 4, solo 4",
    "twelve-bar": "head 4, solo 4",
}


def run(folder, seeds=(SEED,), short=False):
    found = {}
    with running_rack(folder / "workspace", services="opendaw") as rack:
        for seed in seeds:
            for style in styles():
                form = SHORT_FORMS[styles()[style].form] if short else ""
                each = found[f"{style} {seed}"] = figures(*produce(rack, style, seed, form))
                print(f"    {style} {seed}: side {each['side']:.1f} dB under mid", flush=True)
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
        seeds = [int(each) for each in sys.argv[1:] if each != "--short"]
        run(Path(scratch), seeds or (SEED,), "--short" in sys.argv)
