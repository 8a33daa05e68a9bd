"""How the audio tools name their files and give their figures."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import overload

from backline.opendaw.v1 import audio_pb2
from backline_service.workspace import fold_name

MAX_STEM_BYTES = 230


@overload
def rounded(value: float, places: int = 2) -> float: ...
@overload
def rounded(value: float | None, places: int = 2) -> float | None: ...
def rounded(value: float | None, places: int = 2) -> float | None:
    """Adding zero keeps "-0.0" out of results."""
    return None if value is None else round(float(value), places) + 0.0


def bands_message(decibels: dict[str, float]) -> audio_pb2.AudioBands:
    return audio_pb2.AudioBands(**{name: rounded(db, 1) for name, db in decibels.items()})


def kept_as(draft: Path, source: Path) -> Path:
    """Named after its source, and numbered rather than replace a file that nobody named."""
    stem = source.stem.lstrip(".").encode()[:MAX_STEM_BYTES].decode(errors="ignore") or "master"
    taken = {fold_name(path.name) for path in draft.parent.iterdir()}
    names = (f"{stem} {n}{draft.suffix}" if n > 1 else stem + draft.suffix for n in count(1))
    while True:
        path = draft.with_name(next(name for name in names if fold_name(name) not in taken))
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            return draft.replace(path)
