"""A whole channel in an engineer's terms. What is read here can be given to console_setup."""

from collections.abc import Collection, Mapping

from backline_console.desk import JsonObject, flag_in, number_in
from backline_console.editing.survey import band_paths
from backline_service import desk_rows as rows
from backline_service.desk_routes import send_db
from backline_service.desk_rows import ON, StripRow
from backline_service.desk_state import FLOOR_DB, DeskState, level_db

# The tools' names for the rows' fields.
_TIMES = {"attack_ms": "attackMs", "hold_ms": "holdMs", "release_ms": "releaseMs"}
GATE = {ON: ON, "threshold_db": "thresholdDb", "range_db": "rangeDb", **_TIMES}
COMP = {ON: ON, "threshold_db": "thresholdDb", "ratio": "ratio", "makeup_db": "makeupDb", **_TIMES}
BAND = {"type": "type", "freq_hz": "freqHz", "gain_db": "gainDb", "q": "q"}
PREAMP = {"gain_db": "gainDb", "phantom": "phantom"}
TAPS = {"pre": rows.PRE_FADER, "post": rows.POST_FADER, "group": rows.GROUP_TAP}


def controls_of(state: DeskState, strip: str) -> JsonObject:
    fader = state.of(strip, StripRow.FADER)
    return {
        "db": round(level_db(fader), 1) + 0.0 if fader else None,
        "mute": flag_in(state.of(strip, StripRow.MUTE), "individual"),
        "pan": number_in(state.of(strip, StripRow.PAN), "pan"),
    }


def send_of(state: DeskState, strip: str, bus: str) -> JsonObject:
    """Empty if it has none. A pan counts only on a linked pair of buses."""
    send = state.send(strip, bus)
    pan = state.of(strip, f"{rows.send_to(bus)}/pan") if state.partner(bus) else {}
    tap = send.get("tap")
    return send and {
        "db": round(level_db(send), 1) + 0.0 if rows.LEVEL in send else None,
        "mute": not send[ON] if ON in send else None,
        "pan": number_in(pan, "pan"),
        "tap": tap and next((word for word in TAPS if TAPS[word] == tap), "pre"),
    }


def details_of(state: DeskState, strip: str, include: Collection[str]) -> JsonObject:
    parts = {"preamp": _preamp, "eq": _eq, "gate": _gate, "comp": _comp}
    parts |= {"sends": _sends, "groups": _groups}
    chosen = (part for name, part in parts.items() if name in include or "all" in include)
    return {name: value for part in chosen for name, value in part(state, strip).items()}


def _preamp(state: DeskState, strip: str) -> JsonObject:
    if rows.kind_of(strip) != rows.INPUT:
        return {}
    path, low_cut = state.preamp_path(strip), state.of(strip, StripRow.LOW_CUT)
    return {
        **_renamed(state.row(path) if path else {}, PREAMP),
        "socket": state.of(strip, StripRow.SOURCE).get("socket"),
        "shares_socket": [state.label(one) for one in state.owners(path) if one != strip],
        "hpf_hz": (low_cut["freqHz"] if low_cut.get(ON) else 0) if low_cut else None,
        "polarity": state.of(strip, StripRow.POLARITY).get("inverted"),
    }


def _eq(state: DeskState, strip: str) -> JsonObject:
    bands = enumerate(map(state.row, band_paths(state, strip)), 1)
    return {
        "eq_on": state.of(strip, StripRow.EQ).get(ON),
        "eq": [{"band": number} | _renamed(band, BAND) for number, band in bands],
    }


def _gate(state: DeskState, strip: str) -> JsonObject:
    return {"gate": _renamed(state.of(strip, StripRow.GATE), GATE) or None}


def _comp(state: DeskState, strip: str) -> JsonObject:
    return {"comp": _renamed(state.of(strip, StripRow.DYNAMICS), COMP) or None}


def _sends(state: DeskState, strip: str) -> JsonObject:
    """Those that are up, muted or not."""
    names = [state.name(bus) for bus in state.strips(*rows.BUS_KINDS)]
    return {
        "sends": [
            {"to": name if name and names.count(name) == 1 else bus} | send_of(state, strip, bus)
            for bus in state.buses_after(strip)
            if (send := state.send(strip, bus))
            and send_db(send if rows.kind_of(bus) == rows.MAIN_BUS else send | {ON: True})
            > FLOOR_DB
            for name in [state.name(bus)]
        ]
    }


def _groups(state: DeskState, strip: str) -> JsonObject:
    return {
        "dca": [state.name(dca) or dca for dca in state.dcas(strip)],
        "mute_groups": state.of(strip, StripRow.GROUPS).get("muteGroups"),
        "link": state.of(strip, StripRow.LINK).get("linked"),
    }


def _renamed(state: JsonObject, names: Mapping[str, str]) -> JsonObject:
    return {ours: state[theirs] for ours, theirs in names.items() if theirs in state}
