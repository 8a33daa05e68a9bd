"""A caller that leaves stops a read or a job, and never cuts a write in half."""

import httpx
import pytest
from mcp import StdioServerParameters

from tests.support.agent import agent_for
from tests.support.rack import BACKLINE
from tests.support.waiting import eventually

eras = pytest.mark.parametrize("mode", ["legacy", "auto"])


@eras
@pytest.mark.parametrize("tool", ["fog_watch", "fog_fill"])
def test_cancelling_reaches_the_backend(rack, fog, mode, tool):
    label = f"{tool} {mode}"
    with rack.agent(mode=mode) as agent:
        call = agent.begin(tool, label=label, hold=True)
        fog.wait_for(f"began {label}")
        call.cancel()
        eventually(lambda: fog.count(f"cancelled {label}"), patience_s=15)


@eras
def test_a_stdio_client_can_cancel_and_go_on(fog, tmp_path, mode):
    options = ["--workspace", str(tmp_path), "--services", "none"]
    arguments = ["stdio", *options, "--backends", f"fog={fog.address}"]
    with agent_for(StdioServerParameters(command=BACKLINE, args=arguments), mode=mode) as agent:
        call = agent.begin("fog_watch", label=f"stdio {mode}", hold=True)
        fog.wait_for(f"began stdio {mode}")
        call.cancel()
        fog.wait_for(f"cancelled stdio {mode}")
        assert agent.call("fog_watch", label="next") == {"label": "next"}


@eras
def test_a_write_runs_to_its_end_after_its_caller_leaves(rack, fog, mode):
    write, read = f"write {mode}", f"read {mode}"
    with rack.agent(mode=mode) as agent:
        calls = [agent.begin("fog_burst", label=write, hold=True)]
        calls.append(agent.begin("fog_watch", label=read, hold=True))
        fog.wait_for(f"began {write}")
        fog.wait_for(f"began {read}")
        for call in calls:
            call.cancel()
        # The read shows that the cancellations have arrived.
        fog.wait_for(f"cancelled {read}")
    rack.call("fog_release", label=write)
    fog.wait_for(f"ended {write}")
    assert (fog.count(f"began {write}"), fog.count(f"cancelled {write}")) == (1, 0)


def test_a_cancel_notice_stops_only_its_own_clients_call(rack, fog):
    """Both calls have the id 1, and neither connection is dropped."""
    headers = {
        "Authorization": f"Bearer {rack.token}",
        "Accept": "application/json, text/event-stream",
    }

    def request(session, **message):
        named = {"Mcp-Session-Id": session}
        return http.build_request(
            "POST", rack.url, json={"jsonrpc": "2.0", **message}, headers=named
        )

    def watch(label):
        params = {"name": "fog_watch", "arguments": {"label": label, "hold": True}}
        stream = http.send(request(label, id=1, method="tools/call", params=params), stream=True)
        fog.wait_for(f"began {label}")
        return stream

    with httpx.Client(headers=headers, timeout=60) as http:
        mine, theirs = watch("mine"), watch("theirs")
        http.send(request("mine", method="notifications/cancelled", params={"requestId": 1}))
        assert b"was cancelled" in mine.read()
        fog.wait_for("cancelled mine")
        rack.call("fog_release", label="theirs")
        assert b'"isError":false' in theirs.read()
