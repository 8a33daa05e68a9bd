"""What surrounds the mix: the stage, the patchbay, the engine and its warnings."""

import itertools

from backline_console.desk import JsonObject
from backline_console.practice.kinds import Operation, Stored
from backline_console.practice.mixer import Mixer, socket_of
from backline_console.practice.signal_flow import flow_of, measure
from backline_console.rows.metering import SPECTRUM, spectrum_of
from backline_console.rows.model import SWITCH, TEXT, Field, Refusal, Row, View
from backline_console.rows.signal_flow import BAND, FEEDBACK, FEEDBACK_PATH, PLAYER
from backline_service.desk_rows import ANALYSER, MAIN

CLOCK = {"rate": 48000, "quantum": 256}


def rig_rows(mixer: Mixer) -> list[Row]:
    return [
        Stored(mixer, "/practice/engine", {"on": (SWITCH, True)}, journaled=False),
        _stagebox(mixer),
        Stored(mixer, FEEDBACK_PATH, FEEDBACK, journaled=False),
        Stored(
            mixer, ANALYSER, {"source": (Field(str, values=mixer.strips), MAIN)}, journaled=False
        ),
        View(SPECTRUM, "bandsHz db", lambda: spectrum_of(flow_of(mixer).spectrum())),
        *_patchbay_rows(mixer),
        _warnings(mixer),
        View("/health", "engine graph xruns", lambda: _health(mixer)),
        View("/clock", "rate quantum", lambda: CLOCK),
    ]


def _health(mixer: Mixer) -> JsonObject:
    return {
        "engine": "running" if mixer.engine_running else "stopped",
        "graph": {"strips": len(mixer.strips), "links": len(mixer.links), **CLOCK},
        "xruns": 0,
    }


def _stagebox(mixer: Mixer) -> Row:
    sockets = [(strip.removeprefix("input/"),) for strip in mixer.inputs]
    row = Stored(mixer, "/practice/stagebox/{index}", PLAYER, sockets, journaled=False)
    for strip, (_, level_db, hz) in zip(mixer.inputs, itertools.cycle(BAND)):
        mixer.stored[f"/practice/{socket_of(strip)}"].update(levelDb=level_db, freqHz=hz)
    return row


def _patchbay_rows(mixer: Mixer) -> list[Row]:
    sockets = [socket_of(strip) for strip in mixer.inputs]

    def named_link(params: JsonObject) -> tuple[str, str]:
        for end, known in (("from", sockets), ("to", mixer.inputs)):
            if end not in params:
                raise Refusal("PARAM_MISSING", "a link has from and to", args={"field": end})
            if params[end] not in known:
                raise Refusal("NO_INSTANCE", f"{end} is like {known[0]}", args={"field": end})
        return params["from"], params["to"]

    def link(params: JsonObject) -> None:
        if (wanted := named_link(params)) not in mixer.links:
            mixer.links.append(wanted)

    def unlink(params: JsonObject) -> None:
        if (unwanted := named_link(params)) not in mixer.links:
            raise Refusal("NO_INSTANCE", "there is no such link", status=409)
        mixer.links.remove(unwanted)

    def edges() -> JsonObject:
        return {"edges": [{"from": source, "to": sink} for source, sink in mixer.links]}

    def nodes() -> JsonObject:
        sinks = [{"id": key, "name": mixer.row(key, "name")["name"]} for key in mixer.inputs]
        return {"sources": [{"id": socket} for socket in sockets], "sinks": sinks, "hidden": []}

    ends = {"from": TEXT, "to": TEXT}
    return [
        View("/patchbay/external", "edges", edges),
        View("/patchbay/nodes", "sources sinks hidden", nodes),
        Operation("/patchbay/link", link, arguments=ends),
        Operation("/patchbay/unlink", unlink, arguments=ends),
    ]


def _warnings(mixer: Mixer) -> Row:
    """A warning that was read once and no longer holds is listed as resolved."""
    seen: dict[str, JsonObject] = {}

    def state() -> JsonObject:
        fed = {sink for _, sink in mixer.links}
        found = [_warning("input.unpatched", key) for key in mixer.inputs if key not in fed]
        if mixer.engine_running:
            hot = [key for key, meter in measure(mixer).items() if _peak(meter) > 0]
            found += [_warning("strip.clipping", key) for key in hot]
        else:
            found.append(_warning("engine.stopped"))
        seen.update({warning["id"]: warning for warning in found})
        return {"warnings": found, "resolved": [old for old in seen.values() if old not in found]}

    return View("/warnings", "warnings resolved", state)


def _peak(meter: dict[str, float]) -> float:
    return max(meter["input"], meter["level"], meter["right"])


def _warning(code: str, strip: str | None = None) -> JsonObject:
    params = {"strip": strip} if strip else {}
    return {
        "id": f"{code}:{strip}" if strip else code,
        "titleCode": {"code": code, "params": params},
        "detailCode": {"code": f"{code}.detail", "params": params},
    }
