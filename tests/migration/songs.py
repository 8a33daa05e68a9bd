"""The files and projects that the table's examples work on."""

import json
import zipfile

import mido
import numpy as np
import soundfile

from tests.opendaw.daw_client import RATE, Song, write_tone

TONES_HZ = {"vocal": 440, "hum": 110}
TONE_PEAK = 0.25
LOOP_HITS_S = (0.25, 0.75, 1.5)


def write_files(folder):
    for name, hz in TONES_HZ.items():
        write_tone(folder / f"{name}.wav", hz, seconds=2, peak=TONE_PEAK)
    write_tone(folder / "cowbell.wav", hz=800, seconds=0.2)
    burst = np.random.default_rng(0).uniform(-0.5, 0.5, 4800) * np.linspace(1, 0, 4800) ** 4
    loop = np.zeros(2 * RATE)
    for seconds in LOOP_HITS_S:
        loop[round(seconds * RATE) :][: len(burst)] = burst
    soundfile.write(folder / "loop.wav", loop, RATE)
    riff = [
        mido.Message(kind, note=note, velocity=90, time=ticks)
        for note in (62, 65)
        for kind, ticks in (("note_on", 0), ("note_off", 480))
    ]
    named = mido.MidiTrack([mido.MetaMessage("track_name", name="Riff"), *riff])
    mido.MidiFile(tracks=[named]).save(folder / "riff.mid")
    for name, weight in (("clean", 1.0), ("quiet", 0.5)):
        config = {"receptive_field": 1, "bias": False}
        model = {"version": "0.5.4", "architecture": "Linear", "config": config}
        (folder / f"{name}.nam").write_text(json.dumps({**model, "weights": [weight]}))


def band(rack):
    """Four bars, with something of every kind on the timeline."""
    song = Song(rack, "Band")
    song.timeline(
        tempo=[{"bpm": 120}, {"at": "5|1", "bpm": 60}],
        meter=[{"at": "5|1", "sig": "3/4"}, {"at": "9|1", "sig": "7/8"}],
        markers=[{"at": "1|1", "name": "Verse"}, {"at": "3|1", "name": "Chorus"}],
    )
    song.tracks(
        items=[
            {"name": "Bass", "sound": "Vaporisateur"},
            {"name": "Keys", "sound": "Vaporisateur"},
            {"name": "Verb", "kind": "bus"},
            {"name": "Echo", "kind": "bus"},
        ]
    )
    song.mix(items=[{"track": "Bass", "db": -4, "pan": 0.25}])
    song.route(items=[{"from": "Keys", "to": "Verb", "kind": "send", "db": -12}])
    song.device_op("Bass", "add", type="Compressor", params={"ratio": 4})
    song.write("Bass/Verse", notes="1|1 C2 1/2 v90; 1|3 G2 1/4 v80; 1|4.25 A2 1/8 v70")
    song.write("Bass/Chorus", at="3|1", notes="F2 1/1")
    song.write("Keys/Hook", notes="E4 1/2 G4")
    song.region_op("Keys/Hook", "copy", linked=True, name="Hook again")
    song.region_op("Keys/Spare", "create", at="4|1", length="1bar", lane=2)
    song.audio(
        items=[
            {"file": "vocal.wav", "track": "Vocal", "fades": {"in": "1/4", "out": "1/8"}},
            {"file": "hum.wav", "track": "Vocal", "at": "3|1"},
            {"file": "loop.wav", "track": "Loop", "warp": warp(0, 0.75, 2)},
        ]
    )
    song.clips(items=[{"track": "Bass", "name": "Idea", "from": "Bass/Verse"}])
    sweep = [("1|1", 200), ("2|1", 800), ("3|1", 3200)]
    points = [{"at": at, "value": hz} for at, hz in sweep]
    song.automate(lanes=[{"address": "Bass/cutoff", "points": points}])


def warp(*seconds):
    return [{"at": at, "seconds": x} for at, x in zip(("1|1", "1|3", "2|1"), seconds, strict=True)]


def devices(rack):
    song = Song(rack, "Devices")
    sounds = {"Synth": "Vaporisateur", "Guitar": "Vaporisateur", "Drone": "Apparat"}
    song.tracks(items=[{"name": name, "sound": sound} for name, sound in sounds.items()])
    song.write("Synth", notes="A4 1/1")
    song.kit(track="Drums", pads=[{"name": "snare", "file": "cowbell.wav", "semitones": 3}])
    chains = {
        "Synth": "Arpeggio Compressor Delay",
        "Guitar": "NeuralAmp Crusher Fold Waveshaper Revamp Tidal Vocoder StereoTool",
        "Drone": "Werkstatt Modular",
    }
    ops = [
        {"track": track, "op": "add", "type": kind}
        for track, kinds in chains.items()
        for kind in kinds.split()
    ]
    ops += [
        {"track": "Drone", "op": "add", "type": f"Module{kind}", "name": kind, "into": "Modular"}
        for kind in ("Gain", "Delay")
    ]
    ops += [
        {"track": "Drone", "op": "wire", "name": "Gain", "to": "Delay"},
        {"track": "Guitar", "op": "set", "name": "NeuralAmp", "file": "clean.nam"},
    ]
    song.devices(ops=ops)
    song.params(set={"Synth/cutoff": 900, "Synth/Delay.feedback": 0.3, "Synth/Arpeggio.gate": 0.5})
    song.script(device="Drone/instrument", code=DRONE, samples={"hit": "cowbell.wav"})
    song.presets(action="save", target="Synth", name="Lead", scope="track")
    song.presets(action="save", target="Synth/Delay", file="slapback.odp")
    with zipfile.ZipFile(rack.workspace / "slapback.opb", "w") as bundle:
        bundle.writestr("version", "1")
        bundle.writestr("meta.json", json.dumps({"name": "Slapback", "category": "audio-effect"}))
        bundle.write(rack.workspace / "slapback.odp", "preset.odp")


DRONE = """// @param depth 0.25 0 1
// @sample hit
class Processor { noteOn() {} noteOff() {} process() {} }"""


def tones(rack):
    """Two seconds of sines, whose renders can be checked by pitch and level."""
    song = Song(rack, "Tones")
    song.audio(
        items=[{"file": "vocal.wav", "track": "Vocal"}, {"file": "hum.wav", "track": "Bass"}]
    )
    song.device_op("Vocal", "add", type="StereoTool", params={"volume": -6})
    song.export(path="tones.dawproject")
    (rack.workspace / song.export(path="tones.od")["path"]).rename(rack.workspace / "tones.odaw")


SONGS = {"Band": band, "Devices": devices, "Tones": tones}
