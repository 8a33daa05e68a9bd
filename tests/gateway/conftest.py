import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from scripts.generate_stubs import compile_contract
from tests.support.rack import clean_environment, running_rack
from tests.support.waiting import eventually

FOG = Path(__file__).with_name("fog")


class FogMachine:
    """The test-only backend, as a process that a test can start, kill and freeze."""

    def __init__(self, stubs, folder):
        self.address = f"unix:{folder}/socket"
        self.folder = folder
        self._stubs = stubs
        self.process = None
        (folder / "journal").touch()

    def start(self, **variables):
        environment = clean_environment(
            PYTHONPATH=self._stubs,
            BACKLINE_LISTEN=self.address,
            BACKLINE_WORKSPACE=self.folder,
            FOG_JOURNAL=self.folder / "journal",
        )
        with (self.folder / "log").open("w") as log:
            command = [sys.executable, FOG / "backend.py"]
            self.process = subprocess.Popen(command, env=environment | variables, stderr=log)
        eventually(lambda: "serving on" in self.log() or self.process.poll(), "the fog backend")
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def log(self):
        return (self.folder / "log").read_text()

    def count(self, line):
        return (self.folder / "journal").read_text().splitlines().count(line)

    def wait_for(self, line):
        eventually(lambda: self.count(line), line)


@pytest.fixture(scope="session")
def new_fog(tmp_path_factory):
    stubs = tmp_path_factory.mktemp("stubs")
    package = stubs / "fog" / "v1"
    package.mkdir(parents=True)
    for name, content in compile_contract(FOG / "proto/fog/v1", FOG / "proto").items():
        (package / name).write_bytes(content)
    machines = []
    # A short path, because a socket's may hold only about 100 bytes.
    with tempfile.TemporaryDirectory(dir="/tmp") as root:

        def make():
            machines.append(FogMachine(stubs, Path(tempfile.mkdtemp(dir=root))))
            return machines[-1]

        yield make
        for machine in machines:
            machine.kill()


@pytest.fixture(scope="package")
def fog(new_fog):
    return new_fog().start()


@pytest.fixture(scope="package")
def outside(tmp_path_factory):
    """A folder that the rack may read."""
    return tmp_path_factory.mktemp("allowed")


@pytest.fixture(scope="package")
def rack(tmp_path_factory, fog, outside):
    workspace = tmp_path_factory.mktemp("gateway") / "workspace"
    options = ["--backends", f"fog={fog.address}", "--allow", outside]
    variables = {"BACKLINE_ALLOWED_HOSTS": "studio.example"}
    with running_rack(workspace, *options, services="none", env=variables) as running:
        yield running
