"""What a desk changes by itself when one side of a stereo link is written."""

from backline_console.desk import JsonObject
from backline_service import desk_rows as rows
from backline_service.desk_rows import StripRow, bus_in, send_to, split_path, strip_path
from backline_service.desk_state import DeskState

# Deltas by the path of their row.
Changes = dict[str, JsonObject]

# The rows that a link shares, and the field of /linking that can stop that.
_SHARED: dict[str, str] = {
    StripRow.FADER: "faderMute",
    StripRow.MUTE: "faderMute",
    StripRow.HEAD_AMP: "preamp",
    StripRow.TRIM: "preamp",
    StripRow.LOW_CUT: "preamp",
    StripRow.EQ: "eq",
    **{f"{StripRow.BANDS}/{band}": "eq" for band in range(1, 7)},
    StripRow.GATE: "dynamics",
    StripRow.DYNAMICS: "dynamics",
    StripRow.GROUPS: "",
}


def followers(desk: DeskState, path: str) -> list[str]:
    """The rows that take the same values as this one."""
    strip, row = split_path(path)
    if path.startswith(rows.SOCKET):
        partners = filter(None, map(desk.partner, desk.owners(path)))
        found = [desk.preamp_path(one) for one in partners if _shares(desk, StripRow.HEAD_AMP)]
    elif (bus := bus_in(row)) and row == send_to(bus):
        senders, buses = ([one, *filter(None, [desk.partner(one)])] for one in (strip, bus))
        found = [strip_path(sender, send_to(to)) for sender in senders for to in buses]
    elif row in _SHARED and (partner := desk.partner(strip)) and _shares(desk, row):
        found = [strip_path(partner, row)]
    else:
        found = []
    return [one for one in dict.fromkeys(found) if one and one != path]


def copied_by_linking(desk: DeskState, odd: str) -> list[tuple[str, str]]:
    """Rows of the odd side, each with the row that a new link copies it to. `desk` has the link."""
    paths = [strip_path(odd, row) for row in _SHARED if row != StripRow.HEAD_AMP]
    paths += [strip_path(odd, send_to(bus)) for bus in desk.buses_after(odd)]
    paths += [
        strip_path(one, send_to(odd)) for one in desk.strips() if odd in desk.buses_after(one)
    ]
    paths.append(desk.preamp_path(odd))
    return [(path, to) for path in paths if path and desk.row(path) for to in followers(desk, path)]


def pair_of(strip: str) -> tuple[str, str]:
    """The odd strip and the even one."""
    kind, _, index = strip.partition("/")
    odd = int(index) - 1 + int(index) % 2
    return f"{kind}/{odd}", f"{kind}/{odd + 1}"


def _shares(desk: DeskState, row: str) -> bool:
    return bool(desk.row(rows.LINKING).get(_SHARED[row], True))
