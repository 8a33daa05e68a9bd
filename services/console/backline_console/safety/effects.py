"""What else a write does, and why it will not be heard."""

from collections import defaultdict
from collections.abc import Iterator

from backline_console.desk import JsonObject
from backline_console.editing.imagining import true_path
from backline_console.editing.parts import title_of
from backline_console.rows.mirroring import Changes, followers, pair_of
from backline_service import desk_rows as rows
from backline_service.desk_routes import Routes, follows_fader, output_label
from backline_service.desk_rows import (
    ON,
    StripRow,
    bus_in,
    kind_of,
    send_to,
    split_path,
    strip_path,
)
from backline_service.desk_state import FLOOR_DB, SHUT_DB, DeskState, level_db, listed

# A strip, and what is so about it.
Note = tuple[str, str]

_SWITCHED: dict[str, str] = {
    StripRow.GATE: "gate",
    StripRow.DYNAMICS: "compressor",
    StripRow.LOW_CUT: "low cut",
}
# Rows that a stereo link may leave to each side.
_EITHER_SIDE = (StripRow.PAN, StripRow.POLARITY, StripRow.FADER, StripRow.MUTE)


def side_effects(before: DeskState, after: DeskState, changes: Changes) -> list[str]:
    """One sentence for each thing that is so, with all the strips that it is so about."""
    written = {true_path(before, path): delta for path, delta in changes.items()}
    subjects: dict[str, list[str]] = defaultdict(list)
    for path, delta in written.items():
        if not before.row(path):
            continue
        notes = [
            *_others_changed(before, after, path, written),
            *_unheard(before, after, path, delta),
        ]
        for strip, fact in notes:
            subjects[fact].append(after.label(strip))
    return [f"{_capital(listed(names, 4))}: {fact}." for fact, names in subjects.items()]


def _others_changed(
    before: DeskState, after: DeskState, path: str, written: Changes
) -> Iterator[Note]:
    (strip, row), delta = split_path(path), written[path]
    owners, bus = after.owners(path), bus_in(row)
    if path.startswith(rows.SOCKET) and len(owners) > 1:
        socket = path.removeprefix(f"{rows.SOCKET}/")
        yield from (
            (one, f"on one socket, {socket}, so gain and 48 V change for all") for one in owners
        )
    if "phantom" in delta and delta["phantom"] != before.row(path).get("phantom"):
        live = (one for one in owners if not after.is_muted(one))
        yield from ((one, "not muted, and switching 48 V can thump") for one in live)
    if row == StripRow.NAME and (name := after.name(strip)) and name != before.name(strip):
        namesakes = [one for one in after.strips() if after.name(one) == name]
        if len(namesakes) > 1:
            yield strip, f"the name of {listed(namesakes)}, so calls and cues must give the key"
    if row == StripRow.LINK and delta.get("linked") and not before.partner(strip):
        odd, even = pair_of(strip)
        yield (
            even,
            f"takes the settings of {after.label(odd)} as they are linked, and is panned apart",
        )
    if "tap" in delta and (other := before.row(path).get("sharesTapWith")):
        is_asked = "tap" in written.get(strip_path(strip, send_to(other)), {})
        if not is_asked and delta["tap"] != before.send(strip, other).get("tap"):
            fact = f"{after.label(bus)} shares its tap with {after.label(other)}"
            yield strip, f"{fact}, so the send to {after.label(other)} is now {delta['tap']} too"
    following = followers(after, path)
    if any(one not in written for one in following):
        for one in filter(after.partner, filter(None, (*owners[:1], bus))):
            yield one, f"linked to {after.label(after.partner(one))}, which follows"
    partner = after.partner(strip) if row in _EITHER_SIDE and not following else ""
    if partner and strip_path(partner, row) not in written:
        yield strip, f"linked to {after.label(partner)}, which keeps its own {row}"


def _unheard(before: DeskState, after: DeskState, path: str, delta: JsonObject) -> Iterator[Note]:
    (strip, row), state = split_path(path), after.row(path)
    if row == StripRow.TRIM:
        source = after.of(strip, StripRow.SOURCE)
        if source.get("trimmed") is False:
            yield strip, "on an analogue input, where trim does nothing. Set gain_db instead"
    elif row.startswith(f"{StripRow.BANDS}/"):
        eq = after.of(strip, StripRow.EQ)
        if eq.get(ON) is False:
            yield strip, "the EQ is bypassed, so this is not heard until eq_on is set"
        elif eq.get("mode", "parametric") != "parametric":
            yield strip, "the graphic EQ is in use, so its parametric bands are not heard"
        elif state.get(ON) is False and ON not in delta:
            yield strip, f"{title_of(after, path)} is switched off, so this is not heard"
    elif row in _SWITCHED and state.get(ON) is False and ON not in delta:
        yield strip, f"the {_SWITCHED[row]} is off, so this is not heard"
    elif row in (StripRow.FADER, StripRow.MUTE) and kind_of(strip) not in (
        rows.DCA,
        rows.MUTE_GROUP,
    ):
        is_being_muted = after.changes.get(strip_path(strip, StripRow.MUTE), {}).get("individual")
        if not is_being_muted and after.fader_db(strip) >= before.fader_db(strip):
            yield from _shut(
                after, strip, with_fader=row == StripRow.MUTE or bool(after.dcas(strip))
            )
        yield from _bypassed(after, strip, row)
    elif row == StripRow.GROUPS and not before.is_muted(strip):
        yield from _shut(after, strip, with_fader=before.gain_db(strip) > SHUT_DB)
    elif bus := bus_in(row):
        yield from _unheard_send(after, strip, bus, delta)


def _unheard_send(after: DeskState, strip: str, bus: str, delta: JsonObject) -> Iterator[Note]:
    send, to = after.send(strip, bus), after.label(bus)
    if "pan" in delta:
        if not after.partner(bus):
            yield bus, "a mono bus, so a send's pan does nothing until it is linked"
        return
    if send.get("tap") == rows.GROUP_TAP:
        if rows.LEVEL in delta:
            yield strip, f"a subgroup send to {to}, whose level is believed to be ignored"
    elif level_db(send) <= FLOOR_DB:
        if delta.get(ON):
            yield strip, f"the send to {to} is fully down, so nothing is heard"
        return
    if delta.get(ON) is False or not delta.keys() & {rows.LEVEL, ON}:
        return
    if send.get(ON) is False:
        yield strip, f"the send to {to} is muted, so nothing is heard"
    yield from _shut(after, strip, with_fader=follows_fader(send))
    onward = Routes(after).of(bus)
    if not onward and kind_of(bus) != rows.FX_SEND and not _feeds_an_effect(after, bus):
        yield bus, "patched to no output, so nothing is heard"
    elif not any(route.hops[0].is_open(after) for route in onward):
        yield from _shut(after, bus, with_fader=True)


def _shut(state: DeskState, strip: str, *, with_fader: bool) -> Iterator[Note]:
    if under := state.muted_under(strip):
        yield strip, f"muted by {listed(under)}, so nothing is heard"
    elif state.is_muted(strip):
        yield strip, "muted, so nothing is heard"
    elif with_fader and state.gain_db(strip) <= SHUT_DB:
        down = [state.label(dca) for dca in state.dcas(strip) if state.fader_db(dca) <= SHUT_DB]
        yield strip, f"{listed(down) or 'the fader'} is down, so nothing is heard after the fader"


def _bypassed(state: DeskState, strip: str, row: str) -> Iterator[Note]:
    if kind_of(strip) not in rows.BUS_KINDS:
        return
    early = [
        output_label(route.output)
        for route in Routes(state).ending_at(strip)
        if not (
            route.hops[0].follows_fader if row == StripRow.FADER else route.hops[0].follows_mute
        )
    ]
    if early:
        yield strip, f"{listed(early)} is tapped before the {row}, and sounds as it did"


def _feeds_an_effect(state: DeskState, bus: str) -> bool:
    returns = state.strips(rows.FX_RETURN)
    return bus in [state.of(one, StripRow.SOURCE).get("socket") for one in returns]


def _capital(text: str) -> str:
    return text.replace("the main", "The main", 1) if text.startswith("the main") else text
