"""Devices that play files or scripts, chains inside chains, presets and freezing."""

import json

import numpy as np
import pytest
import soundfile

from tests.opendaw.daw_client import (
    RATE,
    TONE_DB,
    Song,
    level_db,
    near,
    onsets,
    pitch_hz,
    write_tone,
)
from tests.opendaw.soundfont_file import write_soundfont

HALVE = """// @param amount 0.5 0 1 linear
class Processor {
    paramChanged(label, value) { this.amount = value }
    process({src, out}, {s0, s1}) {
        for (const c of [0, 1]) {
            for (let i = s0; i < s1; i++) out[c][i] = src[c][i] * this.amount
        }
    }
}"""


def test_every_device_can_be_added_copied_reset_and_rendered(song):
    song.add("Keys", "Vaporisateur", notes="A4 1/2")
    entries = song.rack.call("daw_catalog", kind="device")["entries"]
    kinds = [each["kind"] for each in entries]
    assert [kinds.count(each) for each in ("instrument", "effect", "note effect")] == [11, 26, 5]
    effects = [each["name"] for each in entries if each["kind"].endswith("effect")]
    song.tracks(items=[{"name": "Twin", "sound": "Neon"}])
    song.devices(ops=[{"track": "Keys", "op": "add", "type": each} for each in effects])
    song.devices(ops=[{"track": "Keys", "op": "copy", "name": x, "to": "Twin"} for x in effects])
    song.devices(ops=[{"track": "Twin", "op": "reset", "name": each} for each in effects])
    assert song.track("Twin")["effects"] == song.track("Keys")["effects"]
    song.params(set={"Keys/Gate.threshold": -80, "Keys/Vocoder.modulatorSource": "self"})
    assert level_db(song.reopened().hear()) > -70


def test_menu_settings_are_parameters_that_cannot_be_automated(song):
    song.add("Keys", "Vaporisateur")
    song.devices(
        ops=[{"track": "Keys", "op": "add", "type": x} for x in ("Fold", "Waveshaper", "Vocoder")]
    )
    wanted = {
        "Keys/Fold.overSampling": "8",
        "Keys/Waveshaper.equation": "tanh",
        "Keys/Vocoder.bandCount": "12",
    }
    assert song.params(set=wanted)["values"] == wanted
    lane = {"address": "Keys/Waveshaper.equation", "points": [{"at": "1", "label": "tanh"}]}
    assert "cannot automate" in song.refused("automate", lanes=[lane])["message"]


def test_neons_level_envelope_is_heard(song):
    song.add("Keys", "Neon", notes="A4 1/2")
    full = level_db(song.hear(), 0.3, 0.9)
    song.params(set={"Keys/envelope3.level1": 50, "Keys/envelope6.level1": 50})
    assert -99 < level_db(song.hear(), 0.3, 0.9) < full - 6


def test_a_sampler_and_a_soundfont_play_their_files(song):
    song.add("Keys", "Vaporisateur", notes="C5 1/2")
    op = {"track": "Keys", "op": "replace", "type": "Nano"}
    assert "silent without" in song.refused("devices", ops=[op])["message"]
    song.devices(ops=[{**op, "file": write_tone(song.rack.workspace / "a.wav", 500, 2)}])
    assert pitch_hz(song.hear(), 0.1, 0.8) == near(1000, 2)
    write_soundfont(song.rack.workspace / "two.sf2")
    assert song.kit(track="Keys", soundfont="two.sf2")["programs"] == ["0:0 Sine", "0:5 Octave"]
    assert song.kit(track="Keys", program="octave")["program"] == "0:5 Octave"
    assert pitch_hz(song.hear(), 0.1, 0.8) == near(1046.5, 3)
    assert song.refused("kit", track="Keys", program="7")["code"] == "not_found"
    assert song.refused("kit", track="Keys", soundfont="gone.sf2")["code"] == "not_found"
    assert "not an SF2" in song.refused("kit", track="Keys", soundfont="a.wav")["message"]


def test_an_impulse_response_delays_and_an_amp_model_scales(song):
    song.tone(seconds=0.2)
    response = np.zeros(RATE)
    response[RATE // 2] = 1
    soundfile.write(song.rack.workspace / "late.wav", response, RATE, "FLOAT")
    params = {"dry": "-inf", "wet": 0, "normalize": False}
    assert (
        "impulse" in song.device_op("Tone", "add", type="Convolver", params=params)["warnings"][0]
    )
    assert "warnings" not in song.device_op("Tone", "set", name="Convolver", file="late.wav")
    assert onsets(song.hear(tail_s=1)) == near([0.5], 0.005)
    config = {"receptive_field": 1, "bias": False}
    model = {"version": "0.5.4", "architecture": "Linear", "config": config, "weights": [0.25]}
    (song.rack.workspace / "quarter.nam").write_text(json.dumps(model))
    song.device_op("Tone", "replace", name="Convolver", type="amp", file="quarter.nam")
    assert level_db(song.hear(), 0.02, 0.15) == near(TONE_DB - 12.04, 0.3)
    op = {"track": "Tone", "op": "set", "name": "amp", "file": "late.wav"}
    assert ".nam" in song.refused("devices", ops=[op])["message"]


def test_effects_go_inside_bands_branches_and_pads(song):
    song.tone(hz=50)
    song.device_op("Tone", "add", type="multiband", name="Split")
    song.params(set={"Tone/Split.Low.solo": True})
    song.device_op("Tone", "add", type="StereoTool", into="Split.Low", params={"volume": -12})
    assert level_db(song.hear(), 0.5, 1.5) == near(TONE_DB - 12, 0.5)
    op = {"track": "Tone", "op": "move", "name": "Split", "into": "Split.High"}
    assert "itself" in song.refused("devices", ops=[op])["message"]
    song.device_op("Tone", "add", type="parallel", name="Both", params={"dry": "-inf", "wet": 0})
    song.device_op("Tone", "move", name="StereoTool", into="Both")
    song.delete(targets=["Tone/Split"])
    song.params(set={"Tone/Both.1.gain": -6})
    assert level_db(song.hear(), 0.5, 1.5) == near(TONE_DB - 18)

    song.delete(targets=["Tone"])
    song.kit(track="Kit", pads=[{"note": 36, "file": write_tone(song.rack.workspace / "pad.wav")}])
    song.device_op("Kit", "add", type="StereoTool", into="kick", params={"volume": -6})
    song.kit(track="Kit", pads=[{"name": "snare", "copy_of": "kick"}])
    song.device_op("Kit", "bypass", name="kick")
    song.write("Kit", notes="1|1 kick 1/2 v127; 1|3 snare")
    frames = song.hear()
    assert (level_db(frames, 0, 0.9) < -99, level_db(frames, 1.1, 1.8)) == (True, near(TONE_DB - 6))


def test_a_modular_keeps_its_patch_and_says_that_it_is_not_played(song):
    song.tone()
    ops = [
        {"op": "add", "type": "Modular"},
        {"op": "add", "type": "ModuleGain", "name": "Trim", "params": {"gain": -6}},
        {"op": "add", "type": "ModuleMultiplier", "name": "Ring"},
        {"op": "unwire", "name": "Modular Input", "to": "Modular Output"},
        {"op": "wire", "name": "Modular Input", "to": "Trim"},
        {"op": "wire", "name": "Trim", "to": "Ring.y"},
    ]
    reply = song.devices(ops=[{"track": "Tone", **op} for op in ops])
    assert reply["devices"][1]["wires"] == ["Modular Input > Trim", "Trim > Ring.y"]
    assert "plays no Modular" in reply["warnings"][0]
    song.params(set={"Tone/Trim.gain": -3})
    song.history(action="undo")
    assert song.params(get=["Tone/Trim"])["values"] == {"Tone/Trim.gain": -6}
    song.delete(targets=["Tone/Ring"])
    assert song.reopened().track("Tone")["devices"][1]["wires"] == ["Modular Input > Trim"]
    assert level_db(song.hear()) == near(TONE_DB)


def test_a_script_declares_parameters_that_are_heard(song):
    song.tone()
    song.device_op("Tone", "add", type="Werkstatt")
    assert level_db(song.hear()) == near(TONE_DB)
    (song.rack.workspace / "halve.js").write_bytes(HALVE.replace("\n", "\r\n").encode("utf-8-sig"))
    reply = song.script(device="Tone/Werkstatt", file="halve.js")
    assert reply["values"] == {"amount": 0.5}
    assert song.script(device="Tone")["code"] == HALVE
    points = [{"at": "1", "value": 0.5}, {"at": "1|3", "value": 0, "curve": "step"}]
    song.automate(lanes=[{"address": "Tone/Werkstatt.amount", "points": points}])
    song.script(device="Tone", code=HALVE + "// Automation outlives an edit.")
    frames = song.hear()
    assert level_db(frames, 0.1, 0.9) == near(TONE_DB - 6.02) and level_db(frames, 1.1) < -99
    assert (
        "only to an Apparat" in song.refused("script", device="Tone", samples={"a": "a"})["message"]
    )


def test_an_instrument_script_plays_its_sample(song):
    song.add("Keys", "Apparat", notes="A4 1/2")
    code = """// @sample bed
    class Processor {
        process(out, {s0, s1}) { out[0].fill(this.samples.bed?.frames[0][0] ?? 0, s0, s1) }
    }"""
    soundfile.write(song.rack.workspace / "bed.wav", np.full(100, 0.125), RATE)
    assert song.script(device="Keys", code=code, samples={"bed": "bed.wav"})["samples"] == {
        "bed": "bed"
    }
    assert level_db(song.hear(), 0.1, 0.9) == near(-18.06)
    assert song.script(device="Keys", samples={"bed": ""})["samples"] == {"bed": ""}
    assert song.refused("script", device="Keys", samples={"bed": "gone.wav"})["code"] == "not_found"


def test_the_example_instrument_and_note_effect_play(song):
    song.add("Keys", "Apparat", notes="A4 1/1")
    song.device_op("Keys", "add", type="Spielwerk")
    song.params(set={"Keys/Spielwerk.transpose": -12})
    assert pitch_hz(song.hear(), 0.2, 1.8) == near(220, 1)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("class Processor {\n  process( {\n}}}", "Line 3: SyntaxError"),
        ("class Processor {\n  process() { missing() }\n}", "Line 2: ReferenceError"),
        ("class Processor { process() { for (;;); } }", "never ends"),
        ("class Processor { process({out}) { out[0][0] = NaN } }", "not a number"),
        ("const nothing = 1", "class named Processor"),
        ("// @param gain 5 0 1\nclass Processor { process() {} }", "Malformed @param"),
    ],
)
def test_a_faulty_script_is_refused_and_the_next_call_works(song, code, words):
    song.device_op("master", "add", type="Werkstatt")
    assert words in song.refused("script", device="master", code=code)["message"]
    assert song.script(device="master", code=HALVE)["values"] == {"amount": 0.5}


def test_a_track_preset_sounds_the_same_in_another_project(song):
    song.add("Drums", "808 kit", grid="kick x...x...")
    song.device_op("Drums", "add", type="Crusher", params={"bits": 5})
    saved = song.presets(action="save", target="Drums", name="Crunché")["presets"][0]
    assert (song.rack.workspace / saved["path"]).is_file()
    other = Song(song.rack)
    other.presets(action="apply", target="Beat", name="crunché")
    other.write("Beat", grid="kick x...x...")
    assert np.allclose(other.hear(), song.hear(), atol=1e-6)


def test_device_chain_and_mix_presets(song):
    song.tracks(items=[{"name": "A", "sound": "Neon"}, {"name": "B", "kind": "bus"}])
    for stock in ("vocal", "drums", "bass", "instrument", "master"):
        effects = song.presets(action="apply", target="A", name=stock)["tracks"][0]["effects"]
    assert effects == ["Revamp", "Compressor", "Maximizer"]
    song.presets(action="save", target="A", file="mine", scope="chain")
    song.presets(action="save", target="A/Maximizer", name="Loud")
    song.presets(action="apply", target="B", file="mine.odp")
    reply = song.presets(action="apply", target="B/Compressor", name="Loud")
    assert reply["tracks"][0]["effects"] == ["Revamp", "Maximizer 2", "Maximizer"]
    song.route(items=[{"from": "A", "to": "B", "kind": "send", "db": -9}])
    song.presets(action="save", name="Balance")
    before = song.state()
    song.params(set={"A/db": -20, "B/mute": True, "A/send:B.db": 0})
    song.presets(action="apply", name="Balance")
    assert song.state() == before
    assert "name a file" in song.refused("presets", action="save", name="../up")["message"]
    for name in ("bad.odp", "bad.json"):
        (song.rack.workspace / name).write_text("[1]")
        target = "A" if name.endswith("odp") else ""
        assert (
            "is not" in song.refused("presets", action="apply", target=target, file=name)["message"]
        )


def test_a_frozen_track_plays_its_recording_and_refuses_changes_to_its_sound(song):
    song.add("Keys", "warm pad", notes="A3 1/2")
    song.mix(items=[{"track": "Keys", "db": -6, "pan": 0.5}])
    live = song.hear(tail_s=1)
    stored = set(song.rack.workspace.glob(".backline/samples/*/*.wav"))
    assert song.tracks(items=[{"name": "Keys", "frozen": True}])["tracks"][0]["frozen"]
    frozen = song.hear(tail_s=1)
    assert level_db(live) > -60 and np.allclose(frozen, live, atol=1e-5)
    (recording,) = set(song.rack.workspace.glob(".backline/samples/*/*.wav")) - stored
    frames, rate = soundfile.read(recording)
    soundfile.write(recording, frames / 2, rate, "FLOAT")
    assert np.allclose(song.hear(tail_s=1), live / 2, atol=1e-5)
    assert "frozen" in song.refused("params", set={"Keys/cutoff": 100})["message"]
    assert "frozen" in song.refused("timeline", tempo=[{"bpm": 90}])["message"]
    song.mix(items=[{"track": "Keys", "db": 0}])
    song.tracks(items=[{"name": "Keys", "frozen": False, "sound": "bass"}])
