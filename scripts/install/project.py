"""What pyproject.toml asks for, part by part. A part is an extra that `all` names."""

import hashlib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path


def name_of(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0].lower().replace("_", "-")


def unconditional(requirement: str) -> str:
    return requirement.partition(";")[0].strip()


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.constraints = root / "constraints.txt"
        text, pins = (root / "pyproject.toml").read_text("utf-8"), self.constraints.read_text()
        self.fingerprint = hashlib.sha256(f"{root}{text}{pins}".encode()).hexdigest()
        self.pins = dict(re.findall(r"^([\w.-]+)==(\S+)", pins, re.MULTILINE))
        file = tomllib.loads(text)
        self._extras: dict[str, list[str]] = file["project"]["optional-dependencies"]
        self.base: list[str] = file["project"]["dependencies"]
        names = [name for each in self._extras["all"] for name in _own_extras(each)]
        self.parts = {name: list(dict.fromkeys(self._requirements(name))) for name in names}
        # Their markers keep them from a plain pip where they would fail. We install them anyway.
        special = file["tool"]["backline"]["install"]
        self.without_dependencies: list[str] = special["without-dependencies"]
        self.from_source: list[str] = special["from-source"]

    @property
    def early(self) -> list[str]:
        """All that the parts without torch need, and so all that a first song needs."""
        light = (each for each in self.parts.values() if "torch" not in map(name_of, each))
        return list(dict.fromkeys(requirement for each in light for requirement in each))

    @property
    def late(self) -> list[str]:
        """The rest of the parts with torch."""
        every = dict.fromkeys(requirement for each in self.parts.values() for requirement in each)
        return [requirement for requirement in every if requirement not in self.early]

    def _requirements(self, extra: str) -> Iterator[str]:
        for requirement in self._extras[extra]:
            if not (included := _own_extras(requirement)):
                yield requirement
            for name in included:
                yield from self._requirements(name)


def _own_extras(requirement: str) -> list[str]:
    found = re.fullmatch(r"backline\[(.*)\]", requirement)
    return found[1].replace(",", " ").split() if found else []
