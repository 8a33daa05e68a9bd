"""rulings_search in mode `local`, by words."""

import os

import pytest

from tests.corpus.trees import files_found, skipped

OLD, NEW = "docs/adr/0002-store.md", "docs/adr/0010-disks.md"
TAPE = "\n\n## Decision\n\nTakes go to tape, since tape is cheap."
DISK = "\n\n## Context\n\nTime passed.\n\n## Decision\n\nWrite to solid state."


def test_a_result_is_a_paragraph_with_its_place(rack, tree):
    tree.write(
        {
            "docs/design/specs/2026-01-01-gain.md": """
                # Gain

                Status: RULED

                ## Trim

                <!-- clipping -->
                Trim never clips
                the converter.
            """,
            "docs/design/archive/old.md": "Trim clips.",
            "docs/adr/0000-template.md": "Trim clips.",
            "docs/adr/DESK-ADR-0000-template.md": "Trim clips.",
            "docs/lane/.git": "gitdir: elsewhere",
            "docs/lane/copy.md": "Trim clips.",
        }
    )
    answer = rack.call("rulings_search", query="clipping")
    assert answer["results"] == [
        {
            "file": "docs/design/specs/2026-01-01-gain.md",
            "line": 8,
            "title": "Gain",
            "heading": "Trim",
            "text": "Trim never clips\nthe converter.",
            "status": "RULED",
        }
    ]
    assert (answer["mode"], answer["ranking"], answer["documents"]) == ("local", "words", 1)
    assert "by words alone" in answer["searched"]
    assert "fallback" not in answer
    assert skipped(answer) == {("docs/lane/", None): "another checkout"}
    assert files_found(rack, "gain") == [answer["results"][0]["file"]]


def test_a_records_form_is_never_given_as_its_answer(rack, tree):
    head = """
        # Minimum Python version

        Discussion: [#903](https://example.org/903)

        Replaces: [ADR-0002](0002-old.md)

        |               |          |
        |---------------|----------|
        | Scope         | Python   |
        | Status        | Accepted |
        | Tickets       | N/A      |
        | Rule          | 3.11     |

        ## Approval

        TBD

        ## Decision

        We follow upstream, one release behind.
    """
    tree.write({"decision-records/0020-python.md": head})
    results = rack.call("rulings_search", query="python version")["results"]
    assert {(each["line"], " ".join(each["text"].split())) for each in results} == {
        (12, "| Rule | 3.11 |"),
        (20, "We follow upstream, one release behind."),
    }


def test_an_edit_shows_in_the_very_next_call(rack, tree):
    tree.write({"docs/a.md": "Use alpha."})
    assert files_found(rack, "alpha") == ["docs/a.md"]
    path = tree.root / "docs/a.md"
    before = path.stat()
    path.write_text("Use gamma.")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (files_found(rack, "alpha"), files_found(rack, "gamma")) == ([], ["docs/a.md"])
    path.rename(path.with_name("b.md"))
    assert files_found(rack, "gamma") == ["docs/b.md"]
    path.with_name("b.md").unlink()
    assert "no documents" in rack.call("rulings_search", query="gamma")["notice"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# 2. Store\n\n## Status\n\nSuperseded by [10. Disks](0010-disks.md)", "# 10. Disks"),
        ("# Store\n\n## STATUS\n\nAccepted\n\nSuperseded by ADR 10 on 2026-02-01", "# Disks"),
        ('---\nstatus: "superseded by ADR-0010"\n---\n# Store', "# Disks"),
        ("---\nsuperseded_by: [0010-disks.md]\n---\n# Store", "# Disks"),
        ("# Store\n\n* **Status:** Superceded by 0010\n* Date: 2020-01-02", "# Disks"),
        (
            "# Store\n\n| | |\n|-|-|\n| Status | Approved |\n| Superseded by: | ADR-0010 |",
            "# Disks\n\n| | |\n|-|-|\n| Supersedes | N/A |\n| Superseded by | N/A |",
        ),
        ("# Store\n\n| Date | Status |\n|-|-|\n| 2020 | Superseded by #10 |", "# Disks"),
        ("# Store", "# Disks\n\n## Status\n\nAccepted\n\nSupersedes [2](./0002-store.md#top)"),
    ],
)
def test_a_superseded_ruling_ranks_below_its_successor_and_names_it(rack, tree, old, new):
    tree.write({OLD: old + TAPE, NEW: new + DISK, "other/adr/0010-decoy.md": "# Decoy"})
    first, second = rack.call("rulings_search", query="cheap tape")["results"]
    assert (first["file"], first["text"]) == (NEW, "Write to solid state.")
    assert (first["supersedes"], first.get("superseded_by")) == ([OLD], None)
    assert (second["file"], second["superseded_by"]) == (OLD, [NEW])


def test_chains_end_at_the_ruling_in_force_and_loops_end(rack, tree):
    def record(status):
        return f"# A\n\nStatus: {status}\n\nTape."

    tree.write({f"adr/{n}-a.md": record(f"superseded by {n + 1}") for n in (1, 2, 3)})
    results = rack.call("rulings_search", query="tape")["results"]
    assert [each["file"] for each in results] == ["adr/3-a.md", "adr/2-a.md", "adr/1-a.md"]
    assert results[0]["superseded_by"] == ["4"]
    tree.write({"adr/3-a.md": record("superseded by 1")})
    assert len(files_found(rack, "tape")) == 3


def test_a_proposal_supersedes_nothing_and_a_rejection_ranks_lower(rack, tree):
    tree.write(
        {
            ".adr-dir": "law [new]\r\n",
            "law [new]/1-a.md": "# A\n\nStatus: Rejected" + TAPE,
            "law [new]/2-b.md": "# B\n\nStatus: Accepted" + TAPE,
            "law [new]/3-c.md": "# C\n\nStatus: Proposed\nSupersedes: 2" + DISK,
            "law [new]/index.md": "| Record | Status |\n|-|-|\n| A | Superseded by 2 |\n| B | x |",
        }
    )
    results = rack.call("rulings_search", query="tape")["results"]
    assert [each["status"] for each in results] == ["Accepted", "Rejected"]
    assert not any("superseded_by" in each or "supersedes" in each for each in results)


def test_a_reference_is_a_records_id_and_not_any_number(rack, tree):
    tree.write(
        {
            "adr/a/DESK-ADR-A-0002-x.md": "# A" + TAPE,
            "adr/b/DESK-ADR-B-0002-x.md": "# B" + TAPE,
            "adr/a/DESK-ADR-A-0003-x.md": "# C\n\nSupersedes: DESK-ADR-B-0002",
            "adr/a/DESK-ADR-A-0004-x.md": "# D\n\nSupersedes: the Mark 2 recorder",
        }
    )
    results = rack.call("rulings_search", query="tape")["results"]
    replaced = {each["title"]: each["superseded_by"] for each in results if "superseded_by" in each}
    assert replaced == {"B": ["adr/a/DESK-ADR-A-0003-x.md"]}


def test_no_one_file_crowds_the_results(rack, tree):
    others = {f"docs/{n}.md": "Among many other things, there is some reverb." for n in "abc"}
    tree.write({"docs/big.md": "# Reverb\n\n" + "Reverb, reverb.\n\n" * 500, **others})
    assert set(files_found(rack, "reverb", limit=5)) == {"docs/big.md", *others}
    assert len(files_found(rack, "reverb", limit=9)) == 9


def test_operators_and_quotes_are_plain_text(rack, tree):
    tree.write({"docs/a.md": "The café's gate is near.", "docs/b.md": "Nothing."})
    for query in ('"gate', "NOT gate", "title:gate*", "NEAR(", "-gate^ {x}", "CAFE", "gate\0'; --"):
        assert files_found(rack, query) == ["docs/a.md"]
    assert files_found(rack, '"" * _') == []
    assert rack.error("rulings_search", query=" ")["code"] == "invalid_argument"


def test_what_cannot_be_read_is_skipped_and_named(rack, tree, tmp_path):
    (tmp_path / "secret.md").write_text("## Traps\n- A secret gate.")
    tree.write(
        {
            "docs/good.md": '---\ntitle: "\\ud800"\nstatus: "\\Uffffffff"\n---\nA gate.',
            "docs/binary.md": b"gate\0\1",
            "docs/latin.md": "gate é".encode("latin-1"),
            "docs/huge.md": "gate " * 300_000,
        }
    )
    (tree.root / "docs/out.md").symlink_to(tmp_path / "secret.md")
    (tree.root / "CLAUDE.md").symlink_to(tmp_path / "secret.md")
    (tree.root / "docs/elsewhere").symlink_to(tmp_path)
    (tree.root / "docs/loop.md").symlink_to("loop.md")
    (tree.root / "docs/same.md").symlink_to("good.md")
    os.mkfifo(tree.root / "docs/pipe.md")
    answer = rack.call("rulings_search", query="gate")
    assert [each["file"] for each in answer["results"]] == ["docs/good.md"]
    reasons = {file: reason for (file, _), reason in skipped(answer).items()}
    assert reasons.pop("docs/loop.md").startswith("unreadable")
    assert reasons == {
        **dict.fromkeys(("CLAUDE.md", "docs/out.md", "docs/elsewhere/"), "a link out of the tree"),
        **dict.fromkeys(("docs/binary.md", "docs/latin.md"), "binary, or not saved as UTF-8"),
        "docs/huge.md": "larger than 1 MiB",
        "docs/pipe.md": "not a regular file",
    }
    assert rack.call("traps_recall")["traps"] == []


def test_nothing_is_written_into_the_tree(rack, tree):
    def state():
        return {path: path.stat().st_ctime_ns for path in (tree.root, *tree.root.rglob("*"))}

    tree.write({"docs/a.md": "A gate.", "test_ratchet.py": "import a", "a.py": ""})
    before = state()
    assert files_found(rack, "gate")
    assert rack.call("compliance_preflight", paths=["a.py"])["paths"][0]["suites"]
    assert state() == before


def test_records_in_another_markup_are_not_passed_over_in_silence(rack, tree):
    tree.write({"docs/a.md": "A gate.", "docs/adr/1.rst": "A gate.", "src/x.rst": ""})
    notice = rack.call("rulings_search", query="gate")["notice"]
    assert notice == "Only Markdown is searched, which leaves out 1, such as docs/adr/1.rst."


@pytest.mark.parametrize(
    "denial", ["Not superseded by", "It has **not** yet been replaced by", "Never supersedes"]
)
def test_a_record_that_denies_a_supersession_states_none(rack, tree, denial):
    old = f"# 2. Store\n\n## Status\n\nAccepted. {denial} [ADR-0010](0010-disks.md)"
    tree.write({OLD: old + TAPE, NEW: "# 10. Disks" + DISK})
    for query in ("tape", "disks"):
        results = rack.call("rulings_search", query=query)["results"]
        assert results
        assert not any("superseded_by" in each for each in results)
