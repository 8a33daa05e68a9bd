"""Turns a snapshot into values for the rows of the desk at hand, which may be another desk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from backline_console.desk import JsonObject
from backline_console.editing.parts import owners, part_of, settings_in
from backline_console.editing.survey import directory_of
from backline_console.osc.scene import LINES
from backline_console.rows.mirroring import Changes, pair_of
from backline_console.soundcheck.snapshots import Snapshot
from backline_console.travels import FADER_LAW
from backline_service import desk_rows as rows
from backline_service.desk_routes import send_db
from backline_service.desk_rows import ON, StripRow, bus_in, kind_of, split_path, strip_path
from backline_service.desk_state import FLOOR_DB, DeskState, level_db, listed
from backline_service.errors import NotFound
from backline_service.workspace import fold_name

# What another desk may lack without its sounding much different.
_FINE_POINTS = ("holdMs", "slope", "mode", "groupOn")


@dataclass
class Match:
    by_name: bool
    wanted: Changes = field(default_factory=dict)
    # Whole strips and parts that found no place, in sentences.
    unplaced: list[str] = field(default_factory=list)


def match(
    snapshot: Snapshot, present: Snapshot, strips: Sequence[str], parts: Sequence[str], how: str
) -> Match:
    """`how` is `name`, `position`, or empty to tell from the two desks."""
    then, now = snapshot.state, present.state
    pairs = _by_name(then, now)
    has_moved = any(old != new for old, new in pairs.items())
    is_elsewhere = snapshot.console not in ("", present.console) and has_moved
    by_name = how == "name" or (not how and (snapshot.desk != present.desk or is_elsewhere))
    if not by_name:
        pairs = {strip: strip for strip in then.strips() if strip in now.strips()}
    chosen = _chosen(then, now, pairs, strips)
    result = Match(by_name)
    in_place = not by_name and snapshot.desk == present.desk
    for path, state in snapshot.all_rows.items():
        if not (settings := settings_in(path, state)) or (parts and part_of(path) not in parts):
            continue
        bus = bus_in(split_path(path)[1])
        if in_place and not chosen:
            result.wanted[path] = settings
        elif part_of(path) != "routing" and (in_place or not path.startswith(LINES)):
            for strip in owners(then, path):
                if strip in pairs and (not chosen or {strip, bus} & chosen):
                    result.wanted |= _carried(then, now, pairs, strip, path, settings)
    if in_place:
        lacking = [path for path in result.wanted if not now.row(path)]
        result.wanted = {path: one for path, one in result.wanted.items() if now.row(path)}
        gone = [then.label(one) for one in then.strips() if one not in pairs]
        if gone or lacking:
            result.unplaced.append(f"This desk lacks {listed(gone or lacking)}.")
        return result
    lost = [s for s in then.strips() if s not in pairs and then.name(s).strip()]
    if lost := [strip for strip in lost if not chosen or strip in chosen]:
        names = listed([f"{then.label(strip)} ({strip})" for strip in lost], 64)
        result.unplaced.append(f"No one strip of this desk matches {names}.")
    apart = [one for one in pairs if then.partner(one) and not _stays_a_pair(one, pairs)]
    if (not parts or "link" in parts) and (
        apart := [s for s in apart if not chosen or s in chosen]
    ):
        names = listed([then.label(strip) for strip in apart], 64)
        result.unplaced.append(f"No stereo link for {names}: the two sides are no pair here.")
    if not strips and (not parts or {"routing", "other"} & set(parts)):
        result.unplaced.append("Routing, effects and inserts are not carried to another desk.")
    return result


def _by_name(then: DeskState, now: DeskState) -> dict[str, str]:
    """Strips of one kind with one name. Namesakes pair up in order, if there are as many."""

    def index(state: DeskState) -> dict[tuple[str, str], list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        for strip in state.strips():
            is_fixed = strip == rows.MAIN or kind_of(strip) == rows.MUTE_GROUP
            if name := strip if is_fixed else " ".join(fold_name(state.name(strip)).split()):
                found.setdefault((kind_of(strip), name), []).append(strip)
        return found

    here = index(now)
    return {
        old: new
        for name, strips in index(then).items()
        if len(here.get(name, [])) == len(strips)
        for old, new in zip(strips, here[name], strict=True)
    }


def _chosen(
    then: DeskState, now: DeskState, pairs: dict[str, str], strips: Sequence[str]
) -> set[str]:
    """The snapshot's keys for these strips, which may go by their present names."""
    chosen, back = set(), {new: old for old, new in pairs.items()}
    for text in strips:
        try:
            chosen.add(back[directory_of(now).resolve(text)])
        except (NotFound, KeyError):
            chosen.add(directory_of(then).resolve(text))
    return chosen


def _carried(
    then: DeskState,
    now: DeskState,
    pairs: dict[str, str],
    strip: str,
    path: str,
    settings: JsonObject,
) -> Iterator[tuple[str, JsonObject]]:
    row, new = split_path(path)[1], pairs[strip]
    target = path if path.startswith(LINES) else strip_path(new, row)
    if path == then.preamp_path(strip):
        target = now.preamp_path(new) or strip_path(new, StripRow.HEAD_AMP)
    elif bus := bus_in(row):
        if bus not in pairs or ("pan" in settings and not then.partner(bus)):
            return
        target = strip_path(new, row.replace(bus, pairs[bus], 1))
        if "pan" not in settings:
            settings = _send(then.row(path), now.row(target), settings)
    elif row == StripRow.NAME and fold_name(settings["name"]) in ("", fold_name(now.name(new))):
        return
    elif row == StripRow.GROUPS:
        dcas = [int(pairs[dca].split("/")[1]) for dca in then.dcas(strip) if dca in pairs]
        settings = settings | {"dcas": sorted(dcas)}
    elif row == StripRow.LINK and not _stays_a_pair(strip, pairs):
        settings = {"linked": False}
    elif "position" in settings:
        settings = _levelled(then.row(path), settings, "position")
    here = now.row(target)
    if not here and _is_idle(settings, then.row(path)):
        return
    if settings.get("type") == "vintageBell" and ON in here:
        settings = settings | {"type": "bell"}
    if settings.get(ON) is False and here and ON not in here and "gainDb" in settings:
        settings = settings | {"gainDb": 0}
    spare = [name for name in (*_FINE_POINTS, ON) if here and name not in here]
    yield target, {name: value for name, value in settings.items() if name not in spare}


def _stays_a_pair(strip: str, pairs: dict[str, str]) -> bool:
    return tuple(map(pairs.get, pair_of(strip))) == pair_of(pairs[strip])


def _send(was: JsonObject, here: JsonObject, settings: JsonObject) -> JsonObject:
    """A muted send must not come alive on a desk whose sends have no mute."""
    if "tap" not in was or "tap" not in here:
        settings = {name: settings[name] for name in (ON, rows.LEVEL) if name in settings}
        return settings if rows.LEVEL in was and "tap" not in was else {ON: was.get(ON, True)}
    is_off = was.get(ON) is False or (was["tap"] == rows.GROUP_TAP and send_db(was) <= FLOOR_DB)
    settings = _levelled(was, settings, rows.LEVEL) | {ON: not is_off}
    if was["tap"] == rows.GROUP_TAP:
        settings["groupOn"] = not is_off
    return settings | {rows.LEVEL: 0} if is_off and ON not in here else settings


def _levelled(was: JsonObject, settings: JsonObject, name: str) -> JsonObject:
    """The same level in dB, whatever the first desk's taper."""
    is_ours = abs(FADER_LAW.db_at(settings[name]) - level_db(was)) < 0.02
    return settings if is_ours else settings | {name: FADER_LAW.position_of(level_db(was))}


def _is_idle(settings: JsonObject, state: JsonObject) -> bool:
    """A row that does nothing is no loss."""
    if "type" in settings:
        return not settings["gainDb"] and not settings["type"].endswith("Cut")
    if "tap" in state:
        return send_db(state) <= FLOOR_DB
    return settings.get(ON) is False or not any(settings.values())
