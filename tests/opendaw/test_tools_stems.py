"""Stems, the click and the count-in."""

import numpy as np
import pytest

from tests.opendaw.daw_client import RATE, Song, during, onsets, write_tone
from tests.opendaw.engine_studio import level_db, pitches


@pytest.fixture(scope="module")
def band(daw_rack):
    """Low goes through a group, and High is turned down by an effect and sent to an echo."""
    song = Song(daw_rack)
    for name, hz in (("Low", 200), ("High/Hi", 3000)):
        file = write_tone(daw_rack.workspace / f"band-{hz}.wav", hz)
        song.audio(items=[{"file": file, "track": name}])
    song.tracks(items=[{"name": name, "kind": "bus"} for name in ("Group", "Echo")])
    song.devices(ops=[{"track": "Echo", "op": "add", "type": "Delay"}])
    song.devices(
        ops=[{"track": "High/Hi", "op": "add", "type": "StereoTool", "params": {"volume": -12}}]
    )
    song.route(
        items=[{"from": "Low", "to": "Group"}, {"from": "High/Hi", "to": "Echo", "kind": "send"}]
    )
    song.mix(items=[{"track": "Low", "db": -6, "pan": -0.5}, {"track": "master", "db": -3}])
    return song


def rendered(song, *outputs, **options):
    reply = song.render(outputs=[{"bits": 32, **each} for each in outputs], tail_s=1, **options)
    return {each.get("track", "mix"): song.frames(each) for each in reply["outputs"]}, reply


def test_stems_add_up_to_the_mix_and_come_back_from_their_folder(band, song):
    before = band.state(), band.history(action="list")

    files, reply = rendered(band, {"name": "whole"}, {"name": "parts", "stems": True})

    mix = files.pop("mix")
    assert set(files) == {"High/Hi", "Group", "Echo"} and "'Low'" in reply["warnings"][0]
    assert pitches(during(files["Group"], 0.1, 0.9)) == [200]
    assert min(map(level_db, files.values())) > -60
    assert np.abs(sum(files.values()) - mix).max() < 1e-6
    assert np.abs(band.hear(tail_s=1) - mix).max() < 1e-6
    assert (band.state(), band.history(action="list")) == before

    (band.rack.workspace / "renders/parts/notes.txt").write_text("not audio")
    imported = song.import_(files=["renders/parts"])
    assert len(imported["tracks"]) == 3 and "'notes.txt'" in imported["warnings"][0]
    assert np.abs(song.hear() - mix).max() < 1e-6


def test_dry_stems_have_neither_effects_nor_faders_and_wait_for_the_count_in(band):
    band.mix(items=[{"track": "Low", "mute": True}])
    files, _ = rendered(band, {"dry": True}, count_in=1)
    band.history(action="undo")

    assert onsets(files.pop("Click")) == pytest.approx([0, 0.5, 1, 1.5], abs=0.002)
    assert onsets(files["Low"]) == pytest.approx([2], abs=0.002)
    assert set(files) == {"Low", "High/Hi"}
    for frames in files.values():
        assert np.abs(frames).max(axis=0) == pytest.approx([0.25, 0.25], abs=1e-3)


def test_named_stems_take_a_range_a_rate_and_a_depth(band):
    output = {"name": "few.flac", "stems": True, "tracks": ["Low"], "range": "0.25s-0.75s"}
    (file,) = band.render(outputs=[output | {"rate": 44_100, "bits": 16}])["outputs"]

    assert (file["path"], file["bits"], file["seconds"]) == ("renders/few/Low.flac", 16, 0.5)
    assert pitches(band.frames(file), 44_100) == [200]


def test_a_count_in_and_the_click_are_in_time_and_have_their_own_stem(band):
    plain = band.hear(tail_s=1)

    files, _ = rendered(band, {"click": True}, {"stems": True, "click": True}, count_in=1)

    mix, click = files.pop("mix"), files["Click"]
    assert onsets(click) == pytest.approx(np.arange(8) / 2, abs=0.002)
    assert np.abs(click[:RATE] - click[2 * RATE : 3 * RATE]).max() < 0.05
    assert np.abs(sum(files.values()) - mix).max() < 1e-6
    assert np.abs((mix - click)[2 * RATE :] - plain).max() < 1e-6


def test_stems_that_could_not_add_up_are_refused_or_flagged(band, song):
    assert "lufs" in band.refused("render", outputs=[{"stems": True, "lufs": -14}])["message"]
    assert "no track" in song.refused("render", outputs=[{"stems": True}])["message"]
    song.add("Keys", "keys", notes="C4")
    song.devices(ops=[{"track": "master", "op": "add", "type": "Maximizer"}])
    assert "master's effects" in song.render(outputs=[{"stems": True}])["warnings"][0]
