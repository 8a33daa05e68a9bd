"""The lines of an X Air's scene file, in its order, with a new desk's values."""

from collections.abc import Iterator

from backline_console.osc import tables
from backline_console.osc.model import Node, node
from backline_console.xair import tables as strips


def nodes() -> Iterator[Node]:
    yield from tables.link_nodes(strips.LINKS, "preamp")
    yield node("/config/solo", "", "0.0 LRAFL 0.0 PFL PFL -20 OFF OFF OFF OFF")
    for end in ("amixenable", "amixlock"):
        yield node(f"/config/{end}", "", "OFF OFF")
    yield tables.switches("/config/mute", range(1, 5))
    for number, root in enumerate(strips.CHANNELS.values(), 1):
        yield node(f"{root}/config", "name - insrc", f'"" 0 In{number:02} U{number:02}')
        yield node(f"{root}/preamp", "rtntrim rtnsw invert hpon hpf", "+0.0 OFF OFF OFF 20")
        yield from tables.gate_nodes(root, "SELF")
        yield from tables.dynamics_nodes(root, "100 SELF OFF")
        yield node(f"{root}/insert", "", "OFF OFF")
        yield from _source(root)
        yield node(f"{root}/automix", "", "OFF +0.0")
    returns = (strips.AUX_INPUT | strips.FX_RETURNS).values()
    for left, root in zip((17, 1, 3, 5, 7), returns, strict=True):
        yield node(f"{root}/config", "name", f'"" 2 U{left:02}{left + 1:02}')
        yield node(f"{root}/preamp", "rtntrim rtnsw", "+0.0 OFF")
        yield from _source(root)
    for root in strips.BUSES.values():
        yield from _output(root, "100 SELF OFF")
        yield node(f"{root}/mix", "on fader lr pan", "ON 0.0 OFF +0")
        yield _groups(root)
    for root in strips.FX_SENDS.values():
        yield node(f"{root}/config", "name", '"" 4')
        yield node(f"{root}/mix", "on fader", "ON 0.0")
        yield _groups(root)
    yield from _output("/lr", "100 OFF")
    yield node("/lr/mix", "on fader pan", "ON 0.0 +0")
    for root in strips.DCAS.values():
        yield node(root, "on fader", "ON 0.0")
        yield node(f"{root}/config", "name", '"" 8')
    for slot in range(1, 5):
        yield node(f"/fx/{slot}", "", "HALL OFF")
        yield node(f"/fx/{slot}/par", "", "20 1.57 60 5k74 25 0.0 83 7k2 0.95 25 50 30")
    yield from _patch()


def _source(root: str) -> Iterator[Node]:
    yield node(f"{root}/eq", "on", "ON")
    yield from tables.band_nodes(root, 4)
    yield node(f"{root}/mix", "on fader lr pan", "ON -oo ON +0")
    for bus in range(1, 11):
        blank = f"-oo OFF {'POSTEQ' if bus < 7 else 'POST'}"
        if bus in (1, 3, 5):
            yield node(f"{root}/mix/{bus:02}", "level grpon tap pan", f"{blank} +0")
        else:
            yield node(f"{root}/mix/{bus:02}", "level grpon tap", blank)
    yield _groups(root)


def _output(root: str, dynamics: str) -> Iterator[Node]:
    yield node(f"{root}/config", "name", '"" 3')
    yield from tables.dynamics_nodes(root, dynamics)
    yield node(f"{root}/insert", "", "OFF OFF")
    yield node(f"{root}/eq", "on mode", "ON PEQ")
    yield from tables.band_nodes(root, 6)
    yield node(f"{root}/geq", "", "0.0 " * 31)


def _groups(root: str) -> Node:
    return node(f"{root}/grp", "dca mute", "%0000 %0000")


def _patch() -> Iterator[Node]:
    yield node("/routing/main/01", "src", "LR")
    yield node("/routing/main/02", "", "MON")
    for number in range(1, 7):
        yield node(f"/routing/aux/{number:02}", "src pos", f"Bus{number} POST")
    for number in range(1, 17):
        yield node(f"/routing/p16/{number:02}", "src pos", f"Ch{number:02} IN+M")
    for number, source in enumerate([*(f"Ch{n:02}" for n in range(1, 17)), "AuxL", "AuxR"], 1):
        yield node(f"/routing/usb/{number:02}", "", f"{source} AIN")
    for root in strips.PREAMPS.values():
        yield node(root, "gain phantom", "+0.0 OFF")
    for number in range(17, 25):
        yield node(f"/headamp/{number}", "gain" if number == 17 else "", "+0.0")
