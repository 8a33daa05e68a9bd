"""The tools that work on one song. Each runs inside an `Edit` that it neither opens nor ends."""

from backline.opendaw.v1 import (
    devices_pb2,
    notes_pb2,
    project_pb2,
    regions_pb2,
    song_pb2,
    tracks_pb2,
)
from backline_opendaw.devices.parameters import tidy
from backline_opendaw.editing import checking, timeline
from backline_opendaw.editing.audio import AudioChange, change_audio
from backline_opendaw.editing.deleting import delete
from backline_opendaw.editing.devices import DeviceChange, change_device
from backline_opendaw.editing.kit import PadChange, change_kit
from backline_opendaw.editing.params import get_params, set_params
from backline_opendaw.editing.parts import Part, Reading, read_part, write_part
from backline_opendaw.editing.tracks import MixChange, TrackChange, change_track, mix
from backline_opendaw.notation import (
    MeterMap,
    drum_name,
    format_grid,
    format_length,
    format_notes,
    format_position,
    pitch_name,
)
from backline_opendaw.project.edit import Edit
from backline_opendaw.serving import messages
from backline_opendaw.serving.messages import decoded, encoded, plain, scalar, track_message
from backline_service.errors import InvalidArgument


async def daw_read(edit: Edit, request: project_pb2.DawReadRequest) -> project_pb2.DawReadResponse:
    song, include = edit.song, set(request.include)
    response = project_pb2.DawReadResponse(
        project=edit.project,
        bars=song.meter.bar_at(song.end - 1),
        seconds=round(song.tempo.seconds_at(song.end), 3),
        warnings=checking.silences(edit, checking.missing_samples(edit)),
        **messages.timeline_fields(song),
    )
    for track in [song.track(name) for name in request.select] or song.tracks:
        shown = track_message(song, track)
        if "regions" in include:
            shown.regions.extend(messages.region_message(song, track, r) for r in track.regions)
        if "pads" in include:
            shown.pads.extend(map(messages.pad_message, track.pads))
        for device in track.devices if include & {"devices", "params"} else ():
            params = (
                edit.catalog.of(device.type).shown(device.values) if "params" in include else {}
            )
            shown.devices.append(messages.device_message(track, device, params))
        response.tracks.append(shown)
    return response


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
        await timeline.change_markers(edit, markers, replace="markers" in cleared)
    fields = messages.timeline_fields(edit.song)
    return tracks_pb2.DawTimelineResponse(project=edit.project, **fields)


async def daw_tracks(
    edit: Edit, request: tracks_pb2.DawTracksRequest
) -> tracks_pb2.DawTracksResponse:
    before = {track.id for track in edit.song.tracks}
    changed = [await change_track(edit, plain(TrackChange, item)) for item in request.items]
    tracks = [edit.song.latest(track) for track in {each.id: each for each in changed}.values()]
    return tracks_pb2.DawTracksResponse(
        project=edit.project,
        tracks=[track_message(edit.song, track) for track in tracks],
        created=[track.name for track in tracks if track.id not in before],
    )


async def daw_mix(edit: Edit, request: tracks_pb2.DawMixRequest) -> tracks_pb2.DawMixResponse:
    strips = [
        song_pb2.Strip(
            track=each.name, db=scalar(each.db), pan=tidy(each.pan), mute=each.mute, solo=each.solo
        )
        for each in await mix(edit, [plain(MixChange, item) for item in request.items])
    ]
    return tracks_pb2.DawMixResponse(project=edit.project, tracks=strips)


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
        regions=messages.region_messages(edit.song, ids),
        warnings=dict.fromkeys(warning for part in written for warning in part.warnings),
    )


async def daw_notes_read(
    edit: Edit, request: notes_pb2.DawNotesReadRequest
) -> notes_pb2.DawNotesReadResponse:
    response = notes_pb2.DawNotesReadResponse(project=edit.project)
    for target in dict.fromkeys(request.targets):
        reading = await read_part(edit, target, request.where.range, request.where.pitches)
        response.parts.append(_read_part(reading, edit.song.meter, request.format))
        response.warnings.extend(reading.warnings)
    return response


def _read_part(reading: Reading, meter: MeterMap, wanted: str) -> notes_pb2.ReadPart:
    notes, drums = reading.notes, reading.track.is_kit
    part = notes_pb2.ReadPart(target=reading.address, count=len(notes))
    match wanted or ("grid" if drums else "text"):
        case "grid":
            part.grid = format_grid(notes, meter, drums=drums).text
        case "text":
            part.notes = format_notes(notes, meter, drums=drums)
        case _:
            part.events.extend(
                notes_pb2.NoteEvent(
                    at=format_position(note.start, meter),
                    pitch=note.pitch,
                    name=(drum_name if drums else pitch_name)(note.pitch),
                    length=format_length(note.length),
                    velocity=note.velocity,
                    cents=note.cents,
                    chance=None if note.chance == 100 else note.chance,
                )
                for note in notes
            )
    return part


async def daw_devices(
    edit: Edit, request: devices_pb2.DawDevicesRequest
) -> devices_pb2.DawDevicesResponse:
    tracks = {}
    given: dict[str, list[str]] = {}
    for op in request.ops:
        change = plain(DeviceChange, op, params=decoded(op.params))
        track, device_id = await change_device(edit, change)
        tracks[track.id] = track
        given.setdefault(device_id, []).extend(change.params)
    response = devices_pb2.DawDevicesResponse(project=edit.project)
    for track in tracks.values():
        for device in track.devices:
            kind, names = edit.catalog.of(device.type), given.get(device.id, [])
            parameters = [*map(kind.parameter, names), *kind.switches(names)]
            params = {each.name: each.shown(device.values[each.path]) for each in parameters}
            response.devices.append(messages.device_message(track, device, params))
    return response


async def daw_params(
    edit: Edit, request: devices_pb2.DawParamsRequest
) -> devices_pb2.DawParamsResponse:
    if not request.get and not request.set:
        raise InvalidArgument("Give `get`, `set` or both.")
    changed = await set_params(edit, decoded(request.set))
    values = get_params(edit, [*changed, *request.get])
    return devices_pb2.DawParamsResponse(project=edit.project, values=encoded(values))


async def daw_kit(edit: Edit, request: devices_pb2.DawKitRequest) -> devices_pb2.DawKitResponse:
    changes = [plain(PadChange, pad) for pad in request.pads]
    track, pads = await change_kit(edit, request.track, changes)
    return devices_pb2.DawKitResponse(
        project=edit.project, track=track.name, pads=map(messages.pad_message, pads)
    )


async def daw_audio(
    edit: Edit, request: regions_pb2.DawAudioRequest
) -> regions_pb2.DawAudioResponse:
    placed = [await change_audio(edit, plain(AudioChange, item)) for item in request.items]
    regions = messages.region_messages(edit.song, (region for _, region in placed))
    return regions_pb2.DawAudioResponse(project=edit.project, regions=regions)
