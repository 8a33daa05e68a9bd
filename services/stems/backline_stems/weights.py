"""Finds, fetches and checks the files of a network. It all blocks, so call it in a thread."""

import hashlib
import re
import shutil
import tarfile
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path, PurePosixPath

from backline_service.errors import Unavailable
from backline_service.workspace import atomic_write
from backline_stems.download import DownloadFailed, download
from backline_stems.modes import MODES, Mode, Network, WeightsFile
from backline_stems.orders import BadWeights, Checkpoint
from backline_stems.settings import StemsSettings

SUMS_FILE = "SHA256SUMS"
SUMS_LINE = re.compile(r"([0-9a-fA-F]{64})\s+\*?(.+)")

Announce = Callable[[str], None]


class WeightsStore:
    def __init__(self, settings: StemsSettings) -> None:
        self._mirror = settings.mirror
        self._downloads = settings.downloads
        self._chosen = settings.weights.expanduser().resolve() if settings.weights else None
        # Where people put the files that they fetch themselves.
        self.folder = self._chosen or self._downloads

    def has(self, mode: Mode) -> bool:
        return all(
            self._places(part.network, file) or self._places(part.network, file.archive)
            for part in mode.parts
            for file in part.network.files
        )

    def ready_modes(self) -> list[str]:
        return [mode.name for mode in MODES if self.has(mode)]

    def checkpoint(self, network: Network, announce: Announce) -> Checkpoint:
        paths = tuple(self._obtain(network, file, announce) for file in network.files)
        hashes = tuple(map(sha256_of, paths))
        return Checkpoint(
            name=network.name, architecture=network.architecture, paths=paths, hashes=hashes
        )

    def _places(self, network: Network, file: WeightsFile | None) -> list[Path]:
        """The copies that exist, the user's first."""
        chosen = [self._chosen / network.name, self._chosen] if self._chosen else []
        folders = [*chosen, self._downloads / network.name]
        return [each / file.name for each in folders if file and (each / file.name).is_file()]

    def _obtain(self, network: Network, file: WeightsFile, announce: Announce) -> Path:
        expected, target = self._pin(file), self._downloads / network.name / file.name
        for path in self._places(network, file):
            if expected in (None, sha256_of(path)):
                return path
            # A download that has gone bad is fetched again. The user's own file is left alone.
            if path != target:
                raise BadWeights(
                    f"{path} is not the expected file: its SHA-256 is {sha256_of(path)}, not "
                    f"{expected}. Replace or remove it. If you mean to use other weights, list "
                    f"them in {self.folder / SUMS_FILE}."
                )
        if file.archive:
            _unpack(self._obtain(network, file.archive, announce), target, expected)
        else:
            self._download(network, file, target, announce)
        return target

    def _download(
        self, network: Network, file: WeightsFile, target: Path, announce: Announce
    ) -> None:
        def on_bytes(received: int) -> None:
            announce(f"Downloading {file.name}: {received // 10**6} of {file.megabytes} MB")

        homes = [f"{self._mirror.rstrip('/')}/{network.name}"] if self._mirror else file.homes
        causes = []
        for url in (f"{home}/{file.name}" for home in homes):
            on_bytes(0)
            try:
                return download(url, target, self._pin(file), on_bytes)
            except DownloadFailed as cause:
                causes.append(f"{url} {cause}")
        working = [
            mode.name
            for mode in MODES
            if self.has(mode) and all(part.network != network for part in mode.parts)
        ]
        raise Unavailable(
            f"{file.name} could not be downloaded: {'; '.join(causes)}. Try again, or fetch it "
            f"yourself and put it in {self.folder / network.name}. "
            f"These modes work now: {', '.join(working)}.",
            nearest=working,
        )

    def _pin(self, file: WeightsFile) -> str | None:
        """The published hash, unless the user has listed one of their own."""
        sums = self.folder / SUMS_FILE
        lines = sums.read_text("utf-8-sig", "replace").splitlines() if sums.is_file() else []
        own = {}
        for number, line in enumerate(map(str.strip, lines), 1):
            if listed := SUMS_LINE.fullmatch(line):
                own[PurePosixPath(listed[2]).name] = listed[1].lower()
            elif line and not line.startswith("#"):
                raise BadWeights(
                    f"Line {number} of {sums} is not a SHA-256 and a file name. "
                    "Write it as sha256sum does, in UTF-8."
                )
        return own.get(file.name, file.sha256)


def is_published(network: Network, checkpoint: Checkpoint) -> bool:
    pairs = zip(network.files, checkpoint.hashes, strict=True)
    return all(file.sha256 in (None, found) for file, found in pairs)


def sha256_of(path: Path) -> str:
    facts = path.stat()
    return _sha256(path, facts.st_ino, facts.st_size, facts.st_ctime_ns)


@lru_cache(maxsize=256)
def _sha256(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _unpack(archive: Path, target: Path, expected: str | None) -> None:
    wrong = BadWeights(f"{archive} does not hold the expected {target.name}. Replace or remove it.")
    try:
        with tarfile.open(archive) as tar, atomic_write(target) as scratch:
            member = next((m for m in tar if PurePosixPath(m.name).name == target.name), None)
            if not (content := member and tar.extractfile(member)):
                raise wrong
            with scratch.open("wb") as file:
                shutil.copyfileobj(content, file)
            if expected not in (None, sha256_of(scratch)):
                raise wrong
    except (tarfile.TarError, EOFError) as error:
        raise wrong from error
