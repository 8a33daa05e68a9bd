"""The tools under `--simulate`, and the calls that other services make."""

import signal

import grpc
import pytest

from backline.mainstage.v1 import mainstage_pb2 as pb
from backline.mainstage.v1.mainstage_pb2_grpc import MainstageServiceStub
from tests.mainstage.stagehand import context_of, process_of, simulator_midi
from tests.support.rack import is_running, running_rack
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("simulated") / "workspace"
    variables = {
        "BACKLINE_MAINSTAGE_TIMEOUT_S": 30,
        "BACKLINE_MAINSTAGE_SIMULATOR": "--load-ms 80 --copies 2 --clock",
    }
    with running_rack(workspace, "--simulate", services="mainstage", env=variables) as rack:
        yield rack


@pytest.fixture
def new_midi(rack):
    def received():
        rack.call("mainstage_refresh")
        return simulator_midi(rack.workspace)

    before = len(received())
    return lambda: received()[before:]


@pytest.fixture
def service(rack):
    with grpc.insecure_channel(rack.child("mainstage").environ()["BACKLINE_LISTEN"]) as channel:
        yield MainstageServiceStub(channel)


def test_the_tools_and_their_state(rack):
    tools = {name: tool for name, tool in rack.tools().items() if name.startswith("mainstage_")}
    reads = {name[10:] for name, tool in tools.items() if tool.annotations.read_only_hint}
    assert (len(tools), reads) == (11, {"get_state", "list_patches", "refresh", "reconnect"})
    rack.call("mainstage_refresh")
    state = rack.call("mainstage_list_patches")
    assert set(state) == {
        *("bridge_running", "transport_connected", "profile_seen", "host_responsive", "stale"),
        *("reason", "application", "session", "revision", "selection", "items", "observed_at"),
        *("responsive_at", "capabilities", "mapped_parameter", "source", "simulated"),
    }
    assert state["simulated"]
    assert state["items"][:2] == [
        {"isPatch": False, "setIndex": 0, "patchIndex": -1, "label": "First Set"},
        {"isPatch": True, "setIndex": 0, "patchIndex": 0, "label": "Grand Piano"},
    ]


def test_a_slow_patch_is_awaited_and_its_name_tells_banks_apart(rack, new_midi):
    for name in ("Brass", "Synth Lead", "Synth Lead"):
        result = rack.call("mainstage_select_patch", name=name.lower())
        assert (result["sent"], result["observed"]) == (True, True)
        assert result["state"]["selection"]["patch"] == name
    assert result["patch"]["bank"] == 132
    lead = ["B0 00 01", "B0 20 04", "C0 0A"]
    assert new_midi() == ["B0 00 00", "B0 20 01", "C0 0A", *lead, *lead]


def test_experimental_controls_are_off_by_default(rack, new_midi):
    context = context_of(rack)
    errors = [rack.error("mainstage_set_mapped_parameter_1", value=1, **context)]
    for action in ("panic", "master_mute", "play_stop"):
        errors.append(rack.error("mainstage_trigger_action", action=action, **context))
    assert {(e["code"], e["outcome"]) for e in errors} == {("capability_missing", "refused")}
    assert "--experimental-actions" in errors[-1]["message"]
    assert new_midi() == []


def test_other_services_resolve_names_without_sending(service, new_midi):
    names = ["organ", "Pad", "Sketch", "Orgn"]
    found = service.ResolvePatches(pb.ResolvePatchesRequest(names=names)).resolutions
    assert (found[0].patch.path, found[0].patch.program) == ("First Set/Organ", 2)
    assert [each.failure.code for each in found] == ["", "ambiguous", "unassigned", "not_found"]
    assert found[3].failure.nearest[0] == "Organ"
    listed = service.ResolvePatches(pb.ResolvePatchesRequest()).resolutions
    assert len(listed) == 12
    assert [each.name for each in listed if each.HasField("failure")] == ["Sketch"]
    assert new_midi() == []


def test_calls_that_skip_the_gateway_are_checked_too(rack, service, new_midi):
    for arguments in ({}, {"program": 128}, {"program": 1, "channel": 0}):
        request = pb.MainstageSelectProgramRequest(**arguments, **context_of(rack))
        with pytest.raises(grpc.RpcError) as caught:
            service.MainstageSelectProgram(request)
        assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert new_midi() == []


def test_a_damaged_concert_stops_only_selection_by_name(rack, new_midi):
    plist = next(rack.workspace.glob(".backline/mainstage/*.concert/Concert.patch/data.plist"))
    content = plist.read_bytes()
    plist.write_bytes(content[:40])
    try:
        assert rack.error("mainstage_select_patch", name="Organ")["code"] == "damaged_concert"
        assert "damaged" in str(rack.call("rack_status")["backends"][0]["problems"])
        assert new_midi() == []
    finally:
        plist.write_bytes(content)
    assert rack.call("mainstage_select_patch", name="Organ")["observed"]


def test_a_killed_simulator_returns_with_a_reconnect(rack):
    simulator = process_of(rack, "backline_mainstage.simulator")
    simulator.kill()
    eventually(lambda: not rack.call("mainstage_get_state")["bridge_running"])
    assert "simulator has stopped" in rack.error("mainstage_refresh")["message"]
    assert rack.call("mainstage_reconnect")["selection"]["patch"] == "Grand Piano"


def test_a_killed_service_leaves_no_children_and_the_journal_goes_on(rack, new_midi):
    rack.call("mainstage_select_patch", name="Strings")
    context, service = context_of(rack), rack.child("mainstage")
    children = service.children()
    service.send_signal(signal.SIGKILL)
    eventually(lambda: not any(map(is_running, [service, *children])))
    eventually(lambda: not rack.result("mainstage_refresh").is_error)
    assert rack.error("mainstage_select_program", program=1, **context)["code"] == "conflict"
    rack.call("mainstage_select_patch", name="Encore")
    assert new_midi() == ["C0 03", "C0 08"]
