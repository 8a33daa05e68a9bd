"""What a simulated desk's meters show. Each player is one steady tone, so all can be calculated."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from backline_console.desk import JsonObject
from backline_console.rows.metering import BANDS_HZ
from backline_console.rows.model import SWITCH, TEXT, Field
from backline_console.travels import FLOOR_DB, Limit
from backline_service import desk_rows as rows
from backline_service.desk_routes import follows_fader, send_db
from backline_service.desk_rows import MAIN, Series, StripRow, kind_of
from backline_service.desk_state import DeskState

# Each input's name, and the level and frequency of the tone that stands for its player.
BAND = (
    ("Kick", -20, 60),
    ("Snare", -20, 200),
    ("Hi-Hat", -28, 8000),
    ("Rack Tom", -26, 140),
    ("Floor Tom", -26, 90),
    ("Overhead L", -27, 6000),
    ("Overhead R", -27, 6500),
    ("Bass", -20, 80),
    ("Guitar", -22, 660),
    ("Acoustic", -24, 330),
    ("Keys", -20, 440),
    ("Synth", -23, 880),
    ("Lead Vocal", -18, 1000),
    ("Backing 1", -24, 1200),
    ("Backing 2", -24, 1500),
    ("Playback", -22, 2000),
)

_HZ = Field(float, Limit(20, 20000, 0, "Hz"))
# The rows that stand for the stage, each field with its first value. A player's row is /practice/
# and its socket. Its level is that at 0 dB of gain, and a condenser is silent without 48 V.
STAGE = "/practice"
PLAYER: dict[str, tuple[Field, Any]] = {
    "on": (SWITCH, True),
    "levelDb": (Field(float, Limit(-96, 0, 0, "dBFS")), -20),
    "freqHz": (_HZ, 1000),
    "condenser": (SWITCH, False),
}
# A loop through a strip, which rings while its EQ and fader take off less than `marginDb`.
FEEDBACK_PATH = f"{STAGE}/feedback"
FEEDBACK: dict[str, tuple[Field, Any]] = {
    "on": (SWITCH, False),
    "strip": (TEXT, MAIN),
    "freqHz": (_HZ, 2500),
    "marginDb": (Field(float, Limit(-60, 60, 0, "dB")), 2),
}

# Power at each frequency. Tones from different sources add as power.
Tones = list[tuple[float, float]]

_RING_DB, _NOISE_DB = -6, -90
# On the analyser a player is broad, as real ones are.
_SKIRT_DB_PER_OCTAVE = 12


@dataclass(frozen=True)
class _Taps:
    arriving: Tones
    gated: Tones
    equalised: Tones
    pre_fader: Tones
    post_fader: Tones
    gate_db: float
    comp_db: float


_NOTHING = _Taps([], [], [], [], [], 0, 0)


class SignalFlow:
    """One state of a desk. `sockets` gives what is patched to a strip."""

    def __init__(self, desk: DeskState, sockets: Callable[[str], Sequence[str]]) -> None:
        self._desk, self._sockets = desk, sockets
        self._strips = desk.strips(*rows.SOURCE_KINDS, *rows.BUS_KINDS)
        self._feeds: dict[str, list[str]] = {strip: [] for strip in self._strips}
        for strip in self._strips:
            for bus in desk.buses_after(strip):
                if send_db(desk.send(strip, bus)) > FLOOR_DB:
                    self._feeds[bus].append(strip)
        self._taps: dict[tuple[str, int], _Taps] = {}

    def meters(self, strip: str) -> dict[str, float]:
        left, right = self._through(strip), self._through(strip, int(strip == MAIN))
        return {
            Series.INPUT: _db(left.arriving),
            Series.LEVEL: _db(left.post_fader),
            Series.RIGHT: _db(right.post_fader),
            Series.GATE_REDUCTION: left.gate_db,
            Series.COMP_REDUCTION: left.comp_db,
        }

    def spectrum(self) -> list[float]:
        """The analyser's bands in dB. With no strip chosen, it follows the main."""
        strip = self._desk.row(rows.ANALYSER).get("source")
        strip = strip if strip in self._feeds else MAIN
        tones = self._through(strip).equalised
        bands = [
            _power(_NOISE_DB)
            + sum(p * _power(-_SKIRT_DB_PER_OCTAVE * abs(math.log2(hz / f))) for f, p in tones)
            for hz in BANDS_HZ
        ]
        loop = self._desk.row(FEEDBACK_PATH)
        if loop["on"] and loop["strip"] == strip and not self._desk.is_muted(strip):
            around = self._equalised(strip, [(loop["freqHz"], _power(loop["marginDb"]))])
            if _db(around) + self._desk.gain_db(strip) > 0:
                octaves = [abs(math.log2(hz / loop["freqHz"])) for hz in BANDS_HZ]
                bands[octaves.index(min(octaves))] += _power(_RING_DB)
        return [10 * math.log10(power) for power in bands]

    def _through(self, strip: str, side: int = 0) -> _Taps:
        if (strip, side) not in self._taps:
            # An effect that is sent back into itself counts once.
            self._taps[strip, side] = _NOTHING
            self._taps[strip, side] = self._processed(strip, side)
        return self._taps[strip, side]

    def _processed(self, strip: str, side: int) -> _Taps:
        desk = self._desk
        is_source = kind_of(strip) in rows.SOURCE_KINDS
        arriving = self._patched(strip) if is_source else self._mixed(strip, side)
        gate_db = _gate_reduction(desk.of(strip, StripRow.GATE), _db(arriving))
        gated = _scaled(arriving, _power(-gate_db))
        equalised = self._equalised(strip, gated)
        comp_db, pre_fader = _compressed(desk.of(strip, StripRow.DYNAMICS), equalised)
        gain = 0 if desk.is_muted(strip) else _level(desk.gain_db(strip))
        if strip == MAIN:
            gain *= min(1, 1 + desk.of(MAIN, StripRow.PAN)["pan"] * (1 if side else -1)) ** 2
        post_fader = _scaled(pre_fader, gain)
        return _Taps(arriving, gated, equalised, pre_fader, post_fader, gate_db, comp_db)

    def _patched(self, strip: str) -> Tones:
        tones: Tones = []
        for socket in self._sockets(strip):
            player = self._desk.row(f"{STAGE}/{socket}")
            preamp = self._desk.row(f"{rows.SOCKET}/{socket}")
            if socket in self._feeds:
                tones += self._through(socket).post_fader
            elif player.get("on") and (preamp.get("phantom") or not player["condenser"]):
                tones.append(
                    (player["freqHz"], _power(player["levelDb"] + preamp.get("gainDb", 0)))
                )
        is_trimmed = self._desk.of(strip, StripRow.SOURCE).get("trimmed")
        trim_db = self._desk.of(strip, StripRow.TRIM).get("db", 0) if is_trimmed else 0
        return _scaled(tones, _power(trim_db))

    def _mixed(self, bus: str, side: int) -> Tones:
        desk, tones = self._desk, []
        is_right = int(bus.partition("/")[2]) % 2 == 0
        for strip in self._feeds[bus]:
            if desk.is_muted(strip):
                continue
            send, taps = (
                desk.send(strip, bus),
                self._through(strip, int(strip == MAIN and is_right)),
            )
            early = {"Post-Trim": taps.arriving, "Pre-EQ": taps.gated, "Post-EQ": taps.equalised}
            tapped = taps.post_fader if follows_fader(send) else taps.pre_fader
            gain = _level(send_db(send))
            if bus == MAIN:
                gain *= _panned(desk.of(strip, StripRow.PAN), bool(side))
            elif desk.partner(bus) and strip != MAIN:
                gain *= _panned(desk.of(strip, f"{rows.send_to(bus)}/pan"), is_right)
            tones += _scaled(early.get(send.get("tap", ""), tapped), gain)
        return tones

    def _equalised(self, strip: str, tones: Tones) -> Tones:
        desk, low_cut = self._desk, self._desk.of(strip, StripRow.LOW_CUT)
        if low_cut.get("on"):
            poles = low_cut.get("slope", 12) / 6
            tones = [(hz, p / (1 + (low_cut["freqHz"] / hz) ** (2 * poles))) for hz, p in tones]
        eq = desk.of(strip, StripRow.EQ)
        if not tones or not eq.get("on") or eq.get("mode", "parametric") != "parametric":
            return tones
        bands = (desk.of(strip, f"{StripRow.BANDS}/{band}") for band in range(1, 7))
        active = [band for band in bands if band and band.get("on", True)]
        return [(hz, p * math.prod(_response(band, hz) for band in active)) for hz, p in tones]


def _gate_reduction(gate: JsonObject, level_db: float) -> float:
    is_shut = gate.get("on") and gate.get("mode") != "duck" and level_db < gate["thresholdDb"]
    return -gate["rangeDb"] if is_shut else 0.0


def _compressed(dynamics: JsonObject, tones: Tones) -> tuple[float, Tones]:
    if not dynamics.get("on"):
        return 0, tones
    slope = {"limiter": 1, "expander": 0}.get(dynamics["kind"], 1 - 1 / dynamics["ratio"])
    reduction = max(0, _db(tones) - dynamics["thresholdDb"]) * slope
    return reduction, _scaled(tones, _power(dynamics["makeupDb"] - reduction))


def _response(band: JsonObject, hz: float) -> float:
    """The power gain of the usual second-order analogue filters. A crossover counts as flat."""
    s, q, a = 1j * hz / band["freqHz"], band["q"], 10 ** (band["gainDb"] / 40)
    middle = s * math.sqrt(a) / q
    match band["type"]:
        case "bell" | "vintageBell":
            gain = (s * s + s * a / q + 1) / (s * s + s / (a * q) + 1)
        case "lowShelf":
            gain = a * (s * s + middle + a) / (a * s * s + middle + 1)
        case "highShelf":
            gain = a * (a * s * s + middle + 1) / (s * s + middle + a)
        case "lowCut" | "highCut":
            gain = (s * s if band["type"] == "lowCut" else 1) / (s * s + s * math.sqrt(2) + 1)
        case "notch":
            gain = (s * s + 1) / (s * s + s / q + 1)
        case _:
            gain = 1
    return float(abs(gain) ** 2)


def _panned(row: JsonObject, to_the_right: bool) -> float:
    angle = (row.get("pan", 0) + 1) * math.pi / 4
    return (math.sin(angle) if to_the_right else math.cos(angle)) ** 2


def _level(db: float) -> float:
    return _power(db) if db > FLOOR_DB else 0


def _scaled(tones: Tones, gain: float) -> Tones:
    return [(hz, power * gain) for hz, power in tones] if gain else []


def _power(db: float) -> float:
    return math.pow(10, db / 10)


def _db(tones: Iterable[tuple[float, float]]) -> float:
    total = sum(power for _, power in tones)
    return 10 * math.log10(total) if total else -math.inf
