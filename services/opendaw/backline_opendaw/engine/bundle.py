"""Builds the page and the engine's files into the user's cache.

The npm packages are kept by lock file and each build by all of its sources, so an edit to a
source costs one run of esbuild. A folder appears under its final name only when it is whole.
"""

import fcntl
import hashlib
import logging
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from backline_opendaw.engine.programs import NO_NODE, SETUP_COMMAND, find_npm, search_path
from backline_service.errors import Unavailable

logger = logging.getLogger(__name__)

PAGE_FOLDER = Path(__file__).parent.parent / "page"
MANIFESTS = ("package.json", "package-lock.json")
INSTALL_DEADLINE_S = 600
BUILD_DEADLINE_S = 120
BUILDS_KEPT = 10

ESBUILD_ARGUMENTS = (
    "editing=src/main.ts",
    "render=src/render/main.ts",
    "split-worker=src/render/split/worker.ts",
    "stock-worker=src/render/stock-worker.ts",
    "--bundle",
    "--format=esm",
    # Names stay, since the engine names its messages after its functions. Shortening them and
    # restoring them by --keep-names costs a call for every closure that is made.
    "--minify-whitespace",
    "--minify-syntax",
    "--alias:dropbox=./src/absent.ts",
    "--alias:y-websocket=./src/absent.ts",
    "--log-level=error",
)
# Served name, and place under node_modules/@opendaw.
ENGINE_FILES = {
    "workers-main.js": "studio-core/dist/workers-main.js",
    "wasm": "studio-core-wasm/dist/wasm",
    "@opendaw/nam-wasm/nam.wasm": "nam-wasm/dist/nam.wasm",
}


class Bundle:
    """The build of the page's sources as they are when this object is made."""

    def __init__(self, cache: Path, page: Path = PAGE_FOLDER) -> None:
        self._cache = cache
        self._manifests = {name: (page / name).read_bytes() for name in MANIFESTS}
        self._sources = {
            source.relative_to(page).as_posix(): source.read_bytes()
            for source in [page / "tsconfig.json", *page.glob("src/**/*.ts")]
        }
        recipe = {"recipe": repr((ESBUILD_ARGUMENTS, ENGINE_FILES)).encode()}
        self.packages = cache / f"packages-{_digest(self._manifests)}"
        self.folder = cache / f"page-{_digest(self._manifests | self._sources | recipe)}"

    @property
    def needs_npm(self) -> bool:
        return not (self.folder.is_dir() or self.packages.is_dir())

    def build(self) -> Path:
        """The folder to serve, built first if it is not there."""
        if self.folder.is_dir():
            return self.folder
        try:
            with self._exclusive_scratch() as scratch:
                if self.needs_npm:
                    self._install_packages(scratch / "packages")
                if not self.folder.is_dir():
                    self._compile(scratch / "page")
                    self._drop_old_builds()
        except OSError as error:
            raise Unavailable(
                f"The openDAW engine could not be built in {self._cache}: {error.strerror}. "
                "Make that folder writable, or set XDG_CACHE_HOME to another."
            ) from error
        return self.folder

    @contextmanager
    def _exclusive_scratch(self) -> Iterator[Path]:
        self._cache.mkdir(parents=True, exist_ok=True)
        with (self._cache / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # A killed build's npm may outlive it, so its folder is cleared but never reused.
            for abandoned in self._cache.glob("building-*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            scratch = self._cache / f"building-{os.getpid()}"
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    def _install_packages(self, scratch: Path) -> None:
        npm = find_npm()
        if npm is None:
            raise NO_NODE.error()
        logger.info("Fetching the openDAW packages from npm")
        _write(self._manifests, scratch)
        options = ["--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        _run([str(npm), "ci", *options], scratch, INSTALL_DEADLINE_S)
        # npm carries on when an optional package fails to arrive, and esbuild's program is one.
        _esbuild(scratch)
        scratch.rename(self.packages)

    def _compile(self, scratch: Path) -> None:
        modules, built = self.packages / "node_modules", scratch / "built"
        _write(self._sources, scratch)
        (scratch / "node_modules").symlink_to(modules)
        command = [str(_esbuild(self.packages)), *ESBUILD_ARGUMENTS, f"--outdir={built}"]
        _run(command, scratch, BUILD_DEADLINE_S)
        for name, place in ENGINE_FILES.items():
            source = modules / "@opendaw" / place
            (built / name).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if source.is_dir() else shutil.copyfile)(source, built / name)
        built.rename(self.folder)

    def _drop_old_builds(self) -> None:
        builds = sorted(self._cache.glob("page-*"), key=lambda build: build.stat().st_mtime)
        for build in builds[:-BUILDS_KEPT]:
            shutil.rmtree(build.rename(self._cache / f"building-{build.name}"))


def _digest(files: Mapping[str, bytes]) -> str:
    parts = [(name, hashlib.sha256(files[name]).hexdigest()) for name in sorted(files)]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _write(files: Mapping[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _esbuild(packages: Path) -> Path:
    """The native program, which needs no Node.js."""
    for program in packages.glob("node_modules/@esbuild/*/bin/esbuild"):
        return program
    raise _failed("npm did not deliver esbuild for this machine.")


def _run(command: list[str], folder: Path, deadline_s: float) -> None:
    name = Path(command[0]).name
    try:
        subprocess.run(
            command,
            cwd=folder,
            env=os.environ | {"PATH": search_path()},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=deadline_s,
            check=True,
        )
    except subprocess.TimeoutExpired as error:
        raise _failed(f"{name} did not finish in {deadline_s} s.") from error
    except subprocess.CalledProcessError as error:
        raise _failed(f"{name} said: {error.stderr.strip()[:600]}") from error


def _failed(cause: str) -> Unavailable:
    return Unavailable(
        f"The openDAW engine could not be built. {cause}\n"
        f"The first build needs the network. To try again, run: {SETUP_COMMAND}"
    )
