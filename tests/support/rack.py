"""A real rack, started with `backline up` as a user starts it."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psutil
from mcp.client.oauth import BearerAuth

from backline_cli.services import SERVICES
from backline_service.rack_state import published_url, stored_token
from backline_service.workspace import Workspace
from tests.support.agent import agent_for
from tests.support.waiting import eventually

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED_DATA = REPOSITORY.parent / "shared" / "data"
BACKLINE = str(Path(sys.executable).with_name("backline"))
EVERY_SERVICE = ",".join(service.name for service in SERVICES)


def clean_environment(**variables):
    """This process's environment without the developer's own rack settings."""
    ours = ("BACKLINE_", "OPENMIXER_")
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(ours) or name == "BACKLINE_CHROMIUM"
    }
    # No test downloads the General MIDI bank.
    kept["BACKLINE_SOUND_BANK_URL"] = "none"
    return kept | {name: str(value) for name, value in variables.items()}


def backline(*arguments, workspace, env=None, **more):
    """Run one command to its end."""
    environment = clean_environment(BACKLINE_WORKSPACE=workspace, **(env or {}))
    command = [BACKLINE, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, **more)


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Rack:
    """Has the methods of a connected `Agent`: call, finished, error, result, begin and tools."""

    def __init__(self, workspace, process, log_path):
        self.workspace = workspace
        self.process = process
        self._log_path = log_path
        self._agent = None

    def __getattr__(self, name):
        return getattr(self._agent, name)

    @property
    def url(self):
        def published():
            assert self.process.poll() is None, self.log()
            return published_url(Workspace(self.workspace))

        return eventually(published, "the gateway to listen")

    @property
    def token(self):
        return stored_token(Workspace(self.workspace))

    def log(self):
        return self._log_path.read_text()

    @property
    def read_token(self):
        return stored_token(Workspace(self.workspace), read_only=True)

    def agent(self, path="", token=None, **options):
        """Another client, as a context manager. `mode="legacy"` speaks the handshake era."""
        return agent_for(self.url + path, auth=BearerAuth(token or self.token), **options)

    def http(self, token=...):
        """A plain HTTP client of the gateway. With `token=None` it sends none."""
        token = self.token if token is ... else token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        base = self.url.removesuffix("/mcp")
        return httpx.Client(base_url=base, headers=headers, trust_env=False, timeout=60)

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, name):
        """The running process of the gateway or of a service."""

        def find():
            children = psutil.Process(self.process.pid).children()
            running = (child for child in children if is_running(child))
            return next((each for each in running if f"backline_{name}" in each.cmdline()), None)

        return eventually(find, f"the {name} process")

    def wait_until(self, state, *names):
        """Wait until the named backends, or all of them, are `up` or `down`."""

        def reached():
            backends = self.call("rack_status")["backends"]
            chosen = [each for each in backends if not names or each["name"] in names]
            # The player has no tools of its own.
            listed = state == "down" or all(e["tools"] or e["name"] == "player" for e in chosen)
            return listed and all(each["state"] == state for each in chosen)

        eventually(reached, f"{names or 'every backend'} to be {state}")


@contextmanager
def running_rack(workspace, *options, services, env=None, wait=True):
    """Start only `services` (`"opendaw"`, `"none"`…) on a free port, and stop them afterwards."""
    workspace.mkdir(parents=True, exist_ok=True)
    log_path = workspace.with_name(f"{workspace.name}.log")
    command = [BACKLINE, "up", "--workspace", workspace, "--port", 0, "--services", services]
    with log_path.open("a") as log:
        process = subprocess.Popen(
            list(map(str, [*command, *options])),
            env=clean_environment(**(env or {})),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    rack = Rack(workspace, process, log_path)
    with ExitStack() as stack:
        stack.callback(process.wait)
        stack.callback(process.terminate)
        rack._agent = stack.enter_context(rack.agent(keep_open_on_network_error=True))
        if wait:
            rack.wait_until("up")
        yield rack
