"""Check the source against every release under releases/."""

import argparse
import json
import sys
from pathlib import Path

from . import python_names

REPOSITORY = Path(__file__).resolve().parents[2]
GATES = {"python": python_names}


def record(tree: Path, folder: Path, gates: list[str]) -> None:
    for name in gates:
        entries = sorted(GATES[name].record(tree).items())
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries]
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def check(tree: Path, folder: Path, gates: list[str]) -> bool:
    passed = True
    for name in gates:
        released = json.loads((folder / f"{name}.json").read_text())
        if found := list(GATES[name].breaks(released, tree)):
            print(f"This breaks release {folder.name}:", *found, sep="\n  ")
            print(GATES[name].FIX)
            passed = False
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tree", type=Path, default=REPOSITORY, help="the checkout to read")
    parser.add_argument("--record", type=Path, metavar="FOLDER", help="record a release there")
    parser.add_argument("--only", action="append", choices=GATES, help="run just this gate")
    options = parser.parse_args()
    tree, gates = options.tree.resolve(), options.only or list(GATES)
    sys.path[:0] = [str(package.parent) for package in python_names.packages(tree)]
    if options.record:
        record(tree, options.record, gates)
        return 0
    releases = sorted(path for path in (tree / "releases").iterdir() if path.is_dir())
    results = [check(tree, folder, gates) for folder in releases]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
