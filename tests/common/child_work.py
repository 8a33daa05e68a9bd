"""Functions for child processes to run. The tests' own process never imports this module."""

import os
import sys
import time
from itertools import count

from backline_service import logs
from backline_service.errors import NotFound


def echo(value, progress):
    print("noise from a library")
    return value


def facts(progress):
    return {
        "pid": os.getpid(),
        "niceness": os.nice(0),
        "session": os.getsid(0),
        "variable": os.environ.get("FOR_THE_CHILD"),
        "request": logs.request_id.get(),
        "safe_path": sys.flags.safe_path,
    }


def report(steps, progress):
    for step in range(steps):
        progress(step / steps, f"step {step}")


def refuse(progress):
    raise NotFound("There is no such take.", nearest=["take 2"])


def break_down(progress):
    raise KeyError


def die(status, progress):
    sys.exit(status)


def write_for_ever(path, progress):
    try:
        path.touch()
        for step in count():
            progress(0, f"{os.getpid()} {step}")
    finally:
        path.unlink()


def hang(progress):
    progress(0, str(os.getpid()))
    time.sleep(600)
