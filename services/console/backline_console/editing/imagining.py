"""The desk as it would be after some writes, with all that it changes by itself."""

from backline_console.desk import JsonObject, number_in
from backline_console.rows.mirroring import Changes, copied_by_linking, followers, pair_of
from backline_console.travels import FADER_LAW
from backline_service.desk_rows import LEVEL, StripRow, send_to, split_path, strip_path
from backline_service.desk_state import DeskState


def imagine(before: DeskState, changes: Changes) -> DeskState:
    made: Changes = {}
    after = DeskState(before.row, made)

    def put(path: str, delta: JsonObject) -> None:
        state = before.row(path)
        if taken := {name: delta[name] for name in delta if _is_like(name, delta, state)}:
            position = taken.get("position", taken.get(LEVEL))
            db = {} if position is None else {"db": FADER_LAW.db_at(position)}
            made[path] = made.get(path, {}) | taken | db

    for path, delta in changes.items():
        path = true_path(before, path)
        strip, row = split_path(path)
        if row == StripRow.LINK and isinstance(delta.get("linked"), bool) and before.row(path):
            odd, even = pair_of(strip)
            is_new = delta["linked"] and not after.partner(strip)
            for one, other in ((odd, even), (even, odd)):
                made[strip_path(one, row)] = {"linked": delta["linked"], "partner": other}
            for source, copy in copied_by_linking(after, odd) if is_new else ():
                theirs = after.row(copy)
                own = {
                    name: one for name, one in after.row(source).items() if name != "sharesTapWith"
                }
                put(copy, {name: one for name, one in own.items() if one != theirs.get(name)})
            for one, side in ((odd, -1), (even, 1)) if is_new else ():
                put(strip_path(one, StripRow.PAN), {"pan": side})
            continue
        for one in (path, *followers(after, path)):
            put(one, delta)
            if "tap" in delta and (bus := before.row(one).get("sharesTapWith")):
                put(strip_path(split_path(one)[0], send_to(bus)), {"tap": delta["tap"]})
    return after


def true_path(state: DeskState, path: str) -> str:
    """A strip's headAmp stands for its socket's row."""
    strip, row = split_path(path)
    return state.preamp_path(strip) or path if row == StripRow.HEAD_AMP else path


def _is_like(name: str, delta: JsonObject, state: JsonObject) -> bool:
    """The desk will refuse a field that it lacks, or a value of another type."""
    if number_in(state, name) is not None:
        return number_in(delta, name) is not None
    if isinstance(value := delta[name], list) and not all(type(one) is int for one in value):
        return False
    return name in state and type(value) is type(state[name])
