"""daw_review on the stems of a real song, mixed badly in known ways."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from backline_opendaw.review.balance import BURIED_LU
from tests.opendaw.audio_signals import save
from tests.opendaw.mix_faults import mains
from tests.stems.real_music import RATE, true_stems

NAMES = {"drums": "Drums", "bass": "Bass DI", "other": "Guitars", "vocals": "LeadVox_01"}
VOCAL = NAMES["vocals"]


def stem(name):
    # The clip has a spike at each end.
    return true_stems()[name][RATE // 10 : -RATE // 10] / 2


def band(song, **changed):
    files = {
        x: save(song.rack, f"{song.name}/{x}.wav", changed.get(x, stem(x)), RATE) for x in NAMES
    }
    song.audio(items=[{"file": files[each], "track": name} for each, name in NAMES.items()])


def found(review, kind):
    return [each for each in review["findings"] if each["kind"] == kind]


def row(review, name):
    return next(each for each in review["tracks"] if each["name"] == name)


def test_a_sound_mix_is_measured_by_section_and_left_alone(song):
    band(song)
    song.timeline(markers=[{"at": "1|1", "name": "Verse"}, {"at": "3s", "name": "Chorus"}])
    song.tracks(items=[{"name": "Group", "kind": "bus"}])
    song.route(items=[{"from": "Guitars", "to": "Group", "kind": "output"}])
    song.mix(items=[{"track": "Group", "db": -9}, {"track": "Guitars", "db": 6}])
    before = song.state(), song.history(action="list")
    result = song.rack.result("daw_review", project=song.name)
    review = result.structured_content
    assert (song.state(), song.history(action="list")) == before
    assert [each["role"] for each in review["tracks"]] == [
        "drums",
        "bass",
        "instrument",
        "vocal",
        "bus",
    ]
    assert review["findings"] == []
    whole, guitars, chorus, sung = song.render(
        outputs=[
            {"name": "a", "bits": 32},
            {"name": "b", "bits": 32, "tracks": ["Guitars"]},
            {"name": "c", "bits": 32, "range": "3s-6s"},
            {"name": "d", "bits": 32, "range": "3s-6s", "tracks": [VOCAL]},
        ]
    )["outputs"]
    assert row(review, "Guitars")["lu"] == pytest.approx(guitars["lufs"] - whole["lufs"], abs=0.2)
    in_chorus = row(review, VOCAL)["sections"]["Chorus"]
    assert in_chorus == pytest.approx(sung["lufs"] - chorus["lufs"], abs=0.3)
    (drawn,) = [each for each in result.content if each.type == "image"]
    assert len(Image.open(io.BytesIO(base64.b64decode(drawn.data))).getcolors(10**6)) > 100


def test_a_track_that_comes_in_a_moment_early_is_not_in_the_section_before(song):
    drums = stem("drums").copy()
    drums[: round(2.8 * RATE)] = 0
    band(song, drums=drums)
    song.timeline(markers=[{"at": "1|1", "name": "Verse"}, {"at": "3s", "name": "Chorus"}])
    review = song.review()
    assert list(row(review, "Drums")["sections"]) == ["Chorus"]
    assert set(row(review, "Guitars")["sections"]) == {"Verse", "Chorus"}


def test_a_range_measures_as_it_does_within_the_whole_song(song):
    band(song, vocals=stem("vocals") * np.linspace(1, 0.1, len(stem("vocals")))[:, np.newaxis])
    song.timeline(markers=[{"at": "1|1", "name": "Verse"}, {"at": "3|1", "name": "Chorus"}])
    whole, part = (row(song.review(**asked), VOCAL) for asked in ({}, {"range": "3-4"}))
    assert part["sections"] == {"Chorus": pytest.approx(whole["sections"]["Chorus"], abs=0.3)}
    assert part["lu"] < whole["lu"] - 3
    assert "ends before" in song.refused("review", range="9-12")["message"]


def test_a_buried_vocal_comes_with_a_fix_that_a_batch_takes(song):
    band(song, vocals=stem("vocals") / 10)
    review = song.review()
    buried = review["findings"][0]
    assert (buried["kind"], buried["tracks"]) == ("buried", [VOCAL])
    assert review["masking"][0]["masked"] == VOCAL
    song.batch(ops=buried["fix"])
    assert row(review, VOCAL)["lu"] < -20 < -8 < row(song.review(), VOCAL)["lu"]


@pytest.mark.slow
def test_fixes_are_one_undo_step_and_a_second_run_finds_nothing(song):
    sung = stem("vocals") + 0.01 * mains(len(stem("vocals")), RATE, 50, 3)
    band(song, vocals=sung / 6, other=stem("other")[:, [0, 0]] * [1, -1])
    song.mix(items=[{"track": "master", "db": 6}, {"track": "Drums", "db": 5}])
    before = song.state()
    review = song.review(apply=True)
    kept = {
        each["kind"]: each["tracks"] for each in review["findings"] if each["outcome"] == "kept"
    }
    assert (kept["buried"], kept["phase"], kept["hum"]) == ([VOCAL], ["Guitars"], [VOCAL])
    assert review["before"]["true_peak_dbtp"] > 0 > review["after"]["true_peak_dbtp"]
    (mix,) = song.render(outputs=[{"bits": 32}])["outputs"]
    assert mix["lufs"] == pytest.approx(review["after"]["lufs"], abs=0.2)
    after = song.state()
    assert song.review(apply=True)["applied"] == 0
    assert song.state() == after
    song.history(action="undo")
    assert song.state() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("track", "params", "kind"),
    [
        ("Guitars", {"midBell.frequency": 3200, "midBell.gain": 22, "midBell.q": 0.5}, "harsh"),
        ("master", {"lowPass.frequency": 2000}, "dull"),
    ],
)
def test_a_problem_of_the_mix_is_traced_to_its_track_and_mended(song, track, params, kind):
    band(song)
    song.device_op(track, "add", type="eq", params=params)
    song.mix(items=[{"track": track, "db": -6}])
    review = song.review(apply=True)
    assert found(review, kind)[0]["tracks"] == [track]
    assert kind in review["before"]["problems"]
    assert kind not in review["after"]["problems"]


@pytest.mark.slow
def test_the_focus_is_ridden_up_in_the_section_that_buries_it(song):
    guitars = stem("other").copy()
    guitars[3 * RATE :] /= 6
    band(song, other=guitars)
    song.timeline(markers=[{"at": "3s", "name": "Solo"}])
    assert not found(plain := song.review(), "buried")
    review = song.review(focus=["guitars"], apply=True)
    assert [each["outcome"] for each in found(review, "buried") if "section" in each] == ["kept"]
    assert row(plain, "Guitars")["sections"]["Solo"] < -15
    assert row(review, "Guitars")["sections"]["Solo"] > BURIED_LU


@pytest.mark.slow
def test_a_fix_that_measures_no_better_is_not_kept(song):
    """What comes after the fader here makes up for whatever it is turned down by."""
    band(song, bass=stem("bass") * 2)
    song.tracks(items=[{"name": "Crush", "kind": "bus"}])
    song.route(items=[{"from": "Bass DI", "to": "Crush", "kind": "output"}])
    params = {"threshold": -60, "ratio": 24, "inputgain": 30, "makeup": 40, "automakeup": False}
    song.device_op("Crush", "add", type="Compressor", params=params)
    song.mix(items=[{"track": name, "db": -30} for name in NAMES.values() if name != "Bass DI"])
    review = song.review(apply=True)
    assert all(x["off_after"] < x["off"] for x in review["findings"] if x["outcome"] == "kept")
    assert review["after"]["off"] <= review["before"]["off"]


def test_what_cannot_be_reviewed_says_why(song):
    assert "no regions" in song.refused("review")["message"]
    song.tone("Keys", seconds=0.2)
    assert song.refused("review", focus=["Kees"])["nearest"][0] == "Keys"
    assert "rock" in song.refused("review", style="rok")["nearest"]
    song.mix(items=[{"track": "Keys", "mute": True}])
    review = song.review(apply=True)
    assert (review["applied"], review["findings"]) == (0, [])
    assert "silent" in review["warnings"][0]
