"""The memory that a piece of work allocates."""

import tracemalloc


def peak_bytes(work):
    """The lesser of two runs: an import, or the table of interned strings growing, counts once."""
    peaks = []
    for _ in range(2):
        tracemalloc.start()
        try:
            work()
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    return min(peaks)
