"""Reads a .concert folder. It writes nothing and follows no link inside it."""

import math
import os
import plistlib
import stat
import unicodedata
from pathlib import Path
from typing import Any, TypeVar

from backline_mainstage.concert.model import Concert, Node, Strip
from backline_service.errors import InvalidArgument, LimitExceeded, NotFound, RackError, quoted

DOCUMENT_VERSION = 57057
PATCH_VERSION = 40014
MAX_PLIST_BYTES = 2 * 2**20
MAX_TOTAL_BYTES = 64 * 2**20
MAX_NODES = 4096
MAX_STRIPS = 16_384
MAX_DEPTH = 32
MAX_NAME_CHARACTERS = 1024
# A fader's position is 8.24 fixed point, and 90 is 0 dB.
UNITY_VOLUME = 90 * 2**24

Plist = dict[str, Any]
Value = TypeVar("Value")


class _Damaged(Exception):
    """The message completes a sentence that begins with the file's name."""


def read_concert(path: Path) -> Concert:
    return _Reader(path.expanduser().absolute()).read()


def is_current(concert: Concert) -> bool:
    try:
        return all(file_stamp(path.lstat()) == stamp for path, stamp in concert.stamps)
    except OSError:
        return False


def file_stamp(facts: os.stat_result) -> tuple[int, ...]:
    return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path
        self._stamps: list[tuple[Path, tuple[int, ...]]] = []
        self._warnings: dict[str, None] = {}
        self._bytes = self._nodes = self._strips = 0
        self._program_channel: int | None = None

    def read(self) -> Concert:
        try:
            if not self._path.exists():
                raise NotFound(f"There is no concert at {self._path}.")
            if not os.path.lexists(self._path / "Concert.patch"):
                raise InvalidArgument(
                    f"{self._path} is not a MainStage concert, which is a .concert folder with "
                    "Concert.patch inside. If it is an archive, unpack it first."
                )
            version = self._version(self._plist(self._path), "Version", DOCUMENT_VERSION)
            root = self._node(self._path / "Concert.patch", depth=0)
        except (_Damaged, OSError) as error:
            how = f"cannot be read ({error.strerror})" if isinstance(error, OSError) else error
            raise RackError(
                f"The concert {self._path} is damaged: {self._shown_file()} {how}. "
                "Save it again from MainStage, or restore a copy.",
                code="damaged_concert",
            ) from None
        warnings, stamps = tuple(self._warnings), tuple(self._stamps)
        return Concert(self._path, root, version, self._program_channel, warnings, stamps)

    def _node(self, folder: Path, depth: int) -> Node:
        self._nodes += depth > 0
        self._limit(self._nodes, MAX_NODES, "sets and patches")
        self._limit(depth, MAX_DEPTH, "levels of sets")
        self._file = folder
        if not stat.S_ISDIR(folder.lstat().st_mode):
            raise _Damaged("is a link or a file, not a folder")
        plist = self._plist(folder)
        self._version(plist, "VersionPatches", PATCH_VERSION)
        engine = _required(_required(plist, "patch", dict), "engineNode", dict)
        channels = _required(plist, "channels", list) if "channels" in plist else []
        self._strips += len(channels)
        self._limit(self._strips, MAX_STRIPS, "channel strips")
        if depth == 0 and engine.get("programChangeChannel") in range(1, 17):
            self._program_channel = int(engine["programChangeChannel"])
        name = _name(engine.get("name", self._path.stem if depth == 0 else None))
        has_program, has_bank = engine.get("hasProgramChange"), engine.get("hasBankSelect")
        return Node(
            kind="concert" if depth == 0 else "set" if "nodes" in plist else "patch",
            name=name,
            program=_whole(engine, "patchChangeNum", 0, 127) if has_program else None,
            bank=_whole(engine, "bankSelectNumber", 0, 16_383) if has_bank else None,
            tempo=_tempo(engine) if engine.get("hasTempo") else None,
            time_signature=_time_signature(engine) if engine.get("hasTimeSignature") else None,
            transpose=int(_number(engine, "globalTranspose") or 0),
            skipped=bool(engine.get("disabled")),
            strips=tuple(map(_strip, channels)),
            children=tuple(self._node(child, depth + 1) for child in _children(folder, plist)),
        )

    def _plist(self, folder: Path) -> Plist:
        self._file = path = folder / "data.plist"
        facts = path.lstat()
        if not stat.S_ISREG(facts.st_mode):
            raise _Damaged("is a link or is not a file")
        self._bytes += facts.st_size
        self._limit(facts.st_size, MAX_PLIST_BYTES, f"bytes in {self._shown_file()}")
        self._limit(self._bytes, MAX_TOTAL_BYTES, "bytes of property lists")
        self._stamps.append((path, file_stamp(facts)))
        with path.open("rb") as file:
            content = file.read(MAX_PLIST_BYTES)
        try:
            plist = plistlib.loads(content)
        except Exception:  # plistlib lets through whatever a damaged file makes it trip on.
            plist = None
        if not isinstance(plist, dict):
            raise _Damaged("is not a property list")
        return plist

    def _version(self, plist: Plist, key: str, known: int) -> int | None:
        version = plist.get(key) if isinstance(plist.get(key), int) else None
        if version != known:
            found = "missing" if version is None else version
            warning = f"{key} is {found}, and only {known} is known. Some values may be misread."
            self._warnings[warning] = None
        return version

    def _limit(self, amount: int, limit: int, what: str) -> None:
        if amount > limit:
            raise LimitExceeded(f"The concert {self._path} is over the limit of {limit:,} {what}.")

    def _shown_file(self) -> str:
        return quoted(str(self._file.relative_to(self._path)), 300)


def _children(folder: Path, plist: Plist) -> list[Path]:
    names = _required(plist, "nodes", list) if "nodes" in plist else []
    if not names:
        return []
    # A copy to another disk can change how the accents in a folder's name are stored.
    present = {entry.name for entry in folder.iterdir()}
    by_letters = {unicodedata.normalize("NFC", name): name for name in present}
    children: dict[str, Path] = {}
    for name in map(_name, names):
        found = name if name in present else by_letters.get(unicodedata.normalize("NFC", name))
        if found is None:
            raise _Damaged(f"lists {quoted(name)}, which is not in its folder")
        if found in children:
            raise _Damaged(f"lists {quoted(name)} twice")
        children[found] = folder / found
    return list(children.values())


def _strip(channel: object) -> Strip:
    if not isinstance(channel, dict):
        raise _Damaged("has an unreadable channel strip")
    volume = _number(channel, "volume")
    if volume is not None:
        position = volume / UNITY_VOLUME
        volume = round(40 * math.log10(position), 1) + 0.0 if position > 0 else -math.inf
    return Strip(
        name=_name(channel.get("Channel_name", "")),
        instrument=_name(channel.get("Channel_chaStrName", "")) or None,
        volume_db=volume,
        pan=_number(channel, "Channel_pan"),
        muted=bool(channel.get("Channel_isMuted")),
        solo=bool(channel.get("Channel_isSolo")),
        alias=bool(channel.get("isAlias")),
    )


def _tempo(engine: Plist) -> float:
    tempo = _number(engine, "tempo")
    if tempo is None or tempo <= 0:
        raise _Damaged("has no valid `tempo`")
    return round(tempo, 4)


def _time_signature(engine: Plist) -> tuple[int, int]:
    beats = _whole(engine, "TimeSignatureNumerator", 1, 999)
    return beats, 2 ** _whole(engine, "TimeSignatureDenominator", 0, 7)


def _required(plist: Plist, key: str, kind: type[Value]) -> Value:
    value = plist.get(key)
    if not isinstance(value, kind):
        raise _Damaged(f"has no valid `{key}`")
    return value


def _name(value: object) -> str:
    if not isinstance(value, str) or len(value) > MAX_NAME_CHARACTERS:
        raise _Damaged(f"has a name that is missing or over {MAX_NAME_CHARACTERS:,} characters")
    return value


def _whole(plist: Plist, key: str, low: int, high: int) -> int:
    value = plist.get(key)
    if type(value) is not int or not low <= value <= high:
        raise _Damaged(f"has no `{key}` from {low} to {high}")
    return value


def _number(plist: Plist, key: str) -> float | None:
    value = plist.get(key)
    return float(value) if isinstance(value, int | float) and abs(value) < 2**63 else None
