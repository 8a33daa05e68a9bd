"""Each source is one steady tone, so every meter can be calculated from the controls."""

import math
from collections.abc import Iterable

from backline_console.desk import JsonObject
from backline_console.practice.mixer import Mixer
from backline_console.travels import FADER_LAW
from backline_service.desk_rows import MAIN, send_to

BANDS = ("1", "2", "3", "4")

# Power at each frequency. Tones from different sources add as power.
Tones = list[tuple[float, float]]


def measure(mixer: Mixer) -> dict[str, dict[str, float]]:
    levels = {}
    feeds: dict[str, Tones] = {bus: [] for bus in (*mixer.auxes, "left", "right")}
    for strip in mixer.inputs:
        trimmed = _scaled(_sources(mixer, strip), _power(mixer.row(strip, "trim")["db"]))
        gate_db = _gate_reduction(mixer.row(strip, "gate"), _db(trimmed))
        shaped = _equalised(mixer, strip, _scaled(trimmed, _power(-gate_db)))
        comp_db, pre_fader = _compressed(mixer, strip, shaped)
        if mixer.row(strip, "mute")["individual"]:
            pre_fader = []
        output = _scaled(pre_fader, _fader(mixer.row(strip, "fader")["position"]))
        levels[strip] = _meter(_db(trimmed), _db(output), comp_db) | {"gateGr": gate_db}
        for aux in mixer.auxes:
            send = mixer.row(strip, send_to(aux))
            tapped = pre_fader if send["tap"] == "Pre-Fader" else output
            feeds[aux] += _scaled(tapped, _fader(send["level"]) * send["on"])
        if mixer.row(strip, send_to(MAIN))["on"]:
            angle = (mixer.row(strip, "pan")["pan"] + 1) * math.pi / 4
            feeds["left"] += _scaled(output, math.cos(angle) ** 2)
            feeds["right"] += _scaled(output, math.sin(angle) ** 2)
    for aux in mixer.auxes:
        levels[aux] = _bus(mixer, aux, feeds[aux], 1)
    balance = mixer.row(MAIN, "pan")["pan"]
    left = _bus(mixer, MAIN, feeds["left"], min(1, 1 - balance) ** 2)
    right = _bus(mixer, MAIN, feeds["right"], min(1, 1 + balance) ** 2)
    return levels | {MAIN: left | {"right": right["level"]}}


def _bus(mixer: Mixer, strip: str, feed: Tones, balance: float) -> dict[str, float]:
    comp_db, tones = _compressed(mixer, strip, _equalised(mixer, strip, feed))
    gain = _fader(mixer.row(strip, "fader")["position"]) * balance
    output = [] if mixer.row(strip, "mute")["individual"] else _scaled(tones, gain)
    return _meter(_db(feed), _db(output), comp_db)


def _meter(input_db: float, level_db: float, comp_db: float) -> dict[str, float]:
    return {"input": input_db, "level": level_db, "right": level_db, "compGr": comp_db}


def _sources(mixer: Mixer, strip: str) -> Tones:
    sockets = [mixer.stored[f"/practice/{socket}"] for socket, to in mixer.links if to == strip]
    return [(socket["freqHz"], _power(socket["levelDb"])) for socket in sockets if socket["on"]]


def _gate_reduction(gate: JsonObject, level_db: float) -> float:
    return -gate["rangeDb"] if gate["on"] and level_db < gate["thresholdDb"] else 0.0


def _compressed(mixer: Mixer, strip: str, tones: Tones) -> tuple[float, Tones]:
    dynamics = mixer.row(strip, "dynamics")
    if not dynamics["on"]:
        return 0, tones
    slope = 1 if dynamics["kind"] == "limiter" else 1 - 1 / dynamics["ratio"]
    reduction = max(0, _db(tones) - dynamics["thresholdDb"]) * slope
    return reduction, _scaled(tones, _power(dynamics["makeupDb"] - reduction))


def _equalised(mixer: Mixer, strip: str, tones: Tones) -> Tones:
    if not mixer.row(strip, "eq")["on"]:
        return tones
    bands = [mixer.row(strip, f"eq/bands/{band}") for band in BANDS]
    active = [band for band in bands if band["on"] and (band["gainDb"] or band["type"] == "notch")]
    return [(hz, power * math.prod(_response(band, hz) for band in active)) for hz, power in tones]


def _response(band: JsonObject, hz: float) -> float:
    """The power gain of the usual second-order analogue filters."""
    s, q, a = 1j * hz / band["freqHz"], band["q"], 10 ** (band["gainDb"] / 40)
    middle = s * math.sqrt(a) / q
    match band["type"]:
        case "bell":
            gain = (s * s + s * a / q + 1) / (s * s + s / (a * q) + 1)
        case "lowShelf":
            gain = a * (s * s + middle + a) / (a * s * s + middle + 1)
        case "highShelf":
            gain = a * (a * s * s + middle + 1) / (s * s + middle + a)
        case _:
            gain = (s * s + 1) / (s * s + s / q + 1)
    return float(abs(gain) ** 2)


def _fader(position: float) -> float:
    return _power(FADER_LAW.db_at(position)) if position else 0


def _scaled(tones: Tones, gain: float) -> Tones:
    return [(hz, power * gain) for hz, power in tones] if gain else []


def _power(db: float) -> float:
    return math.pow(10, db / 10)


def _db(tones: Iterable[tuple[float, float]]) -> float:
    total = sum(power for _, power in tones)
    return 10 * math.log10(total) if total else -math.inf
