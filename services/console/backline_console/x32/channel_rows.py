"""The X32's strips and addresses, as OpenMixer's rows. Sources: docs/reference/console-x32.md."""

from collections.abc import Collection, Mapping
from contextlib import closing

from backline_console.desk import JsonObject
from backline_console.osc.link import Line, Link
from backline_console.osc.row import Control, Controls, OscRow, read_raw, values_of
from backline_console.osc.scales import Choice, Linear, Logarithmic, Name, Position, Scale, Switch
from backline_console.rows.model import LEVEL_DB, READ_ONLY, Instance, Row, strip_list
from backline_console.travels import FADER_LAW, FLOOR_DB
from backline_service.desk_rows import AUX, DCA, FX_RETURN, INPUT, MAIN_BUS, MATRIX, StripRow


def _numbered(kind: str, address: str, count: int, after: int = 0) -> dict[Instance, str]:
    return {(kind, str(after + n)): address.format(n) for n in range(1, count + 1)}


CHANNELS = _numbered(INPUT, "/ch/{:02}", 32)
AUX_INPUTS = _numbered(INPUT, "/auxin/{:02}", 8, after=32)
FX_RETURNS = _numbered(FX_RETURN, "/fxrtn/{:02}", 8)
BUSES = _numbered(AUX, "/bus/{:02}", 16)
MATRICES = _numbered(MATRIX, "/mtx/{:02}", 6)
STEREO: dict[Instance, str] = {(MAIN_BUS, "1"): "/main/st"}
MONO: dict[Instance, str] = {(MAIN_BUS, "2"): "/main/m"}
DCAS = _numbered(DCA, "/dca/{}", 8)

SOURCES = CHANNELS | AUX_INPUTS | FX_RETURNS
OUTPUTS = BUSES | MATRICES | STEREO | MONO
STRIPS = SOURCES | OUTPUTS | DCAS

# For each field, the end of its address and its scale.
Layout = Mapping[str, tuple[str, Scale]]

_ON, _OFF = Switch(), Switch(inverted=True)
_FADER, _SEND = Position(1023), Position(160)
_ENVELOPE: Layout = {
    "attackMs": ("attack", Linear(0, 120, 120, "ms")),
    "holdMs": ("hold", Logarithmic(0.02, 2000, 100, "ms")),
    "releaseMs": ("release", Logarithmic(5, 4000, 100, "ms")),
}
_GATE: Layout = {
    "on": ("on", _ON),
    "mode": ("mode", Choice(("exp2", "exp3", "exp4", "gate", "duck"))),
    "thresholdDb": ("thr", Linear(-80, 0, 160, "dB")),
    "rangeDb": ("range", Linear(-3, -60, 57, "dB")),
    **_ENVELOPE,
}
_DYNAMICS: Layout = {
    "on": ("on", _ON),
    "kind": ("mode", Choice(("comp", "expander"))),
    "thresholdDb": ("thr", Linear(-60, 0, 120, "dB")),
    "ratio": ("ratio", Choice((1.1, 1.3, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 20, 100))),
    "makeupDb": ("mgain", Linear(0, 24, 48, "dB")),
    **_ENVELOPE,
}
_BAND: Layout = {
    "type": ("type", Choice(("lowCut", "lowShelf", "bell", "vintageBell", "highShelf", "highCut"))),
    "freqHz": ("f", Logarithmic(20, 20000, 200, "Hz")),
    "gainDb": ("g", Linear(-15, 15, 120, "dB")),
    "q": ("q", Logarithmic(10, 0.3, 71)),
}
_TRIM: Layout = {"db": ("trim", Linear(-18, 18, 144, "dB"))}
_TAP = Choice(("Post-Trim", "Pre-EQ", "Post-EQ", "Pre-Fader", "Post-Fader", "Group"))


def channel_rows(link: Link) -> list[Row]:
    def row(name: StripRow, strips: Mapping[Instance, str], below: str, layout: Layout) -> Row:
        controls = {strip: _at(f"{root}/{below}", layout) for strip, root in strips.items()}
        return OscRow(link, name.template, controls)

    mixes = {strip: root if strip in DCAS else f"{root}/mix" for strip, root in STRIPS.items()}
    faders = {strip: _at(mix, {"position": ("fader", _FADER)}) for strip, mix in mixes.items()}
    mutes = {strip: _at(mix, {"individual": ("on", _OFF)}) for strip, mix in mixes.items()}
    bands = {
        (*strip, str(band)): _at(f"{root}/eq/{band}", _BAND)
        for strip, root in (SOURCES | OUTPUTS).items()
        for band in range(1, 5 if strip in SOURCES else 7)
    }
    levels = {"db": LEVEL_DB, "audibleDb": READ_ONLY}
    audible_mute = {"audibleMute": READ_ONLY, "byGroup": READ_ONLY}
    return [
        strip_list(STRIPS),
        row(StripRow.NAME, STRIPS, "config", {"name": ("name", Name())}),
        OscRow(link, StripRow.FADER.template, faders, levels, _levels),
        OscRow(link, StripRow.MUTE.template, mutes, audible_mute, _audible_mute),
        row(StripRow.PAN, SOURCES | BUSES | STEREO, "mix", {"pan": ("pan", Linear(-1, 1, 100))}),
        row(StripRow.TRIM, CHANNELS | AUX_INPUTS, "preamp", _TRIM),
        row(StripRow.EQ, SOURCES | OUTPUTS, "eq", {"on": ("on", _ON)}),
        _BandList(link, bands, (SOURCES | OUTPUTS).keys()),
        OscRow(link, StripRow.BAND.template, bands),
        row(StripRow.GATE, CHANNELS, "gate", _GATE),
        row(StripRow.DYNAMICS, CHANNELS | OUTPUTS, "dyn", _DYNAMICS),
        OscRow(link, StripRow.SEND.template, _sends(), {"db": LEVEL_DB}, _send_db),
    ]


def _at(root: str, layout: Layout) -> Controls:
    return {name: Control(f"{root}/{end}", scale) for name, (end, scale) in layout.items()}


def _sends() -> dict[Instance, Controls]:
    def send(root: str, bus: int) -> Controls:
        # A pair of buses shares one tap, which is kept on the odd one.
        tap = Control(f"{root}/mix/{bus - 1 + bus % 2:02}/type", _TAP)
        own = _at(f"{root}/mix/{bus:02}", {"on": ("on", _ON), "level": ("level", _SEND)})
        return {**own, "tap": tap}

    sends: dict[Instance, Controls] = {}
    for strips, buses in ((SOURCES, BUSES), (BUSES | STEREO | MONO, MATRICES)):
        for strip, root in strips.items():
            sends |= {(*strip, *bus): send(root, int(bus[1])) for bus in buses}
    for strip, root in (SOURCES | BUSES).items():
        sends[*strip, MAIN_BUS, "1"] = _at(f"{root}/mix", {"on": ("st", _ON)})
        mono = {"on": ("mono", _ON), "level": ("mlevel", _SEND)}
        sends[*strip, MAIN_BUS, "2"] = _at(f"{root}/mix", mono)
    return sends


async def _from_dcas(line: Line, strip: Instance, end: str, scale: Scale) -> list[float]:
    """One value from each DCA that the strip belongs to."""
    if strip not in SOURCES and strip not in BUSES:
        return []
    (mask,) = (await read_raw(line, [Control(f"{STRIPS[strip]}/grp/dca", _ON)])).values()
    roots = [root for bit, root in enumerate(DCAS.values()) if mask >> bit & 1]
    return list((await read_raw(line, [Control(f"{r}/{end}", scale) for r in roots])).values())


async def _levels(line: Line, strip: Instance, state: JsonObject) -> JsonObject:
    positions = [state["position"], *await _from_dcas(line, strip, "fader", _FADER)]
    audible = max(FLOOR_DB, sum(map(FADER_LAW.db_at, positions))) if all(positions) else FLOOR_DB
    return {"db": round(FADER_LAW.db_at(state["position"]), 2), "audibleDb": round(audible, 2)}


async def _audible_mute(line: Line, strip: Instance, state: JsonObject) -> JsonObject:
    by_dca = not all(await _from_dcas(line, strip, "on", _ON))
    return {"audibleMute": state["individual"] or by_dca, "byGroup": by_dca}


async def _send_db(line: Line, send: Instance, state: JsonObject) -> JsonObject:
    return {"db": round(FADER_LAW.db_at(state["level"]), 2) if "level" in state else 0}


class _BandList(Row):
    def __init__(
        self, link: Link, bands: Mapping[Instance, Controls], strips: Collection[Instance]
    ) -> None:
        super().__init__(StripRow.BANDS.template, {"bands": READ_ONLY}, strips)
        self._link, self._bands = link, bands

    async def read(self, instance: Instance) -> JsonObject:
        own = {int(band[2]): one for band, one in self._bands.items() if band[:2] == instance}
        with closing(await self._link.open()) as line:
            raw = await read_raw(line, [c for one in own.values() for c in one.values()])
        return {"bands": [{"id": band} | values_of(one, raw) for band, one in own.items()]}
