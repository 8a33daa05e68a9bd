"""Figures as the audio tools' results give them."""

from typing import overload

from backline.opendaw.v1 import audio_pb2


@overload
def rounded(value: float, places: int = 2) -> float: ...
@overload
def rounded(value: float | None, places: int = 2) -> float | None: ...
def rounded(value: float | None, places: int = 2) -> float | None:
    """Adding zero keeps "-0.0" out of results."""
    return None if value is None else round(float(value), places) + 0.0


def bands_message(decibels: dict[str, float]) -> audio_pb2.AudioBands:
    return audio_pb2.AudioBands(**{name: rounded(db, 1) for name, db in decibels.items()})
