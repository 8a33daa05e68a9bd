"""A 60 s song of 8 tracks and 16 effects, and a produced one: the stock pass and ours, in turns.

Each time is a whole daw_render call through the gateway, with writing, measuring and caching.
"""

import itertools
import shutil
import statistics
import threading
from contextlib import contextmanager, suppress

import numpy as np
import psutil
import soundfile

from benchmarks.measuring import report, seconds_taken
from tests.opendaw.daw_client import RATE
from tests.opendaw.split_studio import octave_levels_db
from tests.support.rack import running_rack
from tests.support.waiting import eventually

ROUNDS = 5
BARS = 30
PRODUCED = {"kind": "song", "style": "house"}
EIGHTHS = "1|1 {0} 1/8 {1} {0} {2} {0} {1} {2} {1}"
# A sound, a bar of its notes, and two effects.
TRACKS = {
    "Bass": ("Vaporisateur", EIGHTHS.format("A1", "E2", "G2"), "Compressor", "Revamp"),
    "Keys": ("Vaporisateur", "1|1 A3+C4+E4 1/2 G3+C4+E4", "Revamp", "Reverb"),
    "Pad": ("Vaporisateur", "1|1 A2+E3+C4 1/1", "Tidal", "DattorroReverb"),
    "Arp": ("Vaporisateur", EIGHTHS.format("A4", "C5", "E5"), "Delay", "StereoTool"),
    "Lead": ("Vaporisateur", "1|1 E5 1/4 D5 C5 A4", "Waveshaper", "Delay"),
    "Stab": ("Vaporisateur", "1|2 C4+E4+A4 1/4 C4+E4+G4", "Crusher", "Reverb"),
    "Pluck": ("Vaporisateur", EIGHTHS.format("E4", "G4", "A4"), "Revamp", "Compressor"),
    "Bell": ("Vaporisateur", "1|1 A5 1/2 E5", "Delay", "DattorroReverb"),
}


def run(folder):
    single = {"BACKLINE_RENDER_SPLIT": "never"}
    with (
        running_rack(folder / "stock", services="opendaw", env=single) as stock,
        running_rack(folder / "ours", services="opendaw") as ours,
    ):
        for rack in (stock, ours):
            build(rack, "Song", TRACKS, BARS)
            rack.call("daw_render", outputs=[{"range": "1-8"}])
        _edit_and_render(stock, ours)
        _memory(ours)
        _produced(stock, ours)
        _drafts(ours)


def build(rack, project, tracks, bars):
    rack.call("daw_project", action="new", name=project)
    rack.call("daw_tracks", items=[{"name": name, "sound": x[0]} for name, x in tracks.items()])
    parts = [{"target": name, "notes": x[1], "repeat": bars} for name, x in tracks.items()]
    rack.call("daw_notes_write", parts=parts)
    effects = [(name, effect) for name, x in tracks.items() for effect in x[2:]]
    if effects:
        rack.call("daw_devices", ops=[{"track": x, "op": "add", "type": y} for x, y in effects])
    rack.call("daw_mix", items=[{"track": name, "db": -18} for name in tracks])


def _edit_and_render(stock, ours):
    levels, pitches = itertools.count(-19, -1), itertools.count(60)

    def fader():
        return "daw_mix", {"items": [{"track": "Keys", "db": next(levels)}]}

    def notes():
        part = {"target": "Keys", "notes": f"3|1 {next(pitches)} 1/4", "mode": "add"}
        return "daw_notes_write", {"parts": [part]}

    cases = {
        "with an empty cache": (fader, 1.7),
        "after a fader move": (fader, 8),
        "after one track's notes": (notes, 3),
        "unchanged": (None, None),
    }
    _race(stock, ours, cases, ROUNDS)


def _produced(stock, ours):
    print(f"  a produced song: {PRODUCED['style']}")
    levels = itertools.count(-1, -1)
    for rack in (stock, ours):
        rack.call("daw_project", action="new", name="Produced")
        rack.call("daw_generate", parts=[PRODUCED], seed=1, produce=True)

    def fader():
        return "daw_mix", {"items": [{"track": "Bass", "db": next(levels)}]}

    _race(
        stock, ours, {"with an empty cache": (fader, 2.2), "after a fader move": (fader, None)}, 2
    )


def _race(stock, ours, cases, rounds):
    """`cases` has an edit and a target for each. The cache is emptied before the first."""
    stock_s, worst = [], 0.0
    answer_s, whole_s = ({case: [] for case in cases} for _ in range(2))
    for _ in range(rounds):
        _empty_cache(ours)
        for case, (edit, _) in cases.items():
            if edit:
                tool, arguments = edit()
                for rack in (stock, ours):
                    rack.call(tool, **arguments)
            answer_s[case].append(seconds_taken(lambda: _render(ours)))
            whole_s[case].append(answer_s[case][-1] + seconds_taken(lambda: _until_stored(ours)))
        # The stock pass does the same work whatever the edit, so once a round stands for all.
        stock_s.append(seconds_taken(lambda: _render(stock)))
        path = _render(ours)["path"]
        mixes = [soundfile.read(rack.workspace / path)[0] for rack in (stock, ours)]
        assert np.abs(mixes[0]).max() > 0.1
        worst = max(worst, np.abs(mixes[0] - mixes[1]).max())
    report(f"the stock pass, for {len(mixes[0]) / RATE:.0f} s", statistics.median(stock_s), "s")
    for case, (_, target) in cases.items():
        seconds = statistics.median(whole_s[case])
        report(f"ours, {case}: to the answer", statistics.median(answer_s[case]), "s")
        report("  until its tracks are stored", seconds, "s")
        report("  times as fast", statistics.median(stock_s) / seconds, "x", at_least=target)
    report("largest difference", 20 * np.log10(max(worst, 1e-10)), "dBFS", under=-90)


def _drafts(rack):
    """Four bars of a song whose bars are all alike, so that any four cost the same."""
    for bars in (96, 288):
        build(rack, f"{bars} bars", TRACKS, bars)
        first_s, last_s = [], []
        for _ in range(ROUNDS):
            first_s.append(_afresh(rack, range="1-4"))
            last_s.append(_afresh(rack, range=f"{bars - 3}-{bars}", draft=True))
        report(f"the first four of {bars} bars", statistics.median(first_s), "s")
        ratio = statistics.median(last_s) / statistics.median(first_s)
        report("  a draft of the last four, over those", ratio, "x", under=1.5)
    for project, span in (("96 bars", "93-96"), ("Produced", "41-44")):
        outputs = [
            {"name": name, "range": span, "bits": 32, "draft": name == "draft"}
            for name in ("draft", "exact")
        ]
        files = rack.finished("daw_render", project=project, outputs=outputs)["outputs"]
        draft, exact = (soundfile.read(rack.workspace / each["path"])[0] for each in files)
        wanted = octave_levels_db(exact)
        off = np.abs(octave_levels_db(draft) - wanted)
        report(
            f"{project}: a draft's furthest octave from the exact one", off.max(), "dB", under=0.5
        )
        report(
            "  of those within 50 dB of the loudest", off[wanted > wanted.max() - 50].max(), "dB"
        )


def _afresh(rack, **output):
    """Seconds for a render of which nothing is kept from before."""
    _empty_cache(rack)
    rack.call("daw_mix", items=[{"track": "Keys", "by_db": -0.1}])
    return seconds_taken(
        lambda: (rack.finished("daw_render", outputs=[output]), _until_stored(rack))
    )


def _empty_cache(rack):
    shutil.rmtree(rack.workspace / ".backline" / "render-cache", ignore_errors=True)


def _render(rack):
    reply = rack.finished("daw_render")
    (file,) = reply["outputs"]
    assert file["lufs"] < 0 and file["seconds"] >= 60
    return file


def _until_stored(rack):
    cache = rack.workspace / ".backline" / "render-cache"
    eventually(lambda: not any(cache.glob("*/.*")), "the tracks to be stored")


def _memory(rack):
    tracks = dict.fromkeys(("One", "Two"), ("Vaporisateur", "1|1 A3 1/16"))
    peaks = []
    for minutes in (1, 10):
        build(rack, f"{minutes} minutes", tracks, BARS * minutes)
        with _memory_samples(rack) as samples:
            _render(rack)
        peaks.append(max(samples))
        report(f"the rack's peak memory, rendering {minutes} min of two tracks", peaks[-1], "MB")
    report("ten minutes over one", peaks[1] / peaks[0], "x", under=1.25)


@contextmanager
def _memory_samples(rack):
    samples, done = [], threading.Event()

    def watch():
        while not done.wait(0.2):
            with suppress(psutil.Error):
                used = (process.memory_full_info() for process in rack.descendants())
                samples.append(sum(getattr(x, "pss", x.uss) for x in used) / 1e6)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()
