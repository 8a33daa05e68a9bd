"""Concerts, JACK servers and simulators, for the tests and the benchmark."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from backline_mainstage.concert.model import Node
from backline_mainstage.simulator.demo_concert import write_concert
from backline_mainstage.simulator.journal import JOURNAL_NAME
from tests.support.rack import running_rack

HAS_JACK = bool(shutil.which("jackd") and shutil.which("jack_wait"))
# A machine has 8 server slots, and the slot of a killed server is freed only by its own name.
JACK_NAMES = [f"backline-test-{number}" for number in range(6)]


def journal_messages(journal):
    lines = journal.read_text().splitlines() if journal.exists() else []
    return [json.loads(line)["bytes"] for line in lines]


def simulator_midi(workspace):
    """Every message that `--simulate` has received in a workspace, such as "C0 05".

    The simulator writes before it answers, so after a mainstage_refresh nothing is missing.
    """
    return journal_messages(workspace / ".backline" / "mainstage" / JOURNAL_NAME)


def context_of(rack):
    state = rack.call("mainstage_refresh")
    return {"expected_session": state["session"], "expected_revision": state["revision"]}


def process_of(rack, module):
    (found,) = [
        each
        for each in rack.child("mainstage").children()
        if any(module in w for w in each.cmdline())
    ]
    return found


def patch_name(number):
    return f"Pianó {number} {'🎹🎸🥁'[number % 3]} 5%"


def numbered_concert(path, patches):
    """Sets of 50 patches. Patch N has program N modulo 128, in bank N divided by 128."""
    nodes = [Node("patch", patch_name(n), n % 128, n // 128) for n in range(patches)]
    sets = [
        Node("set", f"Sæt {first // 50}", children=tuple(nodes[first : first + 50]))
        for first in range(0, patches, 50)
    ]
    return write_concert(path, Node("concert", path.stem, children=tuple(sets)))


class Jack:
    """A JACK server with no sound card, under a name that nothing else is using."""

    # Without -S, messages are lost whenever a client is late.
    def __init__(self, folder, server="-r -S -t 200", driver="-p 256"):
        self._folder, self._options = folder, (server, driver)
        self._claim, self.name = _claim_name()
        self.variables = {"JACK_DEFAULT_SERVER": self.name, "JACK_NO_AUDIO_RESERVATION": "1"}
        self.server = None

    def start(self):
        server, driver = self._options
        command = f"jackd {server} -n {self.name} -d dummy -r 48000 {driver}".split()
        environment = os.environ | self.variables
        with (self._folder / "jackd.log").open("a") as log:
            # The server shares the claim, so one that outlives an interrupted run keeps its name.
            self.server = subprocess.Popen(
                command, env=environment, stdout=log, stderr=log, pass_fds=[self._claim.fileno()]
            )
            subprocess.run(
                ["jack_wait", "-w", "-t", "30"], env=environment, stdout=log, stderr=log, check=True
            )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        _stop(self.server, self.server.terminate)
        self._claim.close()

    @contextmanager
    def simulator(self, *options):
        journal = self._folder / JOURNAL_NAME
        command = [sys.executable, "-m", "backline_mainstage.simulator", "--journal", journal]
        with (self._folder / "simulator.log").open("a") as log:
            process = subprocess.Popen(
                [*command, *options],
                env=os.environ | self.variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        try:
            simulator = Simulator(process, journal)
            simulator.expect("ready")
            yield simulator
        finally:
            _stop(process, process.stdin.close)
            process.stdout.close()

    def rack(self, name="workspace", **settings):
        variables = {f"BACKLINE_MAINSTAGE_{key.upper()}": value for key, value in settings.items()}
        variables |= self.variables | {"BACKLINE_MAINSTAGE_MIDI_API": "jack", "HOME": self._folder}
        return running_rack(self._folder / name, services="mainstage", env=variables)


class Simulator:
    def __init__(self, process, journal):
        self.process = process
        self._journal = journal

    def received(self):
        return journal_messages(self._journal)

    def do(self, command):
        print(command, file=self.process.stdin, flush=True)
        self.expect("ok")

    def expect(self, word):
        # JACK's library prints here too.
        assert word in (line.strip() for line in self.process.stdout), "the simulator ended"


def _claim_name():
    for name in JACK_NAMES:
        with ExitStack() as stack, suppress(BlockingIOError):
            lock = Path(tempfile.gettempdir(), f"{name}-{os.getuid()}.lock")
            claim = stack.enter_context(lock.open("a"))
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            stack.pop_all()
            return claim, name
    raise RuntimeError("Every JACK server name is in use.")


def _stop(process, ask):
    with suppress(BrokenPipeError):
        ask()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
