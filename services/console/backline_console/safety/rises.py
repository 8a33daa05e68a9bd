"""Which levels some writes raise, and whether that would be heard."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache

from backline_console.editing.parts import title_of
from backline_service import desk_rows as rows
from backline_service.desk_routes import (
    Routes,
    follows_fader,
    output_label,
    send_db,
    source_of,
    tapped,
)
from backline_service.desk_rows import StripRow, bus_in, kind_of, split_path
from backline_service.desk_state import FLOOR_DB, SHUT_DB, DeskState

LARGE_DB = 12
# A desk's own steps must not tip a level over a limit.
SLACK_DB = 0.05


@dataclass(frozen=True)
class Rise:
    strip: str
    # `gain`, `fader`, `send`, `output`, or `other`.
    kind: str
    label: str
    was: float
    now: float
    bus: str = ""

    def exceeds(self, step_db: float) -> bool:
        return self.now - self.was > step_db + SLACK_DB

    def __str__(self) -> str:
        return f"{self.label} from {round(self.was, 1) + 0:g} to {round(self.now, 1) + 0:g} dB"


def rises(before: DeskState, after: DeskState) -> list[Rise]:
    found = (rise for path in after.changes for rise in _changes(before, after, path))
    return list(dict.fromkeys(rise for rise in found if rise.exceeds(0)))


def heard(after: DeskState, found: list[Rise], live: Collection[str] | None) -> list[Rise]:
    """Those with a signal on an open route. `live` has the strips whose meters show one."""
    routes = Routes(after)

    @cache
    def is_fed(strip: str) -> bool:
        if live is None or strip in live:
            return True
        senders = (one for one in after.strips() if strip in after.buses_after(one) and is_fed(one))
        hops = [hop for one in senders if (hop := routes.hop(one, strip))]
        return any(hop.is_open(after) for hop in hops)

    return [
        rise
        for rise in found
        if rise.now > SHUT_DB
        and is_fed(rise.strip)
        and any(
            route.is_open(after)
            for route in routes.of(rise.strip)
            if (not rise.bus or route.passes(rise.bus))
            and (rise.kind != "fader" or route.hops[0].follows_fader)
        )
    ]


def _changes(before: DeskState, after: DeskState, path: str) -> Iterator[Rise]:
    (strip, row), delta = split_path(path), after.changes[path]
    was, now = before.row(path), after.row(path)

    def rise(kind: str, field: str, levels: tuple[float, float], strip: str = strip) -> Rise:
        label = f"{after.label(strip)} {title_of(after, path, field)}"
        return Rise(strip, kind, label, *levels, bus_in(row))

    if row in (StripRow.FADER, StripRow.GROUPS):
        is_dca = kind_of(strip) == rows.DCA
        members = [
            one for one in after.strips(*rows.BUS_KINDS) if is_dca and strip in after.dcas(one)
        ]
        for one in (strip, *members):
            yield Rise(one, "fader", after.label(one), before.gain_db(one), after.gain_db(one))
    elif bus_in(row) and delta.keys() & {rows.LEVEL, "tap"}:
        with_fader = follows_fader(was) != follows_fader(now)
        levels = (_send_db(state, path, with_fader) for state in (before, after))
        yield rise("send", "", (next(levels), next(levels)))
    elif path.startswith(rows.OUTPUTS) and "/" in (source := source_of(now)):
        levels = (_output_db(state, path) for state in (before, after))
        label = f"{output_label(path.removeprefix(rows.OUTPUTS)[1:])} ({after.label(source)})"
        yield Rise(source, "output", label, next(levels), next(levels))
    elif path.startswith(rows.SOCKET) or row == StripRow.HEAD_AMP:
        if "gainDb" in delta:
            owner = next(iter(after.owners(path)), "")
            label = f"{after.label(owner) if owner else path} gain"
            yield Rise(owner, "gain", label, was["gainDb"], now["gainDb"])
    elif row == StripRow.DYNAMICS and "makeupDb" in now:
        levels = (state["makeupDb"] if state.get(rows.ON) else 0 for state in (was, now))
        yield rise("other", "makeupDb", (next(levels), next(levels)))
    elif row == StripRow.TRIM or row.startswith(StripRow.BANDS):
        for field in delta.keys() & {"db", "gainDb"}:
            yield rise("other", field, (was[field], now[field]))


def _send_db(state: DeskState, path: str, with_fader: bool) -> float:
    """As if switched on: like a mute, that switch is no step."""
    send = state.row(path) | {rows.ON: True, "groupOn": True}
    level = send_db(send)
    if with_fader and follows_fader(send) and level > FLOOR_DB:
        return max(FLOOR_DB, level + state.gain_db(split_path(path)[0]))
    return level


def _output_db(state: DeskState, path: str) -> float:
    output = state.row(path)
    if "/" not in (source := source_of(output)):
        return FLOOR_DB
    return state.gain_db(source) if tapped(source, output).follows_fader else 0
