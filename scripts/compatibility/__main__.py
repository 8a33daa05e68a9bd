"""Check the source against every release under releases/."""

import argparse
import json
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from .python_names import packages

REPOSITORY = Path(__file__).resolve().parents[2]
# Each gate's module here, and the file that holds its record. A module has `record(tree)`,
# `breaks(released, tree)` and `FIX`.
GATES = {
    "protos": "protos.binpb",
    "tools": "tools.json",
    "commands": "commands.json",
    "variables": "variables.json",
    "routes": "routes.json",
    "python_names": "python.json",
}


def load(gate: str) -> ModuleType:
    """Late, because a gate imports the source, and `--tree` says which."""
    return import_module(f".{gate}", __package__)


def record(tree: Path, folder: Path, gates: list[str]) -> None:
    if kept := [GATES[gate] for gate in gates if (folder / GATES[gate]).exists()]:
        sys.exit(f"{folder} has {', '.join(kept)} already, and a release is recorded once.")
    folder.mkdir(parents=True, exist_ok=True)
    for gate in gates:
        found = load(gate).record(tree)
        if isinstance(found, dict):
            lines = [f"{json.dumps(key)}: {json.dumps(found[key])}" for key in sorted(found)]
            found = ("{\n" + ",\n".join(lines) + "\n}\n").encode()
        (folder / GATES[gate]).write_bytes(found)


def check(tree: Path, folder: Path, gates: list[str]) -> bool:
    passed = True
    for gate in gates:
        path = folder / GATES[gate]
        released = json.loads(path.read_bytes()) if path.suffix == ".json" else path.read_bytes()
        if found := list(load(gate).breaks(released, tree)):
            print(f"This breaks release {folder.name} ({gate}):", *found, sep="\n  ")
            print(load(gate).FIX)
            passed = False
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tree", type=Path, default=REPOSITORY, help="the checkout to read")
    parser.add_argument("--record", type=Path, metavar="FOLDER", help="record a release there")
    parser.add_argument("--only", action="append", choices=GATES, help="run just this gate")
    options = parser.parse_args()
    tree, gates = options.tree.resolve(), options.only or list(GATES)
    sys.path[:0] = [str(package.parent) for package in packages(tree)]
    if options.record:
        record(tree, options.record, gates)
        return 0
    releases = sorted(path for path in (tree / "releases").iterdir() if path.is_dir())
    results = [check(tree, folder, gates) for folder in releases]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
