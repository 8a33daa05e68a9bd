"""Waiting for another process, by its state and never by a guessed delay."""

import time

PATIENCE_S = 60


def eventually(probe, what="the condition", patience_s=PATIENCE_S):
    """Return the probe's first true answer."""
    deadline = time.monotonic() + patience_s
    while not (answer := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return answer
