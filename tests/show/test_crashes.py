"""Here MainStage takes for ever to load a patch, which holds a cue open for as long as needed."""

import pytest

from tests.console.practice_desk import practice_desk
from tests.mainstage.stagehand import simulator_midi
from tests.show.stage import THREE_SONGS, failed, outcomes, put_setlist, show_rack, strip
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

FADE = "songs:\n- name: Fade\n  moves:\n  - {strip: Keys, by_db: -40, fade_s: 30}\n- Next one\n"


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("crashes") / "workspace"
    slow = {"BACKLINE_MAINSTAGE_SIMULATOR": "--load-ms 600000"}
    with practice_desk() as desk, show_rack(workspace, desk, **slow) as rack:
        yield rack, desk


def killed_during(rack, name, has_begun):
    """The answer to a cue of the first song, once the backend is up again."""
    cue = rack.begin("show_cue", song="next", position=0)
    eventually(has_begun, "the cue to reach the device")
    rack.child(name).kill()
    answer = cue.result().structured_content
    rack.wait_until("up")
    return answer


@pytest.mark.parametrize("victim", ["mainstage", "show"])
def test_a_death_during_the_patch_leaves_it_unknown_and_the_moves_unsent(rack, desk, victim):
    def midi():
        return simulator_midi(rack.workspace)[earlier:]

    earlier, writes = len(simulator_midi(rack.workspace)), desk.writes
    answer = killed_during(rack, victim, midi)
    assert answer["error"]["outcome"] == "unknown"
    repeated = failed(rack, "show_cue", song="next", position=0)
    assert repeated["position"] == 1
    assert outcomes(repeated["last_cue"]) == ["unknown", "not_sent", "not_sent"]
    assert victim == "show" or answer["steps"] == repeated["last_cue"]["steps"]
    assert desk.writes == writes

    assert outcomes(rack.call("show_cue", song="Opener")) == ["observed"] * 2
    assert (midi(), desk.writes, strip(rack, "Keys")["db"]) == (["C0 02"], writes + 2, -6)


@pytest.mark.parametrize("victim", ["console", "show"])
def test_a_death_during_the_moves_is_never_repeated_and_can_be_put_back(rack, desk, victim):
    put_setlist(rack, FADE)
    answer = killed_during(rack, victim, lambda: desk.state("/channel/input/11/fader")["db"] < 0)
    assert answer["error"]["outcome"] == "unknown"
    for repeat in ({"song": "next", "position": 0}, {"song": "Fade"}):
        repeated = failed(rack, "show_cue", **repeat)
        assert (repeated["error"]["outcome"], repeated["next"]) == ("not_sent", "Next one")
        assert outcomes(repeated["last_cue"]) == ["unknown"]
    eventually(lambda: rack.call("show_setlist", check=True)["ok"], "the link to the console")
    rack.call("show_cue", restore=True)
    assert strip(rack, "Keys")["db"] == 0


def test_a_cue_that_cannot_be_recorded_is_sent_and_not_repeated_after_a_restart(rack, desk):
    (record,) = rack.workspace.glob(".backline/show/cues/*.json")
    record.unlink()
    record.mkdir()
    cued = rack.call("show_cue", song="No", only="moves")
    assert "could not be recorded" in cued["warnings"][0]
    show = rack.child("show")
    show.kill()
    eventually(lambda: rack.child("show").pid != show.pid, "the restart")
    rack.wait_until("up")
    assert "could not be recorded" in rack.error("show_cue", song="No", only="moves")["message"]
    assert strip(rack, "Synth")["db"] == -3
    record.rmdir()
    assert "recorded" not in str(rack.call("show_cue", song="1999", only="moves", again=True))


def test_a_desk_that_has_gone_stops_the_patch_too(rack, desk):
    put_setlist(rack, THREE_SONGS)
    earlier = simulator_midi(rack.workspace)
    desk.process.kill()
    desk.process.wait()
    answer = failed(rack, "show_cue", song="next", position=0)
    assert (answer["error"]["outcome"], answer["position"]) == ("not_sent", 0)
    assert simulator_midi(rack.workspace) == earlier
    (problem,) = rack.call("show_setlist", check=True)["problems"]
    assert (problem["kind"], problem["code"]) == ("strip", "unavailable")
    assert rack.error("show_check")["code"] == "unavailable"
