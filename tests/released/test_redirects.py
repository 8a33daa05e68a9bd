"""Moved modules and names import as they did. Each case runs in a new interpreter."""

import subprocess
import sys
from pathlib import Path

import pytest

from backline_service.moved import MOVED
from backline_service.redirects import current_path
from scripts.compatibility.python_names import packages

ROWS = {
    "studio.meters": "library.metering",
    "studio.meters:Tap": "library.metering:BlockReader",
    "studio.meters.scales": "library.scales",
    "studio.meters.peak:Brief": "library.metering.peak:Target",
    "studio.tuning": "library.scales",
    "studio.tuning.notes": "library.metering.peak",
    "studio.cache:Shelf": "studio.cache:Cache",
    "studio.cache:Target": "library.metering.peak:Target",
    "studio.cache:Shelf.room": "studio.cache:Cache.size",
    "studio.cache:Shelf.sweep": "studio.cache:Cache.clear",
    "studio.meters.peak:Brief.loud": "library.metering.peak:Target.lufs",
}
CACHE = """
from dataclasses import dataclass
@dataclass
class Cache:
    size: int = 0
    def clear(self): return "cleared"
"""
PEAK = """
from typing import NamedTuple
class Target(NamedTuple):
    lufs: int = -14
"""
FILES = {
    "studio/__init__.py": "import backline_service",
    "studio/cache.py": CACHE,
    "library/__init__.py": "",
    "library/scales.py": "FLOOR = -80",
    "library/metering/__init__.py": "from .draw import draw\nclass BlockReader: ...",
    "library/metering/draw.py": "def draw(): ...",
    "library/metering/peak.py": PEAK,
}
# The table is read when the hook is installed, so this one stands in for it from the start.
WITH_ROWS = f"""
import sys, types
sys.modules["backline_service.moved"] = table = types.ModuleType("moved")
table.MOVED = {ROWS}
"""
CASES = {
    "a module": "import studio.meters.peak as old, library.metering.peak as new; assert old is new",
    "a module from its package": "from studio.meters import peak; peak.Target",
    "a module that left its package": "from studio.meters import scales; scales.FLOOR",
    "a package that became a module": "from studio.tuning.notes import Target",
    "a name": "from studio.cache import Shelf, Cache; assert Shelf is Cache",
    "a name in a moved package": "from studio.meters import Tap, BlockReader as B; assert Tap is B",
    "after the new path": "import library.metering.peak; from studio.meters.peak import Brief",
    "all of a module": "from studio.cache import *; Shelf, Cache, Target",
    "all of a moved module": "from studio.meters.peak import *; Brief, Target",
    "all of a package": "from studio.meters import *; Tap, BlockReader, draw",
    "a function named as its module": "import studio.meters.draw; studio.meters.draw()",
    "no import until it is used": "import studio.cache; assert 'library' not in sys.modules",
    "members": """
import dataclasses
from studio.cache import Cache
cache = Cache(room=2)
cache.room += 1
assert (cache.size, cache.sweep(), dataclasses.replace(cache, room=5).size) == (3, "cleared", 5)
""",
    "a moved tuple's field": """
import library.metering.peak
from studio.meters.peak import Brief
assert Brief(loud=-9).loud == Brief(-9).lufs == -9
""",
    "a pickle": """
import pickle
old = pickle.loads(b"cstudio.meters.peak\\nBrief\\n)R.")
assert type(pickle.loads(pickle.dumps(old))).__name__ == "Target"
""",
    "python -m": """
import runpy
assert runpy.run_module("studio.meters.peak", run_name="__main__")["Target"]
""",
}


def python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    root = tmp_path_factory.mktemp("moved")
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize("case", CASES)
def test_an_old_path_works(tree, case):
    result = python(WITH_ROWS + CASES[case], tree)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("code", ["import studio.meters.nope", "from studio.cache import nope"])
def test_what_never_existed_is_an_import_error(tree, code):
    last_line = python(WITH_ROWS + code, tree).stderr.splitlines()[-1]
    assert last_line.startswith(("ImportError", "ModuleNotFoundError")) and "nope" in last_line


def test_each_package_with_a_row_installs_the_hook_by_itself(tmp_path):
    ours = {folder.name for folder in packages(Path(__file__).parents[2])}
    for package in {old.partition(":")[0].partition(".")[0] for old in MOVED} | {"backline_cli"}:
        assert package in ours
        code = f"import sys, {package}; assert 'backline_service.redirects' in sys.modules"
        assert python(code, tmp_path).returncode == 0, package


def test_no_row_hides_a_file_or_leads_back_to_itself():
    roots = {folder.name: folder.parent for folder in packages(Path(__file__).parents[2])}
    for old in (row for row in MOVED if ":" not in row):
        path = roots[old.partition(".")[0]] / old.replace(".", "/")
        assert not path.with_suffix(".py").exists() and not (path / "__init__.py").exists(), old
        assert not f"{current_path(old)}.".startswith(f"{old}."), old
