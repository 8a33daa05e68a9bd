"""A meter series: base64, one byte for each strip, spread evenly over a window of dB."""

import base64
from collections.abc import Iterable

from backline_console.travels import Limit


def encode(levels: Iterable[float], window: Limit) -> str:
    shares = ((level - window.min) / (window.max - window.min) for level in levels)
    return base64.b64encode(bytes(round(255 * min(1, max(0, x))) for x in shares)).decode()


def decode(text: str, window: Limit) -> list[float]:
    span = window.max - window.min
    return [window.min + byte * span / 255 for byte in base64.b64decode(text, validate=True)]
