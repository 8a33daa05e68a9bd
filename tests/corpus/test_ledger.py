"""jobs_proofs."""

import pytest

from tests.corpus.trees import skipped

FILE = "docs/design/job-proofs.md"
LEDGER = """\
# Jobs

| Job | Tier | Evidence | Shadow probe |
|---|:-:|---|---|
| Record a take | **1** | `web/take.test.ts` "it's on disk" | `GET /api/takes` → 200 `"ok":true` |
| Mute | 1 | `tests/test_mix.py::TestMute::test_silent[left]` | measured only |
| Mute a group | 2/3 | by ear \\| twice | GET /api/groups/200 404 |

| Too | short |
| Solo | owed | | |

| Tier | Meaning |
|---|---|
| 1 | measured end to end |
"""
TESTS = {
    "web/take.test.ts": "describe('takes', () => {\n  it('it\\'s on disk', () => {})\n})",
    "tests/test_mix.py": "class TestMute:\n    async def test_silent(self): ...",
}


def test_the_ledger_comes_row_by_row(rack, tree):
    tree.write({FILE: LEDGER, **TESTS})
    answer = rack.call("jobs_proofs")
    take, mute, group, solo = answer["jobs"]
    assert take == {
        "job": "Record a take",
        "tier": "1",
        "tierNumber": 1,
        "proven": True,
        "state": "proven",
        "evidence": '`web/take.test.ts` "it\'s on disk"',
        "probeCell": '`GET /api/takes` → 200 `"ok":true`',
        "line": 5,
        "proof": {"file": "web/take.test.ts", "test": "it's on disk", "exists": True, "line": 2},
        "probe": {
            "method": "GET",
            "path": "/api/takes",
            "status": 200,
            "bodyFragment": '"ok":true',
        },
    }
    assert mute["proof"]["line"] == 2
    assert "probe" not in mute
    assert (group["tierNumber"], group["state"], group["evidence"]) == (2, "owed", "by ear | twice")
    assert group["probe"] == {"method": "GET", "path": "/api/groups/200", "status": 404}
    assert (solo["proven"], solo["line"], solo.get("tierNumber")) == (False, 10, None)
    assert (answer["file"], list(skipped(answer))) == (FILE, [(FILE, 9)])


def test_a_job_is_chosen_by_name_or_by_words(rack, tree):
    tree.write({FILE: LEDGER})
    for asked, name in (("MUTE", "Mute"), ("group mute", "Mute a group")):
        assert [each["job"] for each in rack.call("jobs_proofs", job=asked)["jobs"]] == [name]
    assert rack.error("jobs_proofs", job="Sollo")["nearest"][0] == "Solo"


def test_a_cited_test_that_is_gone_is_reported(rack, tree):
    tree.write({FILE: LEDGER, **TESTS})
    assert not any("warning" in each for each in rack.call("jobs_proofs")["jobs"])
    tree.write(
        {
            "web/take.test.ts": '// it("it\'s on disk")\nit.todo("it\'s on disk")',
            "tests/test_mix.py": "class TestMute:\n    # test_silent\n    def test_silent2(_): ...",
        }
    )
    for row in rack.call("jobs_proofs")["jobs"][:2]:
        assert not row["proof"]["exists"]
        assert "no longer has the test" in row["warning"]
    (tree.root / "tests/test_mix.py").unlink()
    (mute,) = rack.call("jobs_proofs", job="Mute")["jobs"]
    assert mute["warning"] == "tests/test_mix.py no longer exists."


@pytest.mark.parametrize(
    ("evidence", "warning"),
    [
        ("[test_mix.py](../../tests/test_mix.py) `test_silent`", None),
        ("take.test.ts › “takes › it's on disk”", None),
        ("tests/test_mix.py::test_silent, gone.py::test_b", "gone.py no longer exists."),
        ("`../../../a.py::test_a`", "../../../a.py is outside the tree."),
        ("trust me", "The row is tier 1 but cites no test."),
    ],
)
def test_every_citation_is_checked(rack, tree, evidence, warning):
    tree.write({FILE: f"Proof | Tier | Job\n--|--|--\n{evidence} | 1 | Mix", **TESTS})
    assert rack.call("jobs_proofs")["jobs"][0].get("warning") == warning


def test_it_reads_the_same_however_it_is_saved(rack, tree):
    tree.write({FILE: LEDGER, **TESTS})
    clean = rack.call("jobs_proofs")
    saved = LEDGER.replace("Job | Tier", "**JOB**  |tier").replace("\n", " \r\n     ")
    tree.write({FILE: saved.encode("utf-8-sig")})
    assert rack.call("jobs_proofs") == clean


def test_a_tree_without_a_ledger_says_so(rack, tree):
    answer = rack.call("jobs_proofs", job="mix")
    assert answer["jobs"] == []
    assert f"no job ledger at {FILE}" in answer["notice"]


def test_a_struck_out_tier_proves_nothing_and_an_unread_test_is_not_called_gone(rack, tree):
    ledger = "| Job | Tier | Evidence |\n|-|-|-|\n| A | ~~1~~ 3 | `test_a.py::test_a` |"
    tree.write({"docs/design/job-proofs.md": ledger, "test_a.py": "def test_a(:"})
    (job,) = rack.call("jobs_proofs")["jobs"]
    assert (job["tierNumber"], job["state"]) == (3, "owed")
    assert "exists" not in job["proof"] and "was not checked" in job["warning"]
