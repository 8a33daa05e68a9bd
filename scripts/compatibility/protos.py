"""The protos, held by `buf breaking` at its strictest: the wire, JSON and the generated names."""

import subprocess
import sys
from pathlib import Path

FIX = "Add a field or an RPC, and leave the released ones as they are."
BUF = Path(sys.executable).with_name("buf")


def record(tree: Path) -> bytes:
    command = [str(BUF), "build", "--exclude-source-info", "--output", "-"]
    return subprocess.run(command, cwd=tree, stdout=subprocess.PIPE, check=True).stdout


def breaks(released: bytes, tree: Path) -> list[str]:
    command = [str(BUF), "breaking", "--against", "-"]
    run = subprocess.run(command, cwd=tree, input=released, stdout=subprocess.PIPE, check=False)
    found = run.stdout.decode().splitlines()
    if not found:
        run.check_returncode()
    return found
