"""compliance_preflight."""

import pytest

from tests.corpus.trees import skipped

CODE = {
    "packages/core/package.json": """{"name": "@desk/core", "exports": {
        "./level": {"import": {"types": "./dist/x.d.ts", "default": "./dist/rows/fader.mjs"}}}}""",
    "packages/core/src/index.ts": "export * from './gain.js'",
    "packages/core/src/gain.ts": "import './index'",
    "packages/core/src/rows/fader.ts": "",
    "packages/core/src/rows/style.css": "",
    "packages/core-extra/a.ts": "",
    "py/src/desk/__init__.py": "",
    "py/src/desk/gain.py": "from . import units",
    "py/src/desk/units.py": "",
    "py/src/desk/rows/fader.py": "",
}
TS = "packages/core/test/rows-conformance.test.ts"
PY = "py/tests/test_ratchet.py"
CORE, DESK = "packages/core/src/", "py/src/desk/"
ROWS = [CORE + "rows/fader.ts", CORE + "rows/style.css"]


@pytest.mark.parametrize(
    ("suite", "source", "kind", "reached"),
    [
        (TS, "import {\n a } from '../src/rows/fader.js'", "import", ROWS[:1]),
        (TS, "await import('@desk/core')", "import", [CORE + "index.ts", CORE + "gain.ts"]),
        (TS, "import '@desk/core/level'", "import", ROWS[:1]),
        (TS, "await vi.importActual('../src/rows/fader')", "import", ROWS[:1]),
        (TS, "const only = ['packages/core/src/rows/']", "prefix", ROWS),
        (TS, "const quote = /['`]/; read('src/rows/fader.ts')", "prefix", ROWS[:1]),
        (TS, "const D: string = join(__dirname, '..', 'src/rows')\nreaddirSync(D)", "walk", ROWS),
        (
            TS,
            "const D = fileURLToPath(new URL('../src/rows', import.meta.url))\n"
            "function scan(dir) { fs.readdirSync(dir) }\nscan(D)",
            "walk",
            ROWS,
        ),
        (TS, "import.meta.glob('../src/rows/*.ts')", "walk", ROWS[:1]),
        (TS, "globSync('**/*.css', { cwd: `${repoRoot}/packages` })", "walk", ROWS[1:]),
        (TS, "// import '../src/gain'\n/* 'src/rows/' */ it('py', () => {})", "", []),
        (
            PY,
            "from desk.gain import trim",
            "import",
            [DESK + "__init__.py", DESK + "gain.py", DESK + "units.py"],
        ),
        (PY, "importlib.import_module('desk')", "import", [DESK + "__init__.py"]),
        (
            PY,
            "type A[T] = list[T]\nclass B[T: list[int]]:\n  async def f[T](x): import desk",
            "import",
            [DESK + "__init__.py"],
        ),
        (PY, "def test(repo_root): (repo_root / 'packages').rglob('*.css')", "walk", ROWS[1:]),
        (PY, "from x import ROOT\nglob.glob(f'{ROOT}/packages/**/*.css')", "walk", ROWS[1:]),
        (PY, "ONLY = ('py/src/desk/rows',)", "prefix", [DESK + "rows/fader.py"]),
        (
            PY,
            "ROOT = Path(__file__).resolve().parents[2]\n(ROOT / 'packages').rglob('*.css')",
            "walk",
            ROWS[1:],
        ),
        (
            PY,
            "os.walk(os.path.join(os.path.dirname(__file__), '../src/desk/rows'))",
            "walk",
            [DESK + "rows/fader.py"],
        ),
        (PY, "from support import REPO\nREPO.glob('*/*/*/*/*.css')", "walk", ROWS[1:]),
        (
            PY,
            "'''py/src'''\n# import desk\n(tmp / 'py/src').glob('py/src/')\nast.walk('py')",
            "",
            [],
        ),
        ("py/tests/test_plain.py", "import desk", "", []),
    ],
)
def test_a_suite_reaches_these_paths_and_no_others(rack, tree, suite, source, kind, reached):
    tree.write({**CODE, suite: source})
    answer = rack.call("compliance_preflight", paths=list(CODE))
    kinds = {
        entry["path"]: [evidence["kind"] for evidence in found["evidence"]]
        for entry in answer["paths"]
        for found in entry["suites"]
    }
    assert kinds == {path: [kind] for path in reached}


def test_a_walk_can_start_at_an_imported_package(rack, tree):
    tree.write({**CODE, PY: "import desk as d\nPath(d.__file__).parent.rglob('*.py')"})
    answer = rack.call("compliance_preflight", paths=[DESK + "rows/fader.py", "py/other.py"])
    assert [len(entry["suites"]) for entry in answer["paths"]] == [1, 0]


def test_one_answer_holds_the_law_traps_skills_and_evidence(rack, tree):
    tree.write(
        {
            **CODE,
            PY: "import os\nimport desk.gain",
            "py/tests/test_conformance.py": "def broken(:",
            ".claude/spec-map.txt": "py/ | CLAUDE.md | Real units.",
            "CLAUDE.md": "## Traps\n- A unit of 0 is silence.\n- Never edit src by hand.",
            "packages/AGENTS.md": "## Traps\n- Units here are samples.",
            ".claude/skills/db/SKILL.md": "---\nname: db\ndescription: Converting units\n---",
            ".claude/skills/ship/SKILL.md": "---\nname: ship\ndescription: Releases\n---",
        }
    )
    answer = rack.call("compliance_preflight", paths=[DESK + "units.py", "py/src"])
    units, folder = answer["paths"]
    assert units["law"]["law"] == "Real units."
    assert [each["file"] for each in units["law"]["guidance"]] == [
        "CLAUDE.md",
        ".claude/skills/db/SKILL.md",
    ]
    assert units["traps"] == [{"file": "CLAUDE.md", "line": 2, "text": "A unit of 0 is silence."}]
    evidence = {"kind": "import", "line": 2, "text": "import desk.gain", "via": [DESK + "gain.py"]}
    assert units["suites"] == [{"file": PY, "evidence": [evidence]}]
    assert folder["suites"][0]["file"] == PY
    assert skipped(answer)["py/tests/test_conformance.py", None].startswith("not valid Python 3")

    tree.write({DESK + "gain.py": "from . import other"})
    assert rack.call("compliance_preflight", paths=[DESK + "units.py"])["paths"][0]["suites"] == []
