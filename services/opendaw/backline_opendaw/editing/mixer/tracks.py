"""Creating, copying, renaming and ordering tracks, and their mixer strips."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import uuid4

from backline_opendaw.devices.catalog import KIT, TAPE
from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.mixer.colors import parse_hue
from backline_opendaw.editing.mixer.sounds import (
    DEFAULT_SOUND,
    choose_sound,
    named_sound,
    set_sound,
)
from backline_opendaw.project.edit import Edit, set_values, step, tag
from backline_opendaw.project.names import checked_name, find_named
from backline_opendaw.project.song import Track, TrackKind
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, quoted

MAX_TRACKS = 256
FADER_RANGE_DB = (-96.0, 6.0)

_LANE_TYPES = {TrackKind.INSTRUMENT: 1, TrackKind.AUDIO: 2}


@dataclass(frozen=True)
class TrackChange:
    name: str
    kind: str = ""
    sound: str = ""
    copy_of: str = ""
    rename: str | None = None
    after: str = ""
    color: str = ""


@dataclass(frozen=True)
class MixChange:
    track: str
    db: float | None = None
    by_db: float | None = None
    pan: float | None = None
    mute: bool | None = None
    solo: bool | None = None


async def change_track(edit: Edit, change: TrackChange) -> Track:
    sound = choose_sound(change.sound, edit.catalog) if change.sound else None
    track = find_named(change.name, edit.song.tracks)
    if track and change.copy_of:
        raise Conflict(f"{quoted(track.name)} exists already. Give the copy a new name.")
    if change.copy_of:
        track = await _copy(edit, edit.song.track(change.copy_of), change.name)
    elif track or change.rename is not None:
        track = edit.song.track(change.name)
    elif change.kind == TrackKind.AUDIO:
        track = await add_track(edit, change.name, TAPE)
    elif change.kind == TrackKind.BUS:
        track = await add_bus(edit, change.name)
    else:
        # An empty kit is the cheapest instrument to make and to replace.
        track = await add_track(edit, change.name, KIT)
        sound = sound or named_sound(change.name) or named_sound(DEFAULT_SOUND)
    if change.kind and change.kind != track.kind:
        raise Conflict(f"{kind_of(track)}, and that cannot change. Make a new track.")
    if sound:
        require_kind(track, TrackKind.INSTRUMENT, "a sound")
        track = await set_sound(edit, track, sound)
    if change.rename is not None:
        track = await _rename(edit, track, change.rename)
    if change.color:
        track = await _paint(edit, track, parse_hue(change.color))
    if change.after:
        await _place_after(edit, track, edit.song.track(change.after))
    return edit.song.latest(track)


async def add_track(edit: Edit, name: str, instrument: str = "Vaporisateur") -> Track:
    return await _added(edit, step("addTrack", type=instrument, name=checked_name(name, "track")))


async def add_bus(edit: Edit, name: str) -> Track:
    return await _added(edit, step("addBus", name=checked_name(name, "bus")))


def add_lane(track: Track) -> tuple[str, PageStep]:
    lane = str(uuid4())
    return lane, step("addLane", unit=track.id, lane=lane, type=_LANE_TYPES[track.kind])


def open_lane(track: Track) -> tuple[str, list[PageStep]]:
    """The first lane that is heard, and the steps that make one if there is none."""
    heard = (at for at, lane in enumerate(track.lanes, 1) if lane.enabled)
    return numbered_lane(track, next(heard, len(track.lanes) + 1))


def numbered_lane(track: Track, number: int) -> tuple[str, list[PageStep]]:
    """One past the last is a new lane."""
    if number <= len(track.lanes):
        return track.lanes[number - 1].id, []
    if track.kind not in _LANE_TYPES:
        raise Conflict(f"{kind_of(track)}, which has no lanes.")
    if number > len(track.lanes) + 1:
        raise InvalidArgument(f"The next lane of {quoted(track.name)} is {len(track.lanes) + 1}.")
    lane, adding = add_lane(track)
    return lane, [adding]


def kind_of(track: Track) -> str:
    article = {TrackKind.MASTER: "the output", TrackKind.BUS: "a bus"}
    return f"{quoted(track.name)} is {article.get(track.kind, f'an {track.kind} track')}"


def require_kind(track: Track, kind: TrackKind, what: str) -> None:
    if track.kind is not kind:
        raise Conflict(f"{kind_of(track)}, and only an {kind} track takes {what}.")


async def mix(edit: Edit, changes: Sequence[MixChange]) -> list[Track]:
    settings: dict[str, dict[str, Value]] = {}
    for change in changes:
        track = edit.song.track(change.track)
        values = settings.setdefault(track.id, {})
        if change.solo and track.kind is TrackKind.MASTER:
            raise InvalidArgument("The output cannot be soloed. Solo tracks instead.")
        db = _fader(change, float(values.get("volume", track.db)))
        given = {"volume": db, "panning": change.pan, "mute": change.mute, "solo": change.solo}
        values |= {field: value for field, value in given.items() if value is not None}
    await edit.apply([set_values(unit, values) for unit, values in settings.items()], *settings)
    tracks = {track.id: track for track in edit.song.tracks}
    return [tracks[unit] for unit in settings]


def _fader(change: MixChange, present_db: float) -> float | None:
    if change.by_db is None:
        return change.db
    if change.db is not None:
        raise InvalidArgument(f"Give {quoted(change.track)} either db or by_db, not both.")
    low, high = FADER_RANGE_DB
    # A fader that is fully down moves from the bottom of its scale.
    db = round(max(present_db, low) + change.by_db, 4)
    if not low <= db <= high:
        raise InvalidArgument(
            f"That would put {quoted(change.track)} at {db:+g} dB. "
            f"A fader runs from {low:g} to {high:+g} dB."
        )
    return db


async def _added(edit: Edit, adding: PageStep) -> Track:
    before = {track.id for track in edit.song.tracks}
    if len(before) > MAX_TRACKS:
        raise LimitExceeded(f"A project holds at most {MAX_TRACKS} tracks. Delete some first.")
    await edit.apply([adding])
    return next(track for track in edit.song.tracks if track.id not in before)


async def _copy(edit: Edit, source: Track, name: str) -> Track:
    if source.instrument is None:
        raise Conflict(f"{kind_of(source)}, which cannot be copied.")
    return await _rename(edit, await _added(edit, step("copyTrack", unit=source.id)), name)


async def _rename(edit: Edit, track: Track, name: str) -> Track:
    name = checked_name(name, "track")
    if track.kind is TrackKind.MASTER or track.input_id is None:
        raise Conflict(f"{quoted(track.name)} cannot be renamed.")
    if find_named(name, (other for other in edit.song.tracks if other.id != track.id)):
        raise Conflict(f"There is already a track {quoted(name)}. Choose another name.")
    return await edit.change(track, [set_values(track.input_id, {"label": name})])


async def _paint(edit: Edit, track: Track, hue: int) -> Track:
    steps = [tag(track.id, hue=hue)]
    # The app colours buses, and no other tracks.
    if track.kind is TrackKind.BUS and track.input_id:
        steps.append(set_values(track.input_id, {"color": f"hsl({hue}, 100%, 60%)"}))
    return await edit.change(track, steps)


async def _place_after(edit: Edit, track: Track, anchor: Track) -> None:
    for each in (track, anchor):
        if each.instrument is None and not track.kind is anchor.kind is TrackKind.BUS:
            raise Conflict(f"{kind_of(each)}, whose place is after all the tracks.")
    if anchor.id != track.id:
        order = [each.id for each in edit.song.tracks if each.id != track.id]
        order.insert(order.index(anchor.id) + 1, track.id)
        await edit.apply([step("order", boxes=order)])
