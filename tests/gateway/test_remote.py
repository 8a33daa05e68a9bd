"""TLS on both hops, a proxy's address, and the stdio relay."""

import json
import os
import socket
import subprocess

import pytest
from mcp import StdioServerParameters

from backline_cli.connect import McpClient, configuration
from backline_cli.options import Options
from backline_service.errors import InvalidArgument
from backline_service.rack_state import published_url
from backline_service.workspace import Workspace
from tests.support.agent import agent_for
from tests.support.rack import BACKLINE, backline, clean_environment, running_rack
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def identity(tmp_path_factory):
    """A self-signed certificate for 127.0.0.1, and its key."""
    folder = tmp_path_factory.mktemp("tls")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=rack"
    more = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(f"{command} {more}".split(), cwd=folder, check=True, capture_output=True)
    return str(folder / "cert.pem"), str(folder / "key.pem")


def test_a_call_crosses_tls_to_the_gateway_and_tls_to_the_backend(new_fog, identity, tmp_path):
    certificate, key = identity
    fog = new_fog()
    with socket.create_server(("127.0.0.1", 0)) as free:
        fog.address = f"tls://127.0.0.1:{free.getsockname()[1]}"
    fog.start(BACKLINE_SERVICE_TLS_CERT=certificate, BACKLINE_SERVICE_TLS_KEY=key)
    variables = clean_environment(
        BACKLINE_WORKSPACE=tmp_path,
        BACKLINE_BACKENDS=f"fog={fog.address},plain={fog.address.removeprefix('tls://')}",
        BACKLINE_SERVICE_CA_FILE=certificate,
        BACKLINE_TLS_CERT=certificate,
        BACKLINE_TLS_KEY=key,
    )
    command = [BACKLINE, "up", "--port", "0", "--services", "none"]
    with subprocess.Popen(command, env=variables) as rack:
        try:
            url = eventually(lambda: published_url(Workspace(tmp_path)), "the gateway")
            assert url.startswith("https://")
            assert "--ca-file" in backline("tools", workspace=tmp_path).stderr
            status = backline("call", "rack_status", "--ca-file", certificate, workspace=tmp_path)
        finally:
            rack.terminate()
    states = {each["name"]: each["state"] for each in json.loads(status.stdout)["backends"]}
    assert states == {"fog": "up", "plain": "down"}


def test_a_key_that_is_no_key_is_explained(identity, tmp_path):
    variables = {"BACKLINE_TLS_CERT": identity[0], "BACKLINE_TLS_KEY": identity[0]}
    refused = backline("up", "--port", 0, "--services", "none", workspace=tmp_path, env=variables)
    assert refused.returncode == 1 and "PEM certificate" in refused.stderr


def test_behind_a_proxy_links_and_the_host_check_use_the_public_url(tmp_path):
    public = {"BACKLINE_PUBLIC_URL": "https://studio.example/rack/"}
    with running_rack(tmp_path / "w", services="none", env=public) as rack:
        stored = rack.http().put("/files/a.wav", content=b"x", headers={"Host": "studio.example"})
        assert stored.json()["url"].startswith("https://studio.example/rack/files/a.wav?")


def test_claude_desktop_reaches_a_running_rack_through_the_relay(rack, fog, tmp_path):
    remote = ["--url", rack.url, "--token", rack.token]
    printed = backline("connect", "claude-desktop", *remote, workspace=tmp_path).stdout
    server = json.loads(printed)["mcpServers"]["backline"]
    progress = []
    with agent_for(StdioServerParameters(**server, cwd=os.sep), mode="legacy") as agent:
        assert list(agent.tools()) == list(rack.tools())
        assert "rack_status" in agent.client.instructions
        job = agent.begin(
            "fog_fill", lambda *step: progress.append(step), label="relayed", hold=True
        )
        eventually(lambda: (0.5, "half full") in progress, "progress")
        agent.call("fog_release", label="relayed")
        assert job.result().structured_content["job"]["state"] == "done"
    assert fog.count("began relayed") == 1


@pytest.mark.parametrize("client", ["claude-code", "cursor", "vscode", "codex"])
def test_a_read_only_configuration_holds_only_the_read_only_token(rack, client):
    printed = backline("connect", client, "--read-only", workspace=rack.workspace).stdout
    assert rack.url in printed and rack.read_token in printed and rack.token not in printed


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """What `backline connect` would print, as the client's one server."""
    for name in os.environ.keys() - clean_environment().keys():
        monkeypatch.delenv(name)

    def server(client="cursor", read_only=False, **given):
        options = Options(workspace=tmp_path, **given)
        printed = configuration(McpClient(client), options, http=True, read_only=read_only)
        return json.loads(printed)["mcpServers"]["backline"]

    return server


@pytest.mark.parametrize("ending", ["", "/", "/mcp", "/mcp/", "/mcp/live"])
def test_a_remote_address_is_taken_as_typed_and_keeps_the_profile(configure, ending):
    server = configure(url=f"https://studio.example:8750{ending}", token="t", profile="live")
    assert server["url"] == "https://studio.example:8750/mcp/live?reply_limit=32000"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"url": "https://studio.example/mcp"}, "give its token"),
        ({"url": "https://studio.example/mcp", "token": "t", "read_only": True}, "leave out"),
        ({"url": "studio.example:8750", "token": "t"}, "not a URL"),
        ({"no_auth": True, "read_only": True}, "every client can write"),
    ],
)
def test_no_configuration_is_printed_that_would_not_do_what_was_asked(configure, given, words):
    with pytest.raises(InvalidArgument, match=words):
        configure(**given)


def test_a_read_only_relay_in_a_container_stays_read_only(configure, monkeypatch):
    monkeypatch.setenv("BACKLINE_CONTAINER", "gateway-1")
    monkeypatch.setenv("BACKLINE_READ_TOKEN", "look")
    assert configure("claude-desktop", read_only=True)["args"] == [
        *("exec", "-i", "--env=BACKLINE_TOKEN=look"),
        "--env=BACKLINE_URL=http://127.0.0.1:8750/mcp?reply_limit=32000",
        *("gateway-1", "backline", "stdio"),
    ]
