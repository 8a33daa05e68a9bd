"""What this gateway has answered: its last calls, and Prometheus metrics."""

import time
from collections import deque
from typing import NamedTuple

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from backline_gateway.catalog import Catalog

CALLS_KEPT = 30
BUCKETS_S = (0.005, 0.02, 0.05, 0.2, 1, 5, 20, 60)


class CallRecord(NamedTuple):
    ended_at: float
    tool: str
    # `ok`, or the error's code.
    result: str
    seconds: float


class Activity:
    def __init__(self, catalog: Catalog) -> None:
        self.calls: deque[CallRecord] = deque(maxlen=CALLS_KEPT)
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._count = Counter(
            "backline_calls", "Tool calls answered.", ["tool", "result"], registry=registry
        )
        self._seconds = Histogram(
            "backline_call_seconds", "Their times.", ["tool"], buckets=BUCKETS_S, registry=registry
        )
        connected = Gauge(
            "backline_backend_connected", "1 while linked.", ["backend"], registry=registry
        )
        for backend in catalog.backends:
            connected.labels(backend.link.name).set_function(backend.link.is_connected)

    def record(self, tool: str, result: str, seconds: float) -> None:
        self.calls.appendleft(CallRecord(time.time(), tool, result, seconds))
        self._count.labels(tool, result).inc()
        self._seconds.labels(tool).observe(seconds)

    def metrics(self) -> bytes:
        return generate_latest(self._registry)
