"""Faults put into real records, and what is found: the confusion table.

The records are not those of the table of norms, and nothing was tuned on them. To tune, give the
table's own: python -m benchmarks.mix_problems "records/table/*"
"""

import sys
from collections import Counter
from dataclasses import asdict

import numpy as np

from backline_audio.files import read_audio
from backline_audio.problems.examination import Examiner
from backline_audio.problems.problem import KINDS, TONAL
from benchmarks.measuring import report
from tests.opendaw.mix_faults import damaged, names
from tests.support.rack import SHARED_DATA

RECORDS = ("gtzan/*.00004.wav", "records/scored/*")
PARTS = (
    "records/solo/scored/*",
    "recordings/multitrack/Hendrix/*/*.ogg",
    "recordings/drums/[CHS]*.ogg",
    "recordings/melody/[CHSv]*.ogg",
    "recordings/guitar/*solo.ogg",
)
UNTOUCHED = "untouched"


def run(folder, patterns=RECORDS):
    if not (paths := _found(patterns)):
        print(f"  There are no records in {SHARED_DATA}. See docs/internals/mix-problems.md.")
        return
    found = {kind: Counter() for kind in (UNTOUCHED, *KINDS)}
    named, with_tonal = Counter(), []
    for seed, path in enumerate(paths):
        audio, random = read_audio(path), np.random.default_rng(seed)
        kinds = {each["kind"] for each in _problems(audio.samples, audio.rate)}
        found[UNTOUCHED].update(kinds)
        with_tonal += [path.stem] * bool(kinds & set(TONAL))
        for kind in KINDS:
            damage = damaged(kind, audio.samples, audio.rate, random)
            problems = _problems(damage.samples, audio.rate)
            found[kind].update({each["kind"] for each in problems})
            named[kind] += any(names(each, kind, damage) for each in problems)
    print(f"  Of {len(paths)} records with the fault at the left, how many get each problem:")
    print(f"  {'':10}", *(f"{kind[:5]:>5}" for kind in KINDS), " named in its place")
    for fault, counts in found.items():
        cells = (f"{counts[kind] or '.':>5}" for kind in KINDS)
        print(f"  {fault:10}", *cells, f"{named[fault]:>6}" if fault in KINDS else "")
    share = 100 / len(paths)
    report("faults named, in their place", share * named.total() / len(KINDS), "%", at_least=85)
    report("  the six tonal kinds alone", share * np.mean([named[x] for x in TONAL]), "%")
    report("untouched records with a tonal problem", share * len(with_tonal), "%", under=15)
    print(f"    in: {', '.join(with_tonal)}")
    parts = [read_audio(path) for path in _found(PARTS)]
    judged = [any(x["kind"] in TONAL for x in _problems(each.samples, each.rate)) for each in parts]
    report(f"of {len(parts)} stems and solo parts, those with a tonal problem", sum(judged), "")


def _found(patterns):
    return [path for pattern in patterns for path in sorted(SHARED_DATA.glob(pattern))]


def _problems(samples, rate):
    examiner = Examiner(rate, samples.shape[1])
    for block in np.split(samples, range(65_536, len(samples), 65_536)):
        examiner.add(block)
    return [asdict(each) for each in examiner.finish().problems]


if __name__ == "__main__":
    run(None, sys.argv[1:] or RECORDS)
