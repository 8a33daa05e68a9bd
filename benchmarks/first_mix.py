"""daw_review's first mix of raw tracks at random gains, against the engineer's stems."""

import numpy as np

from benchmarks.measuring import report
from tests.opendaw.multitracks import MULTITRACKS, engineers_levels, scrambled
from tests.support.rack import running_rack


def run(folder, seeds=(1, 2)):
    if not MULTITRACKS.is_dir():
        print(f"  There are no multitracks in {MULTITRACKS}.")
        return
    with running_rack(folder / "workspace", services="opendaw") as rack:
        for brief in ("style", "reference"):
            misses, left = [], []
            for song in sorted(MULTITRACKS.iterdir()):
                wanted = engineers_levels(song)
                for seed in seeds:
                    levels, again = _mixed(rack, song, seed, brief)
                    misses += [levels[name] - level for name, level in wanted.items()]
                    left.append(again)
                print(f"    {song.name}:", ", ".join(
                    f"{name} {levels[name]:.1f} for {level:.1f}" for name, level in wanted.items()
                ))  # fmt: skip
            sizes = np.abs(misses)
            report(f"with {brief}: furthest from the engineer's level", sizes.max(), "LU", under=3)
            report(f"  the mean of {len(sizes)}", sizes.mean(), "LU", under=2)
            report("  fixes that a second run makes, at most", max(left), "")


def _mixed(rack, song, seed, brief):
    """Levels are measured on stems rendered afterwards, not taken from the review."""
    rack.call("daw_project", action="new", name=f"{song.name} {brief} {seed}")
    rack.finished("daw_import", files=scrambled(rack, song, seed))
    (rack.workspace / "record.ogg").write_bytes((song / "mix.ogg").read_bytes())
    asked = {brief: "rock" if brief == "style" else "record.ogg", "apply": True}
    rack.finished("daw_review", **asked)
    mix, *stems = rack.finished("daw_render", outputs=[{"bits": 32}, {"stems": True, "bits": 32}])[
        "outputs"
    ]
    levels = {each["track"]: each["lufs"] - mix["lufs"] for each in stems}
    return levels, rack.finished("daw_review", **asked)["applied"]
