"""audio_master with a reference, beside Matchering on the same files if that is installed.

Matchering is GPL, so it is only a yardstick and no dependency: pip install matchering
"""

import time
from importlib.util import find_spec
from itertools import pairwise

import numpy as np

from backline_audio.files import Encoding, write_audio
from backline_audio.mastering.release import MasterSettings, master_all
from backline_audio.metering.spectrum import THIRDS_HZ, survey
from benchmarks.measuring import report
from scripts.records import FOLDER, scored_mixes

RATE = 44_100
HEARD = (THIRDS_HZ > 45) & (THIRDS_HZ < 13_000)
FIGURES = {
    "tone, RMS over the thirds": "dB",
    "side against mid": "dB",
    "loudness": "LU",
    "the highest true peak": "dBTP",
    "CPU time for 30 s": "s",
}


def run(folder):
    # GTZAN is mono, and has no width to match.
    records = [each for each in scored_mixes() if not each.name.startswith("gtzan")][::3]
    if not records:
        print(f"  There are no records in {FOLDER}. See docs/internals/mix-problems.md.")
        return
    files = [folder / f"{at}.wav" for at in range(len(records))]
    for record, file in zip(records, files, strict=True):
        write_audio(file, record.read(RATE)[0], RATE, Encoding())
    masters = {"untouched": None, "Backline": _ours}
    masters |= {"Matchering": _matchering} if find_spec("matchering") else {}
    for name, master in masters.items():
        rows = [_distances(master, *pair, folder) for pair in pairwise(files)]
        print(f"  {name}: the median distance from the reference, over {len(rows)} pairs")
        figures = np.median(rows, axis=0)
        figures[3] = np.max(rows, axis=0)[3]
        for (what, unit), figure in zip(FIGURES.items(), figures, strict=True):
            report(f"  {what}", figure, unit)


def _ours(source, reference, result):
    match = frozenset({"tone", "width", "loudness"})
    settings = MasterSettings(-14, -1, Encoding(), reference=reference, match=match)
    master_all([(source, result)], settings, lambda fraction, message: None)


def _matchering(source, reference, result):
    import matchering

    matchering.process(str(source), str(reference), [matchering.pcm24(str(result))])


def _distances(master, source, reference, folder):
    result, started = folder / "result.wav" if master else source, time.process_time()
    if master:
        master(source, reference, result)
    seconds = time.process_time() - started
    (ours, spectrum), (theirs, wanted) = survey(result), survey(reference)
    tone = 10 * np.log10(spectrum.powers[HEARD] / wanted.powers[HEARD])
    sides = [
        (each.powers - each.shared_powers).sum() / (each.powers + each.shared_powers).sum() + 1e-6
        for each in (spectrum, wanted)
    ]
    width = abs(10 * np.log10(sides[0] / sides[1]))
    return tone.std(), width, abs(ours.lufs - theirs.lufs), ours.true_peak_dbtp, seconds
