"""daw_generate with produce, and the level at which new parts come in."""

import numpy as np
import pytest
import soundfile

from backline_music.styles import styles
from backline_opendaw.editing.mixer.sounds import named_sound
from tests.opendaw.daw_client import RATE
from tests.opendaw.general_midi import needs_bank
from tests.opendaw.produced_songs import faults, figures, lufs, produce


@pytest.mark.parametrize("style", styles())
def test_a_production_names_sounds_that_exist(style):
    assert all(named_sound(each.sound) for each in styles()[style].produced().players.values())


@needs_bank
@pytest.mark.slow
@pytest.mark.parametrize(
    ("style", "form"), [("house", "build 4, drop 4"), ("string quartet", "verse 2, chorus 2")]
)
def test_a_produced_song_lifts_is_wide_and_does_not_clip(daw_rack, style, form):
    assert faults(figures(*produce(daw_rack, style, 3, form))) == {}


def test_production_is_ordinary_routes_and_lanes_and_leaves_what_was_changed(song):
    part = {"kind": "song", "style": "house", "options": {"form": "build 2, drop 2"}}
    reply = song.generate(parts=[part], seed=1, produce=True)
    routes = {(each["from"], each["kind"], each["to"]) for each in song.route()["routes"]}
    assert set(reply["buses"]) == {"Mix Bus", "Music Bus", "Reverb Bus", "Delay Bus"}
    assert {("Drums/kick", "duck", "Bass"), ("Pad", "send", "Reverb Bus")} <= routes
    assert song.track("Riser")["range"] == "bars 1-2"
    changed = {"Pad/send:Reverb Bus.db": -30, "Mix Bus/Glue.ratio": 8, "Bass/Duck.floor": -2}
    song.params(set=changed)
    effects = song.track("Pad")["effects"]

    song.generate(parts=[part], seed=2, produce=True)

    assert song.params(get=list(changed))["values"] == changed
    assert song.track("Pad")["effects"] == effects == ["Low Cut"]


def test_the_stems_of_a_produced_song_are_what_plays_into_its_mix_bus(song):
    part = {"kind": "song", "style": "house", "options": {"form": "drop 1"}}
    song.generate(parts=[part], seed=1, produce=True)
    song.mix(items=[{"track": "Mix Bus", "db": -6}])
    warnings = song.render(outputs=[{"stems": True}])["warnings"]
    effects = song.track("Mix Bus")["effects"]
    song.delete(targets=[f"Mix Bus/{name}" for name in effects])

    mix, *stems = song.render(outputs=[{"bits": 32}, {"stems": True, "bits": 32}])["outputs"]

    assert {"Drums", "Bass", "Music Bus"} <= {each["track"] for each in stems}
    assert any("without Mix Bus's effects" in each for each in warnings)
    whole, *parts = (soundfile.read(song.rack.workspace / x["path"])[0] for x in (mix, *stems))
    assert np.abs(sum(parts) - whole).max() < 1e-5 and np.abs(whole).max() > 0.05


@pytest.mark.parametrize("level", [0.01, 0.1])
def test_drums_come_in_a_little_under_imported_music(song, level):
    noise = np.random.default_rng(0).normal(0, level, (4 * RATE, 2))
    soundfile.write(song.rack.workspace / f"music {level}.wav", noise, RATE)
    song.import_(files=[f"music {level}.wav"])

    reply = song.generate(parts=[{"kind": "drums", "style": "pop", "bars": 2}], seed=1)

    assert 1 < lufs(noise.astype(np.float32)) - lufs(song.hear(tracks=["Drums"])) < 5
    assert "to suit the song" in reply["warnings"][0]
