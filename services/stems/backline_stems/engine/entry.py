"""What the model process runs for each order."""

from functools import cache
from importlib.util import find_spec

from backline_service.errors import Unavailable
from backline_service.jobs import Progress
from backline_stems.engine.pipeline import separate
from backline_stems.engine.workers import Workers
from backline_stems.orders import Order, Separation
from backline_stems.settings import StemsSettings


def open_workers(settings: StemsSettings) -> Workers:
    # Only a process that computes imports torch. On a cluster, the model process does not.
    if not settings.cluster:
        from backline_stems.engine.runner import LocalWorker, Runner

        return LocalWorker(Runner(settings))
    if not find_spec("ray"):
        raise Unavailable('A cluster needs Ray. Install it with: pip install ".[cluster]"')
    from backline_stems.engine.cluster import Cluster

    return Cluster(settings.cluster, settings)


@cache
def _warm_workers() -> Workers:
    return open_workers(StemsSettings())


def run(order: Order, progress: Progress) -> Separation:
    return separate(order, _warm_workers(), progress)
