"""The fault campaign, then odd arguments for every tool: `make chaos`."""

import argparse
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.chaos import leaks
from tests.chaos.campaign import CLIENTS, Campaign, lasting
from tests.chaos.faults import plan
from tests.chaos.odd_calls import odd_calls, stocked_rack
from tests.chaos.venue import open_venue

# More than the engine keeps in memory.
PROJECTS = 10
MOST_SHOWN = 40


def faults_part(folder, options):
    with open_venue(folder) as venue:
        if not venue.disk:
            print("The disk is never filled, because mounting one is not allowed here.")
        faults = plan(random.Random(options.seed), options.faults, with_disk=bool(venue.disk))
        campaign = Campaign(venue, options.seed, PROJECTS)
        campaign.run(options.calls, *faults)
    ledger, (_, before, after) = campaign.ledger, campaign.usages
    _tally("faults", (fault.kind for fault in campaign.endured))
    _tally(f"calls from {CLIENTS} clients", (call.code for call in ledger.calls))
    for device in sorted({write.device for write in ledger.writes}):
        _tally(f"writes to {device}", (w.outcome for w in ledger.writes if w.device == device))
    print(f"{len(campaign.files.versions):7,} versions of files opened")
    print(f"{len(venue.ever_seen):7,} processes followed")
    print("        memory in MB over the last quarter:", end=" ")
    roles = sorted(role for role in before.keys() & after.keys() if role.startswith("backline_"))
    sizes = (f"{r} {before[r].megabytes:.0f} to {after[r].megabytes:.0f}" for r in roles)
    print(", ".join(size.removeprefix("backline_") for size in sizes))
    violations = [*campaign.violations, *lasting(lambda: leaks.orphans(venue.ever_seen))]
    for violation in violations[:MOST_SHOWN]:
        print(violation, flush=True)
    return len(violations)


def arguments_part(folder, options):
    with stocked_rack(folder) as rack:
        answers = []
        for answer in odd_calls(rack, options.seed, options.rounds, options.tools):
            answers.append(answer)
            if answer.violation:
                print(answer.violation, flush=True)
    tools = {answer.tool for answer in answers}
    _tally(f"odd calls to {len(tools)} tools", (answer.code for answer in answers))
    if never := tools - {answer.tool for answer in answers if answer.code == "ok"}:
        print(f"        never gave a result: {', '.join(sorted(never))}")
    return sum(bool(answer.violation) for answer in answers)


def _tally(what, kinds):
    counts = Counter(kinds)
    parts = ", ".join(f"{kind} {count:,}" for kind, count in counts.most_common())
    print(f"{counts.total():7,} {what}: {parts}", flush=True)


def main():
    parser = argparse.ArgumentParser("python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--faults", type=int, default=200, help="0 leaves the campaign out")
    parser.add_argument("--rounds", type=int, default=60, help="odd calls to each tool")
    parser.add_argument("--tools", default="", help="odd calls only to names that match this")
    options = parser.parse_args()
    # So that the disk is unmounted and nothing stays frozen.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="backline-chaos-"))
    print(f"Seed {options.seed}. The rack's logs are in {folder}, and stay if a check fails.")
    violations, started = 0, time.monotonic()
    for part, wanted in ((faults_part, options.faults), (arguments_part, options.rounds)):
        if wanted:
            violations += part(folder / part.__name__, options)
    print(f"{violations} violations in {time.monotonic() - started:.0f} s")
    if not violations:
        shutil.rmtree(folder)
    return bool(violations)


if __name__ == "__main__":
    sys.exit(main())
