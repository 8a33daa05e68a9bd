"""The recipes for a band and for a podcast, run as the guide prints them."""

import json
import shlex

import numpy as np
import pytest

from backline_audio.files import read_audio
from tests.opendaw.audio_signals import save
from tests.opendaw.mix_faults import mains
from tests.opendaw.speech_takes import conversation, lufs, with_noise
from tests.stems.real_music import RATE, true_stems
from tests.support.rack import REPOSITORY

pytestmark = pytest.mark.slow


@pytest.fixture
def rack(daw_rack):
    return daw_rack


def follow(rack, title):
    """The result of each call."""
    section = (REPOSITORY / "docs/guide/recipes.md").read_text().partition(f"## {title}\n")[2]
    words = shlex.split(section.split("```")[1].removeprefix("sh"))
    calls = zip(words[2::4], words[3::4], strict=True)
    return [rack.finished(tool, **json.loads(arguments)) for tool, arguments in calls]


def test_raw_tracks_become_a_master_in_four_calls(rack):
    gains_db = {"drums": -12, "bass": 3, "other": 0, "vocals": -18}
    for (stem, db), name in zip(
        gains_db.items(), ("drums", "bass", "guitar", "vocal"), strict=True
    ):
        samples = true_stems()[stem][RATE // 10 : -RATE // 10].mean(axis=1) * 10 ** (db / 20)
        save(rack, f"uploads/{name}.wav", samples, RATE)
    _, _, review, render = follow(rack, "Take raw tracks to a master")
    levels = [each["lu"] for each in review["tracks"]]
    assert np.subtract(levels, levels[0]) == pytest.approx([0, -0.5, 1, 4], abs=1.5)
    fixed = [(x["kind"], *x["tracks"]) for x in review["findings"] if x["outcome"] == "kept"]
    assert [kind for kind, *_ in fixed].count("low_cut") == 4
    assert [each for each in fixed if each[0] == "pan"] == [("pan", "guitar")]
    master = read_audio(rack.workspace / render["outputs"][0]["path"])
    assert lufs(master.samples, master.rate) == pytest.approx(-14, abs=0.2)
    assert rack.finished("daw_review", style="rock", apply=True)["applied"] == 0


def test_a_noisy_talk_over_music_becomes_an_episode_in_five_calls(rack):
    # The only real voice among the tests' files sings.
    voice = true_stems()["vocals"].mean(axis=1, keepdims=True)
    talk, _ = conversation([voice, voice], [3, 0.2], rate=RATE)
    talk = with_noise(talk, np.random.default_rng(0).standard_normal(RATE), 25)
    save(rack, "uploads/talk.wav", talk + 0.002 * mains(len(talk), RATE, 50), RATE)
    music = true_stems()["accompaniment"][RATE // 10 : -RATE // 10]
    save(rack, "uploads/music.wav", np.tile(music, (3, 1)), RATE)
    cleaned, _, _, review, render = follow(rack, "Finish a podcast")
    assert cleaned["files"][0]["cuts"] and cleaned["files"][0]["hum_hz"] == pytest.approx(50, abs=1)
    episode = read_audio(rack.workspace / render["outputs"][0]["path"])
    assert lufs(episode.samples, episode.rate) == pytest.approx(-16, abs=0.2)
    outputs = [
        {"name": f"{track} {span}", "tracks": [track], "range": span}
        for track, span in (("Voices", "4s-6s"), ("Music", "4s-6s"), ("Music", "0s-3s"))
    ]
    voices, under, alone = (x["lufs"] for x in rack.call("daw_render", outputs=outputs)["outputs"])
    assert voices - under > 16 and alone - under == pytest.approx(12, abs=2)
    assert not any("Music" in each for each in review["warnings"])
