"""console_strips beyond the faders: a monitor mix, whole channels, or a snapshot's values."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from backline_console.desk import JsonObject
from backline_console.editing.survey import directory_of
from backline_console.soundcheck.channels import controls_of, details_of, send_of
from backline_service import desk_rows as rows
from backline_service.desk_state import DeskState
from backline_service.errors import NotFound


@dataclass(frozen=True)
class Selection:
    strips: list[str]
    bus: str


def select(state: DeskState, wanted: Sequence[str], to: str) -> Selection:
    """With a bus, the strips that have a send to it."""
    directory = directory_of(state)
    bus = directory.bus(to) if to else ""
    named = list(
        dict.fromkeys(directory.resolve_all(wanted, rows.SOURCE_KINDS if to else ()).values())
    )
    if not bus:
        return Selection(named or state.strips(), "")
    senders = [one for one in named or state.strips() if bus in state.buses_after(one)]
    senders = [one for one in senders if state.send(one, bus)]
    if lacking := [one for one in named if one not in senders]:
        raise NotFound(f"{state.label(lacking[0])} has no send to {state.label(bus)}.")
    return Selection(senders, bus)


def described(state: DeskState, strip: str, bus: str, include: Collection[str]) -> JsonObject:
    """With a bus, the level, mute and pan are those of the send."""
    controls = send_of(state, strip, bus) if bus else controls_of(state, strip)
    under = state.muted_under(strip) + ["its own mute"] * bool(bus and state.is_switched_off(strip))
    known = {"strip": strip, "name": state.name(strip), "muted_under": under}
    return known | controls | details_of(state, strip, include)
