"""The lines of an X32's scene file, in its order, with a new desk's values."""

from collections.abc import Iterator

from backline_console.osc import tables
from backline_console.osc.model import Node, node
from backline_console.x32 import channel_rows as strips
from backline_console.x32.routing import BLOCKS, OUTPUT_BANKS, PREAMPS

_STAGEBOX = "OUT1-8 OUT9-16 OUT1-8 OUT9-16 P161-8 P169-16"
_LOCAL = "AN1-8 AN9-16 AN17-24 AN25-32"
_NO_DELAY = "OFF 0.3"


def nodes() -> Iterator[Node]:
    yield from _configuration()
    for number, root in enumerate(strips.CHANNELS.values(), 1):
        yield node(f"{root}/config", "name - - source", f'"" 1 YE {number}')
        yield node(f"{root}/delay", "", _NO_DELAY)
        yield node(f"{root}/preamp", "trim invert hpon hpslope hpf", "+0.0 OFF OFF 24 20")
        yield from tables.gate_nodes(root, "0")
        yield from _processing(root, "POST 0 100 OFF", 4)
        yield from _mix(root, "-oo ON", 16)
        yield node(f"{root}/automix", "", "OFF +0.0")
    for number, root in enumerate(strips.AUX_INPUTS.values(), 33):
        yield node(f"{root}/config", "name - - source", f'"" 55 GN {number}')
        yield node(f"{root}/preamp", "trim invert", "+0.0 OFF")
        yield from _equaliser(root, 4)
        yield from _mix(root, "-oo ON", 16)
    for root in strips.FX_RETURNS.values():
        yield node(f"{root}/config", "name", '"" 61 MG')
        yield from _equaliser(root, 4)
        yield from _mix(root, "-oo ON", 16)
    yield from _outputs()
    for root in strips.DCAS.values():
        yield node(root, "on fader", "ON 0.0")
        yield node(f"{root}/config", "name", '"" 1 WH')
    for slot in range(1, 9):
        yield node(f"/fx/{slot}", "", "HALL" if slot < 5 else "GEQ2")
        if slot < 5:
            yield node(f"/fx/{slot}/source", "l r", f"MIX{slot + 12} MIX{slot + 12}")
        yield node(f"/fx/{slot}/par", "", _parameters(slot))
    yield from _patch()
    for root in PREAMPS.values():
        yield node(root, "gain phantom", "+0.0 OFF")


def _configuration() -> Iterator[Node]:
    yield from tables.link_nodes(strips.LINKS, "hadly")
    yield tables.switches("/config/mute", range(1, 7))
    solo = "0.0 LR 0.0 PFL PFL PFL ON OFF ON -20 OFF OFF OFF 0.3 OFF OFF OFF"
    for end, blank in {"mono": "LR+M OFF", "solo": solo, "talk": "OFF EXT"}.items():
        yield node(f"/config/{end}", "", blank)
    for side in "AB":
        yield node(f"/config/talk/{side}", "", "0.0 OFF OFF %" + "0" * 18)
    yield node("/config/osc", "", "-oo 100.2 1k00 F1 SINE 0")
    yield node("/config/userrout/out", "", "0 " * 48)
    yield tables.switches("/config/userrout/in", [f"{n:02}" for n in range(1, 33)], "0")
    yield node("/config/routing", "routswitch", "REC")
    blocks = " ".join((*BLOCKS, "AUX"))
    yield node("/config/routing/IN", blocks, f"{_LOCAL} AUX1-4")
    sent = {"AES50A": _STAGEBOX, "AES50B": _STAGEBOX, "CARD": _LOCAL}
    for port, blank in (sent | {"OUT": "OUT1-4 OUT5-8 OUT9-12 OUT13-16"}).items():
        yield node(f"/config/routing/{port}", "", blank)
    yield node("/config/routing/PLAY", blocks, f"{_LOCAL.replace('AN', 'CARD')} AUX1-4")
    for layer in "ABC":
        yield node(f"/config/userctrl/{layer}", "", "WH")
        yield node(f"/config/userctrl/{layer}/enc", "", '"-" ' * 4)
        yield node(f"/config/userctrl/{layer}/btn", "", '"-" ' * 8)
    yield node("/config/tape", "", "0.0 0.0 OFF")
    yield node("/config/amixenable", "", "OFF OFF")


def _outputs() -> Iterator[Node]:
    for root in strips.BUSES.values():
        yield node(f"{root}/config", "name", '"" 1 CY')
        yield from _processing(root, "POST 0 100 OFF", 6)
        yield from _mix(root, "0.0 OFF", 6)
    for strip, root in (strips.MATRICES | strips.STEREO | strips.MONO).items():
        yield node(f"{root}/config", "name", '"" 1 WH')
        if strip in strips.MATRICES:
            yield node(f"{root}/preamp", "invert", "OFF")
        yield from _processing(root, "POST 100 OFF", 6)
        if strip in strips.STEREO:
            yield node(f"{root}/mix", "on fader pan", "ON 0.0 +0")
        else:
            yield node(f"{root}/mix", "on fader", "ON -oo")
        yield from _sends_and_groups(root, 0 if strip in strips.MATRICES else 6)


def _patch() -> Iterator[Node]:
    sources = {"main": [*range(4, 18), 1, 2], "aux": [0] * 6, "p16": range(26, 42), "aes": [1, 2]}
    for bank in OUTPUT_BANKS:
        for number, source in enumerate(sources[bank], 1):
            root = f"/outputs/{bank}/{number:02}"
            yield node(root, "src pos", f"{source} {'<-EQ' if bank == 'p16' else 'POST'} OFF")
            if bank == "main":
                yield node(f"{root}/delay", "", _NO_DELAY)
            elif bank == "p16":
                yield node(f"{root}/iQ", "", "OFF none Linear 0")
    for side in (1, 2):
        yield node(f"/outputs/rec/{side:02}", "", f"{side} <-EQ")


def _parameters(slot: int) -> str:
    hall = "20 1.57 60 5k74 25 0.0 83 7k2 0.95 25 50 30"
    tokens = hall.split() if slot < 5 else ["0.0"] * 64
    return " ".join(tokens + ["0"] * (64 - len(tokens)))


def _processing(root: str, dynamics: str, bands: int) -> Iterator[Node]:
    yield from tables.dynamics_nodes(root, dynamics)
    yield node(f"{root}/insert", "", "OFF POST OFF")
    yield from _equaliser(root, bands)


def _equaliser(root: str, bands: int) -> Iterator[Node]:
    yield node(f"{root}/eq", "on", "ON")
    yield from tables.band_nodes(root, bands)


def _mix(root: str, fader_and_main: str, sends: int) -> Iterator[Node]:
    yield node(f"{root}/mix", "on fader st pan mono mlevel", f"ON {fader_and_main} +0 OFF -oo")
    yield from _sends_and_groups(root, sends)


def _sends_and_groups(root: str, sends: int) -> Iterator[Node]:
    for bus in range(1, sends + 1):
        tap = "PRE" if sends == 16 and bus < 9 else "POST"
        if bus % 2:
            yield node(f"{root}/mix/{bus:02}", "on level pan type", f"ON -oo +0 {tap} 0")
        else:
            yield node(f"{root}/mix/{bus:02}", "on level", "ON -oo")
    yield node(f"{root}/grp", "dca mute", "%00000000 %000000")
