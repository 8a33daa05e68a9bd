"""The real images under Compose, used from outside. `make test-rack` runs these."""

import os
import subprocess
from contextlib import contextmanager

import httpx
import pytest
from mcp.client.oauth import BearerAuth

from backline_cli.smoke import CHECKS
from tests.support.agent import agent_for
from tests.support.ports import free_port
from tests.support.rack import REPOSITORY, backline, clean_environment
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(3600)

PROJECT = "backline-test"
WITHOUT_A_TOKEN = """
import asyncio
from backline_service.link import Link
async def main():
    await Link("console", "console:50051", None).status()
asyncio.run(main())
"""


class Containers:
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._folder = folder

    def compose(self, *arguments, check=True):
        command = ["docker", "compose", "-f", "compose.yaml", "--env-file", os.devnull, *arguments]
        variables = clean_environment(COMPOSE_PROJECT_NAME=PROJECT, BACKLINE_PORT=self.port)
        done = subprocess.run(
            command, cwd=REPOSITORY, env=variables, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout + done.stderr

    def inside(self, service, *command, **more):
        return self.compose("exec", "-T", service, *command, **more).strip()

    def up(self):
        self.compose("up", "--wait")
        self.token = self.inside("gateway", "backline", "token")

    def command(self, *arguments):
        variables = {"BACKLINE_URL": f"{self.url}/mcp", "BACKLINE_TOKEN": self.token}
        variables["COMPOSE_PROJECT_NAME"] = PROJECT
        return backline(*arguments, workspace=self._folder, env=variables)

    @contextmanager
    def agent(self):
        with agent_for(f"{self.url}/mcp", auth=BearerAuth(self.token)) as agent:
            yield agent


@pytest.fixture(scope="module")
def rack(request, tmp_path_factory):
    if not request.config.getoption("--containers"):
        pytest.skip("make test-rack runs these")
    containers = Containers(tmp_path_factory.mktemp("client"))
    containers.compose("build")
    try:
        containers.up()
        yield containers
    finally:
        containers.compose("down", "--volumes")


def states(agent):
    return {each["name"]: each["state"] for each in agent.call("rack_status")["backends"]}


def test_it_says_where_it_is_and_how_to_get_in(rack):
    log = rack.command("rack", "logs", "gateway").stdout
    assert f"{rack.url}/mcp" in log and f"docker exec {PROJECT}-gateway-1 backline token" in log
    assert rack.token not in log
    assert httpx.post(f"{rack.url}/mcp", trust_env=False).status_code == 401


@pytest.mark.parametrize("service", CHECKS)
def test_smoke(rack, service):
    finished = rack.command("smoke", service)
    assert finished.returncode == 0, finished.stdout + finished.stderr


def test_images_hold_only_their_own_parts_and_run_unprivileged(rack):
    found = "from importlib.util import find_spec as f; print(*filter(f, ['torch', 'playwright']))"
    heavy = {name: rack.inside(name, "python", "-c", found) for name in CHECKS}
    assert {name: each for name, each in heavy.items() if each} == {
        "stems": "torch",
        "opendaw": "playwright",
    }
    assert {rack.inside(name, "id", "-u") for name in CHECKS} == {"1000"}
    assert "Read-only file system" in rack.inside("corpus", "touch", "/tree/x", check=False)
    assert "service token" in rack.inside("show", "python", "-c", WITHOUT_A_TOKEN, check=False)


def test_a_killed_service_fails_alone_and_returns_by_itself(rack):
    with rack.agent() as agent:
        # `docker kill` would count as a stop by hand, which Docker does not undo.
        rack.inside("opendaw", "sh", "-c", "kill -9 -1", check=False)
        assert agent.call("console_strips")["strips"]
        restarted = lambda: "restarts: 1" in rack.command("rack", "status").stdout  # noqa: E731
        eventually(restarted, "Docker to restart it")
        eventually(lambda: states(agent)["opendaw"] == "up", "the DAW to answer")
    assert rack.command("smoke", "opendaw").returncode == 0


def test_a_container_is_restarted_by_name(rack):
    assert "There are: " in rack.command("rack", "restart", "consol").stderr
    assert rack.command("rack", "restart", "console").stdout.split() == ["console", "running"]
    eventually(lambda: rack.command("rack", "status").returncode == 0, "all to be healthy")


def test_projects_and_job_records_survive_down_and_up(rack):
    with rack.agent() as agent:
        agent.call("daw_project", action="new", name="Kept")
        agent.call("daw_tracks", items=[{"name": "Bass"}])
        agent.call("daw_notes_write", parts=[{"target": "Bass", "notes": "E2 G2"}])
        rendered, song = agent.call("daw_render"), agent.call("daw_read")
    rack.compose("down")
    rack.up()
    with rack.agent() as agent:
        assert agent.call("daw_read") == song
        assert agent.call("rack_job", action="status", id=rendered["job"]["id"]) == rendered
