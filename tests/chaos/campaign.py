"""Keeps clients calling while faults strike, then audits what is left."""

import itertools
import queue
import random
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager

from backline_service.jobs import UNFINISHED_STATES
from tests.chaos import audit, leaks
from tests.chaos.faults import Fault, endure
from tests.chaos.ledger import Client, Ledger
from tests.chaos.tidying import discard_what_faults_left
from tests.chaos.workload import ACTIONS, Workload
from tests.support.waiting import eventually

CLIENTS = 32
FAULTS_AT_ONCE = 3
# So that a backend that hangs cannot take every client, and leave other faults without calls.
CLIENTS_PER_AREA = 14
# How many times likelier than usual an action is while its area has the latest fault.
FOCUS = 4
# A fault lands in a burst of calls, and the rest of its share follow at this pace.
BURST = 20
PACE_S = 0.03
SETTLING_S = 10


class Campaign:
    def __init__(self, venue, seed, projects, kinds=ACTIONS):
        self.venue = venue
        self.ledger = Ledger()
        self.workload = Workload(seed, projects)
        self.files = audit.FileWatch(venue.workspace)
        self.endured = []
        self.violations = []
        # The usage at the start, when the last process has been ended, and at the end.
        self.usages = []
        self._kinds = kinds
        self._rng = random.Random(seed)
        self._waiting = queue.Queue()
        self._busy = []
        self._broken = []

    def run(self, calls, fatal_faults, passing_faults):
        self.workload.prepare(self.venue.rack)
        share = calls / (len(fatal_faults) + len(passing_faults))
        with self.files.running(), self._clients():
            self._come_to_rest()
            for faults in (fatal_faults, passing_faults):
                self._strike(faults, share)
                self._come_to_rest()
        self.violations += self._audit()

    def _strike(self, faults, share):
        faults, raging = list(faults), {}
        with ThreadPoolExecutor(FAULTS_AT_ONCE) as pool:
            while faults or raging:
                hit = {fault.target for fault in raging.values()}
                ready = [fault for fault in faults if not _clashes(fault, hit)]
                if not ready or len(raging) == FAULTS_AT_ONCE:
                    for ended in wait(raging, return_when=FIRST_COMPLETED).done:
                        del raging[ended]
                        ended.result()
                    continue
                fault = ready[0]
                faults.remove(fault)
                self.endured.append(fault)
                raging[pool.submit(endure, fault, self.venue, self.ledger)] = fault
                for _ in range(BURST):
                    self._hand_out(fault.area)
                while len(self.ledger.calls) + len(self._busy) < share * len(self.endured):
                    self._hand_out(fault.area)
                    time.sleep(PACE_S)

    def _hand_out(self, focus):
        busy = Counter(action.area for action in list(self._busy))
        free = [action for action in self._kinds if busy[action.area] < CLIENTS_PER_AREA]
        if busy.total() < CLIENTS:
            weights = [action.weight * (FOCUS if action.area == focus else 1) for action in free]
            self._begin(self._rng.choices(free, weights)[0])

    def _begin(self, action):
        self._busy.append(action)
        self._waiting.put(action)

    def _finish(self):
        self._waiting.join()
        if self._broken:
            raise self._broken[0]

    def _come_to_rest(self):
        """With no fault, every action must work. This also loads what loads on first use."""
        self._finish()
        eventually(self._jobs_have_ended, "the jobs to end", patience_s=240)
        self.venue.rack.wait_until("up")
        first = len(self.ledger.calls)
        for action in self._kinds:
            self._begin(action)
            self._finish()
        for project in self.workload.projects:
            self.venue.rack.call("daw_project", action="save", project=project)
        self.violations += [
            f"calls: with no fault, {call.tool} gave {call.code}: {call.answer[:300]}"
            for call in self.ledger.calls[first:]
            if call.code != "ok" and "If this repeats a call" not in call.answer
        ]
        self.usages.append(leaks.usage_by_role(self.venue.processes()))

    def _jobs_have_ended(self):
        for job in self.venue.rack.call("rack_job", action="list")["jobs"]:
            if job["state"] in UNFINISHED_STATES:
                self.venue.rack.result("rack_job", action="wait", id=job["id"])
                return False
        return True

    def _audit(self):
        venue, writes = self.venue, self.ledger.writes
        first, middle, last = self.usages
        yield from leaks.surplus_processes(first, last)
        yield from leaks.growth(middle, last)
        yield from lasting(lambda: leaks.open_streams(venue))
        yield from lasting(lambda: leaks.litter(venue))
        yield from audit.call_violations(self.ledger)
        yield from audit.device_violations(venue, writes)
        yield from audit.file_violations(venue, writes)
        yield from self.files.violations
        # From here on the songs come from the disk, and not from the engine's memory.
        endure(Fault("kill", "opendaw"), venue, self.ledger)
        yield from audit.song_violations(venue, writes, self.workload.projects)
        yield from audit.project_violations(venue, writes)
        discard_what_faults_left(venue.rack)
        yield from audit.take_violations(venue, writes)
        yield from audit.copy_violations(venue, self.workload.projects)
        yield from lasting(lambda: leaks.orphans(venue.ever_seen, venue.processes()))

    @contextmanager
    def _clients(self):
        specs, token = self.venue.tool_specs(), self.venue.rack.token
        eras = itertools.cycle(("auto", "legacy"))
        # Closed without the exception, which each client would wrap in groups of its own.
        with closing(ExitStack()) as stack:
            http = stack.enter_context(self.venue.rack.http())
            http.base_url = f"http://{self.venue.links['gateway'].address}"
            agents = [
                stack.enter_context(self.venue.agent(token, mode=next(eras)))
                for _ in range(CLIENTS)
            ]
            pool = stack.enter_context(ThreadPoolExecutor(CLIENTS))
            for agent in agents:
                pool.submit(self._serve, Client(agent, http, specs, self.ledger))
                stack.callback(self._waiting.put, None)
            yield

    def _serve(self, client):
        while action := self._waiting.get():
            try:
                getattr(self.workload, action.name)(client)
            except Exception as error:
                self._broken.append(error)
            finally:
                self._busy.remove(action)
                self._waiting.task_done()


def _clashes(fault, targets):
    """Chromium is its service's child, so a fault in both at once would find nothing to hit."""
    pair = {"chromium", "opendaw"}
    return fault.target in targets or (fault.target in pair and bool(pair & targets))


def lasting(check):
    """The violations that remain when what is on its way out has had time to go."""
    deadline = time.monotonic() + SETTLING_S
    while (violations := list(check())) and time.monotonic() < deadline:
        time.sleep(0.1)
    return violations
