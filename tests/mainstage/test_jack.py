"""Every tool over real MIDI ports. The simulator, a separate JACK client, is the listener."""

import pytest

from backline_mainstage.msp2 import PREFIX, encode
from backline_mainstage.simulator.demo_concert import write_concert
from tests.mainstage.stagehand import HAS_JACK, Jack, context_of
from tests.support.rack import backline
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(not HAS_JACK, reason="needs jackd")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("jack")


@pytest.fixture(scope="module")
def jack(folder):
    with Jack(folder) as jack:
        yield jack


@pytest.fixture(scope="module")
def simulator(jack):
    with jack.simulator("--experimental-actions", "--experimental-parameter") as simulator:
        yield simulator


@pytest.fixture(scope="module")
def rack(jack, simulator, folder):
    with jack.rack(concert=write_concert(folder / "Demo.concert")) as rack:
        yield rack


@pytest.fixture
def new_midi(rack, simulator):
    def received():
        rack.call("mainstage_refresh")
        return simulator.received()

    simulator.do("click Grand Piano")
    before = len(received())
    return lambda: received()[before:]


PRESSED = {"sent": True, "observed": False, "messages_confirmed": 2}
SEEN = {"sent": True, "observed": True, "context_changed": False}


@pytest.mark.parametrize(
    ("tool", "arguments", "midi", "expected"),
    [
        ("select_program", {"program": 2}, "C0 02", SEEN | {"midi_status": 0}),
        ("select_program", {"program": 0, "channel": 16}, "CF 00", SEEN),
        (
            "select_bank_program",
            {"bank_msb": 1, "bank_lsb": 4, "program": 10},
            "B0 00 01,B0 20 04,C0 0A",
            {"sent": True, "observed": False, "program_observed": True, "bank_observed": False}
            | {"messages_attempted": 3, "messages_confirmed": 3, "midi_statuses": [0, 0, 0]},
        ),
        (
            "send_cc",
            {"control": 7, "value": 100, "channel": 3},
            "B2 07 64",
            {"sent": True, "observed": False, "midi_status": 0},
        ),
        ("toggle_metronome", {}, "BF 50 7F,BF 50 00", PRESSED | {"action": "metronome"}),
        ("trigger_action", {"action": "metronome"}, "BF 50 7F,BF 50 00", {"experimental": False}),
        ("trigger_action", {"action": "panic"}, "BF 55 7F,BF 55 00", {"experimental": True}),
        ("trigger_action", {"action": "master_mute"}, "BF 56 7F,BF 56 00", PRESSED),
        ("trigger_action", {"action": "play_stop"}, "BF 57 7F,BF 57 00", PRESSED),
        ("set_mapped_parameter_1", {"value": 64}, "BF 5A 40", SEEN),
        ("select_patch", {"name": "Brass", "channel": 2}, "B1 00 00,B1 20 01,C1 0A", SEEN),
        ("select_patch", {"name": "Second Set/Pad"}, "C0 06", SEEN),
    ],
)
def test_a_change_sends_its_bytes_and_none_on_an_old_context(
    rack, new_midi, tool, arguments, midi, expected
):
    tool, context = f"mainstage_{tool}", context_of(rack)
    for old in ({"expected_revision": 0}, {"expected_session": "old"}):
        error = rack.error(tool, **arguments, **context | old)
        assert (error["code"], error["outcome"]) == ("conflict", "refused")
        assert error["message"].startswith("No MIDI was sent.")
        assert rack.call("mainstage_get_state")["stale"]
    assert new_midi() == []
    result = rack.call(tool, **arguments, **context)
    assert {key: result[key] for key in expected} == expected
    assert new_midi() == midi.split(",")


def test_reads_and_bad_arguments_send_nothing(rack, new_midi):
    context = context_of(rack)
    for bad in ({"program": 128}, {"program": True}, {"program": 1.5}, {"channel": 0}):
        rack.error("mainstage_select_program", **{"program": 1, **context, **bad})
    rack.error("mainstage_select_program", program=1, **context | {"expected_session": ""})
    rack.error("mainstage_select_program", program=1)
    codes = [rack.error("mainstage_select_patch", name=n)["code"] for n in ("Pad", "Sketch", "")]
    assert codes == ["ambiguous", "unassigned", "not_found"]
    for read in ("get_state", "list_patches", "reconnect"):
        assert rack.call(f"mainstage_{read}")["selection"]["patch"] == "Grand Piano"
    assert rack.error("mainstage_toggle_metronome", **context)["code"] == "conflict"
    assert new_midi() == []


def test_the_parameter_needs_a_newer_report_each_time(rack):
    context = context_of(rack)
    first, second = (
        rack.call("mainstage_set_mapped_parameter_1", value=127, **context)["state"] for _ in "12"
    )
    parameter = second["mapped_parameter"]
    assert parameter["sequence"] == first["mapped_parameter"]["sequence"] + 1
    assert (parameter["rawValue"], parameter["display"]) == (127, "100%")
    assert (parameter["session"], parameter["selectionRevision"]) == tuple(context.values())


def test_a_program_that_nothing_has_is_sent_once_and_not_observed(rack, new_midi):
    result = rack.call("mainstage_select_program", program=99, **context_of(rack))
    assert (result["sent"], result["observed"], result["timed_out"]) == (True, False, True)
    assert "Grand Piano" in result["error"]
    assert result["state"]["stale"]
    assert new_midi() == ["C0 63"]


def test_a_reload_while_waiting_is_a_changed_context(rack, simulator, new_midi):
    count = len(simulator.received())
    waiting = rack.begin("mainstage_select_program", program=99, **context_of(rack))
    eventually(lambda: len(simulator.received()) > count)
    simulator.do("reload")
    result = waiting.result().structured_content
    assert (result["sent"], result["observed"], result["context_changed"]) == (True, False, True)
    assert new_midi() == ["C0 63"]


def test_concurrent_changes_never_interleave(rack, new_midi):
    names = ["Brass", "Synth Lead"] * 3
    calls = [rack.begin("mainstage_select_patch", name=name) for name in names]
    results = [call.result().structured_content for call in calls]
    assert [result["state"]["selection"]["patch"] for result in results] == names
    midi = new_midi()
    groups = sorted(",".join(midi[first : first + 3]) for first in range(0, len(midi), 3))
    assert groups == ["B0 00 00,B0 20 01,C0 0A"] * 3 + ["B0 00 01,B0 20 04,C0 0A"] * 3


def test_of_two_changes_on_one_revision_only_the_first_is_sent(rack, new_midi):
    context = context_of(rack)
    calls = [rack.begin("mainstage_select_program", program=n, **context) for n in (1, 2)]
    refused = [call.result().is_error for call in calls]
    assert sorted(refused) == [False, True]
    assert new_midi() == [f"C0 0{refused.index(False) + 1}"]


@pytest.mark.parametrize(
    ("messages", "reason"),
    [
        ([b"\xf0\x7e\x7f\x06\x01\xf7"], "Foreign SysEx"),
        ([PREFIX + b"item\t1" + encode("later_kind")], "cut off"),
        ([encode("item", 1, 0)], "2 fields"),
    ],
)
def test_bad_feedback_leaves_the_last_snapshot_stale(rack, simulator, messages, reason):
    good = rack.call("mainstage_refresh")
    for message in messages:
        simulator.do(f"send {message.hex()}")
    eventually(lambda: reason in (rack.call("mainstage_get_state")["reason"] or ""))
    state = rack.call("mainstage_get_state")
    assert (state["stale"], state["items"]) == (True, good["items"])
    assert rack.call("mainstage_refresh")["revision"] == good["revision"]


def test_a_host_that_stops_answering_is_sent_nothing(rack, simulator, new_midi):
    context = context_of(rack)
    simulator.do("freeze")
    try:
        waiting = rack.begin("mainstage_toggle_metronome", **context)
        assert rack.call("mainstage_get_state")["selection"]["patch"] == "Grand Piano"
        error = waiting.result().structured_content["error"]
        assert (error["code"], error["outcome"]) == ("timeout", "not_sent")
        assert not rack.call("mainstage_get_state")["host_responsive"]
        assert "did not answer" in str(rack.call("rack_status")["backends"][0]["problems"])
    finally:
        simulator.do("thaw")
    assert new_midi() == []


def test_the_buses_have_one_owner_and_the_status_says_how_they_are_pinned(rack, jack, folder):
    status = rack.call("rack_status")["backends"][0]
    assert (status["simulated"], status["details"]["pinned_by"]) == (False, "name")
    variables = jack.variables | {"BACKLINE_MAINSTAGE_MIDI_API": "jack", "HOME": folder}
    second = backline("mainstage", "doctor", workspace=folder / "other", env=variables)
    assert "A running Backline owns the buses" in second.stdout
    assert rack.call("mainstage_refresh")["transport_connected"]
