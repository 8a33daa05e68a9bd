"""Backline's own spec map, traps and ledger stay true."""

import re

import pytest

from backline_corpus.spec_map import governing, parse_spec_map
from backline_corpus.tree import Tree
from tests.support.rack import REPOSITORY, running_rack

MAP = "docs/spec-map.txt"
TRAPS = "docs/internals/traps.md"
LEDGER = "docs/internals/job-proofs.md"


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("own") / "workspace"
    with running_rack(workspace, "--tree", REPOSITORY, services="corpus") as rack:
        yield rack


def test_every_row_of_the_map_governs_a_file_and_names_a_document(rack):
    tree = Tree(REPOSITORY)
    rows = parse_spec_map(MAP, tree.text(MAP), [])
    files = tree.listing().files
    examples = {governing(rows, file): file for file in files}
    assert [row.pattern for row in rows if row not in examples] == []
    answer = rack.call("law_governs", paths=[examples[row] for row in rows])
    assert [(law["line"], law.get("warning")) for law in answer["paths"]] == [
        (row.line, None) for row in rows
    ]
    assert "skipped" not in answer


def test_every_test_that_the_ledger_cites_exists(rack):
    answer = rack.call("jobs_proofs")
    assert [row["warning"] for row in answer["jobs"] if "warning" in row] == []
    cited = [row for row in answer["jobs"] if row.get("proof", {}).get("test")]
    assert len(cited) == sum("::" in line for line in Tree(REPOSITORY).text(LEDGER).split("\n")) > 0
    assert "skipped" not in answer


def test_every_file_that_a_trap_names_exists(rack):
    traps = rack.call("traps_recall")["traps"]
    assert len(traps) == Tree(REPOSITORY).text(TRAPS).count("\n- ")
    named = [path for trap in traps for path in re.findall(r"`(\w+/[\w./]*)`", trap["text"])]
    assert named
    assert [path for path in named if not (REPOSITORY / path).exists()] == []


def test_a_preflight_of_the_ledger_leads_here(rack):
    (entry,) = rack.call("compliance_preflight", paths=[LEDGER])["paths"]
    assert "tests/corpus/test_own_law.py" in [suite["file"] for suite in entry["suites"]]
