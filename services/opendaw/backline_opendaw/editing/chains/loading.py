"""Gives a device its file: a sample, an impulse response, a soundfont or an amp model."""

import asyncio
import hashlib
import json
import uuid
from dataclasses import asdict
from pathlib import Path

from backline_opendaw.devices.catalog import SAMPLED
from backline_opendaw.editing.mixer.sounds import bare_instrument, set_sound
from backline_opendaw.editing.mixer.tracks import add_track, require_kind
from backline_opendaw.engine.soundfonts import Preset, SoundfontStore
from backline_opendaw.project.edit import Edit, set_values, step, tag
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Device, Pad, Track, TrackKind
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, NotFound, quoted

SOUNDFONT = "Soundfont"
MAX_MODEL_BYTES = 8 * 2**20

_ARCHITECTURES = ("WaveNet", "LSTM", "ConvNet", "Linear", "SlimmableContainer")


async def load_file(edit: Edit, track: Track, device: Device, file: str) -> list[PageStep]:
    path = edit.workspace.readable(file)
    if device.type == SOUNDFONT:
        font = await asyncio.to_thread(SoundfontStore(edit.workspace).add_file, path)
        first = min(font.presets, key=lambda preset: (preset.bank, preset.program))
        loading = step("setSoundfont", device=device.id, file={"id": font.id, "name": font.name})
        # Without the tag, the engine's own player is used, as it was when older songs were mixed.
        choosing = set_values(device.id, {"presetIndex": first.index})
        return [loading, choosing, tag(device.id, exact=True)]
    if device.type == "NeuralAmp":
        model = await asyncio.to_thread(_amp_model, path)
        model_id = uuid.UUID(bytes=hashlib.sha256(model.encode()).digest()[:16], version=4)
        named = {"id": str(model_id), "name": path.stem}
        return [step("setAmpModel", device=device.id, file=named, model=model)]
    if (
        device.script is None
        and device.type != SAMPLED
        and (device.slots or isinstance(device, Pad))
    ):
        return [await load_sample(edit, device.id, file)]
    raise Conflict(
        f"{quoted(track.address(device))} takes no file. Nano, Convolver, Soundfont and NeuralAmp "
        "do, and daw_script loads scripts."
    )


async def load_sample(edit: Edit, box: str, file: str) -> PageStep:
    sample = await asyncio.to_thread(edit.samples.add_file, edit.workspace.readable(file))
    return step("setSample", box=box, sample=asdict(sample))


async def play_soundfont(edit: Edit, name: str, file: str, program: str) -> Track:
    """With a file, the track becomes a Soundfont track, and is made if need be."""
    track = find_named(name, edit.song.tracks)
    if track is None:
        track = await add_track(edit, name, SOUNDFONT) if file else edit.song.track(name)
    require_kind(track, TrackKind.INSTRUMENT, "a soundfont")
    if file and not is_soundfont(track):
        track = await set_sound(edit, track, bare_instrument(edit.catalog.usable(SOUNDFONT)))
    if file and track.instrument:
        track = await edit.change(track, await load_file(edit, track, track.instrument, file))
    if program:
        chosen = _program(await programs(edit, track), program)
        track = await edit.change(
            track, [set_values(track.input_id or "", {"presetIndex": chosen.index})]
        )
    return track


def is_soundfont(track: Track) -> bool:
    return track.instrument is not None and track.instrument.type == SOUNDFONT


async def programs(edit: Edit, track: Track) -> list[Preset]:
    store = SoundfontStore(edit.workspace)
    font = track.instrument.file if track.instrument and is_soundfont(track) else None
    if font is None or not store.has(font.id):
        raise NotFound(
            f"{quoted(track.name)} has no soundfont in this workspace. Give `soundfont`."
        )
    presets = await asyncio.to_thread(store.presets, font.id)
    return sorted(presets, key=lambda preset: (preset.bank, preset.program))


def program_name(preset: Preset) -> str:
    return f"{preset.bank}:{preset.program} {preset.name}"


def _program(presets: list[Preset], text: str) -> Preset:
    wanted = text.strip().casefold()
    for preset in presets:
        names = (preset.name, program_name(preset), f"{preset.bank}:{preset.program}")
        if wanted in (str(preset.program), *(name.casefold() for name in names)):
            return preset
    raise NotFound.among("program", text, map(program_name, presets))


def _amp_model(path: Path) -> str:
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise LimitExceeded(f"An amp model may be at most {MAX_MODEL_BYTES // 2**20} MB.")
    try:
        model = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        model = None
    match model:
        case {"architecture": kind, "config": dict(), "version": str()} if kind in _ARCHITECTURES:
            return json.dumps(model, separators=(",", ":"))
    raise InvalidArgument(f"{quoted(path.name)} is not a Neural Amp Modeler file (.nam).")
