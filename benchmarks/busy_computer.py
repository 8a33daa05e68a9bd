"""Making a project and eight bars, alone and beside two busy programs for each core."""

import itertools
import os
import statistics
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from benchmarks.measuring import report, seconds_taken
from tests.support.rack import running_rack

ROUNDS = 9
TRACKS = [{"name": "Drums", "sound": "808 kit"}, {"name": "Bass", "sound": "round bass"}]
PARTS = [
    {"target": "Drums", "grid": "kick x...x...x...x...", "repeat": 8},
    {"target": "Bass", "notes": "1|1 A1 1/4 A1 E2 G1", "repeat": 8},
]
# It ends by itself, should the benchmark be killed.
SPIN = "import time\nend = time.time() + 120\nwhile time.time() < end: pass"


def run(folder):
    numbers = itertools.count()
    with running_rack(folder / "workspace", services="opendaw") as rack:

        def song():
            rack.call("daw_project", action="new", name=f"Song {next(numbers)}")
            rack.call("daw_tracks", items=TRACKS)
            rack.call("daw_notes_write", parts=PARTS)

        song()
        # So that the Chromium of the renders is there too, and has been lowered.
        rack.call("daw_render")

        def measure():
            songs = seconds_taken(lambda: [song() for _ in range(3)])
            return songs / 3, seconds_taken(lambda: sum(range(10_000_000)))

        alone, beside = [], []
        for _ in range(ROUNDS):
            alone.append(measure())
            with _busy_programs(2 * os.cpu_count()):
                beside.append(measure())
    song_alone, loop_alone = map(statistics.median, zip(*alone, strict=True))
    song_beside, loop_beside = map(statistics.median, zip(*beside, strict=True))
    report("alone", song_alone, "s")
    report("beside the busy programs", song_beside, "s")
    report("times as long", song_beside / song_alone, "x", under=4)
    report("a plain loop, which gets a fair share", loop_beside / loop_alone, "x")


@contextmanager
def _busy_programs(count):
    """Each in a session of its own, as a desktop starts its programs."""
    with ExitStack() as stack:
        for _ in range(count):
            program = subprocess.Popen([sys.executable, "-S", "-c", SPIN], start_new_session=True)
            stack.callback(program.wait)
            stack.callback(program.kill)
        yield
