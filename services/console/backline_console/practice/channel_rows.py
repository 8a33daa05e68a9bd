"""The rows under /channel, and the meters."""

import time
from collections.abc import Iterable
from typing import Any

from backline_console.desk import JsonObject
from backline_console.practice.kinds import Stored, check_confirmed, confirm_gate
from backline_console.practice.mixer import AUXES, DCAS, MUTE_GROUPS, Mixer, socket_of
from backline_console.practice.signal_flow import BANDS, measure
from backline_console.rows.head_amp import HeadAmp
from backline_console.rows.metering import MetersRow, frame_of
from backline_console.rows.mirroring import copied_by_linking, pair_of
from backline_console.rows.model import (
    LEVEL_DB,
    POSITION,
    READ_ONLY,
    SWITCH,
    Field,
    Instance,
    Row,
    View,
    members,
    strip_list,
)
from backline_console.rows.signal_flow import BAND
from backline_console.travels import FADER_LAW, Limit
from backline_service.desk_rows import MAIN, OUTPUTS, SOCKET, StripRow, send_to, strip_path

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
_LOW_CUT: dict[str, tuple[Field, Any]] = {
    "on": (SWITCH, False),
    "freqHz": _number(20, 400, "Hz", 80),
    "slope": (Field(float, values=(12, 24)), 12),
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
        causes = ("audibleMute", "byGroup", "byPanic", "bySip")
        super().__init__(
            mixer,
            StripRow.MUTE.template,
            {"individual": (SWITCH, False)},
            _instances([*mixer.strips, *DCAS, *MUTE_GROUPS]),
            derived=dict.fromkeys(causes, (READ_ONLY, lambda _: False)),
            journaled=False,
        )
        self.fields = {**self.fields, "confirm": SWITCH}
        self.gate = confirm_gate("individual", "confirmMute")

    async def read(self, instance: Instance) -> JsonObject:
        state = await super().read(instance)
        by_group = bool(self._mixer.state().muted_under("/".join(instance)))
        return state | {"audibleMute": state["individual"] or by_group, "byGroup": by_group}

    async def write(self, instance: Instance, delta: JsonObject) -> tuple[JsonObject, JsonObject]:
        path = self.path(instance)
        was = self._mixer.stored[path]["individual"]
        wanted = delta.get("individual", was)
        move = {"path": path, "field": "individual", "from": was, "to": wanted}
        check_confirmed(self._mixer, self.gate, delta, [move] if wanted and not was else [])
        return await super().write(instance, {"individual": wanted})


class _Fader(Stored):
    async def read(self, instance: Instance) -> JsonObject:
        audible_db = self._mixer.state().gain_db("/".join(instance))
        return await super().read(instance) | {"audibleDb": audible_db}


class _Link(Stored):
    """A new link copies the odd side onto the even one, and pans the two apart."""

    async def write(self, instance: Instance, delta: JsonObject) -> tuple[JsonObject, JsonObject]:
        mixer, (odd, even) = self._mixer, pair_of("/".join(instance))
        is_new = delta["linked"] and not mixer.row(odd, StripRow.LINK)["linked"]
        for strip, other, side in ((odd, even, -1), (even, odd, 1)):
            mixer.row(strip, StripRow.LINK).update(
                delta, partner=other if delta["linked"] else None
            )
            if is_new and strip in mixer.inputs:
                mixer.row(strip, StripRow.PAN)["pan"] = side
        for path, follower in copied_by_linking(mixer.state(), odd) if is_new else ():
            mixer.stored[follower].update(mixer.stored[path])
        return await super().write(instance, delta)


class _Send(Stored):
    """The send to the main is a switch alone."""

    def fields_of(self, instance: Instance) -> dict[str, Field]:
        fixed = {"level": READ_ONLY, "tap": READ_ONLY} if instance[2] == "main" else {}
        return {**self.fields, **fixed}


def channel_rows(mixer: Mixer) -> list[Row]:
    strips, inputs = _instances(mixer.strips), _instances(mixer.inputs)
    panned = _instances([*mixer.inputs, MAIN])
    with_dcas = _instances([*mixer.strips, *DCAS])
    paired = _instances([*mixer.inputs[: len(mixer.inputs) // 2 * 2], *mixer.auxes])
    groups = {"dcas": members(len(DCAS)), "muteGroups": members(len(MUTE_GROUPS))}
    fader_db = (LEVEL_DB, lambda row: FADER_LAW.db_at(row["position"]))

    def bands(kind: str, index: str) -> JsonObject:
        rows = {band: mixer.row(f"{kind}/{index}", f"eq/bands/{band}") for band in BANDS}
        return {"bands": [{"id": int(band)} | row for band, row in rows.items()]}

    rows = [
        strip_list(_instances([*mixer.strips, *DCAS, *MUTE_GROUPS])),
        Stored(mixer, StripRow.NAME.template, {"name": (Field(str, max_length=64), "")}, with_dcas),
        _Fader(
            mixer,
            StripRow.FADER.template,
            {"position": (POSITION, UNITY)},
            with_dcas,
            derived={"db": fader_db, "audibleDb": (READ_ONLY, fader_db[1])},
        ),
        _Mute(mixer),
        Stored(mixer, StripRow.PAN.template, {"pan": _number(-1, 1, "", 0)}, panned),
        Stored(mixer, StripRow.TRIM.template, {"db": _number(-24, 24, "dB", 0)}, inputs),
        Stored(mixer, StripRow.POLARITY.template, {"inverted": (SWITCH, False)}, inputs),
        Stored(mixer, StripRow.LOW_CUT.template, _LOW_CUT, inputs),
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
        Stored(
            mixer,
            StripRow.SEND_PAN.template,
            {"pan": _number(-1, 1, "", 0)},
            _instances(mixer.inputs, mixer.auxes),
        ),
        Stored(mixer, StripRow.GROUPS.template, {k: (v, []) for k, v in groups.items()}, strips),
        _Link(
            mixer,
            StripRow.LINK.template,
            {"linked": (SWITCH, False), "partner": (READ_ONLY, None)},
            paired,
        ),
        *_socket_rows(mixer),
        *_output_rows(mixer),
        MetersRow(lambda: _frame(mixer)),
    ]
    _set_up(mixer)
    return rows


def _socket_rows(mixer: Mixer) -> list[Row]:
    def source(kind: str, index: str) -> JsonObject:
        return mixer.state().row(strip_path(f"{kind}/{index}", StripRow.SOURCE))

    fields = "mode socket hasPreamp trimmed"
    sources = View(StripRow.SOURCE.template, fields, source, _instances(mixer.inputs))
    preamp = {"gainDb": _number(-12, 60, "dB", 0), "phantom": (SWITCH, False)}
    instances = _instances(map(socket_of, mixer.inputs))
    sockets = Stored(mixer, f"{SOCKET}/{{port}}/{{index}}", preamp, instances)
    return [sources, sockets, HeadAmp(sources, sockets)]


def _output_rows(mixer: Mixer) -> list[Row]:
    sources = [*mixer.auxes, f"{MAIN}:L", f"{MAIN}:R"]
    controls = {
        "source": (Field(str, values=("off", *sources)), "off"),
        "tap": (Field(str, values=("Pre-Fader", "Pre-Fader+Mute", "Post-Fader")), "Post-Fader"),
    }
    listed = mixer.state().row(OUTPUTS)
    keys = listed["outputs"]
    outputs = Stored(mixer, f"{OUTPUTS}/{{bank}}/{{index}}", controls, _instances(keys))
    for key, source in zip(keys, sources, strict=True):
        mixer.stored[f"{OUTPUTS}/{key}"]["source"] = source
    return [View(OUTPUTS, "outputs", lambda: listed), outputs]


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
