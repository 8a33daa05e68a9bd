"""The bank's kits, with each drum played once into a sample, so that it is an ordinary pad."""

from pathlib import Path

import numpy as np
import soxr

from backline_audio.files import Samples
from backline_music.midi.general_midi import KIT_BANK
from backline_music.notation import drum_name
from backline_opendaw.engine.samples import Sample, SampleStore, stamp
from backline_opendaw.engine.sf2 import Gen, Sf2File, Zone
from backline_opendaw.sounds.kits import Kit

RATE = 48_000
MAX_SECONDS = 5
# A pad has one layer. It is the one for this velocity, and there it is as loud as the bank has it.
VELOCITY = 100
# The Sampled instrument's own gain.
GAIN = 0.4

_known: dict[tuple[object, ...], dict[int, Sample]] = {}


def bank_pads(store: SampleStore, font: Path, kit: Kit) -> dict[int, Sample]:
    """By note. This blocks."""
    key = font, stamp(font), kit.name
    if key not in _known or not all(store.has(each.id) for each in _known[key].values()):
        file = Sf2File(font)
        place = file.places.get((KIT_BANK, kit.program or 0), file.places.get((KIT_BANK, 0)))
        zones = [] if place is None else file.zones(place)
        zones = [zone for zone in zones if zone.velocities[0] <= VELOCITY <= zone.velocities[1]]
        _known[key] = {
            note: store.add_audio(f"{kit.name}/{drum_name(note)}", _mixed(layers), RATE)
            for note in range(128)
            if (layers := [_hit(file, x, note) for x in zones if x.keys[0] <= note <= x.keys[1]])
        }
    return _known[key]


def _hit(file: Sf2File, zone: Zone, note: int) -> Samples:
    """With its tuning, level, envelope and pan, as if the key were held. Filters are left out."""
    gens = zone.generators
    cents = gens[Gen.SCALE_TUNING] * (note - gens[Gen.ROOT_KEY])
    cents += 100 * gens[Gen.COARSE_TUNE] + gens[Gen.FINE_TUNE]
    rate = zone.rate * 2 ** (min(max(cents, -4800), 4800) / 1200)
    attack, hold, decay = (2 ** (gens[gen] / 1200) for gen in (Gen.ATTACK, Gen.HOLD, Gen.DECAY))
    places = np.arange(zone.start, zone.end)
    if int(gens[Gen.MODES]) & 1:
        # What would ring for ever is let go after half a second.
        places = zone.start + np.arange(round(MAX_SECONDS * rate))
        looped = zone.loop_start + (places - zone.loop_start) % (zone.loop_end - zone.loop_start)
        places = np.where(places < zone.loop_end, places, looped)
    audio = file.pcm[places[: round(MAX_SECONDS * rate)]] / np.float32(32_768)
    audio = soxr.resample(audio, rate, RATE)
    time = np.arange(len(audio)) / RATE
    down = np.clip((time - attack - hold) / decay, 0, max(gens[Gen.SUSTAIN], 0) / 1000)
    if int(gens[Gen.MODES]) & 1 and gens[Gen.SUSTAIN] < 600:
        down += np.maximum(time - 0.5, 0) / 2 ** (gens[Gen.RELEASE] / 1200)
    level_db = -max(gens[Gen.ATTENUATION], 0) / 10 + 1.5 - max(gens[Gen.RESONANCE], 0) / 20
    shape = np.minimum(time / attack, 1) * 10 ** ((level_db - 96 * down) / 20)
    angle = np.pi / 2 * min(max(0.5 + gens[Gen.PAN] / 1000, 0), 1)
    sides = GAIN * VELOCITY / 127 * np.array([np.cos(angle), np.sin(angle)])
    return np.outer(audio * shape, sides).astype(np.float32)


def _mixed(layers: list[Samples]) -> Samples:
    mix = np.zeros((max(map(len, layers)) + 1, 2), np.float32)
    for layer in layers:
        mix[: len(layer)] += layer
    level = np.abs(mix).max(axis=1)
    mix = mix[: np.flatnonzero(level >= level.max() / 3000)[-1] + 1]
    fade = min(len(mix) // 4, RATE // 20)
    mix[len(mix) - fade :] *= np.linspace(1, 0, fade, dtype=np.float32)[:, None]
    return mix
