"""A cue of one patch and 16 moves, through a real MCP client, on the simulators."""

import itertools

import numpy as np

from backline_show.backing.transposing import transposed
from benchmarks.measuring import medians_ms, report, seconds_taken
from tests.show.groove import write_groove
from tests.support.rack import running_rack

PATCHES = ("Organ", "Strings")
SONGS = 30
RATE = 44_100


def run(folder):
    services = "console,mainstage,show,opendaw"
    with running_rack(folder / "show", "--simulate", services=services) as rack:
        names = [strip["name"] for strip in rack.call("console_strips")["strips"][:16]]
        songs = [
            {
                "name": f"Song {number}",
                "patch": PATCHES[number % 2],
                "moves": [{"strip": name, "db": -number} for name in names],
            }
            for number in range(SONGS)
        ]
        rack.call("show_setlist", songs=songs)
        _cues(rack, songs)
        (checking,) = medians_ms(lambda: rack.call("show_check"), rounds=10, warm_up=1)
        report("show_check, 16 inputs and the main", checking, "ms")
    _transposing()


def _cues(rack, songs):
    upcoming = itertools.cycle(songs)

    def cue():
        rack.call("show_cue", song=next(upcoming)["name"])

    def by_hand():
        song = next(upcoming)
        rack.call("mainstage_select_patch", name=song["patch"])
        rack.call("console_set", moves=song["moves"])

    cued, direct = medians_ms(cue, by_hand, rounds=30, warm_up=2)
    report("show_cue, one patch and 16 moves", cued, "ms", under=200)
    report("over mainstage_select_patch and console_set alone", cued / direct, "x")

    write_groove(rack.workspace / "long.wav", np.arange(1200) / 2, RATE)
    job = rack.call("show_backing_track", file="long.wav", semitones=-2, wait_s=0)["job"]
    while job["progress"] < 0.8:
        job = rack.call("rack_job", action="wait", id=job["id"], wait_s=0.1)["job"]
    (busy,) = medians_ms(cue, rounds=15, warm_up=1)
    rack.result("rack_job", action="cancel", id=job["id"])
    report("while a backing track renders, over the same cue at rest", busy / cued, "x")


def _transposing():
    second = np.random.default_rng(0).normal(size=(RATE, 2)).astype(np.float32) / 10
    taken = seconds_taken(lambda: sum(map(len, transposed([second] * 60, RATE, 2, -2))))
    report("transposing stereo, times real time", 60 / taken, "x")
