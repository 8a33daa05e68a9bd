"""The idle rack's memory, and stage calls while a render and a separation use every core."""

import itertools
import statistics
import time
from collections import defaultdict

import psutil

from backline_service.jobs import UNFINISHED_STATES
from benchmarks.measuring import report, seconds_taken
from tests.chaos.surroundings import offline_variables, write_source
from tests.chaos.venue import role_of
from tests.support.rack import EVERY_SERVICE, running_rack
from tests.support.waiting import eventually

ROUNDS = 300
# Calls come apart, as on stage, so that each must wake a process that has lost its core.
GAP_S = 0.01
TARGET_MS = 50
TARGET_MB = 600


def run(folder):
    workspace = folder / "workspace"
    write_source(workspace / "long.wav", seconds=600, rate=44_100)
    with (
        offline_variables(folder) as variables,
        running_rack(workspace, services=EVERY_SERVICE, env=variables) as rack,
    ):
        _memory(rack)
        calls = _stage_calls(rack)
        quiet = _timings(calls, ROUNDS // 3)
        jobs = _heavy_jobs(rack)
        psutil.cpu_percent()
        loaded = _timings(calls, ROUNDS)
        busy = psutil.cpu_percent()
        for job in jobs:
            state = rack.call("rack_job", action="cancel", id=job)["job"]["state"]
            assert state == "cancelled", f"{job} was {state} before the calls had ended"
    report("processor in use meanwhile", busy, "%")
    for name, times in loaded.items():
        report(f"{name}: p99, quiet", _p99(quiet[name]), "ms")
        report(f"{name}: median, beside both jobs", statistics.median(times), "ms")
        report(f"{name}: p99, beside both jobs", _p99(times), "ms", under=TARGET_MS)


def _memory(rack):
    """RSS counts a shared library in each process that maps it, and PSS shares it out."""
    processes = [psutil.Process(rack.process.pid), *rack.descendants()]
    memories = [process.memory_full_info() for process in processes]
    what = f"idle rack, {len(processes)} processes with the simulators"
    report(f"{what}: RSS", sum(each.rss for each in memories) / 1e6, "MB", under=TARGET_MB)
    if psutil.LINUX:
        report(f"{what}: PSS", sum(each.pss for each in memories) / 1e6, "MB", under=TARGET_MB)
    for process, memory in zip(processes, memories, strict=True):
        report(f"  {role_of(process)}: RSS", memory.rss / 1e6, "MB")


def _stage_calls(rack):
    levels, patches = itertools.cycle(range(-20, 0)), itertools.cycle(("Organ", "Strings"))

    def move_fader():
        rack.call("console_set", moves=[{"strip": "Lead Vocal", "db": next(levels)}])

    def select_patch():
        assert rack.call("mainstage_select_patch", name=next(patches))["observed"]

    return {
        "console_get": lambda: rack.call("console_get", path="/channel/input/1/fader"),
        "console_set": move_fader,
        "mainstage_refresh": lambda: rack.call("mainstage_refresh"),
        "mainstage_select_patch": select_patch,
    }


def _timings(calls, rounds):
    timings = defaultdict(list)
    for _ in range(rounds + 1):
        for name, call in calls.items():
            time.sleep(GAP_S)
            timings[name].append(seconds_taken(call) * 1000)
    return {name: times[1:] for name, times in timings.items()}


def _heavy_jobs(rack):
    """Returns when both are under way. hpss needs no weights, and runs on every core."""
    rack.call("daw_generate", parts=[{"kind": "song", "style": "house", "bars": 512}], seed=1)
    jobs = [
        rack.call("daw_render", wait_s=0)["job"]["id"],
        rack.call("split_stems", file="long.wav", mode="hpss", wait_s=0)["job"]["id"],
    ]

    def under_way(job_id):
        job = rack.call("rack_job", action="wait", id=job_id, wait_s=0.2)["job"]
        assert job["state"] in UNFINISHED_STATES, job
        return job["progress"] > 0

    eventually(lambda: all(map(under_way, jobs)), "both jobs to make progress", patience_s=180)
    return jobs


def _p99(times):
    return statistics.quantiles(times, n=100, method="inclusive")[-1]
