"""The X32's patch: from sockets to channels, and from strips to outputs."""

import re

from backline_console.desk import JsonObject
from backline_console.osc import tables
from backline_console.osc.row import Control, Controls, RawValues, Table
from backline_console.osc.scales import Choice, Switch
from backline_console.osc.tables import at, counted, keys
from backline_console.rows.model import Instance
from backline_console.x32.channel_rows import (
    AUX_INPUTS,
    BUSES,
    CHANNELS,
    FX_RETURNS,
    MATRICES,
    SOURCES,
)
from backline_service import desk_rows as rows
from backline_service.desk_rows import MAIN, StripRow

BLOCKS = ("1-8", "9-16", "17-24", "25-32")
# The address of each socket's preamp.
PREAMPS: dict[Instance, str] = {
    tuple(socket.split("/")): f"/headamp/{index:03}"
    for index, socket in enumerate(
        [*counted("local", 32), *counted("aes50a", 48), *counted("aes50b", 48)]
    )
}
OUTPUT_BANKS = {"main": 16, "aux": 6, "p16": 16, "aes": 2}

_OFF, _MONO = "off", "main/2"
_PLAYBACK = "/config/routing/routswitch"
_PORTS = {
    "AN": "local",
    "A": "aes50a",
    "B": "aes50b",
    "CARD": "card",
    "AUX": "auxIn",
    "UIN": "user",
}
_EIGHTS = [
    f"{port}{first}-{first + 7}"
    for port, count in (("AN", 32), ("A", 48), ("B", 48), ("CARD", 32), ("UIN", 32))
    for first in range(1, count, 8)
]
_AUX_BLOCKS = ["AUX1-4"]
_AUX_BLOCKS += [f"{port}1-{last}" for port in ("AN", "A", "B", "CARD", "UIN") for last in (2, 4, 6)]
_BLOCK, _AUX_BLOCK = (Choice(blocks, " ".join(blocks)) for blocks in (_EIGHTS, _AUX_BLOCKS))
_INPUT = Choice(
    [_OFF, *counted("in", 32), *counted("auxIn", 6), *counted("usb", 2), *keys(FX_RETURNS | BUSES)]
)
_USER = Choice(
    [_OFF, *keys(PREAMPS), *counted("card", 32), *counted("auxIn", 6), *counted("talkback", 2)]
)
_EFFECT_INPUT = Choice(
    [_OFF, *keys(BUSES), _MONO], " ".join(["INS", *(f"MIX{n}" for n in range(1, 17)), "M/C"])
)
_OUTPUT_SOURCES = [_OFF, f"{MAIN}:L", f"{MAIN}:R", _MONO, *keys(BUSES | MATRICES | SOURCES)]
_OUTPUT = {
    "source": ("src", Choice([*_OUTPUT_SOURCES, "monitor:L", "monitor:R", "talkback"])),
    "tap": (
        "pos",
        Choice(tables.OUTPUT_TAPS, "IN/LC IN/LC+M <-EQ <-EQ+M EQ-> EQ->+M PRE PRE+M POST"),
    ),
}
_ANALYSED = ["none", "monitor", *keys(SOURCES | BUSES | MATRICES), MAIN, _MONO]


def routing_tables() -> list[Table]:
    sources = tables.below(CHANNELS | AUX_INPUTS, "config", {"input": ("source", _INPUT)})
    for index, strip in enumerate(FX_RETURNS):
        address = f"/fx/{index // 2 + 1}/source/{'lr'[index % 2]}"
        sources[strip] = {"input": Control(address, _EFFECT_INPUT)}
    blocks = {block: (block, _BLOCK) for block in BLOCKS} | {"aux": ("AUX", _AUX_BLOCK)}
    sets: dict[Instance, Controls] = {
        ("live",): at("/config/routing/IN", blocks),
        ("playback",): at("/config/routing/PLAY", blocks),
    }
    users: dict[Instance, Controls] = {
        (str(n),): at("/config/userrout/in", {"source": (f"{n:02}", _USER)}) for n in range(1, 33)
    }
    outputs: dict[Instance, Controls] = {
        (bank, str(n)): at(f"/outputs/{bank}/{n:02}", _OUTPUT)
        for bank, count in OUTPUT_BANKS.items()
        for n in range(1, count + 1)
    }
    preamps = {socket: at(root, tables.PREAMP) for socket, root in PREAMPS.items()}
    playback = Control(_PLAYBACK, Switch(tokens=("REC", "PLAY")))
    return [
        Table(StripRow.SOURCE.template, sources, tables.SOURCE_FIELDS, _source),
        Table(f"{rows.SOCKET}/{{port}}/{{index}}", preamps),
        Table(rows.ROUTING, {(): {"playback": playback}}),
        Table(f"{rows.ROUTING}/blocks/{{set}}", sets),
        Table(f"{rows.ROUTING}/user/{{slot}}", users),
        *tables.output_tables(outputs),
        Table(rows.ANALYSER, {(): {"source": Control("/-prefs/rta/source", Choice(_ANALYSED))}}),
    ]


def _source(raw: RawValues, strip: Instance, state: JsonObject) -> JsonObject:
    socket = live = _socket(raw, state["input"], "IN")
    if raw(_PLAYBACK):
        socket = _socket(raw, state["input"], "PLAY")
    has_preamp = tuple(socket.split("/")) in PREAMPS
    mode = "live" if socket == live else "track"
    return {"mode": mode, "socket": socket, "hasPreamp": has_preamp, "trimmed": not has_preamp}


def _socket(raw: RawValues, source: str, blocks: str) -> str:
    kind, _, number = source.partition("/")
    if kind not in ("in", "auxIn"):
        return source
    block, place = divmod(int(number) - 1, 8)
    end, scale = (BLOCKS[block], _BLOCK) if kind == "in" else ("AUX", _AUX_BLOCK)
    chosen = scale.from_desk(raw(f"/config/routing/{blocks}/{end}") or 0)
    if not (match := re.fullmatch(r"([A-Z]+)([0-9]+)-([0-9]+)", str(chosen))):
        return "unknown"
    port, index = _PORTS[match[1]], int(match[2]) + place
    # An aux block replaces only its first few inputs.
    if index > int(match[3]):
        return source
    if port == "user":
        return str(_USER.from_desk(raw(f"/config/userrout/in/{index:02}") or 0))
    return f"{port}/{index}"
