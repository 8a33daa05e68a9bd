"""Selecting a patch and seeing it selected, through a real MCP client and over JACK ports."""

import itertools

from benchmarks.measuring import medians_ms, report
from tests.mainstage.stagehand import HAS_JACK, Jack, context_of, numbered_concert, patch_name


def run(folder):
    if not HAS_JACK:
        print("  skipped: jackd is not installed")
        return
    with Jack(folder) as jack:
        _selections(jack, folder, patches=128, rounds=60, under=150)
        _selections(jack, folder, patches=1000, rounds=10)


def _selections(jack, folder, patches, rounds, under=None):
    concert = numbered_concert(folder / f"{patches}.concert", patches)
    with (
        jack.simulator("--concert", concert),
        jack.rack(f"rack {patches}", concert=concert, timeout_s=30) as rack,
    ):
        numbers, context = itertools.cycle(range(1, 128)), context_of(rack)

        def select(tool, proof, **arguments):
            result = rack.call(tool, **arguments, **context)
            assert result[proof], result
            context["expected_revision"] = result["state"]["revision"]

        def by_number():
            bank = {"bank_msb": 0, "bank_lsb": 0}
            select(
                "mainstage_select_bank_program", "program_observed", program=next(numbers), **bank
            )

        refresh, number, name = medians_ms(
            lambda: rack.call("mainstage_refresh"),
            by_number,
            lambda: select("mainstage_select_patch", "observed", name=patch_name(next(numbers))),
            rounds=rounds,
            warm_up=2,
        )
    report(f"{patches} patches: refresh", refresh, "ms")
    report(f"{patches} patches: select and observe, by number", number, "ms", under=under)
    report(f"{patches} patches: select and observe, by name", name, "ms", under=under)
    report(f"{patches} patches: selecting by name over a refresh", name / refresh, "x")
