"""The rows under /channel, and the meters."""

import time
from collections.abc import Iterable
from typing import Any

from backline_console.desk import JsonObject
from backline_console.practice.kinds import Stored, check_confirmed, confirm_gate
from backline_console.practice.mixer import AUXES, BAND, Mixer
from backline_console.practice.signal_flow import BANDS, measure
from backline_console.rows.metering import MetersRow, frame_of
from backline_console.rows.model import (
    LEVEL_DB,
    POSITION,
    READ_ONLY,
    SWITCH,
    Field,
    Instance,
    Row,
    View,
    strip_list,
)
from backline_console.travels import FADER_LAW, Limit
from backline_service.desk_rows import MAIN, StripRow, send_to

UNITY = 0.75


def _number(low: float, high: float, unit: str, first: float) -> tuple[Field, float]:
    return Field(float, Limit(low, high, 0, unit)), first


_BAND: dict[str, tuple[Field, Any]] = {
    "on": (SWITCH, True),
    "type": (Field(str, values=("bell", "lowShelf", "highShelf", "notch")), "bell"),
    "freqHz": _number(20, 20000, "Hz", 1000),
    "gainDb": _number(-15, 15, "dB", 0),
    "q": _number(0.3, 10, "", 1),
}
_GATE: dict[str, tuple[Field, Any]] = {
    "on": (SWITCH, False),
    "thresholdDb": _number(-80, 0, "dB", -50),
    "rangeDb": _number(-90, 0, "dB", -80),
    "attackMs": _number(0, 500, "ms", 1),
    "holdMs": _number(0, 2000, "ms", 50),
    "releaseMs": _number(0, 5000, "ms", 100),
}
_DYNAMICS: dict[str, tuple[Field, Any]] = {
    "on": (SWITCH, False),
    "kind": (Field(str, values=("comp", "limiter")), "comp"),
    "thresholdDb": _number(-60, 0, "dB", -18),
    "ratio": _number(1, 20, "", 3),
    "attackMs": _number(0.1, 100, "ms", 10),
    "releaseMs": _number(5, 3000, "ms", 150),
    "makeupDb": _number(0, 24, "dB", 0),
}


class _Mute(Stored):
    """Gated while the operator asks for it, which lets callers practise confirming a move."""

    def __init__(self, mixer: Mixer) -> None:
        derived = dict.fromkeys(("byGroup", "byPanic", "bySip"), (READ_ONLY, lambda _: False))
        super().__init__(
            mixer,
            StripRow.MUTE.template,
            {"individual": (SWITCH, False)},
            _instances(mixer.strips),
            derived={"audibleMute": (READ_ONLY, lambda row: row["individual"]), **derived},
            journaled=False,
        )
        self.fields = {**self.fields, "confirm": SWITCH}
        self.gate = confirm_gate("individual", "confirmMute")

    async def write(self, instance: Instance, delta: JsonObject) -> tuple[JsonObject, JsonObject]:
        path = self.path(instance)
        was = self._mixer.stored[path]["individual"]
        wanted = delta.get("individual", was)
        move = {"path": path, "field": "individual", "from": was, "to": wanted}
        check_confirmed(self._mixer, self.gate, delta, [move] if wanted and not was else [])
        return await super().write(instance, {"individual": wanted})


class _Send(Stored):
    """The send to the main is a switch alone."""

    def fields_of(self, instance: Instance) -> dict[str, Field]:
        fixed = {"level": READ_ONLY, "tap": READ_ONLY} if instance[2] == "main" else {}
        return {**self.fields, **fixed}


def channel_rows(mixer: Mixer) -> list[Row]:
    strips, inputs = _instances(mixer.strips), _instances(mixer.inputs)
    panned = _instances([*mixer.inputs, MAIN])
    fader_db = (LEVEL_DB, lambda row: FADER_LAW.db_at(row["position"]))

    def bands(kind: str, index: str) -> JsonObject:
        rows = {band: mixer.row(f"{kind}/{index}", f"eq/bands/{band}") for band in BANDS}
        return {"bands": [{"id": int(band)} | row for band, row in rows.items()]}

    rows = [
        strip_list(strips),
        Stored(mixer, StripRow.NAME.template, {"name": (Field(str, max_length=64), "")}, strips),
        Stored(
            mixer,
            StripRow.FADER.template,
            {"position": (POSITION, UNITY)},
            strips,
            derived={"db": fader_db, "audibleDb": (READ_ONLY, fader_db[1])},
        ),
        _Mute(mixer),
        Stored(mixer, StripRow.PAN.template, {"pan": _number(-1, 1, "", 0)}, panned),
        Stored(mixer, StripRow.TRIM.template, {"db": _number(-24, 24, "dB", 0)}, inputs),
        Stored(mixer, StripRow.EQ.template, {"on": (SWITCH, True)}, strips),
        View(StripRow.BANDS.template, "bands", bands, strips),
        Stored(mixer, StripRow.BAND.template, _BAND, _instances(mixer.strips, BANDS)),
        Stored(mixer, StripRow.GATE.template, _GATE, inputs),
        Stored(mixer, StripRow.DYNAMICS.template, _DYNAMICS, strips),
        _Send(
            mixer,
            StripRow.SEND.template,
            {
                "on": (SWITCH, True),
                "level": (POSITION, 0),
                "tap": (Field(str, values=("Pre-Fader", "Post-Fader")), "Post-Fader"),
            },
            _instances(mixer.inputs, [*mixer.auxes, MAIN]),
            derived={"db": (LEVEL_DB, lambda row: FADER_LAW.db_at(row["level"]))},
        ),
        MetersRow(lambda: _frame(mixer)),
    ]
    _set_up(mixer)
    return rows


def _set_up(mixer: Mixer) -> None:
    names = dict(zip(mixer.inputs, (name for name, _, _ in BAND), strict=False))
    names |= dict(zip(mixer.auxes, AUXES, strict=True)) | {MAIN: "Main"}
    for strip in mixer.strips:
        mixer.row(strip, "name")["name"] = names.get(strip, strip.replace("input/", "Input "))
        for band, hz in zip(BANDS, (100, 500, 2000, 8000), strict=True):
            mixer.row(strip, f"eq/bands/{band}")["freqHz"] = hz
    for strip in mixer.inputs:
        mixer.row(strip, send_to(MAIN))["level"] = UNITY


def _frame(mixer: Mixer) -> JsonObject:
    if not (mixer.pumps and mixer.engine_running):
        return {"at": 0, "channels": mixer.strips}
    return frame_of(measure(mixer), round((time.monotonic() - mixer.started) * 1000))


def _instances(strips: Iterable[str], below: Iterable[str] = ("",)) -> dict[Instance, None]:
    paths = (f"{strip}/{part}".rstrip("/") for strip in strips for part in below)
    return dict.fromkeys(tuple(path.split("/")) for path in paths)
