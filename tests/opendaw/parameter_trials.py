"""Renders every parameter of a device at two values, to find those that change no sample."""

import numpy as np
import soundfile

from tests.opendaw.daw_client import RATE, Song
from tests.opendaw.produced_songs import rendered
from tests.opendaw.soundfont_file import write_soundfont

NOTES = "1|1 C4 1/8 v70\n1|1.25 E4 1/8 v110\n1|2 G4+C5 1/16 v90\n1|2.5 A3 1/4"
# What must be on, or away from its default, before other parameters can be heard.
SET_UP = {
    "Vaporisateur": {
        "oscillator2.volume": -9, "unisonCount": "3", "lfo.targetTune": 0.05, "lfo.rate": 8,
        "voicingMode": "mono", "release": 0.05, "noise.volume": 0, "noise.hold": 0.1,
    },
    "Neon": {"lineSelect": "1+2'", "vibrato.depth": 50, "vibrato.rate": 70}
    | {"voicingMode": "mono", "line2.wave1": "Square"}
    | {f"envelope{x}.end": 8 for x in range(1, 7)}
    | {f"envelope{x}.sustain": 0 for x in range(1, 7)}
    | {f"envelope{x}.rate{y}": 88 for x in range(1, 7) for y in range(1, 9)}
    | {f"envelope{x}.rate{y}": 99 for x in (1, 4) for y in range(1, 9)}
    | {f"envelope{x}.level{y}": 60 + 30 * (y % 2) for x in range(1, 7) for y in range(1, 9)},
    "Noise": {"sustain": 0.5, "decay": 0.2},
    "Cubed": {"cutoff": 0.4, "resonance": 0.5, "envMod": 0.5},
    "Compressor": {"threshold": -30, "ratio": 6, "attack": 20, "release": 200},
    "Gate": {"threshold": -22, "hold": 5, "release": 20, "floor": -30},
    "Delay": {"delayMusical": "1/32", "preSyncTimeLeft": "1/64", "lfoDepth": 5},
    "Revamp": {
        f"{band}.enabled": True
        for band in ("lowShelf", "lowBell", "midBell", "highBell", "highShelf", "lowPass")
    },
    "StereoTool": {"panning": 0.4},
    "Fold": {"drive": 20},
    "Waveshaper": {"inputGain": 25},
    "Crusher": {"bits": 6},
    "Maximizer": {"threshold": -20},
    "DeEsser": {"threshold": -25},
    "Autotune": {"key": "D#"},
    "Vocoder": {"modulatorSource": "self"},
    "Arpeggio": {"rateIndex": "1/32", "numOctaves": 2},
    "Velocity": {"magnetStrength": 0.5, "randomAmount": 0.5},
    "Zeitgeist": {"groove.amount": 0.7},
    "PlayfieldSample": {"gate": "On"},
}  # fmt: skip
FILES = {"Nano": "trial.wav", "Convolver": "trial.wav", "Soundfont": "trial.sf2"}
# A container is heard only through what is in it.
HOLDERS = {
    "AudioEffectComposite": ["Tried"],
    "FrequencySplit": ["Tried.Low Mid", "Tried.High"],
}
AT_ONCE = 40


def unheard_parameters(rack, device):
    """`device` is its catalog entry."""
    time = np.arange(RATE) / RATE
    noise = np.random.default_rng(0).normal(0, 0.05, (RATE, 2))
    voice = 0.3 * np.sin(2 * np.pi * 270 * time)[:, None] + noise
    soundfile.write(rack.workspace / "trial.wav", voice * np.exp(-12 * (time % 0.3))[:, None], RATE)
    write_soundfont(rack.workspace / "trial.sf2")
    set_up, unheard = SET_UP.get(device["name"], {}), []
    for first in range(0, len(device["params"]), AT_ONCE):
        params, song = device["params"][first : first + AT_ONCE], Song(rack)
        prefix = _build(song, device)
        if set_up:
            song.params(set={f"0/{prefix}{name}": value for name, value in set_up.items()})
        song.tracks(items=[{"name": str(at + 1), "copy_of": "0"} for at in range(len(params))])
        values = {
            f"{at}/{prefix}{each['name']}": _other(each, set_up.get(each["name"], each["default"]))
            for at, each in enumerate(params, 1)
        }
        song.params(set=values)
        stems = {x["track"]: song.frames(x) for x in rendered(song, stems=True, range="0s-1.5s")}
        assert np.abs(stems["0"]).max() > 1e-4, f"{device['name']} is silent"
        unheard += [
            each["name"]
            for at, each in enumerate(params, 1)
            if np.abs(stems[str(at)] - stems["0"]).max() < 1e-6
        ]
    return unheard


def _build(song, device):
    """Makes the track `0`, and gives what its parameters' names start with."""
    name, kind = device["name"], device["kind"]
    file = {"file": FILES[name]} if name in FILES else {}
    if name == "Tape" or (kind == "effect" and name != "Expression"):
        song.audio(items=[{"file": "trial.wav", "track": "0"}])
    elif kind == "pad":
        song.kit(track="0", pads=[{"note": x, "file": "trial.wav"} for x in (36, 38)])
        song.params(set={"0/snare.exclude": True})
        song.write("0", notes="1|1 kick 1/8\n1|1.5 kick 1/4\n1|2 snare 1/8\n1|3 kick 1/32")
        return "kick."
    else:
        song.add("0", "violin" if name == "Sampled" else "Vaporisateur", notes=NOTES)
    if kind != "instrument":
        song.device_op("0", "add", type=name, name="Tried", **file)
        for holder in HOLDERS.get(name, ()):
            song.device_op("0", "add", type="Crusher", into=holder, params={"bits": 4})
        return "Tried."
    if name not in ("Tape", "Sampled"):
        song.device_op("0", "replace", type=name, **file)
    return ""


def _other(parameter, value):
    if isinstance(value, bool):
        return not value
    if parameter["name"] == "gate":
        return "Off"
    if "min" not in parameter:
        return next(each for each in reversed(parameter["choices"]) if each != value)
    if parameter["name"] == "presetIndex":
        return 1
    low, high = parameter["min"], parameter["max"]
    is_high = value != "-inf" and value > (low + high) / 2
    other = low + (high - low) * (0.3 if is_high else 0.85)
    return round(other) if parameter.get("integer") else round(other, 3)
