"""Timing and reporting, for all benchmarks."""

import statistics
import time


def seconds_taken(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def processor_seconds(rack):
    return sum(sum(each.cpu_times()[:2]) for each in rack.descendants())


def medians_ms(*actions, rounds=200, warm_up=10):
    """Each action's median time. They take turns, so that a busy moment falls on all alike."""
    laps = [[seconds_taken(action) for action in actions] for _ in range(warm_up + rounds)]
    return [statistics.median(times) * 1000 for times in zip(*laps[warm_up:], strict=True)]


def report(what, value, unit, *, under=None, at_least=None):
    verdict = ""
    if under is not None:
        verdict = f"target: under {under:g}, {'met' if value < under else 'MISSED'}"
    if at_least is not None:
        verdict = f"target: at least {at_least:g}, {'met' if value >= at_least else 'MISSED'}"
    print(f"  {what:62} {value:9.2f} {unit:6} {verdict}".rstrip(), flush=True)
