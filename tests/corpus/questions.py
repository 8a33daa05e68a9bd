"""Model-labelled questions about two public sets of decision records, and how a search does."""

import csv
import shutil
from pathlib import Path

from tests.corpus.trees import files_found
from tests.support.rack import SHARED_DATA

RECORDS = SHARED_DATA / "adr"

with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as table:
    QUESTIONS = list(csv.DictReader(table, delimiter="\t"))


def places(rack, checkout, prepare=lambda rack: None):
    """Each question's part, and where its record came among the first three results, or None."""
    found = []
    for tree in ("govuk", "madr"):
        checkout.clear()
        shutil.copytree(RECORDS / tree, checkout.root, dirs_exist_ok=True)
        prepare(rack)
        for row in (row for row in QUESTIONS if row["tree"] == tree):
            records = [Path(file).name[:4] for file in files_found(rack, row["question"], limit=3)]
            place = records.index(row["record"]) if row["record"] in records else None
            found.append((row["part"], place))
    return found


def percentages(found, part=None):
    """How often the right record came first, and in the top three."""
    chosen = [place for each, place in found if part in (None, each)]
    return 100 * chosen.count(0) / len(chosen), 100 - 100 * chosen.count(None) / len(chosen)
