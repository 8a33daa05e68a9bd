"""Faults put into real records, and what is found: the confusion table.

The records are not those of the table of norms. To tune, use the table's own, which
`python -m benchmarks.mix_problems` does.
"""

from collections import Counter
from dataclasses import asdict
from itertools import chain

import numpy as np

from backline_audio.problems.examination import Examiner
from backline_audio.problems.problem import KINDS, TONAL
from benchmarks.measuring import report
from scripts import records
from tests.opendaw.mix_faults import damaged, names

UNTOUCHED = "untouched"


def run(folder, mixes=records.scored_mixes, parts=records.scored_parts):
    if not (chosen := mixes()):
        print(f"  There are no records in {records.FOLDER}. See docs/internals/mix-problems.md.")
        return
    found = {kind: Counter() for kind in (UNTOUCHED, *KINDS)}
    named, with_tonal = Counter(), []
    for seed, record in enumerate(chosen):
        (samples, rate), random = record.read(), np.random.default_rng(seed)
        kinds = {each["kind"] for each in _problems(samples, rate)}
        found[UNTOUCHED].update(kinds)
        with_tonal += [record.name] * bool(kinds & set(TONAL))
        for kind in KINDS:
            damage = damaged(kind, samples, rate, random)
            problems = _problems(damage.samples, rate)
            found[kind].update({each["kind"] for each in problems})
            named[kind] += any(names(each, kind, damage) for each in problems)
    print(f"  Of {len(chosen)} records with the fault at the left, how many get each problem:")
    print(f"  {'':10}", *(f"{kind[:5]:>5}" for kind in KINDS), " named in its place")
    for fault, counts in found.items():
        cells = (f"{counts[kind] or '.':>5}" for kind in KINDS)
        print(f"  {fault:10}", *cells, f"{named[fault]:>6}" if fault in KINDS else "")
    share = 100 / len(chosen)
    report("faults named, in their place", share * named.total() / len(KINDS), "%", at_least=85)
    report("  the six tonal kinds alone", share * np.mean([named[x] for x in TONAL]), "%")
    report("untouched records with a tonal problem", share * len(with_tonal), "%", under=15)
    print(f"    in: {', '.join(with_tonal)}")
    judged = [any(x["kind"] in TONAL for x in _problems(*each.read())) for each in parts()]
    report(f"of {len(judged)} stems and solo parts, those with a tonal problem", sum(judged), "")


def _problems(samples, rate):
    examiner = Examiner(rate, samples.shape[1])
    for block in np.split(samples, range(65_536, len(samples), 65_536)):
        examiner.add(block)
    return [asdict(each) for each in examiner.finish().problems]


if __name__ == "__main__":
    run(None, records.table_mixes, lambda: chain(*records.table_parts().values()))
