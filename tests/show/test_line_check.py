import pytest

from tests.show.stage import counted
from tests.support.waiting import eventually

KEYS = "/channel/input/11"
LINK = {"running": True, "from": "stagebox/11", "to": "input/11"}
FAULTS = [
    ("link", "/patchbay/unlink", LINK, "links nothing"),
    ("input", "/practice/stagebox/11", {"on": False}, "-96 dBFS"),
    ("gate", f"{KEYS}/gate", {"on": True, "thresholdDb": -10}, "threshold of -10 dB"),
    ("mute", f"{KEYS}/mute", {"individual": True}, "Keys is muted"),
    ("fader", f"{KEYS}/fader", {"position": 0}, "-90 dB"),
    ("main", f"{KEYS}/send/main/1", {"on": False}, "neither to the main"),
    ("main", "/channel/main/1/mute", {"individual": True}, "Main is muted"),
    ("main", "/channel/main/1/fader", {"position": 0}, "Main is at -90 dB"),
]


@pytest.fixture(autouse=True)
def mend_the_stage(desk):
    yield
    desk.patch("/patchbay/link", LINK)
    desk.patch("/practice/stagebox/11", {"on": True})


def check(rack, **arguments):
    return rack.call("show_check", listen_s=0, **arguments)


def test_a_healthy_desk_has_no_dead_point(rack, desk):
    with counted(rack, desk) as sent:
        everything, keys = check(rack), check(rack, strip="keys")
    assert (sent.midi, sent.writes) == ([], {})
    assert (everything["ok"], everything["strips"], len(everything["passed"])) == (True, [], 17)
    assert keys["ok"] and keys["strips"][0]["dead"] is None
    assert [(each["point"], each["state"]) for each in keys["strips"][0]["points"]] == [
        (point, "ok") for point in ("patch", "link", "input", "gate", "mute", "fader", "main")
    ]


@pytest.mark.parametrize(("point", "path", "delta", "evidence"), FAULTS)
def test_a_staged_fault_is_named_with_its_evidence(rack, desk, point, path, delta, evidence):
    desk.patch(path, delta)
    keys, everything = check(rack, strip="Keys"), check(rack)
    assert (keys["ok"], keys["strips"][0]["dead"]) == (False, point)
    assert evidence in keys["summary"]
    (found,) = everything["strips"]
    assert found["name"] == ("Main" if path.startswith("/channel/main") else "Keys")
    assert evidence in found["points"][0]["evidence"]


def test_the_first_of_several_faults_is_named_and_the_rest_listed(rack, desk):
    for _, path, delta, _ in FAULTS[2:5]:
        desk.patch(path, delta)
    (found,) = check(rack)["strips"]
    assert found["dead"] == "gate"
    assert [each["point"] for each in found["points"]] == ["gate", "mute", "fader"]


def test_an_open_gate_is_no_fault(rack, desk):
    desk.patch(f"{KEYS}/gate", {"on": True, "thresholdDb": -40})
    assert check(rack, strip="Keys")["ok"]


def test_it_waits_for_the_player(rack, desk):
    desk.patch("/practice/stagebox/11", {"on": False})
    watches = desk.counters["watchesOpened"]
    checking = rack.begin("show_check", strip="Keys", listen_s=20)
    eventually(lambda: desk.counters["watchesOpened"] > watches + 4, "a few silent frames")
    desk.patch("/practice/stagebox/11", {"on": True})
    assert checking.result().structured_content["ok"]


def test_a_desk_that_measures_nothing_does_not_pass(rack, desk):
    desk.patch("/practice/engine", {"on": False})
    answer = check(rack)
    assert (answer["ok"], answer["strips"]) == (False, [])
    assert "measures nothing" in answer["summary"]


def test_a_wrong_name_offers_the_right_one_and_a_broken_setlist_is_only_a_warning(rack):
    assert rack.error("show_check", strip="Kees")["nearest"][0] == "Keys"
    (rack.workspace / "setlist.yaml").write_text("songs: 3")
    answer = check(rack, strip="Bass")
    assert answer["ok"] and "line 1" in answer["warnings"][0]


def test_an_input_over_full_scale_does_not_pass(rack, desk):
    desk.patch(f"{KEYS}/headAmp", {"gainDb": 28})
    everything, keys = check(rack), check(rack, strip="Keys")
    assert not everything["ok"] and "Keys (clipping)" in everything["summary"]
    assert not keys["ok"] and "Keys is clipping at the input" in keys["summary"]


def test_only_a_click_belongs_in_the_ears_alone(rack, desk):
    desk.patch(f"{KEYS}/send/main/1", {"on": False})
    desk.patch(f"{KEYS}/send/aux/3", {"level": 0.5, "tap": "Pre-Fader"})
    assert "It reaches only In-Ears" in check(rack, strip="11")["summary"]
    desk.patch(f"{KEYS}/name", {"name": "Click"})
    assert check(rack, strip="11")["ok"]
