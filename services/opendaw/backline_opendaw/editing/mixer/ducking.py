"""Ducking: one track dips while another sounds.

A duck is an inverted Gate whose floor is the depth, so the depth does not depend on how loud the
key is, as a compressor's would. The Gate's `release` is then the way down, and `attack` the way up.
"""

import asyncio

import numpy as np

from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.mixer.levels import peaks_db
from backline_opendaw.editing.mixer.sounds import add_effect
from backline_opendaw.project.addresses import names_in
from backline_opendaw.project.edit import Edit, point, remove, set_values, tag
from backline_opendaw.project.song import Device, Pad, Track
from backline_service.errors import NotFound, quoted

DEFAULT_DEPTH_DB = 9.0

# Under a drum the music pumps. Under a voice it stays down between words.
_UNDER_A_HIT: dict[str, Value] = {"release": 3, "hold": 30, "attack": 70}
_UNDER_A_LINE: dict[str, Value] = {"release": 15, "hold": 300, "attack": 200}
# How far under its usual peaks a key still counts as sounding.
_HIT_RANGE_DB, _LINE_RANGE_DB = 11, 24
# An instrument has no noise to stay above.
_INSTRUMENT_THRESHOLD_DB = -52.0


def is_duck(device: Device) -> bool:
    return device.type == "Gate" and device.tags.get("duck") is True


async def duck(
    edit: Edit, source: Track, pad: Pad | None, target: Track, depth_db: float | None, pre: bool
) -> None:
    """Adds the duck after the target's effects, or changes the one that this source has there."""
    if (device := _duck_under(source, pad, target)) is None:
        timing = _UNDER_A_HIT if source.is_kit else _UNDER_A_LINE
        values = timing | {"inverse": True, "floor": -DEFAULT_DEPTH_DB}
        name = names_in(target).claim("Duck")
        adding = add_effect(target, "Gate", name, len(target.effects), values)
        device = (await edit.change(target, [adding])).effects[-1]
    level = await asyncio.to_thread(_threshold_db, edit, source, pad, set())
    level += 0 if pre or pad else max(float(source.db), -96)
    values = {"threshold": round(min(max(level, -80), 0), 1)}
    values |= {} if depth_db is None else {"floor": -depth_db}
    tap = pad.id if pad else source.input_id if pre else source.id
    steps = [set_values(device.id, values), point(device.id, "sideChain", tap)]
    await edit.change(target, [*steps, tag(device.id, duck=True)])


async def unduck(edit: Edit, source: Track, pad: Pad | None, target: Track) -> None:
    if (device := _duck_under(source, pad, target)) is None:
        name = source.address(pad) if pad else source.name
        raise NotFound(f"{quoted(target.name)} does not duck under {quoted(name)}.")
    await edit.change(target, [remove(target, device)])


def _duck_under(source: Track, pad: Pad | None, target: Track) -> Device | None:
    wanted = source.id, pad.id if pad else ""
    ducks = filter(is_duck, target.effects)
    return next((x for x in ducks if (key := x.sidechain) and (key.track, key.pad) == wanted), None)


def _threshold_db(edit: Edit, track: Track, pad: Pad | None, passed: set[str]) -> float:
    """From the level of the key's own audio, before its effects and fader. This blocks."""
    if pad:
        peaks = peaks_db(edit.samples, pad.sample, 0, pad.sample.seconds)
        return float(peaks.max(initial=-60)) + float(pad.values["volume"]) - _HIT_RANGE_DB
    feeding = [x for x in edit.song.tracks if x.output == track.id and x.id not in passed]
    if feeding:
        passed.add(track.id)
        return max(_threshold_db(edit, x, None, passed) + float(x.db) for x in feeding)
    files = {x.audio.sample: float(x.audio.gain_db) for x in track.audible_regions if x.audio}
    found = [peaks_db(edit.samples, each, 0, each.seconds) + db for each, db in files.items()]
    levels = np.concatenate([np.empty(0), *found])
    if not (sounding := levels[levels > -90]).size:
        return _INSTRUMENT_THRESHOLD_DB
    noise, usual = np.percentile(np.maximum(levels, -90), 10), np.percentile(sounding, 95)
    return float(min(max(usual - _LINE_RANGE_DB, noise + 6), usual - _HIT_RANGE_DB))
