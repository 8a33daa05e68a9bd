"""The X Air's strips and addresses, as OpenMixer's rows. Sources: docs/reference/console-x32.md."""

from backline_console.desk import JsonObject
from backline_console.osc import tables
from backline_console.osc.row import Control, Controls, RawValues, Table
from backline_console.osc.scales import Choice, Linear
from backline_console.osc.tables import ON, PAN, SEND, at, below, counted, keys, numbered
from backline_console.rows.model import Instance
from backline_service import desk_rows as rows
from backline_service.desk_rows import MAIN, StripRow

CHANNELS = numbered(rows.INPUT, "/ch/{:02}", 16)
AUX_INPUT = numbered(rows.INPUT, "/rtn/aux", 1, after=16)
FX_RETURNS = numbered(rows.FX_RETURN, "/rtn/{}", 4)
BUSES = numbered(rows.AUX, "/bus/{}", 6)
FX_SENDS = numbered(rows.FX_SEND, "/fxsend/{}", 4)
STEREO = numbered(rows.MAIN_BUS, "/lr", 1)
DCAS = numbered(rows.DCA, "/dca/{}", 4)
MUTE_GROUPS = numbered(rows.MUTE_GROUP, "/config/mute/{}", 4)
PREAMPS = numbered("local", "/headamp/{:02}", 16)

SOURCES = CHANNELS | AUX_INPUT | FX_RETURNS
LINKS = {"chlink": CHANNELS, "buslink": BUSES}
OUTPUT_BANKS = {"aux": 6, "p16": 16}

_LINE_INPUT = "local/17"
_LINE_GAIN = Linear(-12, 20, 64, "dB", "{:+.1f}".format)


def _words(word: str, count: int) -> str:
    return " ".join(word.format(n) for n in range(1, count + 1))


_INPUT = Choice([*counted("local", 18), "off"], f"{_words('In{:02}', 16)} L R OFF")
_SEND = {
    "level": ("level", SEND),
    "groupOn": ("grpon", ON),
    "tap": ("tap", Choice(tables.SEND_TAPS, "IN PREEQ POSTEQ PRE POST GRP")),
}
_SIDES = [f"{strip}:{side}" for strip in keys(AUX_INPUT | FX_RETURNS) for side in "LR"]
_OUTPUT_SOURCE = Choice(
    [
        *keys(CHANNELS),
        *_SIDES,
        *keys(BUSES | FX_SENDS),
        f"{MAIN}:L",
        f"{MAIN}:R",
        *counted("usb", 18),
    ],
    f"{_words('Ch{:02}', 16)} AuxL AuxR {_words('Fx{0}L Fx{0}R', 4)} {_words('Bus{}', 6)} "
    f"{_words('Send{}', 4)} L R {_words('U{:02}', 18)}",
)
_OUTPUT_TAP = Choice(
    ("Socket", "Socket+Mute", *tables.OUTPUT_TAPS),
    "AIN AIN+M IN IN+M PREEQ PREEQ+M POSTEQ POSTEQ+M PRE PRE+M POST",
)
_MAIN_SOURCE = Choice(
    [MAIN, "monitor", *(f"usb/{n}-{n + 1}" for n in range(1, 18, 2))],
    " ".join(["LR", "MON", *(f"U{n:02}{n + 1:02}" for n in range(1, 18, 2))]),
)
_EQ_MODE = Choice(("parametric", "graphic", "trueGraphic"), "PEQ GEQ TEQ")
_ANALYSED = Choice([*keys(SOURCES | BUSES | FX_SENDS | STEREO), "monitor"])


def all_tables() -> list[Table]:
    def table(row: StripRow, strips: tables.Strips, end: str, layout: tables.Layout) -> Table:
        return Table(row.template, below(strips, end, layout))

    grouped = SOURCES | BUSES | FX_SENDS
    equalisers = below(SOURCES, "eq", {"on": ("on", ON)})
    equalisers |= below(BUSES | STEREO, "eq", {"on": ("on", ON), "mode": ("mode", _EQ_MODE)})
    return [
        *tables.mix_tables(grouped | STEREO, grouped, DCAS, MUTE_GROUPS),
        table(StripRow.PAN, SOURCES | BUSES | STEREO, "mix", {"pan": ("pan", PAN)}),
        table(StripRow.TRIM, SOURCES, "preamp", {"db": ("rtntrim", tables.TRIM)}),
        table(StripRow.POLARITY, CHANNELS, "preamp", {"inverted": ("invert", ON)}),
        table(StripRow.LOW_CUT, CHANNELS, "preamp", tables.LOW_CUT),
        Table(StripRow.EQ.template, equalisers),
        *tables.band_tables((SOURCES, 4, tables.BAND), (BUSES | STEREO, 6, tables.BAND)),
        table(StripRow.GATE, CHANNELS, "gate", tables.gate("GATE EXP2 EXP3 EXP4 DUCK")),
        table(StripRow.DYNAMICS, CHANNELS | BUSES | STEREO, "dyn", tables.DYNAMICS),
        *_send_tables(),
        *tables.link_tables(LINKS, "preamp"),
        *_routing_tables(),
    ]


def _send_tables() -> list[Table]:
    sends: dict[Instance, Controls] = {}
    pans: dict[Instance, Controls] = {}
    for strip, root in SOURCES.items():
        for number, bus in enumerate(BUSES | FX_SENDS, 1):
            sends[*strip, *bus] = at(f"{root}/mix/{number:02}", _SEND)
        for bus in BUSES:
            pans[*strip, *bus] = at(tables.odd_send(root, bus), {"pan": ("pan", PAN)})
    for strip, root in (SOURCES | BUSES).items():
        sends[*strip, rows.MAIN_BUS, "1"] = at(f"{root}/mix", {"on": ("lr", ON)})
    return [tables.send_table(sends, paired_taps=False), Table(StripRow.SEND_PAN.template, pans)]


def _routing_tables() -> list[Table]:
    usb = {"usb": ("preamp/rtnsw", ON)}
    sources = {strip: at(root, usb) for strip, root in SOURCES.items()}
    sources |= {
        s: at(root, {"input": ("config/insrc", _INPUT), **usb}) for s, root in CHANNELS.items()
    }
    preamps = {socket: at(root, tables.PREAMP) for socket, root in PREAMPS.items()}
    preamps[*_LINE_INPUT.split("/"),] = {"gainDb": Control("/headamp/17/gain", _LINE_GAIN)}
    outputs: dict[Instance, Controls] = {
        ("main", "1"): {"source": Control("/routing/main/01/src", _MAIN_SOURCE)}
    }
    output = {"source": ("src", _OUTPUT_SOURCE), "tap": ("pos", _OUTPUT_TAP)}
    for bank, count in OUTPUT_BANKS.items():
        for number in range(1, count + 1):
            outputs[bank, str(number)] = at(f"/routing/{bank}/{number:02}", output)
    return [
        Table(StripRow.SOURCE.template, sources, tables.SOURCE_FIELDS, _source),
        Table(f"{rows.SOCKET}/{{port}}/{{index}}", preamps),
        *tables.output_tables(outputs),
        Table(rows.ANALYSER, {(): {"source": Control("/-stat/rta/source", _ANALYSED)}}),
    ]


def _source(_: RawValues, strip: Instance, state: JsonObject) -> JsonObject:
    """The trim is that of the USB return."""
    usb = bool(state.get("usb"))
    own = f"{rows.FX_SEND}/{strip[1]}" if strip in FX_RETURNS else _LINE_INPUT
    socket = "usb" if usb else state.get("input", own)
    has_preamp = socket in (*keys(PREAMPS), _LINE_INPUT)
    mode = "track" if usb else "live"
    return {"mode": mode, "socket": socket, "hasPreamp": has_preamp, "trimmed": usb}
