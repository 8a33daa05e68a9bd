"""daw_devices, daw_params, daw_kit, daw_script and daw_presets."""

from backline.opendaw.v1 import devices_pb2 as pb
from backline_music.notation import format_notes
from backline_opendaw.editing.arrangement.automation import overridden
from backline_opendaw.editing.chains import loading, presets, scripts
from backline_opendaw.editing.chains.devices import DeviceChange, change_device
from backline_opendaw.editing.chains.kit import PadChange, change_kit
from backline_opendaw.editing.chains.params import Control, control_at, get_params, set_params
from backline_opendaw.editing.chains.slicing import Slicing, slice_onto_pads
from backline_opendaw.inspection.validation import (
    idle_devices,
    missing_samples,
    silences,
    undone_ducking,
    unheard,
)
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Track
from backline_opendaw.serving import messages
from backline_opendaw.serving.catalog_tool import parameter_message
from backline_opendaw.serving.messages import decoded, encoded, plain
from backline_service.errors import InvalidArgument


async def daw_devices(edit: Edit, request: pb.DawDevicesRequest) -> pb.DawDevicesResponse:
    tracks = {}
    given: dict[str, list[str]] = {}
    for op in request.ops:
        change = plain(DeviceChange, op, params=decoded(op.params))
        track, device_id = await change_device(edit, change)
        tracks[track.id] = track
        given.setdefault(device_id, []).extend(change.params)
    response = pb.DawDevicesResponse(project=edit.project)
    for track in map(edit.song.latest, tracks.values()):
        for device in (*track.devices, *track.nested, *(x for x in track.pads if x.id in given)):
            kind, names = edit.type_of(device), given.get(device.id, [])
            parameters = [*map(kind.parameter, names), *kind.switches(names)]
            params = {each.name: each.shown(device.values[each.path]) for each in parameters}
            for each in map(kind.parameter, names):
                response.warnings.extend(unheard(Control(track, device, each), [params[each.name]]))
            response.devices.append(messages.device_message(edit.song, track, device, params))
        response.warnings.extend(idle_devices(edit, track))
    return response


async def daw_params(edit: Edit, request: pb.DawParamsRequest) -> pb.DawParamsResponse:
    if not request.get and not request.set:
        raise InvalidArgument("Give `get`, `set` or both.")
    changed = await set_params(edit, decoded(request.set))
    values = get_params(edit, [*changed, *request.get])
    controls = [control_at(edit, address) for address in changed]
    warnings = overridden(controls) + [x for each in controls for x in unheard(each, [each.value])]
    warnings += dict.fromkeys(
        warning
        for each in controls
        if each.device.type == "Compressor"
        for warning in undone_ducking(each.track)
    )
    return pb.DawParamsResponse(project=edit.project, values=encoded(values), warnings=warnings)


async def daw_kit(edit: Edit, request: pb.DawKitRequest) -> pb.DawKitResponse:
    present = find_named(request.track, edit.song.tracks)
    if request.pads and (request.soundfont or request.program):
        raise InvalidArgument("A track plays either pads or a soundfont.")
    if request.HasField("slice"):
        if request.pads or request.soundfont or request.program:
            raise InvalidArgument("Give slice alone, and change its pads in the next call.")
        return await _sliced(edit, request)
    lists_programs = present and loading.is_soundfont(present) and not request.pads
    if request.soundfont or request.program or lists_programs:
        track = await loading.play_soundfont(
            edit, request.track, request.soundfont, request.program
        )
        return await _soundfont(edit, track, with_programs=not request.program)
    changes = [plain(PadChange, pad) for pad in request.pads]
    track, pads = await change_kit(edit, request.track, changes)
    return pb.DawKitResponse(
        project=edit.project, track=track.name, pads=map(messages.pad_message, pads)
    )


async def _sliced(edit: Edit, request: pb.DawKitRequest) -> pb.DawKitResponse:
    sliced = await slice_onto_pads(edit, request.track, plain(Slicing, request.slice))
    made = {note.pitch for note in sliced.notes}
    return pb.DawKitResponse(
        project=edit.project,
        track=sliced.track.name,
        pads=(messages.pad_message(pad) for pad in sliced.track.pads if pad.note in made),
        notes=format_notes(sliced.notes, edit.song.meter, drums=True),
        warnings=sliced.warnings,
    )


async def _soundfont(edit: Edit, track: Track, *, with_programs: bool) -> pb.DawKitResponse:
    names = {each.index: loading.program_name(each) for each in await loading.programs(edit, track)}
    assert track.instrument and track.instrument.file
    return pb.DawKitResponse(
        project=edit.project,
        track=track.name,
        soundfont=track.instrument.file.name,
        program=names.get(int(track.instrument.values["presetIndex"]), ""),
        programs=names.values() if with_programs else (),
    )


async def daw_script(edit: Edit, request: pb.DawScriptRequest) -> pb.DawScriptResponse:
    if request.HasField("code") and request.file:
        raise InvalidArgument("Give either code or file.")
    if request.file:
        await scripts.set_code(
            edit, request.device, await scripts.read_script_file(edit, request.file)
        )
    elif request.HasField("code"):
        await scripts.set_code(edit, request.device, request.code)
    await scripts.set_samples(edit, request.device, request.samples)
    track, device = scripts.script_device(edit, request.device)
    reads = not (request.file or request.HasField("code") or request.samples)
    return pb.DawScriptResponse(
        project=edit.project,
        device=track.address(device),
        type=device.type,
        code=await edit.ask("readScript", device=device.id) if reads else None,
        params=map(parameter_message, device.declared),
        values=encoded(edit.type_of(device).shown(device.values)),
        samples={slot.name: slot.sample.name if slot.sample else "" for slot in device.slots},
    )


async def daw_presets(edit: Edit, request: pb.DawPresetsRequest) -> pb.DawPresetsResponse:
    wanted = presets.PresetRequest(
        request.action, request.target, request.name, request.file, request.scope
    )
    response = pb.DawPresetsResponse(project=edit.project)
    if request.action == "apply":
        preset, tracks, warnings = await presets.apply(edit, wanted)
        response.tracks.extend(messages.track_message(edit.song, track) for track in tracks)
        response.warnings.extend([*warnings, *silences(edit, missing_samples(edit))])
        shown = [preset]
    elif request.action == "save":
        shown = [await presets.save(edit, wanted)]
        response.warnings.extend(shown[0].warnings)
    else:
        shown = presets.listed(edit.workspace, request.scope)
    for each in shown:
        response.presets.add(
            name=each.name,
            scope=each.scope,
            path=edit.workspace.relative(each.path) if each.path else "",
            description=each.stock.description if each.stock else "",
        )
    return response
