"""law_governs: the spec map, notes, rules and the layout file."""

import json

import pytest

from tests.corpus.trees import skipped

MAP = """\
# pattern | spec | law
src/engine/gain*.ts | docs/gain.md | Gain is in dB | never a ratio.
src/engine/\tdocs/engine.md §2\tThe engine never allocates.
*.proto   docs/wire.md   Fields are never renumbered.
just one field
| Café mix/ | docs/old.md | Accents count. |
src/ | docs/gone.md | Everything else. |
"""
SPECS = {
    "docs/gain.md": "# Gain",
    "docs/engine.md": "# Engine",
    "docs/wire.md": "# Wire",
    "docs/old.md": "# Old",
    "docs/new.md": "# New\n\nSupersedes: [Old](old.md)",
}


def law(rack, path):
    return rack.call("law_governs", paths=[path])["paths"][0]


def guidance(rack, path):
    return [each["file"] for each in law(rack, path).get("guidance", [])]


def test_the_first_matching_row_wins_and_a_star_crosses_slashes(rack, tree):
    tree.write({".claude/spec-map.txt": MAP, **SPECS})
    paths = ["src/engine/gain/trim.ts", "src/engine/pan.ts", "a/b/c.proto", "SRC/a.ts"]
    answer = rack.call("law_governs", paths=paths)
    gain, pan, proto, other = answer["paths"]
    assert gain == {
        "path": "src/engine/gain/trim.ts",
        "governed": True,
        "spec": "docs/gain.md",
        "law": "Gain is in dB | never a ratio.",
        "pattern": "src/engine/gain*.ts",
        "file": ".claude/spec-map.txt",
        "line": 2,
    }
    assert (pan["spec"], pan["line"], pan.get("warning")) == ("docs/engine.md §2", 3, None)
    assert proto["law"] == "Fields are never renumbered."
    assert other == {"path": "SRC/a.ts", "governed": False}
    assert list(skipped(answer)) == [(".claude/spec-map.txt", 5)]


def test_a_pattern_means_what_it_does_in_the_shell_and_may_be_in_backticks(rack, tree):
    tree.write({".claude/spec-map.txt": "`web/[^t]` | `docs/gain.md` | No.", **SPECS})
    assert not law(rack, "web/test/a.ts")["governed"]
    found = law(rack, "web/src/a.ts")
    assert (found["spec"], found.get("warning")) == ("docs/gain.md", None)


def test_a_spec_that_is_gone_or_superseded_is_flagged(rack, tree):
    tree.write({".claude/spec-map.txt": MAP, **SPECS})
    assert law(rack, "src/a.ts")["law"] == "Everything else."
    assert law(rack, "src/a.ts")["warning"] == "The spec docs/gone.md is not in the tree."
    assert law(rack, "Cafe\u0301 mix/a")["warning"] == "The spec is superseded by docs/new.md."


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", " \t\n  ").replace(" | ", "\xa0|  ").encode(),
        lambda text: text.replace("é", "e\u0301").rstrip().encode(),
    ],
)
def test_the_map_reads_the_same_however_it_is_saved(rack, tree, save):
    paths = ["src/engine/gain.ts", "src/engine/a", "x.proto", "Café mix/a", "src/a"]
    tree.write({".claude/spec-map.txt": MAP})
    clean = rack.call("law_governs", paths=paths)
    tree.write({".claude/spec-map.txt": save(MAP)})
    assert rack.call("law_governs", paths=paths) == clean


def test_paths_are_taken_as_people_type_them(rack, tree):
    tree.write({".claude/spec-map.txt": MAP, "src/engine/a.ts": ""})
    for path in ("./src/engine/a.ts", "src\\engine\\a.ts", f"{tree.root}/src/x/../engine/a.ts "):
        assert law(rack, path)["path"] == "src/engine/a.ts"
    assert law(rack, "src/engine")["line"] == 3
    for path in ("../a", str(tree.root.parent / "a"), " ", "a\0b"):
        assert rack.error("law_governs", paths=[path])["code"] == "invalid_argument"
    assert not law(rack, "x" * 1000)["governed"]


def test_a_tree_without_a_map_says_so(rack, tree):
    answer = rack.call("law_governs", paths=["a.py"])
    assert not answer["paths"][0]["governed"]
    assert "no spec map at .claude/spec-map.txt" in answer["notice"]


def test_notes_come_nearest_first_with_their_imports_and_once_each(rack, tree):
    tree.write(
        {
            "AGENTS.md": "# Root\n\nSee @docs/style.md, `@docs/no.md` and @../outside.md.",
            "docs/style.md": "# Style\n\n@../AGENTS.md",
            "web/CLAUDE.md": "# Web",
            "webhooks/CLAUDE.md": "# Hooks",
            "skills/a/AGENTS.md": "# For that skill alone",
            "web/node_modules/x/CLAUDE.md": "# Not ours",
        }
    )
    (tree.root / "CLAUDE.md").symlink_to("AGENTS.md")
    assert guidance(rack, "web/node_modules/x/a.ts") == [
        "web/CLAUDE.md",
        "AGENTS.md",
        "docs/style.md",
    ]
    assert "outside.md" in skipped(rack.call("law_governs", paths=["a"]))["AGENTS.md", 3]


def test_rule_files_and_skills_apply_by_their_globs(rack, tree):
    tree.write(
        {
            ".claude/rules/api.md": '---\npaths:\n  - "src/api/**/*.{ts,tsx}"\n---\n# API',
            ".claude/rules/all.md": "Be brief.",
            ".cursor/rules/ui.mdc": "---\ndescription: Use when: UI\nglobs: *.css, *.tsx\n---\nA",
            ".cursor/rules/asked.mdc": "---\nglobs:\nalwaysApply: false\n---\nB",
            ".github/instructions/py.instructions.md": '---\napplyTo: "**/*.py,bin/*"\n---\nC',
            "web/.cursor/rules/web.mdc": "---\nalwaysApply: true\n---\nD",
            ".claude/skills/sql/SKILL.md": "---\nname: sql\npaths: [db/**]\n---\nE",
        }
    )
    expected = {
        "src/api/v1/a.tsx": {".claude/rules/api.md", ".cursor/rules/ui.mdc"},
        "src/api.ts": set(),
        "a.py": {".github/instructions/py.instructions.md"},
        "web/a.go": {"web/.cursor/rules/web.mdc"},
        "db/a.sql": {".claude/skills/sql/SKILL.md"},
    }
    for path, files in expected.items():
        assert set(guidance(rack, path)) == files | {".claude/rules/all.md"}
    assert law(rack, "a.css")["guidance"][1]["summary"] == "Use when: UI"


def test_the_layout_file_moves_everything(rack, tree):
    tree.write(
        {
            ".backline-corpus.toml": """
                version = 1
                spec_map = "meta/map"
                ledger = "meta/jobs.md"
                traps = "meta/care.md"
                documents = ["handbook"]
                exclude = ["handbook/drafts/"]
                suites = "checks/*.py"
            """,
            "meta/map": "a | handbook/a.md | One law.",
            "meta/jobs.md": "| Job | Tier |\n|-|-|\n| Mix | 2 |",
            "meta/care.md": "# Traps\n- Hum.",
            "handbook/a.md": "Faders rise.",
            "handbook/drafts/b.md": "Faders fall.",
            "docs/c.md": "Faders wait.",
            "checks/law.py": "import a",
            "a.py": "",
        }
    )
    assert law(rack, "a.py")["law"] == "One law."
    assert rack.call("jobs_proofs")["total"] == rack.call("traps_recall")["total"] == 1
    results = rack.call("rulings_search", query="faders")["results"]
    assert [each["file"] for each in results] == ["handbook/a.md"]
    assert rack.call("compliance_preflight", paths=["a.py"])["paths"][0]["suites"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2", "version 1 only"),
        ("specmap = 'a'", "nearest is spec_map"),
        ("ledger = '../a.md'", "from the tree's root"),
        ("documents = [1]", "documents must be"),
        ("ledger =", "line 1"),
    ],
)
def test_a_faulty_layout_file_is_an_error_that_names_the_cause(rack, tree, text, cause):
    tree.write({".backline-corpus.toml": text + "\n"})
    assert cause in rack.error("law_governs", paths=["a"])["message"]


def test_the_five_tools_are_in_the_dev_profile_and_within_budget(rack):
    with rack.agent("/dev") as agent:
        tools = [tool for name, tool in agent.tools().items() if not name.startswith("rack_")]
    listed = [[tool.name, tool.description, tool.input_schema] for tool in tools]
    assert len(tools) == 5
    assert len(json.dumps(listed, separators=(",", ":"))) < 3000
