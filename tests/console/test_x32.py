"""What is particular to an X32: the rows that it lacks, DCAs, and a network that loses packets."""

import itertools

import pytest
from pytest import approx

from backline_console.x32.driver import X32
from backline_service.errors import RackError
from tests.console.fake_x32 import fake_x32

KEYS = "/channel/input/11"


@pytest.fixture
def desk_kind():
    return "x32"


def test_rows_that_it_lacks_are_no_such_resource(rack):
    for tool in ("console_warnings", "console_takes", "console_history", "rig_journal"):
        assert rack.error(tool)["code"] == "no-such-resource"
    assert rack.call("rig_links")["unserved"] == ["/patchbay/external", "/patchbay/nodes"]
    assert rack.call("console_health")["body"]["state"]["model"] == "X32"
    assert "no pan" in rack.error("console_set", moves=[{"strip": "dca/1", "pan": 0}])["message"]


def test_a_dca_shows_in_the_strips_that_it_holds(rack, desk):
    desk.values |= {"/ch/11/grp/dca": 0b110, "/dca/2/fader": 0.5, "/dca/3/on": 0}
    keys, bass = rack.call("console_strips", strips=["Keys", "Bass"])["strips"]
    assert (keys["db"], keys["audible_db"]) == (0, -10)
    assert (keys["mute"], keys["muted_by"]) == (False, ["group"])
    assert not {"audible_db", "muted_by"} & bass.keys()


def test_odd_names(rack, desk):
    desk.values["/ch/01/config/name"] = "Caf~"
    assert rack.call("console_strips", strips=["Caf?"])["strips"][0]["strip"] == "input/1"
    writes = desk.writes
    for name in ("Thirteen long", "a\0b", "é" * 7):
        error = rack.error("console_patch", path=f"{KEYS}/name", body={"name": name})
        assert (error["code"], desk.writes) == ("OUT_OF_RANGE", writes)


def test_a_lost_write_is_reported_and_never_sent_again(rack, desk):
    desk.drop_request = lambda address, is_write: is_write and address.startswith("/ch/11")
    writes = desk.writes
    moves = [{"strip": "Keys", "by_db": -0.04}, {"strip": "Bass", "db": -6}]
    content = rack.result("console_set", moves=moves).structured_content
    keys, bass = content["moves"]
    assert (keys["outcome"], keys["code"], bass["outcome"]) == (
        "unknown",
        "NOT_READ_BACK",
        "applied",
    )
    assert keys["after"] == keys["before"] and desk.writes == writes + 2


def test_a_read_back_that_overtakes_its_write_is_repeated(rack, desk):
    desk.delay_request = lambda address, is_write: 2 * is_write
    writes = desk.writes
    written = rack.call("console_patch", path=f"{KEYS}/pan", body={"pan": 1})
    assert (written["body"]["state"], desk.writes) == ({"pan": 1}, writes + 1)


def test_a_fade_goes_on_past_a_lost_step(rack, desk):
    steps = itertools.count()
    desk.drop_request = lambda address, is_write: is_write and next(steps) == 0
    rack.call("console_set", moves=[{"strip": "input/11", "db": -90, "fade_s": 1.5}])
    assert desk.values["/ch/11/mix/fader"] == 0


def test_a_cue_on_a_bad_network_writes_each_move_once(rack, desk):
    desk.spoil_network(seed=1, loss=0.1)
    writes = desk.writes
    moves = [{"strip": f"input/{n}", "db": -n} for n in range(1, 17)]
    done = rack.call("console_set", moves=moves)["moves"]
    assert [each["after"]["db"] for each in done] == approx(range(-1, -17, -1), abs=0.05)
    written = sorted(address for address, _ in desk.received[writes:])
    assert written == [f"/ch/{n:02}/mix/fader" for n in range(1, 17)]
    assert rack.call("console_meters", strips=["input/1"])["strips"][0]["db"]["input"] > -21


def test_a_silent_desk_says_whether_the_write_was_sent(rack, desk):
    writes = desk.writes
    desk.drop_reply = lambda address, _: "/ch/01" in address or desk.writes > writes
    before = rack.begin("console_patch", path="/channel/input/1/pan", body={"pan": 1})
    after = rack.begin("console_patch", path=f"{KEYS}/pan", body={"pan": 1})
    errors = [call.result().structured_content["error"] for call in (before, after)]
    assert [error["outcome"] for error in errors] == ["not_sent", "unknown"]
    assert desk.received[writes:] == [("/ch/11/mix/pan", 1)]


@pytest.mark.anyio
async def test_its_tables_are_no_evidence_of_a_desk():
    with fake_x32() as gone:
        port = int(gone.address.rpartition(":")[2])
    with pytest.raises(RackError, match=f"Cannot reach the desk at {gone.address}"):
        await X32("127.0.0.1", port).request("OPTIONS", "/")
