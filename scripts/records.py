"""The recordings that make the table of norms, and those, kept apart, that score it.

docs/internals/mix-problems.md says where each comes from. Debian's packages are unpacked on
first use. What cannot be had is left out.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from backline_audio.files import Samples

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data" / "recordings"
FOLDER = Path(os.environ.get("BACKLINE_RECORDS", Path.home() / ".cache" / "backline" / "records"))
EXCERPT_S = 30
# Smaller files in a game are its jingles and sound effects.
MIN_PIECE_BYTES = 700_000


@dataclass(frozen=True)
class Record:
    name: str
    # What its styles would be called, for the table.
    style: str
    # Frets on Fire keeps a song's guitar in a file of its own.
    layers: tuple[Path, ...]

    def read(self, rate: int | None = None) -> tuple[Samples, int]:
        """Its middle, and the sample rate."""
        info = soundfile.info(self.layers[0])
        frames = min(EXCERPT_S * info.samplerate, info.frames)
        start = (info.frames - frames) // 2
        layers = [
            soundfile.read(path, frames, start, dtype="float32", always_2d=True)[0]
            for path in self.layers
        ]
        rate = rate or info.samplerate
        return soxr.resample(np.mean(layers, axis=0), info.samplerate, rate), rate


def table_mixes() -> list[Record]:
    return [
        *_gtzan("0000[0-3]"),
        *_game("singularity-music", "electronic"),
        *_game("warzone2100-music", "electronic", every=5),
        *_game("supertux-data", "pop", every=4),
        *_game("wesnoth-1.16-music", "acoustic", every=6),
        *_with_guitar("fretsonfire-songs-sectoid"),
    ]


def scored_mixes() -> list[Record]:
    return [
        *_gtzan("00004"),
        *_game("drascula-music", "", every=3),
        *_game("xmoto-data", ""),
        *_game("extremetuxracer-data", ""),
        *_with_guitar("fretsonfire-songs-muldjord"),
    ]


def table_parts() -> dict[str, list[Record]]:
    return {
        "basses": _files(SHARED, "multitrack/Rock/*/*bass.ogg"),
        "drums": _files(SHARED, "multitrack/Rock/*/*drum*.ogg", "drums/[8BR]*.ogg"),
        "guitars": [
            *_files(_package("fretsonfire-songs-sectoid"), "**/guitar.ogg"),
            *_files(SHARED, "multitrack/Rock/*/*guitar.ogg", "guitar/*comp.ogg"),
        ],
        "voices": [
            *_files(SHARED, "multitrack/Rock/*/*singer.ogg", "melody/[8BR]*.ogg"),
            *table_voices(),
        ],
    }


def scored_parts() -> list[Record]:
    return [
        *_files(_package("fretsonfire-songs-muldjord"), "**/guitar.ogg"),
        *_files(SHARED, "multitrack/Hendrix/*/*.ogg", "drums/[CHS]*.ogg", "melody/[CHSv]*.ogg"),
        *_files(SHARED, "guitar/*solo.ogg"),
    ]


def table_voices() -> list[Record]:
    return _files(FOLDER, "P.808/*/source/NSD/??_adj.wav")


def scored_voices() -> list[Record]:
    return [
        *_files(FOLDER, "P.808/*/3gpp_p501_FB/i01_*.wav", "librosa/audio/*-0000.hq.ogg"),
        *_files(_package("pocketsphinx-testdata"), "**/librivox/*0870.wav"),
        *_files(_package("codec2-examples"), "**/speech_orig_16k.wav"),
    ]


def noises() -> list[Record]:
    return [
        *_files(FOLDER, "speechbrain/tests/samples/noise/*.wav", "speechbrain/**/noise_diffuse.*"),
        *_files(_package("extremetuxracer-data"), "**/leaves_slide.wav", "**/rock_slide.wav"),
    ]


def _files(folder: Path, *patterns: str) -> list[Record]:
    paths = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    return [Record(f"{path.parent.name}/{path.stem}", "", (path,)) for path in paths]


def _gtzan(numbers: str) -> Iterator[Record]:
    for path in sorted(FOLDER.glob(f"gtzan/**/*.{numbers}.wav")):
        yield Record(f"gtzan/{path.stem}", path.name.partition(".")[0], (path,))


def _game(package: str, style: str, every: int = 1) -> Iterator[Record]:
    sounds = (x for x in sorted(_package(package).rglob("*")) if x.suffix in (".ogg", ".opus"))
    for path in [x for x in sounds if x.lstat().st_size > MIN_PIECE_BYTES][::every]:
        yield Record(f"{package}/{path.stem}", style, (path,))


def _with_guitar(package: str) -> Iterator[Record]:
    for path in sorted(_package(package).rglob("song.ogg")):
        yield Record(f"{package}/{path.parent.name}", "rock", (path, path.with_stem("guitar")))


def _package(name: str) -> Path:
    folder = FOLDER / name
    if not folder.is_dir() and shutil.which("apt-get"):
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            subprocess.run(["apt-get", "download", "-qq", name], cwd=scratch, check=False)
            for archive in Path(scratch).glob("*.deb"):
                subprocess.run(["dpkg-deb", "-x", archive, "files"], cwd=scratch, check=True)
                Path(scratch, "files").rename(folder)
    return folder
