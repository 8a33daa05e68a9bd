"""The X32's strips and addresses, as OpenMixer's rows. Sources: docs/reference/console-x32.md."""

from backline_console.osc import tables
from backline_console.osc.link import Link
from backline_console.osc.row import Control, Controls, OscRow, Table
from backline_console.osc.scales import Choice
from backline_console.osc.tables import ON, PAN, SEND, at, below, numbered, odd_send
from backline_console.rows.model import Instance, Row
from backline_service.desk_rows import (
    AUX,
    DCA,
    FX_RETURN,
    INPUT,
    MAIN_BUS,
    MATRIX,
    MUTE_GROUP,
    StripRow,
)

CHANNELS = numbered(INPUT, "/ch/{:02}", 32)
AUX_INPUTS = numbered(INPUT, "/auxin/{:02}", 8, after=32)
FX_RETURNS = numbered(FX_RETURN, "/fxrtn/{:02}", 8)
BUSES = numbered(AUX, "/bus/{:02}", 16)
MATRICES = numbered(MATRIX, "/mtx/{:02}", 6)
STEREO: dict[Instance, str] = {(MAIN_BUS, "1"): "/main/st"}
MONO: dict[Instance, str] = {(MAIN_BUS, "2"): "/main/m"}
DCAS = numbered(DCA, "/dca/{}", 8)
MUTE_GROUPS = numbered(MUTE_GROUP, "/config/mute/{}", 6)

SOURCES = CHANNELS | AUX_INPUTS | FX_RETURNS
OUTPUTS = BUSES | MATRICES | STEREO | MONO
STRIPS = SOURCES | OUTPUTS | DCAS
LINKS = {
    "chlink": CHANNELS,
    "auxlink": AUX_INPUTS,
    "fxlink": FX_RETURNS,
    "buslink": BUSES,
    "mtxlink": MATRICES,
}

_TAP = Choice(tables.SEND_TAPS, "IN/LC <-EQ EQ-> PRE POST GRP")
_CROSSOVERS = "BU6 BU12 BS12 LR12 BU18 BU24 BS24 LR24"
_LAST_TYPES = Choice(
    (*tables.BAND_TYPES, *_CROSSOVERS.split()), f"{tables.BAND_TOKENS} {_CROSSOVERS}"
)
_LOW_CUT = {**tables.LOW_CUT, "slope": ("hpslope", Choice((12, 18, 24), "12 18 24"))}
_SENDERS = ((SOURCES, BUSES), (BUSES | STEREO | MONO, MATRICES))


def channel_rows(link: Link) -> list[Row]:
    return [OscRow(link, *table) for table in channel_tables()]


def channel_tables() -> list[Table]:
    def table(row: StripRow, strips: tables.Strips, end: str, layout: tables.Layout) -> Table:
        return Table(row.template, below(strips, end, layout))

    inputs = CHANNELS | AUX_INPUTS
    send_pans: dict[Instance, Controls] = {
        (*strip, *bus): at(odd_send(root, bus), {"pan": ("pan", PAN)})
        for strips, buses in _SENDERS
        for strip, root in strips.items()
        for bus in buses
    }
    return [
        *tables.mix_tables(SOURCES | OUTPUTS, SOURCES | OUTPUTS, DCAS, MUTE_GROUPS),
        table(StripRow.PAN, SOURCES | BUSES | STEREO, "mix", {"pan": ("pan", PAN)}),
        table(StripRow.TRIM, inputs, "preamp", {"db": ("trim", tables.TRIM)}),
        table(StripRow.POLARITY, inputs | MATRICES, "preamp", {"inverted": ("invert", ON)}),
        table(StripRow.LOW_CUT, CHANNELS, "preamp", _LOW_CUT),
        table(StripRow.EQ, SOURCES | OUTPUTS, "eq", {"on": ("on", ON)}),
        *tables.band_tables(
            (SOURCES, 4, tables.BAND),
            (BUSES, 6, tables.BAND),
            (MATRICES | STEREO | MONO, 6, {**tables.BAND, "type": ("type", _LAST_TYPES)}),
        ),
        table(StripRow.GATE, CHANNELS, "gate", tables.gate("EXP2 EXP3 EXP4 GATE DUCK")),
        table(StripRow.DYNAMICS, CHANNELS | OUTPUTS, "dyn", tables.DYNAMICS),
        tables.send_table(_sends(), paired_taps=True),
        Table(StripRow.SEND_PAN.template, send_pans),
        *tables.link_tables(LINKS, "hadly"),
    ]


def _sends() -> dict[Instance, Controls]:
    def send(root: str, bus: Instance) -> Controls:
        # A pair of buses shares one tap, which is kept on the odd one.
        tap = Control(f"{odd_send(root, bus)}/type", _TAP)
        own = at(f"{root}/mix/{int(bus[1]):02}", {"on": ("on", ON), "level": ("level", SEND)})
        return {**own, "tap": tap}

    sends: dict[Instance, Controls] = {}
    for strips, buses in _SENDERS:
        for strip, root in strips.items():
            sends |= {(*strip, *bus): send(root, bus) for bus in buses}
    for strip, root in (SOURCES | BUSES).items():
        sends[*strip, MAIN_BUS, "1"] = at(f"{root}/mix", {"on": ("st", ON)})
        mono = {"on": ("mono", ON), "level": ("mlevel", SEND)}
        sends[*strip, MAIN_BUS, "2"] = at(f"{root}/mix", mono)
    return sends
