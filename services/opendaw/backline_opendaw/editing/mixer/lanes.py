"""A track's lanes, which let its regions overlap."""

from collections.abc import Sequence
from dataclasses import dataclass

from backline_opendaw.editing.mixer.tracks import numbered_lane
from backline_opendaw.project.edit import Edit, remove, set_values, step
from backline_opendaw.project.song import Track
from backline_service.errors import InvalidArgument, quoted


@dataclass(frozen=True)
class LaneSetting:
    lane: int
    mute: bool | None = None
    to: int = 0


async def change_lanes(edit: Edit, track: Track, settings: Sequence[LaneSetting]) -> Track:
    for setting in settings:
        lane, steps = numbered_lane(track, setting.lane)
        if setting.mute is not None:
            steps.append(set_values(lane, {"enabled": not setting.mute}))
        if setting.to:
            order = [each.id for each in track.lanes if each.id != lane]
            if setting.to > len(order) + 1:
                raise InvalidArgument(f"{quoted(track.name)} has only {len(order) + 1} lanes.")
            order.insert(setting.to - 1, lane)
            steps.append(step("order", boxes=[*order, *(each.id for each in track.automation)]))
        track = await edit.change(track, steps)
    return track


async def compact(edit: Edit, track: Track) -> Track:
    """Moves each region up to the first lane with room, and removes the lanes left empty."""
    song, steps = edit.song, []
    held = {lane.id: list(lane.regions) for lane in track.lanes}
    for index, lane in enumerate(track.lanes):
        above = [each.id for each in track.lanes[:index] if each.enabled == lane.enabled]
        for region in lane.regions:
            free = (x for x in above if not song.overlapping(held[x], song.span_of(region)))
            if target := next(free, None):
                held[lane.id].remove(region)
                held[target].append(region)
                steps.append(step("moveRegion", region=region.id, lane=target, values={}))
    used = {clip.lane for clip in track.clips} | {lane for lane, regions in held.items() if regions}
    steps += [remove(track, lane) for lane in track.lanes[1:] if lane.id not in used]
    return await edit.change(track, steps)
