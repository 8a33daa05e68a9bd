"""The tools for the timeline, tracks and notes."""

from backline.opendaw.v1 import (
    notes_pb2,
    song_pb2,
    tracks_pb2,
)
from backline_music.notation import (
    Key,
    MeterMap,
    format_grid,
    format_length,
    format_notes,
    format_position,
    note_names,
    parse_key,
)
from backline_opendaw.composing.listening import spelling_key
from backline_opendaw.devices.catalog import STRIP
from backline_opendaw.devices.parameters import tidy
from backline_opendaw.editing.arrangement import timeline
from backline_opendaw.editing.arrangement.automation import overridden
from backline_opendaw.editing.arrangement.parts import Part, PartNotes, read_part, write_part
from backline_opendaw.editing.chains.params import Control
from backline_opendaw.editing.deleting import delete
from backline_opendaw.editing.mixer.freezing import set_frozen
from backline_opendaw.editing.mixer.lanes import LaneSetting, change_lanes, compact
from backline_opendaw.editing.mixer.sounds import stand_in_warnings
from backline_opendaw.editing.mixer.tracks import MixChange, TrackChange, change_track, mix
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Track
from backline_opendaw.serving import messages
from backline_opendaw.serving.messages import plain, scalar, track_message
from backline_opendaw.serving.region_messages import region_messages
from backline_service.errors import InvalidArgument


async def daw_timeline(
    edit: Edit, request: tracks_pb2.DawTimelineRequest
) -> tracks_pb2.DawTimelineResponse:
    given = {name for name in ("meter", "tempo", "markers") if getattr(request, name)}
    if request.mode == "replace" and not given:
        raise InvalidArgument("There is nothing to replace with. To empty a list, use `clear`.")
    cleared = set(request.clear) | (given if request.mode == "replace" else set())
    changed = given | cleared
    # In this order, because positions are counted in the new bars and seconds.
    if "meter" in changed:
        meters = [(each.at, each.sig) for each in request.meter]
        await timeline.change_meter(edit, meters, replace="meter" in cleared)
    if "tempo" in changed:
        points = [
            timeline.TempoPoint(timeline.position(edit, each.at), each.bpm, each.ramp)
            for each in request.tempo
        ]
        await timeline.change_tempo(edit, points, replace="tempo" in cleared)
    if "markers" in changed:
        markers = [(timeline.position(edit, each.at), each.name) for each in request.markers]
        pairs = zip(markers, request.markers, strict=True)
        plays = {at: each.repeats for (at, _), each in pairs if each.HasField("repeats")}
        await timeline.change_markers(edit, markers, replace="markers" in cleared, plays=plays)
    if request.HasField("key"):
        await timeline.set_key(edit, parse_key(request.key) if request.key.strip() else None)
    if request.swing or request.swing_grid:
        now = edit.song.timeline
        await timeline.set_swing(
            edit, request.swing or now.swing, request.swing_grid or now.swing_grid
        )
    if request.tuning_hz:
        await timeline.set_tuning(edit, request.tuning_hz)
    fields = messages.timeline_fields(edit.song)
    return tracks_pb2.DawTimelineResponse(project=edit.project, **fields)


async def daw_tracks(
    edit: Edit, request: tracks_pb2.DawTracksRequest
) -> tracks_pb2.DawTracksResponse:
    before = {track.id for track in edit.song.tracks}
    changed = [await _change_track(edit, item) for item in request.items]
    tracks = [edit.song.latest(track) for track in {each.id: each for each in changed}.values()]
    return tracks_pb2.DawTracksResponse(
        project=edit.project,
        tracks=[track_message(edit.song, track) for track in tracks],
        created=[track.name for track in tracks if track.id not in before],
        warnings=stand_in_warnings(tracks),
    )


async def _change_track(edit: Edit, item: tracks_pb2.TrackItem) -> Track:
    """Thawing comes first and freezing last, so that one item can also change the sound."""
    if (item.HasField("frozen") or item.lanes or item.compact) and not (
        item.kind or item.sound or item.copy_of
    ):
        # These are meant for a track that exists, so a mistyped name must not make one.
        edit.song.track(item.name)
    thaws = item.HasField("frozen") and not item.frozen
    if thaws and (present := find_named(item.name, edit.song.tracks)):
        await set_frozen(edit, present, False)
    track = await change_track(edit, plain(TrackChange, item))
    track = await change_lanes(edit, track, [plain(LaneSetting, each) for each in item.lanes])
    track = await compact(edit, track) if item.compact else track
    return await set_frozen(edit, track, item.frozen) if item.HasField("frozen") else track


async def daw_mix(edit: Edit, request: tracks_pb2.DawMixRequest) -> tracks_pb2.DawMixResponse:
    strips = [
        song_pb2.Strip(
            track=each.name, db=scalar(each.db), pan=tidy(each.pan), mute=each.mute, solo=each.solo
        )
        for each in await mix(edit, [plain(MixChange, item) for item in request.items])
    ]
    moved = (
        Control(track := edit.song.track(item.track), track.strip, parameter)
        for item in request.items
        for parameter in edit.catalog.of(STRIP).parameters
        if item.HasField(parameter.name) or (parameter.name == "db" and item.HasField("by_db"))  # type: ignore[arg-type]
    )
    return tracks_pb2.DawMixResponse(
        project=edit.project, tracks=strips, warnings=overridden(moved)
    )


async def daw_delete(
    edit: Edit, request: tracks_pb2.DawDeleteRequest
) -> tracks_pb2.DawDeleteResponse:
    deleted = await delete(edit, request.targets)
    return tracks_pb2.DawDeleteResponse(project=edit.project, deleted=deleted)


async def daw_notes_write(
    edit: Edit, request: notes_pb2.DawNotesWriteRequest
) -> notes_pb2.DawNotesWriteResponse:
    written = [await write_part(edit, plain(Part, part)) for part in request.parts]
    ids = (region for part in written for region in part.region_ids)
    return notes_pb2.DawNotesWriteResponse(
        project=edit.project,
        regions=region_messages(edit.song, ids),
        warnings=dict.fromkeys(warning for part in written for warning in part.warnings),
    )


async def daw_notes_read(
    edit: Edit, request: notes_pb2.DawNotesReadRequest
) -> notes_pb2.DawNotesReadResponse:
    response = notes_pb2.DawNotesReadResponse(project=edit.project)
    for target in dict.fromkeys(request.targets):
        where = request.where
        reading = await read_part(edit, target, where.range, where.pitches, held=where.held)
        key = await spelling_key(edit.song, reading.track, reading.notes)
        response.parts.append(_read_part(reading, edit.song.meter, key, request.format))
        response.warnings.extend(reading.warnings)
    return response


def _read_part(
    reading: PartNotes, meter: MeterMap, key: Key | None, wanted: str
) -> notes_pb2.ReadPart:
    notes, drums = reading.notes, reading.track.is_kit
    part = notes_pb2.ReadPart(target=reading.address, count=len(notes))
    match wanted or ("grid" if drums else "text"):
        case "grid":
            part.grid = format_grid(notes, meter, drums=drums, key=key).text
        case "text":
            part.notes = format_notes(notes, meter, drums=drums, key=key)
        case _:
            part.events.extend(
                notes_pb2.NoteEvent(
                    at=format_position(note.start, meter),
                    pitch=note.pitch,
                    name=name,
                    length=format_length(note.length),
                    velocity=note.velocity,
                    cents=note.cents,
                    chance=None if note.chance == 100 else note.chance,
                )
                for note, name in zip(notes, note_names(notes, key, drums=drums), strict=True)
            )
    return part
