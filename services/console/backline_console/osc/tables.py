"""The rows and lines that the X32 and the X Air lay out alike."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from backline_console.desk import JsonObject
from backline_console.osc.model import Node, node
from backline_console.osc.row import Control, Controls, RawValues, Table
from backline_console.osc.scales import (
    Choice,
    Linear,
    Logarithmic,
    Mask,
    Name,
    Position,
    Scale,
    Switch,
    hertz,
    quality,
    three_figures,
)
from backline_console.rows.mirroring import pair_of
from backline_console.rows.model import LEVEL_DB, READ_ONLY, Field, Instance
from backline_console.travels import FADER_LAW, FLOOR_DB
from backline_service import desk_rows as rows
from backline_service.desk_rows import StripRow

# For each field, the end of its address and its scale.
Layout = Mapping[str, tuple[str, Scale]]
# The address of each strip.
Strips = Mapping[Instance, str]

ON, OFF = Switch(), Switch(inverted=True)
FADER, SEND = Position(1023), Position(160)
PAN = Linear(-1, 1, 100, spelling="{:+.0f}".format, factor=100)
TRIM = Linear(-18, 18, 144, "dB", "{:+.1f}".format)
LOW_CUT: Layout = {"on": ("hpon", ON), "freqHz": ("hpf", Logarithmic(20, 400, 100, "Hz"))}
PREAMP: Layout = {
    "gainDb": ("gain", Linear(-12, 60, 144, "dB", "{:+.1f}".format)),
    "phantom": ("phantom", ON),
}
SEND_TAPS = ("Post-Trim", "Pre-EQ", "Post-EQ", rows.PRE_FADER, rows.POST_FADER, rows.GROUP_TAP)
OUTPUT_TAPS = (
    *(tap + mute for tap in SEND_TAPS[:4] for mute in ("", "+Mute")),
    rows.POST_FADER,
)
BAND_TYPES = ("lowCut", "lowShelf", "bell", "vintageBell", "highShelf", "highCut")
BAND_TOKENS = "LCut LShv PEQ VEQ HShv HCut"
BAND: Layout = {
    "type": ("type", Choice(BAND_TYPES, BAND_TOKENS)),
    "freqHz": ("f", Logarithmic(20, 20000, 200, "Hz", hertz)),
    "gainDb": ("g", Linear(-15, 15, 120, "dB", lambda db: f"{db:+.{1 if abs(db) >= 10 else 2}f}")),
    "q": ("q", Logarithmic(10, 0.3, 71, spelling=quality)),
}
_ENVELOPE: Layout = {
    "attackMs": ("attack", Linear(0, 120, 120, "ms", "{:.0f}".format)),
    "holdMs": ("hold", Logarithmic(0.02, 2000, 100, "ms", three_figures)),
    "releaseMs": ("release", Logarithmic(5, 4000, 100, "ms")),
}
_RATIOS = (1.1, 1.3, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 20, 100)
DYNAMICS: Layout = {
    "on": ("on", ON),
    "kind": ("mode", Choice(("comp", "expander"), "COMP EXP")),
    "thresholdDb": ("thr", Linear(-60, 0, 120, "dB")),
    "ratio": ("ratio", Choice(_RATIOS, "1.1 1.3 1.5 2.0 2.5 3.0 4.0 5.0 7.0 10 20 100")),
    "makeupDb": ("mgain", Linear(0, 24, 48, "dB", three_figures)),
    **_ENVELOPE,
}
SOURCE_FIELDS = dict.fromkeys(("mode", "socket", "hasPreamp", "trimmed"), READ_ONLY)

_FLAT_BANDS = {
    4: ("PEQ 124.7", "PEQ 496.6", "PEQ 1k97", "HShv 10k02"),
    6: ("LShv 79.6", "PEQ 158.9", "PEQ 496.6", "PEQ 1k97", "PEQ 5k02", "HShv 10k02"),
}


def numbered(kind: str, address: str, count: int, after: int = 0) -> dict[Instance, str]:
    return {(kind, str(after + n)): address.format(n) for n in range(1, count + 1)}


def keys(strips: Iterable[Instance]) -> list[str]:
    return ["/".join(strip) for strip in strips]


def counted(kind: str, count: int) -> list[str]:
    return keys(numbered(kind, "", count))


def at(root: str, layout: Layout) -> Controls:
    return {name: Control(f"{root}/{end}", scale) for name, (end, scale) in layout.items()}


def below(strips: Strips, end: str, layout: Layout) -> dict[Instance, Controls]:
    return {strip: at(f"{root}/{end}", layout) for strip, root in strips.items()}


def fixed(template: str, state: JsonObject) -> Table:
    return Table(template, {(): {}}, dict.fromkeys(state, READ_ONLY), lambda *_: state)


def gate(modes: str) -> Layout:
    return {
        "on": ("on", ON),
        "mode": ("mode", Choice(modes.lower().split(), modes)),
        "thresholdDb": ("thr", Linear(-80, 0, 160, "dB")),
        "rangeDb": ("range", Linear(-3, -60, 57, "dB", factor=-1)),
        **_ENVELOPE,
    }


def mix_tables(audio: Strips, grouped: Strips, dcas: Strips, mute_groups: Strips) -> list[Table]:
    """The list of strips, and their names, faders, mutes and groups."""

    def of_masters(raw: RawValues, strip: Instance, mask: str, addresses: list[str]) -> list[float]:
        bits = raw(f"{grouped[strip]}/grp/{mask}") or 0 if strip in grouped else 0
        values = [raw(address) for bit, address in enumerate(addresses) if bits >> bit & 1]
        return [value for value in values if value is not None]

    def levels(raw: RawValues, strip: Instance, state: JsonObject) -> JsonObject:
        masters = of_masters(raw, strip, "dca", [f"{root}/fader" for root in dcas.values()])
        decibels = [FADER_LAW.db_at(position) for position in (state["position"], *masters)]
        audible = max(FLOOR_DB, sum(decibels)) if min(decibels) > FLOOR_DB else FLOOR_DB
        return {"db": round(decibels[0], 2), "audibleDb": round(audible, 2)}

    def audible_mute(raw: RawValues, strip: Instance, state: JsonObject) -> JsonObject:
        open_dcas = of_masters(raw, strip, "dca", [f"{root}/on" for root in dcas.values()])
        engaged = of_masters(raw, strip, "mute", list(mute_groups.values()))
        by_group = any(engaged) or not all(open_dcas)
        return {"audibleMute": state["individual"] or by_group, "byGroup": by_group}

    mixes = {**{strip: f"{root}/mix" for strip, root in audio.items()}, **dcas}
    faders = {strip: at(mix, {"position": ("fader", FADER)}) for strip, mix in mixes.items()}
    mutes = {strip: at(mix, {"individual": ("on", OFF)}) for strip, mix in mixes.items()}
    mutes |= {group: {"individual": Control(one, ON)} for group, one in mute_groups.items()}
    groups = {"dcas": ("dca", Mask(len(dcas))), "muteGroups": ("mute", Mask(len(mute_groups)))}
    by_others = {"audibleMute": READ_ONLY, "byGroup": READ_ONLY}
    return [
        fixed("/channel", {"strips": [{"kind": kind, "index": int(n)} for kind, n in mutes]}),
        Table(
            StripRow.NAME.template, below({**audio, **dcas}, "config", {"name": ("name", Name())})
        ),
        Table(StripRow.FADER.template, faders, {"db": LEVEL_DB, "audibleDb": READ_ONLY}, levels),
        Table(StripRow.MUTE.template, mutes, by_others, audible_mute),
        Table(StripRow.GROUPS.template, below(grouped, "grp", groups)),
    ]


def band_tables(*kinds: tuple[Strips, int, Layout]) -> list[Table]:
    """Each kind is some strips, how many bands they have, and a band's layout."""
    counts = {strip: count for strips, count, _ in kinds for strip in strips}
    controls = {
        (*strip, str(band)): at(f"{root}/eq/{band}", layout)
        for strips, count, layout in kinds
        for strip, root in strips.items()
        for band in range(1, count + 1)
    }
    bands = Table(StripRow.BAND.template, controls)

    def listed(raw: RawValues, strip: Instance, _: JsonObject) -> JsonObject:
        ids = range(1, counts[strip] + 1)
        return {"bands": [{"id": n} | (bands.state(raw, (*strip, str(n))) or {}) for n in ids]}

    lists: dict[Instance, Controls] = {strip: {} for strip in counts}
    return [Table(StripRow.BANDS.template, lists, {"bands": READ_ONLY}, listed), bands]


def link_tables(banks: Mapping[str, Strips], preamp: str) -> list[Table]:
    """`banks` has the strips of each list of links. `preamp` is an address's end."""

    def partner(_: RawValues, strip: Instance, state: JsonObject) -> JsonObject:
        odd, even = pair_of(key := "/".join(strip))
        return {"partner": (even if key == odd else odd) if state["linked"] else None}

    links: dict[Instance, Controls] = {
        strip: {"linked": Control(f"/config/{bank}/{_pair(index)}", ON)}
        for bank, strips in banks.items()
        for index, strip in enumerate(strips)
    }
    ends = {"preamp": preamp, "eq": "eq", "dynamics": "dyn", "faderMute": "fdrmute"}
    shared = at("/config/linkcfg", {field: (end, ON) for field, end in ends.items()})
    return [
        Table(StripRow.LINK.template, links, {"partner": READ_ONLY}, partner),
        Table(rows.LINKING, {(): shared}),
    ]


def output_tables(outputs: Mapping[Instance, Controls]) -> list[Table]:
    return [
        fixed(rows.OUTPUTS, {"outputs": keys(outputs)}),
        Table(f"{rows.OUTPUTS}/{{bank}}/{{index}}", outputs),
    ]


def send_table(sends: Mapping[Instance, Controls], *, paired_taps: bool) -> Table:
    def derive(_: RawValues, send: Instance, state: JsonObject) -> JsonObject:
        more: JsonObject = {"db": round(FADER_LAW.db_at(state.get("level", 0.75)), 2)}
        if paired_taps and "tap" in state:
            (more["sharesTapWith"],) = set(pair_of(bus := "/".join(send[2:]))) - {bus}
        return more

    derived: dict[str, Field] = {"sharesTapWith": READ_ONLY} if paired_taps else {}
    return Table(StripRow.SEND.template, sends, {"db": LEVEL_DB} | derived, derive)


def odd_send(root: str, bus: Instance) -> str:
    """A pair of buses has one pan, which is kept on the odd one."""
    return f"{root}/mix/{int(bus[1]) - 1 + int(bus[1]) % 2:02}"


def switches(address: str, ends: Sequence[object], blank: str = "OFF") -> Node:
    return node(address, " ".join(map(str, ends)), " ".join([blank] * len(ends)))


def link_nodes(banks: Mapping[str, Strips], preamp: str) -> Iterator[Node]:
    for bank, strips in banks.items():
        yield switches(f"/config/{bank}", [_pair(index) for index in range(0, len(strips), 2)])
    yield switches("/config/linkcfg", (preamp, "eq", "dyn", "fdrmute"), "ON")


def gate_nodes(root: str, key: str) -> Iterator[Node]:
    leaves = "on mode thr range attack hold release"
    yield node(f"{root}/gate", leaves, f"OFF GATE -80.0 60.0 1 502 983 {key}")
    yield node(f"{root}/gate/filter", "", "OFF 3.0 990.9")


def dynamics_nodes(root: str, rest: str) -> Iterator[Node]:
    leaves = "on mode - - thr ratio - mgain attack hold release"
    yield node(f"{root}/dyn", leaves, f"OFF COMP PEAK LOG 0.0 3.0 1 0.00 10 10.0 151 {rest}")
    yield node(f"{root}/dyn/filter", "", "OFF 3.0 990.9")


def band_nodes(root: str, count: int) -> Iterator[Node]:
    for band, start in enumerate(_FLAT_BANDS[count], 1):
        yield node(f"{root}/eq/{band}", "type f g q", f"{start} +0.00 2.0")


def _pair(index: int) -> str:
    odd = index - index % 2 + 1
    return f"{odd}-{odd + 1}"
