"""What only the practice desk serves, and the service that starts it."""

import json

import pytest
from pytest import approx

from tests.console.practice_desk import practice_desk
from tests.support.rack import running_rack
from tests.support.waiting import eventually

KEYS = "/channel/input/11"
APPLY = "/channelConfigs/vocal/apply/input/11"
FIRE = {"running": True}
HALF_A_STEP = 96 / 255 / 2


@pytest.fixture
def desk_kind():
    return "practice"


def meter(rack, name):
    return rack.call("console_meters", strips=[name])["strips"][0]["db"]


def patch(rack, path, **delta):
    return rack.call("console_patch", path=path, body=delta)["body"]["state"]


def test_simulate_starts_a_desk_of_its_own(tmp_path):
    with running_rack(tmp_path / "workspace", "--simulate", services="console") as rack:
        overview = rack.call("console_strips")
        (status,) = rack.call("rack_status")["backends"]
    names = [each["name"] for each in overview["strips"] if each["strip"].startswith("input/")]
    assert len(set(names)) == 16 and "Keys" in names and overview["simulated"]
    assert (status["source"], status["simulated"]) == (overview["console"], True)
    assert status["problems"] == []


def test_the_confirm_flow(rack, desk):
    requests = desk.counters["requests"]
    asked = rack.result("console_patch", path=APPLY, body=FIRE)
    content = asked.structured_content
    assert asked.is_error and content["status"] == 409
    assert (content["error"]["code"], content["error"]["outcome"]) == (
        "CONFIRM_REQUIRED",
        "refused",
    )
    preview = {"moves": [{"path": f"{KEYS}/trim", "field": "db", "from": 0, "to": 3}]}
    assert content["body"]["preview"] == preview
    assert json.loads(asked.content[0].text)["body"]["preview"] == preview
    assert desk.counters["requests"] == requests + 1
    assert desk.state(f"{KEYS}/trim") == {"db": 0}

    rack.call("console_patch", path=APPLY, body=FIRE, confirm=True)
    assert desk.counters["requests"] == requests + 3
    assert desk.state(f"{KEYS}/trim") == {"db": 3}


def test_a_move_passes_on_the_request_to_confirm(rack, desk):
    desk.patch("/surface/preferences", {"confirmMute": True})
    gated = {"strip": "Keys", "by_db": -6, "mute": True}
    content = rack.result("console_set", moves=[{"strip": "Bass", "db": -3}, gated])
    content = content.structured_content
    assert (content["error"]["code"], content["error"]["outcome"]) == (
        "CONFIRM_REQUIRED",
        "unknown",
    )
    bass, keys = content["moves"]
    assert (bass["outcome"], keys["outcome"]) == ("applied", "refused")
    assert keys["after"] == keys["before"] and keys["preview"]["moves"][0]["to"] is True
    (keys,) = rack.call("console_set", moves=[gated], confirm=True)["moves"]
    assert keys["after"] == {"db": -6, "mute": True}


def test_a_stopped_engine_is_no_success(rack, desk):
    desk.patch("/practice/engine", {"on": False})
    reading, watching = rack.begin("console_strips"), rack.begin("console_meters")
    writes = desk.writes
    content = rack.result("console_patch", path=f"{KEYS}/pan", body={"pan": 1}).structured_content
    assert (content["status"], content["error"]["code"]) == (200, "ENGINE_NOT_STARTED")
    assert desk.writes == writes + 1
    assert rack.error("console_set", moves=[{"strip": "Keys", "db": 1}])["outcome"] == "unknown"
    assert rack.call("console_health")["body"]["state"]["engine"] == "stopped"

    assert watching.result().structured_content["error"]["code"] == "timeout"
    overview = reading.result().structured_content
    assert "measured nothing" in overview["meters_missing"]
    assert "meter_db" not in overview["strips"][0] and overview["strips"][0]["db"] == 0
    eventually(lambda: desk.counters["watches"] == 0, "the watches to close")


def test_one_watch_is_opened_and_closed(rack, desk):
    eventually(lambda: desk.counters["watches"] == 0)
    opened = desk.counters["watchesOpened"]
    assert rack.call("console_meters")["watched"]
    eventually(lambda: desk.counters["watches"] == 0, "the watch to close")
    assert desk.counters["watchesOpened"] == opened + 1

    with desk.client.stream("GET", "/meters?watch=1"):
        eventually(lambda: "level" in desk.state("/meters"), "our own watch to start the meters")
        assert "watched" not in rack.call("console_meters")
        assert desk.counters["watchesOpened"] == opened + 2


@pytest.mark.parametrize("path", [f"{KEYS}/pan", "/"])
def test_a_watch_sends_a_snapshot_and_then_changes(desk, path):
    with desk.client.stream("GET", f"{path}?watch=1") as stream:
        frames = (json.loads(line[5:]) for line in stream.iter_lines() if line)
        pans = (
            f["state"]
            for f in frames
            if f["path"].endswith("{index}/pan") and f["id"]["index"] == 11
        )
        assert next(pans) == {"pan": 0}
        desk.patch(f"{KEYS}/pan", {"pan": 0.25})
        assert next(pans) == {"pan": 0.25}


def test_meters_follow_eq_dynamics_and_sends(rack):
    patch(rack, f"{KEYS}/eq/bands/2", freqHz=440, gainDb=10)
    assert meter(rack, "Keys")["level"] == approx(-10, abs=HALF_A_STEP)
    patch(rack, f"{KEYS}/dynamics", on=True, thresholdDb=-18, ratio=4)
    assert meter(rack, "Keys")["compGr"] == approx(6, abs=HALF_A_STEP)
    assert meter(rack, "In-Ears")["level"] == -96
    patch(rack, f"{KEYS}/send/aux/3", level=0.5)
    patch(rack, f"{KEYS}/fader", position=0.5)
    assert meter(rack, "In-Ears")["level"] == approx(-36, abs=HALF_A_STEP)
    patch(rack, f"{KEYS}/send/aux/3", tap="Pre-Fader")
    assert meter(rack, "In-Ears")["level"] == approx(-26, abs=HALF_A_STEP)


def test_an_unpatched_input_shows_in_links_meters_and_warnings(rack):
    link = {"from": "stagebox/11", "to": "input/11"}
    assert link in rack.call("rig_links")["external"]["edges"]
    patch(rack, "/patchbay/unlink", **link, **FIRE)
    links = rack.call("rig_links")
    assert link not in links["external"]["edges"] and links["unserved"] == []
    assert meter(rack, "Keys")["input"] == -96
    (warning,) = rack.call("console_warnings")["body"]["state"]["warnings"]
    assert warning["titleCode"] == {"code": "input.unpatched", "params": {"strip": "input/11"}}
    patch(rack, "/patchbay/link", **link, **FIRE)
    warnings = rack.call("console_warnings")["body"]["state"]
    assert warnings["warnings"] == [] and warning in warnings["resolved"]

    patch(rack, "/practice/stagebox/11", on=False)
    assert meter(rack, "Keys")["input"] == -96
    patch(rack, "/practice/stagebox/11", on=True)
    assert meter(rack, "Keys")["input"] == approx(-20, abs=HALF_A_STEP)


def test_history_undoes_a_fader_but_never_records_a_mute(rack, desk):
    for move in ({"db": -10}, {"pan": 1}, {"db": -30}, {"mute": True}):
        rack.call("console_set", moves=[{"strip": "Keys", **move}])
    entries = rack.call("rig_journal")["body"]["state"]["entries"]
    assert [each["after"] for each in entries] == [
        {"position": 0.25},
        {"pan": 1},
        {"position": 0.5},
    ]
    revert = f"/history/entries/{entries[2]['id']}/revert"
    assert rack.error("console_patch", path=revert, body=FIRE)["code"] == "HISTORY_MOVED"
    patch(rack, "/history/cursor/undo", override=False, **FIRE)
    cursor = rack.call("console_history")["body"]["state"]
    assert (cursor["depth"], cursor["canRedo"]) == (2, True)
    assert desk.state(f"{KEYS}/fader")["db"] == -10 and desk.state(f"{KEYS}/mute")["individual"]
    patch(rack, "/history/cursor/redo", **FIRE)
    assert desk.state(f"{KEYS}/fader")["db"] == -30
    patch(rack, revert, override=True, **FIRE)
    assert desk.state(f"{KEYS}/fader")["db"] == 0


def test_a_scene_brings_the_mix_back_and_empties_the_history(rack, desk):
    patch(rack, f"{KEYS}/pan", pan=0.5)
    scene = patch(rack, "/scene/store", name="Encore", **FIRE)["report"]["id"]
    patch(rack, f"{KEYS}/pan", pan=-1)
    patch(rack, f"/scenes/{scene}/recall", **FIRE)
    assert desk.state(f"{KEYS}/pan") == {"pan": 0.5} and desk.state("/scene/current")["id"] == scene
    assert not rack.call("console_history")["body"]["state"]["canUndo"]


def test_a_recording_becomes_a_take(rack):
    patch(rack, "/recorder/start", name="First set", **FIRE)
    assert (
        rack.error("console_patch", path="/recorder/start", body=FIRE)["code"] == "RECORD_REFUSED"
    )
    patch(rack, "/recorder/stop", **FIRE)
    (take,) = rack.call("console_takes")["body"]["state"]["items"]
    assert (take["name"], take["tracks"][10]) == ("First set", "Keys") and take["seconds"] > 0


@pytest.mark.slow
def test_the_rack_follows_a_desk_that_stops_and_comes_back_smaller(tmp_path):
    with practice_desk() as first:
        env = {"OPENMIXER_CONSOLE": first.address}
        with running_rack(tmp_path / "workspace", services="console", env=env) as rack:
            rack.call("console_set", moves=[{"strip": "Keys", "db": -1}])
            first.process.kill()
            first.process.wait()
            (problem,) = rack.call("rack_status")["backends"][0]["problems"]
            assert first.address in problem["what"]
            for error in (
                rack.error("console_patch", path=f"{KEYS}/pan", body={"pan": 1}),
                rack.error("console_set", moves=[{"strip": "Keys", "db": 0}]),
            ):
                assert (error["code"], error["outcome"]) == ("unavailable", "not_sent")
            with practice_desk(first.client.base_url.port, inputs=8) as second:
                error = rack.error("console_set", moves=[{"strip": "Keys", "db": 0}])
                assert (error["code"], second.writes) == ("not_found", 0)
