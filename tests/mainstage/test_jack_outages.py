"""A large concert over JACK, and the death of each thing between the service and the host."""

import pytest

from tests.mainstage.stagehand import (
    HAS_JACK,
    Jack,
    context_of,
    numbered_concert,
    patch_name,
    process_of,
)
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not HAS_JACK, reason="needs jackd")]


@pytest.fixture(scope="module")
def concert(tmp_path_factory):
    return numbered_concert(tmp_path_factory.mktemp("concert") / "Big.concert", 1000)


@pytest.fixture(scope="module")
def jack(tmp_path_factory):
    with Jack(tmp_path_factory.mktemp("jack")) as jack:
        yield jack


@pytest.fixture(scope="module")
def rack(jack, concert):
    # With so long a deadline, a failure that says `unavailable` cannot have waited for it.
    with jack.rack(concert=concert, timeout_s=30) as rack:
        yield rack


def assert_cut_off(rack, context, patch):
    error = rack.error("mainstage_select_program", program=1, **context)
    assert (error["code"], error["outcome"]) == ("unavailable", "not_sent")
    state = rack.call("mainstage_get_state")
    assert (state["transport_connected"], state["stale"]) == (False, True)
    assert state["selection"]["patch"] == patch


def test_without_buses_nothing_is_known_and_the_fix_is_named(rack):
    assert "There is no MIDI bus 'MS Bridge Input'" in rack.error("mainstage_refresh")["message"]
    state = rack.call("mainstage_get_state")
    assert [state[key] for key in ("session", "revision", "selection", "items")] == [None] * 4
    assert "doctor" in state["reason"]


def test_a_thousand_patches_arrive_whole(jack, rack, concert):
    with jack.simulator("--concert", concert, "--clock") as simulator:
        items = rack.call("mainstage_reconnect")["items"]
        assert [item["label"] for item in items if item["isPatch"]] == [
            patch_name(number) for number in range(1000)
        ]
        assert len(items) == 1020
        assert rack.call("mainstage_select_patch", name=patch_name(999))["observed"]
        assert simulator.received()[-3:] == ["B0 00 00", "B0 20 07", "C0 67"]


def test_other_endpoints_are_refused_and_so_is_another_concert(jack, rack):
    with jack.simulator():
        rack.call("mainstage_reconnect")
    with jack.simulator("--client", "Impostor") as impostor:
        before = impostor.received()
        assert rack.error("mainstage_reconnect")["code"] == "endpoint_changed"
        assert rack.error("mainstage_select_patch", name=patch_name(1))["outcome"] == "not_sent"
    with jack.simulator() as simulator:
        rack.call("mainstage_reconnect")
        error = rack.error("mainstage_select_patch", name=patch_name(1))
        assert "has 'Backline Demo' open" in error["message"]
        assert simulator.received() == before


def test_a_killed_helper_and_a_killed_server_are_recovered_from(jack, rack):
    with jack.simulator() as simulator:
        before = simulator.received()
        rack.call("mainstage_reconnect")
        old = context_of(rack)
        process_of(rack, "midi.helper").kill()
        assert_cut_off(rack, old, "Grand Piano")
        assert rack.call("mainstage_reconnect")["session"] != old["expected_session"]
        assert rack.call("mainstage_select_program", program=2, **context_of(rack))["observed"]

        old = context_of(rack)
        jack.server.kill()
        jack.server.wait()
        assert_cut_off(rack, old, "Organ")
        assert "cannot be opened" in rack.error("mainstage_reconnect")["message"]
        eventually(lambda: not rack.call("mainstage_get_state")["bridge_running"])
        simulator.process.kill()
    jack.start()
    with jack.simulator() as simulator:
        rack.call("mainstage_reconnect")
        assert rack.call("mainstage_select_program", program=3, **context_of(rack))["observed"]
        assert simulator.received() == [*before, "C0 02", "C0 03"]
