"""Chains of effects to start a mix from. Each is a name, a description and its effects."""

from collections.abc import Mapping
from dataclasses import dataclass

from backline_opendaw.devices.parameters import Value


@dataclass(frozen=True)
class StockChain:
    name: str
    description: str
    effects: tuple[tuple[str, Mapping[str, Value]], ...]


def _eq(cut_below: float, **bands: tuple[float, float]) -> tuple[str, dict[str, Value]]:
    params: dict[str, Value] = {"highPass.frequency": cut_below}
    for band, (hz, db) in bands.items():
        params |= {f"{band}.frequency": hz, f"{band}.gain": db}
    return "Revamp", params


def _compressor(
    threshold: float, ratio: float, attack: float, release: float, makeup: float
) -> tuple[str, dict[str, Value]]:
    timing = {"attack": attack, "release": release, "autoattack": False, "autorelease": False}
    level = {"threshold": threshold, "ratio": ratio, "makeup": makeup, "automakeup": False}
    return "Compressor", {**timing, **level}


STOCK_CHAINS = (
    StockChain(
        "vocal",
        "Rumble cut, presence and air, levelling, and a little room",
        (
            _eq(90, lowBell=(300, -2), highBell=(3500, 2), highShelf=(10_000, 2)),
            _compressor(-20, 3, 8, 90, 3),
            ("Reverb", {"wet": -20, "dry": 0}),
        ),
    ),
    StockChain(
        "drums",
        "Less boxiness, more weight and snap, and a compressor that lets attacks through",
        (
            _eq(28, lowShelf=(80, 2), midBell=(450, -2.5), highShelf=(7000, 2)),
            _compressor(-16, 4, 25, 80, 2),
        ),
    ),
    StockChain(
        "bass",
        "Sub cut, less mud, more definition, and firm levelling",
        (_eq(30, lowBell=(250, -2), midBell=(900, 2)), _compressor(-20, 4, 15, 140, 3)),
    ),
    StockChain(
        "instrument",
        "Room for the bass, and light levelling",
        (_eq(110, lowBell=(320, -1.5), highShelf=(8000, 1)), _compressor(-18, 2, 20, 160, 1.5)),
    ),
    StockChain(
        "master",
        "Gentle tone, glue and a limiter. For a loudness target, give daw_render lufs",
        (
            _eq(22, highShelf=(12_000, 1)),
            _compressor(-14, 1.8, 30, 200, 1),
            ("Maximizer", {"threshold": -3}),
        ),
    ),
)
