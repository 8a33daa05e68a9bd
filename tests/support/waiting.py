"""Waiting for another process, by its state and never by a guessed delay."""

import time
from contextlib import suppress

import psutil

PATIENCE_S = 60


def eventually(probe, what="the condition", patience_s=PATIENCE_S):
    """Return the probe's first true answer."""
    deadline = time.monotonic() + patience_s
    while True:
        # A file or a process can go while the probe is looking at it.
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            if answer := probe():
                return answer
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
