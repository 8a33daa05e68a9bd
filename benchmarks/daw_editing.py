"""Writing 5,000 notes in one call, and editing a project of 64 tracks."""

import itertools
import statistics

from benchmarks.measuring import medians_ms, report, seconds_taken
from tests.support.rack import running_rack

NOTES = 5000
TRACKS = 64
SOUNDS = ("keys", "bass", "warm pad", "808 kit")


def run(folder):
    with running_rack(folder / "workspace", services="opendaw") as rack:
        _many_notes(rack)
        _many_tracks(rack)


def _many_notes(rack):
    text = "1|1 C4 1/16 " + " ".join(f"{'CDEFGAB'[n % 7]}{2 + n % 4}" for n in range(NOTES - 1))
    replies, seconds = [], []
    for attempt in range(3):
        rack.call("daw_project", action="new", name=f"Notes {attempt}")
        rack.call("daw_tracks", items=[{"name": "Keys"}])
        part = {"target": "Keys", "notes": text}
        seconds.append(
            seconds_taken(lambda p=part: replies.append(rack.call("daw_notes_write", parts=[p])))
        )
    assert all(reply["regions"][0]["notes"] == NOTES for reply in replies)
    report(f"{NOTES:,} notes in one call, saved to disk", statistics.median(seconds), "s", under=3)


def _many_tracks(rack):
    for name, count in (("Small", 1), ("Large", TRACKS)):
        _build(rack, name, count)
    levels, pitches = itertools.cycle(range(-20, 0)), itertools.cycle(range(40, 60))
    bars, tempos = itertools.cycle(("1", "2")), itertools.cycle(range(100, 120))

    def fader(project):
        rack.call("daw_mix", project=project, items=[{"track": "T0", "db": next(levels)}])

    def notes():
        part = {"target": "T32", "notes": f"1|1 {next(pitches)} 1/8 E2 G2 A2 E2 G2 A2 B2"}
        rack.call("daw_notes_write", project="Large", parts=[part])

    def region():
        op = {"region": "T33/Part", "op": "move", "at": next(bars)}
        rack.call("daw_regions", project="Large", ops=[op])

    def automation():
        points = [{"at": "1", "value": next(levels)}, {"at": "9", "value": 0}]
        rack.call("daw_automate", project="Large", lanes=[{"address": "T34/db", "points": points}])

    def undo():
        rack.call("daw_history", project="Large", action="undo")

    def track(sound):
        rack.call("daw_tracks", project="Large", items=[{"name": "New", "sound": sound}])

    def delete():
        rack.call("daw_delete", project="Large", targets=["T1"])

    def tempo():
        rack.call("daw_timeline", project="Large", tempo=[{"bpm": next(tempos)}])

    edits = {
        "a fader": lambda: fader("Large"),
        "a bar of notes": notes,
        "moving a region": region,
        "an automation lane": automation,
        "undoing that": undo,
        "the tempo": tempo,
        "a new track": lambda: track("keys"),
        "undoing the track": undo,
        "a new kit of 47 pads": lambda: track("808 kit"),
        "undoing the kit": undo,
        "deleting a track": delete,
        "undoing the deletion": undo,
    }
    small, *times = medians_ms(lambda: fader("Small"), *edits.values(), rounds=25, warm_up=3)
    for what, milliseconds in zip(edits, times, strict=True):
        report(f"{TRACKS} tracks: {what}", milliseconds, "ms", under=100)
    report(f"a fader among {TRACKS} tracks over one alone", times[0] / small, "x")


def _build(rack, project, count):
    """Each track has a sound, 16 bars of notes and a send."""
    names = [f"T{number}" for number in range(count)]
    items = [{"name": name, "sound": SOUNDS[at % len(SOUNDS)]} for at, name in enumerate(names)]
    rack.call("daw_project", action="new", name=project)
    rack.call("daw_tracks", items=[*items, {"name": "Verb", "kind": "bus"}])
    bar = "1|1 C2 1/8 D2 E2 F2 G2 A2 B2 C3"
    rack.call("daw_notes_write", parts=[{"target": x, "notes": bar, "repeat": 16} for x in names])
    rack.call("daw_route", items=[{"from": x, "to": "Verb", "kind": "send"} for x in names])
