"""Installs what it can, and records what it could not for backline_service.installation to tell."""

import json
import os
import platform
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import invalidate_caches, metadata
from pathlib import Path

from . import torch_build
from .pip import Pip, say
from .project import Project, name_of, unconditional

RECORD = Path(sys.prefix, "backline-install.json")
FORMAT_VERSION = 1
# In place of a cause: its turn has not come yet.
AWAITED = ""


class Installer:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._pip = Pip(project.constraints, Path(sys.prefix, "backline-install.log"))
        self._asked_build = os.environ.get("TORCH_BUILD", "")
        self._fingerprint = f"{project.fingerprint} {self._asked_build}"
        # The steps that need no repeating, and the cause for each package that is not here.
        self._done: set[str] = set()
        self._lacking: dict[str, str] = {}
        with suppress(OSError, ValueError, KeyError):
            record = json.loads(RECORD.read_bytes())
            if record["fingerprint"] == self._fingerprint:
                self._done, self._lacking = set(record["done"]), record["causes"]

    def install_early(self) -> None:
        """The gateway, and every part that needs no torch."""
        project = self._project
        if "early" not in self._done:
            say("Installing the gateway")
            if self._pip.install(*project.base):
                self._must(self._pip.install(*project.base, pinned=False))
            self._must(self._pip.install("--no-deps", "--editable", str(project.root), source=True))
            self._lacking |= dict.fromkeys(map(name_of, project.early + project.late), AWAITED)
        wanted = self._still_lacking(project.early)
        if "early" in self._done:
            wanted = [each for each in wanted if name_of(each) not in project.from_source]
        if wanted:
            say(f"Installing what these need: {', '.join(self._parts_with(wanted))}")
            self._install_what_can_be(wanted, unpin=True)
        # pip has skipped these where their markers say that there is no wheel.
        for name in (name for name in project.from_source if not _version_of(name)):
            self._lacking.setdefault(name, AWAITED)
        self._save("early")

    def install_late(self) -> None:
        """What a first song can do without, and what may take minutes."""
        late = self._still_lacking(self._project.late)
        plain = [x for x in late if name_of(x) not in self._project.without_dependencies]
        if late and (cause := self._install_torch()):
            # The others would fetch PyPI's torch for themselves.
            self._lacking |= dict.fromkeys(map(name_of, late), AWAITED) | {"torch": cause}
        elif late:
            self._install_what_can_be(plain, unpin=False)
            for each in (each for each in late if each not in plain):
                self._note([each], self._pip.install("--no-deps", unconditional(each)))
        self._save()
        self._build_from_source()
        self._write_bytecode()

    def install_for_developers(self) -> None:
        """The tests need every part, so nothing but what must be compiled is left out."""
        if "developers" not in self._done:
            self._install_torch()
            say("Installing every part, and the developers' tools")
            self._must(
                self._pip.install("--editable", f"{self._project.root}[all,dev]", source=True)
            )
            self._must(self._pip.install("--no-deps", *self._project.without_dependencies))
            self._lacking = dict.fromkeys(self._project.from_source, AWAITED)
            self._build_from_source()
            self._save("early", "developers")

    def report(self, *, whole: bool) -> None:
        """Names everything that was left out, at once."""
        if failed := {name: cause for name, cause in self._lacking.items() if cause}:
            say("\nLeft out so far:" if not whole else "\nLeft out:")
            for name, cause in failed.items():
                say(f"  - {name}, for {' and '.join(self._parts_with([name]))}: {cause}.")
                say(f"    {self._fix(name)}")
            say(f"The rest works. pip's own words are in {self._pip.log}\n")

    def _install_what_can_be(self, requirements: Sequence[str], *, unpin: bool) -> None:
        """pip installs all or nothing, so a list that fails is halved down to the culprit."""
        self._done.discard("bytecode")
        cause = self._pip.install("--no-compile", *requirements)
        if cause and len(requirements) > 1:
            self._install_what_can_be(requirements[: len(requirements) // 2], unpin=unpin)
            self._install_what_can_be(requirements[len(requirements) // 2 :], unpin=unpin)
            return
        # An older system may have a wheel of an older release.
        if cause and unpin and not self._pip.install(*requirements, pinned=False):
            say(f"  took a release of {name_of(requirements[0])} that the tests have not run on")
            cause = None
        self._note(requirements, cause)

    def _install_torch(self) -> str | None:
        version = self._project.pins["torch"]
        if not self._asked_build and _version_of("torch").partition("+")[0] == version:
            return None
        build = self._asked_build or torch_build.build_for_this_machine()
        say(f"Installing torch ({build}), for stem separation")
        for arguments in torch_build.attempts(build, version):
            if not (cause := self._pip.install("--no-deps", *arguments)):
                break
        return cause

    def _build_from_source(self) -> None:
        for name in self._project.from_source:
            if name in self._lacking:
                if not _version_of(name):
                    say(f"Building {name}, which has no wheel for this Python")
                self._note([name], self._pip.install(name, source=True))
        self._save()

    def _write_bytecode(self) -> None:
        """It takes pip longer than unpacking does, and a first song imports little of it."""
        if "bytecode" not in self._done:
            packages = sysconfig.get_path("purelib")
            command = [sys.executable, "-P", "-m", "compileall", "-qq", packages]
            subprocess.run(command, capture_output=True, check=False)
            self._save("bytecode")

    def _still_lacking(self, requirements: Iterable[str]) -> list[str]:
        return [each for each in requirements if name_of(each) in self._lacking]

    def _note(self, requirements: Iterable[str], cause: str | None) -> None:
        for name in map(name_of, requirements):
            self._lacking.pop(name, None)
            if cause:
                self._lacking[name] = cause

    def _parts_with(self, requirements: Iterable[str]) -> list[str]:
        names = set(map(name_of, requirements))
        return [part for part, own in self._project.parts.items() if names & set(map(name_of, own))]

    def _fix(self, name: str) -> str:
        again = f"`make run` in {self._project.root}"
        if name in self._project.from_source:
            return (
                f"Run {again} with PYTHON=python3.12, which has a wheel (`uv python install 3.12` "
                "needs no root). Or install a C++ compiler and, on Linux, ALSA's headers "
                "(libasound2-dev), and run it again."
            )
        if sys.platform == "darwin" and _is_old_mac():
            return "It needs macOS 14 on Apple Silicon. Run that part elsewhere, with --backends."
        if name == "torch" and sys.platform == "linux":
            return (
                f"Run {again} again. Add TORCH_SOURCE=URL for another index, or TORCH_BUILD=pypi "
                "for PyPI's build, with 3 GB of CUDA."
            )
        return f"Run {again} again. If there is no wheel for this Python, add PYTHON=python3.12."

    def _must(self, cause: str | None) -> None:
        if cause:
            raise SystemExit(
                f"Backline could not be installed: {cause}. pip's own words are in "
                f"{self._pip.log}. When that is put right, run make again."
            )

    def _save(self, *done: str) -> None:
        self._done |= set(done)
        record = {
            "version": FORMAT_VERSION,
            "fingerprint": self._fingerprint,
            "done": sorted(self._done),
            "causes": self._lacking,
            "fixes": {name: self._fix(name) for name in self._lacking},
            "parts": {name: self._parts_with([name]) for name in self._lacking},
        }
        draft = RECORD.with_suffix(".draft")
        draft.write_text(json.dumps(record, indent=1))
        draft.replace(RECORD)


def _version_of(name: str) -> str:
    invalidate_caches()
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return ""


def _is_old_mac() -> bool:
    release, _, machine = platform.mac_ver()
    return machine != "arm64" or int(release.split(".")[0]) < 14
