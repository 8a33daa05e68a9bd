"""The same tools on the other driver, in a rack that has no MainStage."""

import pytest

from tests.console.fake_x32 import fake_x32
from tests.show.stage import THREE_SONGS, failed, outcomes, strip
from tests.support.rack import running_rack

KEYS = "/ch/11"


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("x32") / "workspace"
    with fake_x32() as desk:
        variables = {"OPENMIXER_CONSOLE": desk.address}
        with running_rack(workspace, services="console,show", env=variables) as rack:
            yield rack, desk


def check_keys(rack):
    return rack.call("show_check", strip="Keys", listen_s=0)["strips"][0]


def test_a_set_sends_each_write_once_on_a_bad_network(rack, desk):
    assert "no mainstage backend" in rack.error("show_cue", song="Opener")["message"]
    desk.received.clear()
    desk.spoil_network(seed=1, loss=0.02)
    for position in range(3):
        cued = rack.call("show_cue", song="next", position=position, only="moves")
        assert set(outcomes(cued)) == {"observed"}
    ends = ["09/mix/fader", "10/mix/on", "11/mix/fader", "12/mix/fader", "12/mix/pan"]
    written = sorted(address for address, _ in desk.received)
    assert written == [f"/ch/{end}" for end in [*ends, "13/mix/fader"]]
    rack.call("show_cue", restore=True)
    assert desk.values["/ch/13/mix/fader"] == 767 / 1023


def test_a_lost_write_is_reported_and_not_repeated(rack, desk):
    desk.received.clear()
    desk.drop_request = lambda address, is_write: is_write and address.startswith(KEYS)
    answer = failed(rack, "show_cue", song="Opener", only="moves")
    assert outcomes(answer)[0] != "observed" and outcomes(answer)[1] == "observed"
    assert (len(desk.received), strip(rack, "Keys")["db"]) == (2, 0)


def test_a_healthy_desk_passes_without_a_patchbay(rack):
    answer = rack.call("show_check")
    assert (answer["ok"], len(answer["passed"]), len(answer["unused"])) == (True, 17, 24)
    states = {each["point"]: each["state"] for each in check_keys(rack)["points"]}
    assert states.pop("link") == "unknown"
    assert states == dict.fromkeys(("input", "gate", "mute", "fader", "main"), "ok")


@pytest.mark.parametrize(
    ("point", "values"),
    [
        ("gate", {f"{KEYS}/gate/on": 1, f"{KEYS}/gate/thr": 0.9}),
        ("mute", {f"{KEYS}/mix/on": 0}),
        ("mute", {f"{KEYS}/grp/dca": 1, "/dca/1/on": 0}),
        ("fader", {f"{KEYS}/mix/fader": 0.0}),
        ("fader", {f"{KEYS}/grp/dca": 1, "/dca/1/fader": 0.0}),
        ("main", {"/main/st/mix/on": 0}),
        ("main", {f"{KEYS}/mix/st": 0}),
        (None, {f"{KEYS}/mix/st": 0, f"{KEYS}/mix/03/level": 0.75}),
        ("main", {f"{KEYS}/mix/st": 0, f"{KEYS}/mix/03/level": 0.75, "/bus/03/mix/on": 0}),
    ],
)
def test_faults_are_found_through_dcas_and_buses(rack, desk, point, values):
    desk.values |= values
    assert check_keys(rack)["dead"] == point


def test_mainstage_is_blamed_only_for_a_silent_strip_that_it_feeds(rack, desk):
    del desk.sources_db[KEYS]
    assert check_keys(rack)["dead"] == "input"
    (rack.workspace / "setlist.yaml").write_text(f"mainstage_strips: keys\n{THREE_SONGS}")
    assert check_keys(rack)["dead"] == "patch"
    desk.sources_db[KEYS] = -20
    assert check_keys(rack)["dead"] is None
