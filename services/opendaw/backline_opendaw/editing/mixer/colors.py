"""Colours. The engine keeps only a hue."""

import colorsys
import re

from backline_service.errors import InvalidArgument, quoted

HUES = {
    "red": 0,
    "orange": 30,
    "yellow": 55,
    "green": 120,
    "teal": 165,
    "cyan": 185,
    "blue": 220,
    "purple": 275,
    "pink": 325,
}


def parse_hue(color: str) -> int:
    text = color.strip().casefold()
    if text in HUES:
        return HUES[text]
    if re.fullmatch(r"#[0-9a-f]{6}", text):
        return round(360 * colorsys.rgb_to_hsv(*bytes.fromhex(text[1:]))[0]) % 360
    if re.fullmatch(r"[0-9]{1,3}", text) and int(text) <= 360:
        return int(text) % 360
    raise InvalidArgument(
        f"{quoted(color)} is not a colour. Use #rrggbb, a hue from 0 to 360, or {', '.join(HUES)}."
    )


def format_hue(hue: int | None) -> str:
    if hue is None:
        return ""
    return next((name for name, each in HUES.items() if each == hue), str(hue))
