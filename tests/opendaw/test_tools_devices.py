"""The catalog, device chains, parameters and pads."""

import numpy as np
import pytest

from tests.opendaw.daw_client import during, write_tone
from tests.opendaw.engine_studio import level_db, pitches


@pytest.fixture
def lead(song):
    song.add("Lead", "sine", notes="A4 1/2")
    return song


def add(track, device, **more):
    return {"track": track, "op": "add", "type": device, **more}


@pytest.mark.slow
def test_every_parameter_takes_its_default_and_its_limits_and_nothing_beyond(lead, daw_rack):
    def catalog(query=""):
        return daw_rack.call("daw_catalog", kind="device", query=query)["entries"]

    devices = [catalog(each["name"])[0] for each in catalog() if each["kind"] != "pad"]
    assert len(devices) == 45
    assert sum("fixed" not in x for each in devices for x in each.get("params", [])) >= 200
    lead.devices(ops=[add("Lead", "Modular")])
    for device in devices:
        if "params" not in device or device["name"] in ("Tape", "Nano", "Soundfont", "Sampled"):
            continue
        op = "replace" if device["kind"] == "instrument" else "add"
        lead.devices(ops=[{"track": "Lead", "op": op, "type": device["name"]}])
        is_own = op == "replace" or device["name"] == "Expression"
        prefix = "Lead/" if is_own else f"Lead/{device['name']}."
        params = {prefix + each["name"]: each for each in device["params"]}
        for pick in (
            lambda each: each.get("min", each.get("choices", [False])[0]),
            lambda each: each.get("max", each.get("choices", [True])[-1]),
            lambda each: each["default"],
        ):
            wanted = {address: pick(each) for address, each in params.items()}
            assert lead.params(set=wanted)["values"] == wanted
        for address, each in list(params.items())[:40]:
            beyond = {address: each["max"] + 1 if "max" in each else "nonsense"}
            error = daw_rack.error("daw_params", project=lead.name, set=beyond)
            assert error["code"] == "invalid_argument"


def test_values_may_be_written_as_people_write_them(lead):
    given = {
        "lead/Filter_Envelope": "30%",
        "Lead/instrument.cutoff": "0.5 kHz",
        "Lead/attack": "20ms",
        "Lead/Vaporisateur.filterOrder": 24,
        "Lead/oscillator2.waveform": "SQUARE",
        "Lead/oscillator1.volume": "-inf",
    }
    assert lead.params(set=given)["values"] == {
        "Lead/filterEnvelope": 0.3,
        "Lead/cutoff": 500,
        "Lead/attack": 0.02,
        "Lead/filterOrder": "24",
        "Lead/oscillator2.waveform": "Square",
        "Lead/oscillator1.volume": "-inf",
    }


@pytest.mark.parametrize(
    ("address", "value", "says"),
    [
        ("Lead/cutoff", 1e9, "20 to 20000 Hz"),
        ("Lead/cutoff", "nan", "20 to 20000 Hz"),
        ("Lead/attack", "5 Hz", "not measured in"),
        ("Lead/sustain", True, "0 to 1"),
        ("Lead/oscillator1.octave", 1.5, "whole -3 to 3"),
        ("Lead/unisonCount", 2, "one of 1, 3, 5"),
        ("Lead/cutof", 500, "Lead/cutoff"),
    ],
)
def test_a_bad_value_is_refused_with_what_is_allowed(lead, address, value, says):
    assert says in str(lead.refused("params", set={"Lead/decay": 1, address: value}))


def test_effects_are_heard_and_those_for_master_go_on_the_output(lead):
    lead.add("Octave", "sine", notes="2|1 A4 1/2")
    lead.add("Cut", "sine", notes="3|1 A4 1/2")
    plain = level_db(during(lead.hear(range="bar 1"), 0.2, 0.7))
    cut = {"midBell.frequency": 440, "midBell.gain": -9}
    reply = lead.devices(
        ops=[
            add("master", "StereoTool", params={"volume": -12}),
            add("Octave", "Pitch", params={"octaves": 1}),
            add("Octave", "Crusher", params={"bits": 1}, bypassed=True),
            add("Cut", "eq", params=cut),
        ]
    )
    assert reply["devices"][0]["address"] == "master/StereoTool"
    assert reply["devices"][-1]["params"] == {**cut, "midBell.enabled": True}
    frames = lead.hear()
    assert level_db(during(frames, 0.2, 0.7)) == pytest.approx(plain - 12, abs=0.02)
    assert pitches(during(frames, 2.2, 2.7)) == [880]
    assert level_db(during(frames, 4.2, 4.7)) == pytest.approx(plain - 21, abs=0.1)


def test_a_chain_is_ordered_replaced_and_bypassed(lead):
    def chain(**op):
        devices = lead.devices(ops=[{"track": "Lead", **op}])["devices"][1:]
        return [each["address"][5:] + "!" * ("bypassed" in each) for each in devices]

    chain(op="add", type="Delay")
    assert chain(op="add", type="delay") == ["Delay", "Delay 2"]
    assert chain(op="add", type="eq", name="Tone", before="Delay 2") == ["Delay", "Tone", "Delay 2"]
    assert chain(op="move", name="Delay") == ["Tone", "Delay 2", "Delay"]
    assert chain(op="replace", name="Delay", type="Reverb") == ["Tone", "Delay 2", "Reverb"]
    assert chain(op="bypass", name="Tone") == ["Tone!", "Delay 2", "Reverb"]
    assert chain(op="bypass", name="Tone", bypassed=False) == ["Tone", "Delay 2", "Reverb"]
    assert lead.params(set={"Lead/eq.lowShelf.gain": 3})["values"] == {
        "Lead/Tone.lowShelf.gain": 3,
        "Lead/Tone.lowShelf.enabled": True,
    }
    assert lead.refused("devices", ops=[add("Lead", "Revreb")])["nearest"][0] == "Reverb"
    lead.refused("devices", ops=[add("Lead", "Gate"), add("master", "Arpeggio")])


def test_pads_play_files_and_other_kits_drums_at_their_gain_and_tuning(song, daw_rack):
    file = write_tone(daw_rack.workspace / "pad.wav", hz=1000, seconds=0.4)
    pads = [
        {"note": 36, "file": file},
        {"name": "snare", "file": file, "gain_db": -6, "semitones": 12},
    ]
    reply = song.kit(track="Kit", pads=[*pads, {"note": 42, "file": file}])
    assert reply["pads"][1] == {
        "note": 38,
        "name": "snare",
        "sample": "pad",
        "gain_db": -6,
        "semitones": 12,
    }
    changed = song.kit(track="Kit", pads=[{"name": "hat", "sound": "808 kit/kick", "choke": True}])
    assert (changed["pads"][0]["sample"], changed["pads"][0]["choke"]) == ("808 kit/kick", True)
    song.write("Kit", notes="kick v127; snare; hat")

    frames = song.hear()
    first, second = during(frames, 0.05, 0.15), during(frames, 0.55, 0.65)
    assert (pitches(first), pitches(second)) == ([1000], [2000])
    assert np.abs(first).max() == pytest.approx(0.25, abs=0.001)
    assert level_db(second) - level_db(first) == pytest.approx(-6, abs=0.05)
    assert min(pitches(during(frames, 1.1, 1.6))) == pytest.approx(49, abs=2)
    assert song.params(get=["Kit/snare.pitch"])["values"] == {"Kit/snare.pitch": 1200}
    assert (
        song.refused("kit", track="Kit", pads=[{"note": 90, "semitones": 1}])["code"] == "not_found"
    )


def test_the_catalog_is_searched_by_word(daw_rack):
    def found(kind, query):
        return [
            each["name"] for each in daw_rack.call("daw_catalog", kind=kind, query=query)["entries"]
        ]

    assert found("sound", "808 kit") == ["808 kit"]
    assert found("device", "limiter") == ["Maximizer"]
    assert found("notation", "grid") == ["grid"]
    assert daw_rack.error("daw_catalog", kind="sound", query="zzz")["nearest"]
