"""Which fields are a desk's settings, which part of a strip each belongs to, and their words."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from backline_console.desk import JsonObject
from backline_console.osc.scene import LINES, same_tokens
from backline_console.rows.mirroring import Changes
from backline_console.travels import FADER_LAW
from backline_service import desk_rows as rows
from backline_service.desk_rows import StripRow, bus_in, split_path
from backline_service.desk_state import DeskState

# Past this many, differences are named and their values left out.
MAX_IN_FULL = 40

_DETECTOR = "thresholdDb attackMs holdMs releaseMs"


class Kind(NamedTuple):
    part: str
    title: str
    # Its settings, with spaces between them. Empty for all of its fields.
    fields: str


_KINDS: dict[str, Kind] = {
    StripRow.NAME: Kind("name", "name", "name"),
    StripRow.SOURCE: Kind("routing", "source", "input usb"),
    StripRow.HEAD_AMP: Kind("preamp", "", "gainDb phantom"),
    rows.SOCKET: Kind("preamp", "", "gainDb phantom"),
    StripRow.TRIM: Kind("preamp", "trim", "db"),
    StripRow.POLARITY: Kind("preamp", "polarity", "inverted"),
    StripRow.LOW_CUT: Kind("preamp", "low cut", "on freqHz slope"),
    StripRow.GATE: Kind("gate", "gate", f"on mode rangeDb {_DETECTOR}"),
    StripRow.EQ: Kind("eq", "EQ", "on mode"),
    StripRow.BAND: Kind("eq", "EQ", "on type freqHz gainDb q"),
    StripRow.DYNAMICS: Kind("comp", "comp", f"on kind ratio makeupDb {_DETECTOR}"),
    StripRow.FADER: Kind("fader", "fader", "position"),
    StripRow.MUTE: Kind("mute", "mute", "individual"),
    StripRow.PAN: Kind("pan", "pan", "pan"),
    StripRow.SEND: Kind("sends", "send", "on level tap groupOn"),
    StripRow.SEND_PAN: Kind("sends", "send", "pan"),
    StripRow.GROUPS: Kind("groups", "", "dcas muteGroups"),
    StripRow.LINK: Kind("link", "link", "linked"),
    rows.LINKING: Kind("link", "", ""),
    rows.ROUTING: Kind("routing", "", ""),
    rows.OUTPUTS: Kind("routing", "", "source tap"),
    LINES: Kind("other", "", "text"),
}
_LINE_PARTS = {"gate": "gate", "dyn": "comp", "geq": "eq", "mix": "sends", "routing": "routing"}
_WORDS = {"phantom": "48 V", "dcas": "DCAs", "muteGroups": "mute groups", "groupOn": "subgroup"}
_UNSAID = ("on", "position", "level", "individual", "db", "inverted", "linked", "text", "freqHz")
_UNITS = {"Db": " dB", "db": " dB", "Hz": " Hz", "Ms": " ms"}


class Difference(NamedTuple):
    path: str
    field: str
    was: Any
    now: Any


def kind_of_row(path: str) -> Kind | None:
    strip, row = split_path(path)
    if not strip:
        return _KINDS.get("/" + path.split("/")[1])
    if bus_in(row):
        return _KINDS[StripRow.SEND_PAN if row.endswith("/pan") else StripRow.SEND]
    return _KINDS.get(StripRow.BAND if row.startswith(f"{StripRow.BANDS}/") else row)


def part_of(path: str) -> str:
    if path.startswith(LINES):
        return next((_LINE_PARTS[w] for w in re.split("[./]", path) if w in _LINE_PARTS), "other")
    return kind.part if (kind := kind_of_row(path)) else ""


def settings_in(path: str, state: JsonObject) -> JsonObject:
    if not (kind := kind_of_row(path)):
        return {}
    return {name: state[name] for name in kind.fields.split() or state if name in state}


def owners(state: DeskState, path: str) -> list[str]:
    if path.startswith(LINES):
        return list(filter(None, [state.row(path).get("strip")]))
    return state.owners(path)


def differing(state: DeskState, wanted: Changes, *, roughly: bool = False) -> Changes:
    """The part of `wanted` that the desk does not hold. `roughly` allows for another's steps."""
    found = {
        path: {
            name: value
            for name, value in delta.items()
            if not _is_same(name, value, state.row(path).get(name), roughly)
        }
        for path, delta in wanted.items()
    }
    return {path: delta for path, delta in found.items() if delta}


def differences(before: DeskState, after: DeskState, paths: Iterable[str]) -> list[Difference]:
    now = {path: settings_in(path, after.row(path)) for path in paths if before.row(path)}
    return [
        Difference(path, name, before.row(path).get(name), value)
        for path, delta in differing(before, now).items()
        for name, value in delta.items()
    ]


def in_words(state: DeskState, found: list[Difference]) -> list[str]:
    """A line for each strip. `state` gives the names."""
    say = _in_full if len(found) <= MAX_IN_FULL else _briefly
    by_subject: dict[str, list[Difference]] = defaultdict(list)
    for one in sorted(found, key=_order(state)):
        by_subject[subject_of(state, one.path)].append(one)
    return [f"{subject}: {say(state, some)}" for subject, some in by_subject.items()]


def subject_of(state: DeskState, path: str) -> str:
    strips = owners(state, path)
    if not strips:
        return "Desk"
    name, strip = state.name(strips[0]).strip(), strips[0]
    return f"{name} ({strip})" if name else strip


def title_of(state: DeskState, path: str, field: str = "") -> str:
    """Such as `send to Drum Ears, tap` or `EQ 2 gain`."""
    kind, (_, row) = kind_of_row(path), split_path(path)
    title = kind.title if kind else row
    if bus := bus_in(row):
        title = f"send to {state.label(bus)}"
    elif row.startswith(f"{StripRow.BANDS}/"):
        title = f"EQ {row.rpartition('/')[2]}"
    elif path.startswith(LINES) or not owners(state, path):
        title = path.removeprefix(LINES)[1:].replace(".", "/")
    word = _WORDS.get(field) or ("" if field in _UNSAID else re.sub("(Db|Ms)$", "", field))
    return f"{title} {word}".strip() if word != title else title


def said(field: str, value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return "+".join(map(str, value)) or "none"
    if not isinstance(value, int | float):
        return f'"{value}"' if field == "name" else str(value)
    if field in ("position", rows.LEVEL):
        return f"{round(FADER_LAW.db_at(value), 1) + 0.0:g} dB"
    return f"{float(f'{value:.4g}'):g}{_UNITS.get(field[-2:], '')}"


def _in_full(state: DeskState, found: list[Difference]) -> str:
    return "; ".join(
        title_of(state, one.path, one.field)
        + (
            ""
            if one.field == "text"
            else f" {said(one.field, one.was)} -> {said(one.field, one.now)}"
        )
        for one in found
    )


def _briefly(state: DeskState, found: list[Difference]) -> str:
    sends = {bus_in(split_path(one.path)[1]) for one in found} - {""}
    words = []
    for path, field, _, now in found:
        kind = kind_of_row(path) or _KINDS[LINES]
        if not owners(state, path):
            words.append(path.removeprefix(LINES).replace(".", "/").split("/")[1])
        elif kind.part == "sends":
            words.append(f"{len(sends)} sends" if len(sends) > 1 else title_of(state, path))
        elif path.endswith(StripRow.LOW_CUT):
            cut = state.row(path)
            words.append(f"low cut {cut['freqHz']:.0f} Hz" if cut.get(rows.ON) else "low cut off")
        elif kind.part in ("preamp", "fader", "mute", "groups"):
            words.append(f"{title_of(state, path, field)} {said(field, now)}")
        else:
            words.append(kind.title or "other settings")
    return ", ".join(dict.fromkeys(words))


def _order(state: DeskState) -> Callable[[Difference], int]:
    places = {strip: place for place, strip in enumerate(state.strips())}
    return lambda one: places.get(next(iter(owners(state, one.path)), ""), len(places))


def _is_same(field: str, one: Any, other: Any, roughly: bool) -> bool:
    if field == "text":
        return same_tokens(one, other or "")
    if type(one) not in (int, float) or type(other) not in (int, float):
        return bool(one == other)
    if not roughly:
        return math.isclose(one, other, abs_tol=1e-6)
    if field in ("position", rows.LEVEL):
        return math.isclose(one, other, abs_tol=0.0032)
    if field.lower().endswith("db"):
        return math.isclose(one, other, abs_tol=0.26)
    return math.isclose(one, other, rel_tol=0.06 if "Ms" in field else 0.026, abs_tol=0.011)
