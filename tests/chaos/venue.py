"""A whole rack whose every link runs through a relay, with its devices and its disk.

    clients ─ relay ─ gateway ─ a relay each ─ services ─ relay ─ practice desk

A `backline stdio` supervises the services, and a `backline up` beside it supervises the gateway
under test, which reaches those services as it would remote ones.
"""

import shlex
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from mcp.client.oauth import BearerAuth

from backline_cli.services import SERVICES
from backline_service.contract.model import read_tools
from tests.chaos.disk import Disk, small_disk
from tests.chaos.relay import Relay, relays
from tests.chaos.surroundings import SOURCE, offline_variables, write_source
from tests.console.practice_desk import PracticeDesk, practice_desk
from tests.support.agent import agent_for
from tests.support.rack import (
    BACKLINE,
    REPOSITORY,
    Rack,
    clean_environment,
    is_running,
    running_rack,
)

DESK_INPUTS = 128
SERVICE_NAMES = [service.name for service in SERVICES]


@dataclass
class Venue:
    rack: Rack
    # Only its processes are of use: its own gateway has no client.
    backstage: Rack
    desk: PracticeDesk
    midi_journal: Path
    # What the simulated audio device has played.
    tape: Path
    disk: Disk | None
    # By the name of what is at the far end.
    links: dict[str, Relay]
    ever_seen: set[psutil.Process] = field(default_factory=set)

    @property
    def workspace(self):
        return self.rack.workspace

    def agent(self, token, **options):
        url = f"http://{self.links['gateway'].address}/mcp"
        return agent_for(url, auth=BearerAuth(token), keep_open_on_network_error=True, **options)

    def tool_specs(self):
        contracts = [path.read_bytes() for path in REPOSITORY.glob("proto/backline/*/v1/*.binpb")]
        return {tool.name: tool for contract in contracts for tool in read_tools(contract)}

    def processes(self):
        """Those that hang from a supervisor now. Each is remembered, so that an orphan shows."""
        found = []
        for rack in (self.rack, self.backstage):
            found += [psutil.Process(rack.process.pid), *rack.descendants()]
        self.ever_seen.update(found)
        return list(filter(is_running, found))

    def process(self, name):
        return (self.rack if name == "gateway" else self.backstage).child(name)


def role_of(process):
    """Such as `backline_console` or `chromium renderer`."""
    with suppress(psutil.Error):
        words = " ".join(process.cmdline()).split()
        if "-m" in words:
            module, *arguments = words[words.index("-m") + 1 :]
            return f"{arguments[0]} child" if module.endswith(".child_process") else module
        # Debian's launcher script has the browser's name, and stays alive as its parent.
        if words[:1] == ["/bin/sh"]:
            return "sh"
        if "chrom" in process.name().lower():
            kinds = [word.removeprefix("--type=") for word in words if word.startswith("--type=")]
            return f"chromium {kinds[0] if kinds else 'browser'}"
        return process.name()
    return "ended"


@contextmanager
def open_venue(folder):
    with ExitStack() as stack:
        disk = stack.enter_context(small_disk(folder / "disk"))
        # The link keeps the rack's log off the disk that fills.
        workspace = folder / "workspace"
        workspace.symlink_to(folder / "disk")
        write_source(workspace / SOURCE)
        relay_to = stack.enter_context(relays())
        desk = stack.enter_context(practice_desk(inputs=DESK_INPUTS))
        links = {"desk": relay_to(desk.address.removeprefix("http://"))}
        midi_journal, tape = folder / "midi.jsonl", folder / "tape.f32"
        variables = stack.enter_context(offline_variables(folder)) | {
            "OPENMIXER_CONSOLE": f"http://{links['desk'].address}",
            "BACKLINE_MAINSTAGE_SIMULATOR": shlex.quote(f"--journal={midi_journal}"),
            "BACKLINE_PLAYER_RECORDING": tape,
        }
        backstage = stack.enter_context(_services(workspace, folder / "services.log", variables))
        backends = ",".join(
            f"{name}={links.setdefault(name, relay_to(address)).address}"
            for name in SERVICE_NAMES
            for address in [backstage.child(name).environ()["BACKLINE_LISTEN"]]
        )
        # A gateway comes back where its clients know it only if its port is fixed.
        port = _free_port()
        links["gateway"] = relay_to(f"127.0.0.1:{port}")
        options = ("--backends", backends, "--port", port)
        rack = stack.enter_context(running_rack(workspace, *options, services="none"))
        yield Venue(rack, backstage, desk, midi_journal, tape, disk, links)


@contextmanager
def _services(workspace, log_path, variables):
    command = [BACKLINE, "stdio", "--workspace", workspace]
    environment = clean_environment(**variables)
    with (
        log_path.open("a") as log,
        subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=log, stderr=log
        ) as process,
    ):
        try:
            yield Rack(workspace, process, log_path)
        finally:
            process.terminate()


def _free_port():
    """One below the range from which the system gives out ports, so none takes it in a restart."""
    for port in range(20_000 + psutil.Process().pid % 10_000, 32_000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("No port is free.")
