"""Runs pip: its whole output goes to a log, and its progress to the terminal."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TextIO

SILENCE_S = 15
_LARGE_DOWNLOAD = re.compile(r"(?:Downloading|Using cached) (?:\S*/)?([\w.]+)-\S+ \((.* [MG]B)\)")
_BUILD_ERROR = re.compile(r"meson\.build\S* ERROR: ([^(,\n]*\w)")
_PINNED = re.compile(r"The user requested (?:\(constraint\) )?(\S+==\S+)")


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Pip:
    def __init__(self, constraints: Path, log: Path) -> None:
        self._constraints = constraints
        self.log = log

    def install(self, *arguments: str, pinned: bool = True, source: bool = False) -> str | None:
        """Gives the cause if it failed."""
        command = [sys.executable, "-P", "-m", "pip", "install", "--disable-pip-version-check"]
        command += ["--no-input", *arguments]
        if pinned:
            command += ["--constraint", str(self._constraints)]
        if not source:
            command.append("--only-binary=:all:")
        with self.log.open("a") as log, self.log.open(errors="replace") as written:
            print("$", *command, file=log, flush=True)
            written.seek(log.tell())
            pip = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            try:
                output = "".join(_follow(pip, written))
            finally:
                pip.terminate()
        return _cause(output) if pip.returncode else None


def _follow(pip: "subprocess.Popen[bytes]", written: TextIO) -> Iterator[str]:
    started = spoke = time.monotonic()
    while pip.returncode is None:
        with suppress(subprocess.TimeoutExpired):
            pip.wait(0.5)
        for line in written.readlines():
            yield line
            if download := _LARGE_DOWNLOAD.search(line):
                say(f"  {download[1]}, {download[2]}")
            elif line.startswith("Installing collected packages") and "," in line:
                say(f"  unpacking {line.count(',') + 1} packages")
            else:
                continue
            spoke = time.monotonic()
        if time.monotonic() > spoke + SILENCE_S:
            spoke = time.monotonic()
            say(f"  still at it, after {spoke - started:.0f} s")


def _cause(output: str) -> str:
    if "No space left on device" in output:
        return "the disk is full"
    if "Retrying (Retry(total=0" in output or "ReadTimeoutError" in output[-2000:]:
        return "the package index could not be reached"
    if "subprocess-exited-with-error" in output:
        why = f" ({found[1]})" if (found := _BUILD_ERROR.search(output)) else ""
        return f"it has no wheel for this Python and system, and building it failed{why}"
    # pip calls a pinned release that it cannot find a conflict.
    if pinned := _PINNED.search(output):
        return f"no wheel of {pinned[1]} was found for this Python and system"
    errors = [line for line in output.splitlines() if line.startswith("ERROR: ")]
    telling = [line for line in errors if "(from versions" not in line and "Ignored" not in line]
    said = (telling or errors or ["it failed"])[0].removeprefix("ERROR: ")[:200].rstrip(".")
    return f"pip said: {said}"
