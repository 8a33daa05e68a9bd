"""Carries a plan out: tempo, tracks, notes and markers."""

from backline_opendaw.editing import timeline
from backline_opendaw.editing.tracks import TrackChange, change_track
from backline_opendaw.music.in_song import writing
from backline_opendaw.music.in_song.listening import sound_of
from backline_opendaw.music.in_song.planning import Line, Plan
from backline_opendaw.notation import format_range
from backline_opendaw.project.edit import TIMELINE, Edit, step
from backline_opendaw.project.song import Song, Track
from backline_service.errors import quoted


async def compose(edit: Edit, plan: Plan) -> list[str]:
    """Gives warnings."""
    if plan.meter.changes != edit.song.meter.changes:
        await timeline.set_meter(edit, plan.meter)
    if plan.bpm:
        await timeline.change_tempo(
            edit,
            [timeline.TempoPoint(plan.span.start if edit.song.end else 0, plan.bpm)],
            replace=False,
        )
    warnings = []
    for line in plan.lines:
        track = await _track(edit, plan, line)
        if plan.kind != "euclid":
            await writing.clear(edit, track, plan.span)
        for name, pattern in line.patterns:
            warnings += await writing.add(edit, track, pattern, name)
    if plan.kind == "song":
        await _mark_sections(edit, plan)
    return warnings


def sound_after(song: Song, plan: Plan, line: Line) -> str:
    track = line.where.existing(song)
    keeps_its_own = "sound" not in plan.settings and not plan.settings.flag("restyle")
    return sound_of(track) if track and keeps_its_own else line.player.sound


def cautions(song: Song, plan: Plan) -> list[str]:
    """Where the result will not be quite the style that was asked for."""
    found = [
        f"{quoted(line.where.track)} has no notes: the chords are silent there."
        for line in plan.lines
        if not line.notes
    ]
    if not plan.sections or plan.kind == "euclid":
        return found
    style = plan.sections[0].passage.style
    if any(
        str(each.passage.meter.signature_of(each.passage.meter.bar_at(bar.start))) != style.meter
        for each in plan.sections
        for bar in each.passage.bars
    ):
        found.append(
            f"The style {style.name} is in {style.meter}, so its patterns were cut or repeated to "
            f"fit {format_range(plan.span, plan.meter)}."
        )
    kept = [line for line in plan.lines if sound_after(song, plan, line) != line.player.sound]
    if kept and plan.kind in ("band", "song"):
        found.append(
            f"{', '.join(quoted(line.where.track) for line in kept)} kept their own sounds. The "
            "option `restyle` gives tracks the style's sounds and levels, and the song its tempo."
        )
    return found


async def _track(edit: Edit, plan: Plan, line: Line) -> Track:
    track = line.where.existing(edit.song)
    if not track or plan.settings.flag("restyle"):
        return await writing.seat(edit, line.where.track, line.player)
    if "sound" in plan.settings:
        return await change_track(edit, TrackChange(track.name, sound=line.player.sound))
    return track


async def _mark_sections(edit: Edit, plan: Plan) -> None:
    inside = [m for m in edit.song.timeline.markers if plan.span.start <= m.at < plan.span.end]
    await edit.apply([step("removeMarker", marker=marker.id) for marker in inside], TIMELINE)
    starts = [
        (each.passage.span.start, each.passage.section.name.title()) for each in plan.sections
    ]
    await timeline.change_markers(edit, starts, replace=False)
