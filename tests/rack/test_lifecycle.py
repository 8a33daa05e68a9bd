"""`backline up` and `backline stdio`: starting, sharing a workspace, restarting and ending."""

import json
import signal
import socket
from pathlib import Path

import pytest
from mcp import StdioServerParameters

from backline_service.rack_state import note_outage
from backline_service.workspace import Workspace
from tests.support.agent import agent_for
from tests.support.rack import BACKLINE, backline, is_running, running_rack
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def backend_states(agent):
    return [backend["state"] for backend in agent.call("rack_status")["backends"]]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_running_however_the_rack_ends(tmp_path, ending):
    with running_rack(tmp_path / "w", services="opendaw") as rack:
        rack.call("daw_project", action="new", name="Song")
        processes = rack.descendants()
        assert any(
            "chrom" in process.name().lower() for process in processes if is_running(process)
        )
        rack.process.send_signal(ending)
        assert rack.process.wait() == (0 if ending == signal.SIGINT else -signal.SIGKILL)
        eventually(lambda: not any(map(is_running, processes)), "every process to end")
        assert "Traceback" not in rack.log()


def test_a_crashed_service_and_a_crashed_gateway_come_back(tmp_path):
    with running_rack(tmp_path / "w", services="opendaw") as rack:
        service, gateway = rack.child("opendaw"), rack.child("gateway")
        litter = Path(service.environ()["TMPDIR"], "profile")
        litter.mkdir()
        service.kill()
        eventually(lambda: "opendaw was killed by signal 9" in rack.log())
        rack.wait_until("up")
        eventually(lambda: litter.parent.exists() and not litter.exists(), "its litter to go")
        assert rack.child("opendaw").pid != service.pid
        gateway.kill()
        eventually(lambda: rack.log().count("serving MCP") == 2)
        with rack.agent() as agent:
            eventually(lambda: backend_states(agent) == ["up"])
    assert not litter.parent.exists()


def test_stdio_shares_a_running_racks_services_and_takes_them_over(tmp_path):
    workspace = tmp_path / "w"
    arguments = ["stdio", "--workspace", str(workspace), "--services", "opendaw"]
    with running_rack(workspace, services="opendaw") as rack:
        second = backline("up", "--port", 0, workspace=workspace)
        assert second.returncode == 1
        assert f"already serving {workspace} at {rack.url}" in second.stderr

        with agent_for(StdioServerParameters(command=BACKLINE, args=arguments)) as agent:
            request_id = agent.error("daw_project", action="open", name="Nothing")["request_id"]
            assert f"opendaw [{request_id}]" in rack.log()
            rack.process.terminate()
            rack.process.wait()
            eventually(lambda: backend_states(agent) == ["up"], "the takeover")


def test_an_occupied_port_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = backline("up", "--port", port, "--services", "none", workspace=tmp_path)
    assert refused.returncode == 1
    assert f"Cannot listen on 127.0.0.1 port {port}" in refused.stderr


def test_a_generated_configuration_starts_anywhere_and_names_what_is_missing(tmp_path):
    workspace = tmp_path / 'my "songs" é'
    printed = backline("connect", "claude-desktop", "--services", "opendaw", workspace=workspace)
    server = json.loads(printed.stdout)["mcpServers"]["backline"]
    elsewhere = tmp_path / "elsewhere"
    (elsewhere / "mcp").mkdir(parents=True)
    (elsewhere / "mcp/__init__.py").write_text("raise SystemExit('imported from the wrong folder')")
    server["env"] |= {"PATH": str(elsewhere), "BACKLINE_CHROMIUM": "no-such-browser"}
    with agent_for(StdioServerParameters(**server, cwd=elsewhere)) as agent:
        eventually(lambda: backend_states(agent) == ["up"])
        status = agent.call("rack_status")
    assert status["workspace"] == str(workspace)
    (problem,) = status["backends"][0]["problems"]
    assert "no-such-browser" in problem["what"]
    assert "path of Chromium" in problem["fix"]


def test_the_built_in_tools_are_listed_before_their_service_is_up_and_say_why_it_is_not(tmp_path):
    workspace = Workspace(tmp_path / "new")
    note_outage(workspace, "stems", "The package torch could not be installed.", "Run make.")
    backends = f"stems=unix:{tmp_path}/none"

    with running_rack(workspace.root, "--backends", backends, services="none", wait=False) as rack:
        assert "split_stems" in rack.tools()
        error = rack.error("split_stems", file="song.wav")

    assert error["message"].endswith("torch could not be installed. Run make.")
    assert (error["code"], error["outcome"]) == ("unavailable", "not_sent")
