"""The devices that Backline adds, ducking, and pads as sources: all checked in the audio."""

import numpy as np
import pytest
import soundfile

from tests.opendaw.daw_client import RATE, TONE_DB, during, level_db, near, write_tone

pytestmark = pytest.mark.slow

BEAT = "kick x...............\nhat ........x......."


def band_db(signal, low, high):
    power = np.abs(np.fft.rfft(signal * np.hanning(len(signal)))) ** 2
    hz = np.fft.rfftfreq(len(signal), 1 / RATE)
    return 10 * np.log10(power[(low <= hz) & (hz < high)].sum() + 1e-20)


@pytest.mark.parametrize(("depth", "key_peak"), [(4, 0.5), (24, 0.01)])
def test_a_duck_has_its_depth_whatever_the_level_of_the_key(song, depth, key_peak):
    song.tone("Bed", seconds=4.0)
    key = write_tone(song.rack.workspace / f"key {depth}.wav", 200, peak=key_peak)
    song.audio(items=[{"file": key, "track": "Voice", "at": "1s"}])
    item = {"from": "Voice", "to": "Bed", "kind": "duck"}
    song.route(items=[item])
    assert {**item, "depth_db": depth, "device": "Bed/Duck"} in song.route(
        items=[{**item, "depth_db": depth}]
    )["routes"]

    bed = song.hear(tracks=["Bed"])

    assert level_db(bed, 0.01, 0.1) == near(TONE_DB, 0.2)
    assert level_db(bed, 1.2, 2) == near(TONE_DB - depth, 0.5)
    assert level_db(bed, 3.5, 4) == near(TONE_DB, 0.2)
    song.delete(targets=["Voice"])
    assert level_db(song.hear(), 1.2, 2) == near(TONE_DB)


def test_a_duck_under_one_pad_ignores_the_others_and_survives_a_new_kit(song):
    song.tone("Bed")
    song.add("Drums", "909 kit", grid=BEAT)
    song.route(items=[{"from": "Drums/kick", "to": "Bed", "kind": "duck", "depth_db": 12}])
    song.tracks(items=[{"name": "Drums", "sound": "studio kit"}])

    bed = song.hear(tracks=["Bed"])

    assert level_db(bed, 0.03, 0.06) == near(TONE_DB - 12, 1)
    assert level_db(bed, 1.0, 1.1) == near(TONE_DB)
    assert "Drums/kick" in [each["from"] for each in song.route()["routes"]]
    assert "route" in song.refused("tracks", items=[{"name": "Drums", "frozen": True}])["message"]


def test_pads_have_stems_and_outputs_of_their_own(song):
    song.add("Drums", "909 kit", grid=BEAT)
    whole = song.hear()

    stems = song.render(
        outputs=[{"stems": True, "bits": 32, "tracks": ["Drums", "Drums/kick"]}], tail_s=0
    )["outputs"]

    rest, kick = map(song.frames, stems)
    assert [each["track"] for each in stems] == ["Drums", "Drums/kick"]
    assert np.abs(rest + kick - whole).max() < 1e-6
    assert max(level_db(rest, 0, 0.9), level_db(kick, 1, 2)) < -100
    assert np.abs(song.hear(exclude=["Drums/kick"]) - rest).max() < 1e-6

    song.tracks(items=[{"name": "Low", "kind": "bus"}])
    song.route(items=[{"from": "Drums/kick", "to": "Low"}])
    song.mix(items=[{"track": "Low", "db": -12}, {"track": "Drums", "db": -3}])
    routed = song.hear()
    assert level_db(routed, 0, 0.5) == near(level_db(whole, 0, 0.5) - 12)
    assert level_db(routed, 1, 1.5) == near(level_db(whole, 1, 1.5) - 3)


def test_a_keyed_compressor_with_automakeup_is_warned_of(song):
    song.tone("Bed")
    song.tone("Voice")
    song.device_op("Bed", "add", type="Compressor")
    reply = song.route(items=[{"from": "Voice", "to": "Bed", "kind": "sidechain"}])
    assert "automakeup" in reply["warnings"][0]
    assert "warnings" not in song.device_op(
        "Bed", "set", name="Compressor", params={"automakeup": False}
    )


def test_the_effects_do_what_their_names_say(song):
    noise = np.random.default_rng(1).normal(0, 0.05, 2 * RATE)
    time = np.arange(2 * RATE) / RATE
    speech = np.where(time < 1, 0.2 * np.sin(2 * np.pi * 300 * time), 0)
    speech += np.where(time < 1, 0.005, 0.1) * np.sin(2 * np.pi * 9000 * time)
    sources = {"Chorus": 0.2 * np.sin(2000 * np.pi * time), "de-esser": speech}
    params = {"Phaser": {"depth": 0, "feedback": 0}, "Width": {"spread": 0.5}}
    names = ["Chorus", "de-esser", *params]
    for name in names:
        soundfile.write(song.rack.workspace / f"{name}.wav", sources.get(name, noise), RATE)
        song.audio(items=[{"file": f"{name}.wav"}])
        song.device_op(name, "add", type=name, params=params.get(name, {}))

    stems = song.render(outputs=[{"stems": True, "bits": 32}], tail_s=0)["outputs"]

    chorus, essed, phased, wide = map(song.frames, stems)
    swing = [level_db(chorus, at, at + 0.02) for at in np.arange(0.1, 1.9, 0.02)]
    assert max(swing) - min(swing) > 6
    assert np.abs(chorus[:, 0] - chorus[:, 1]).max() > 0.1
    for start, change in ((0.2, 0), (1.2, -8)):
        after, before = during(essed[:, 0], start, start + 0.5), during(speech, start, start + 0.5)
        assert band_db(after, 8000, 10_000) == near(band_db(before, 8000, 10_000) + change, 1)
    assert band_db(phased[:, 0], 780, 820) < band_db(noise, 780, 820) - 20
    middle, side = wide.mean(axis=1), (wide[:, 0] - wide[:, 1]) / 2
    assert np.abs(middle - noise).max() < 1e-4
    assert band_db(side, 1000, 9000) == near(band_db(middle, 1000, 9000) - 6, 0.5)
    assert band_db(side, 20, 70) < band_db(middle, 20, 70) - 30
