"""The faults, and how each one is brought on and ends. Only the venue's own processes are hit."""

import itertools
import signal
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil
from mcp.shared.exceptions import MCPError

from tests.chaos.venue import SERVICE_NAMES, role_of
from tests.support.rack import is_running

PROCESSES = (*SERVICE_NAMES, "gateway", "chromium")
LINKS = (*SERVICE_NAMES, "gateway", "desk")
# A hang is a freeze that lasts until the rack replaces the process, or else this long.
HANG_S = 75
RECOVERY_S = 120
_AREAS = {"chromium": "opendaw", "desk": "console", "disk": "opendaw"}


class NoRecovery(Exception):
    pass


@dataclass(frozen=True)
class Fault:
    # Of a process: kill, restart, freeze, hang. Of a link: cut, stall, deafen. Of the disk: fill.
    kind: str
    target: str
    seconds: float = 0.5

    def __str__(self):
        return f"{self.kind} {self.target}"

    @property
    def area(self):
        """Where calls are most likely to meet it."""
        return _AREAS.get(self.target, self.target)


def plan(rng, count, *, with_disk):
    """Faults that end processes come first. The last quarter ends none, so that leaks add up."""
    fatal = list(itertools.product(("kill", "kill", "restart"), PROCESSES))
    passing = [("freeze", name) for name in PROCESSES]
    passing += itertools.product(("cut", "stall", "deafen"), LINKS)
    passing += [("fill", "disk")] * (6 if with_disk else 0)

    def dealt(kinds, number):
        """From shuffled decks, so that every kind has its turn before any has another."""
        decks = itertools.chain.from_iterable(
            rng.sample(kinds, len(kinds)) for _ in itertools.count()
        )
        return [Fault(*kind, rng.uniform(0.1, 2)) for kind in itertools.islice(decks, number)]

    hangs = [Fault("hang", name) for name in PROCESSES][: count // 20]
    first = hangs + dealt(fatal * 2 + passing, count - count // 4 - len(hangs))
    rng.shuffle(first)
    return first, dealt(passing, count // 4)


def endure(fault, venue, ledger):
    """Bring it on, and return when the rack is over it."""
    venue.processes()
    ends_player = fault.target == "player" and fault.kind in ("kill", "restart", "hang")
    ledger.player_losses += ends_player
    match fault.kind:
        case "kill" | "restart":
            victim = _victims(venue, fault.target)[0]
            with suppress(psutil.NoSuchProcess):
                victim.send_signal(signal.SIGKILL if fault.kind == "kill" else signal.SIGTERM)
            _wait_for(lambda: not is_running(victim), f"{fault}: it never ended")
        case "freeze" | "hang":
            victims = _victims(venue, fault.target)
            with _pausing(fault, ledger), _frozen(victims):
                until = time.monotonic() + (HANG_S if fault.kind == "hang" else fault.seconds)
                while time.monotonic() < until and is_running(victims[0]):
                    time.sleep(0.05)
        case "fill":
            venue.disk.fill()
            time.sleep(fault.seconds)
            venue.disk.free()
        case _:
            link = venue.links[fault.target]
            with _pausing(fault, ledger):
                getattr(link, fault.kind)()
                time.sleep(fault.seconds)
                if fault.kind == "deafen":
                    link.cut()
                link.mend()
    _wait_for(lambda: _is_up(venue, fault.area), f"{fault}: it never came back")
    ledger.player_losses += ends_player


def _victims(venue, target):
    if target != "chromium":
        return [venue.process(target)]

    def browser():
        found = [each for each in venue.processes() if role_of(each) == "chromium browser"]
        if not found:
            # It starts on first use.
            with suppress(MCPError):
                venue.rack.result("daw_read")
        with suppress(psutil.NoSuchProcess):
            return found and [found[0], *found[0].children(recursive=True)]

    return _wait_for(browser, "Chromium never started")


@contextmanager
def _frozen(processes):
    def send(number):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


@contextmanager
def _pausing(fault, ledger):
    started = time.monotonic()
    yield
    if fault.target == "gateway":
        ledger.gateway_pauses.append((started, time.monotonic()))


def _is_up(venue, area):
    with suppress(MCPError):
        backends = venue.rack.call("rack_status")["backends"]
        return all(each["state"] == "up" for each in backends if each["name"] == area)


def _wait_for(probe, complaint):
    """Unlike `eventually`, it asks seldom, because its questions load the rack."""
    deadline = time.monotonic() + RECOVERY_S
    while not (answer := probe()):
        if time.monotonic() > deadline:
            raise NoRecovery(complaint)
        time.sleep(0.2)
    return answer
