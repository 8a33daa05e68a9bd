"""Runs the backend that exists only under tests."""

import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from scripts.generate_stubs import compile_contract
from tests.support.rack import clean_environment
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


@contextmanager
def fog_machines(stubs):
    """Yields a function that makes one. `stubs` is a folder for the generated code."""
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

        try:
            yield make
        finally:
            for machine in machines:
                machine.kill()
