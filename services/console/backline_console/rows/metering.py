"""The /meters row, as both of our desks declare it."""

from collections.abc import Callable, Mapping, Sequence

from backline_console import series
from backline_console.desk import JsonObject
from backline_console.rows.model import READ_ONLY, Field, Instance, Row
from backline_console.travels import Limit
from backline_service.desk_rows import ANALYSER, Series

LEVEL = Limit(-96, 0, 96 / 255, "dBFS")
REDUCTION = Limit(0, 96, 96 / 255, "dB")
_WINDOWS: dict[str, Limit] = dict.fromkeys((Series.LEVEL, Series.RIGHT, Series.INPUT), LEVEL)
_WINDOWS |= dict.fromkeys((Series.GATE_REDUCTION, Series.COMP_REDUCTION), REDUCTION)
_OVER = Limit(0, 51, 0.2, "dB")

SPECTRUM = f"{ANALYSER}/spectrum"
# The analyser's bands, ten to the octave.
BANDS_HZ = [10000 * 2 ** ((band - 90) / 10) for band in range(100)]

# Strip key, then series.
Levels = Mapping[str, Mapping[str, float]]


def frame_of(levels: Levels, at: int) -> JsonObject:
    """A series that a strip lacks shows the bottom of its window."""
    encoded = {
        name: series.encode((strip.get(name, window.min) for strip in levels.values()), window)
        for name, window in _WINDOWS.items()
    }
    if any(over := [max(0, strip.get(Series.INPUT, 0)) for strip in levels.values()]):
        encoded[Series.OVER] = series.encode(over, _OVER)
    return {"at": at, "channels": list(levels), **encoded}


def spectrum_of(decibels: Sequence[float]) -> JsonObject:
    return {"bandsHz": [round(hz, 1) for hz in BANDS_HZ], "db": [round(db, 1) for db in decibels]}


class MetersRow(Row):
    demand = True

    def __init__(self, frame: Callable[[], JsonObject]) -> None:
        windows = {name: Field(limit=window) for name, window in _WINDOWS.items()}
        windows[Series.OVER] = Field(limit=_OVER)
        super().__init__("/meters", {"at": READ_ONLY, "channels": READ_ONLY, **windows})
        self.declares = {"index": "channels"}
        self._frame = frame

    async def read(self, instance: Instance) -> JsonObject:
        return self._frame()
