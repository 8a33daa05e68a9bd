"""The model process: orders come on standard input, and reports go to standard output."""

import os
import queue
import sys
import threading
from contextlib import suppress
from pathlib import Path

from backline_service import wire
from backline_service.logs import configure_logging
from backline_stems.orders import Order, Report
from backline_stems.settings import StemsSettings


def main() -> None:
    settings = StemsSettings()
    _give_way(settings.niceness)
    configure_logging("stems")
    # Libraries print. That goes to the log, and reports get the pipe to themselves.
    reports = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8")
    os.dup2(2, 1)
    orders: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(orders,), daemon=True).start()

    from backline_stems.engine.pipeline import separate
    from backline_stems.engine.workers import open_workers

    def send(report: Report) -> None:
        print(report.model_dump_json(), file=reports)

    workers = None
    while order := Order.model_validate_json(orders.get()):
        try:
            workers = workers or open_workers(settings)
            separation = separate(
                order, workers, lambda done, text: send(Report(fraction=done, message=text))
            )
        except Exception as error:
            failure = wire.failure_of(error)
            send(Report(error_code=failure.code, message=failure.message))
        else:
            send(Report(separation=separation))


def _give_way(niceness: int) -> None:
    """Call it before any thread starts, since on Linux each thread has a priority of its own."""
    os.nice(niceness)
    # Most Linux desktops share the processor among sessions first, and heed niceness only inside
    # one. So the process takes a session of its own, and lowers that too.
    with suppress(OSError):
        os.setsid()
        Path("/proc/self/autogroup").write_text(str(niceness))


def _listen(orders: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes when the service dies, and nobody is left to want the result."""
    for line in sys.stdin.buffer:
        orders.put(line)
    os._exit(0)


if __name__ == "__main__":
    main()
