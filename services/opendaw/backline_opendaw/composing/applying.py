"""Carries a plan out: tempo, tracks, notes and markers."""

from collections.abc import Iterator, Sequence

from backline_music.notation import format_range, parse_key
from backline_opendaw.composing import writing
from backline_opendaw.composing.listening import is_all_it_plays, players, sound_of
from backline_opendaw.composing.plans import Composition, TrackPart
from backline_opendaw.editing.arrangement import timeline
from backline_opendaw.editing.mixer.tracks import TrackChange, change_track
from backline_opendaw.project.edit import TIMELINE, Edit, step
from backline_opendaw.project.song import Song, Track
from backline_service.errors import quoted


async def compose(edit: Edit, plan: Composition) -> list[str]:
    """Gives warnings."""
    if plan.meter.changes != edit.song.meter.changes:
        await timeline.set_meter(edit, plan.meter)
    at = plan.span.start if edit.song.end else 0
    if plan.bpm and plan.bpm != edit.song.tempo.bpm_at(at):
        await timeline.change_tempo(edit, [timeline.TempoPoint(at, plan.bpm)], replace=False)
    restyles = plan.wish.is_ensemble and plan.wish.settings.flag("restyle")
    if plan.wish.key and (restyles or not edit.song.key):
        await timeline.set_key(edit, parse_key(plan.wish.key))
    warnings = []
    for line in plan.lines:
        track = await _track(edit, plan, line)
        if plan.wish.kind != "euclid":
            await writing.clear(edit, track, plan.span)
        for name, pattern in line.patterns:
            warnings += await writing.add(edit, track, pattern, name)
    if plan.wish.kind == "song":
        await _mark_sections(edit, plan)
        if any(r.start >= plan.span.end for track in players(edit.song) for r in track.regions):
            last = plan.meter.bar_at(plan.span.end - 1)
            warnings.append(f"Earlier notes go on after the song's last bar, which is {last}.")
    return warnings


async def restate_key(edit: Edit, plans: Sequence[Composition]) -> None:
    """A song that was written anew in another key is in that key."""
    keys = {plan.key for plan in plans if plan.key and plan.wish.key}
    notes = (note for plan in plans for line in plan.lines for note in line.notes)
    if len(keys) == 1 and edit.song.key not in keys and await is_all_it_plays(edit, notes):
        await timeline.set_key(edit, *keys)


def sound_after(song: Song, plan: Composition, line: TrackPart) -> str:
    track, settings = line.where.existing(song), plan.wish.settings
    keeps_its_own = "sound" not in settings and not settings.flag("restyle")
    return sound_of(track) if track and keeps_its_own else line.player.sound


def cautions(song: Song, plan: Composition) -> Iterator[str]:
    """Where the result will not be quite what was asked for."""
    if not plan.lines:
        yield "None of those roles plays in those sections, so no notes are written."
    for line in plan.lines:
        if not line.notes:
            yield f"{quoted(line.where.track)} gets no notes in these bars."
    if plan.offset_db:
        louder = plan.offset_db > 0
        yield (
            f"New tracks are {abs(plan.offset_db):g} dB {'louder' if louder else 'quieter'} than "
            "usual, to suit the song." + " Render with lufs, or it may clip." * louder
        )
    if not plan.sections or plan.wish.kind == "euclid":
        return
    style, meter = plan.sections[0].passage.style, plan.meter
    bars = range(meter.bar_at(plan.span.start), meter.bar_at(plan.span.end))
    if any(str(meter.signature_of(bar)) != style.meter for bar in bars):
        yield (
            f"The style {style.name} is in {style.meter}, so its patterns were cut or repeated to "
            f"fit {format_range(plan.span, meter)}."
        )
    kept = [line for line in plan.lines if sound_after(song, plan, line) != line.player.sound]
    if kept and plan.wish.is_ensemble:
        yield (
            f"Sounds were kept on {', '.join(quoted(line.where.track) for line in kept)}. The "
            "option `restyle` gives tracks the style's sounds and levels, and the song its tempo."
        )


async def _track(edit: Edit, plan: Composition, line: TrackPart) -> Track:
    track, settings = line.where.existing(edit.song), plan.wish.settings
    if not track or settings.flag("restyle"):
        return await writing.seat(edit, line.where.track, line.player, plan.offset_db)
    if "sound" in settings:
        return await change_track(edit, TrackChange(track.name, sound=line.player.sound))
    return track


async def _mark_sections(edit: Edit, plan: Composition) -> None:
    inside = [m for m in edit.song.timeline.markers if plan.span.start <= m.at < plan.span.end]
    await edit.apply([step("removeMarker", marker=marker.id) for marker in inside], TIMELINE)
    passages = (section.passage for section in plan.sections)
    starts = [(passage.span.start, passage.section.name.title()) for passage in passages]
    await timeline.change_markers(edit, starts, replace=False)
