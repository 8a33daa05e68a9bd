"""The installer, with real pip and a real venv, on a project and an index of tiny wheels."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from backline_service import installation
from scripts.install.torch_build import build_for
from tests.support.rack import REPOSITORY

PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
name = "backline"
version = "1"
dependencies = ["core"]
[project.optional-dependencies]
audio = ["codec"]
daw = ["backline[audio]", "runtime"]
stage = ["midi; python_version < '3'"]
stems = ["backline[audio]", "torch", "network; python_version < '3'"]
all = ["backline[daw,stage,stems]"]
[tool.backline.install]
without-dependencies = ["network"]
from-source = ["midi"]
"""
BACKEND = """
import shutil
def build_editable(folder, *_, **__):
    return shutil.copy("backline-1-py3-none-any.whl", folder).rpartition("/")[2]
"""


def make_wheel(folder, name, version, needs=None):
    folder.mkdir(exist_ok=True)
    info = f"{name}-{version}.dist-info"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            f"{info}/METADATA", "\n".join(lines + [f"Requires-Dist: {needs}"] * bool(needs))
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
        wheel.writestr(f"{name}.py", "")


def run_in(folder, *command, **variables):
    clean = {"PATH": os.defpath, "PIP_CONFIG_FILE": os.devnull, "PYTHONPATH": REPOSITORY}
    return subprocess.run(
        command, cwd=folder, env=clean | variables, capture_output=True, text=True
    )


@pytest.mark.slow
def test_what_cannot_be_installed_is_left_out_and_a_second_run_adds_it(tmp_path, monkeypatch):
    index, venv = tmp_path / "index", tmp_path / ".venv"
    (tmp_path / "pyproject.toml").write_text(PYPROJECT)
    (tmp_path / "backend.py").write_text(BACKEND)
    (tmp_path / "constraints.txt").write_text("codec==2\nruntime==2\ntorch==2\n")
    make_wheel(tmp_path, "backline", "1")
    make_wheel(index, "core", "1")
    make_wheel(index, "codec", "1")
    make_wheel(index, "network", "1", needs="unbuildable")
    make_wheel(index, "torch", "2")
    (venv / "bin").mkdir(parents=True)
    (venv / "bin/python").symlink_to(tmp_path / "a Python that is gone")
    made = run_in(tmp_path, "sh", REPOSITORY / "scripts/make_venv.sh", PYTHON=sys.executable)
    assert made.returncode == 0, made.stderr
    monkeypatch.setattr(installation, "RECORD", venv / "backline-install.json")
    monkeypatch.setattr(installation, "_is_installed", lambda name: False)

    def install():
        sources = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": index, "TORCH_BUILD": "cpu"}
        done = run_in(tmp_path, venv / "bin/python", "-m", "scripts.install", **sources)
        assert done.returncode == 0, done.stderr
        found = {path.stem for path in venv.glob("lib/*/site-packages/*.dist-info")}
        return done.stderr, {each for each in found if not each.startswith(("pip", "setup"))}

    said, installed = install()

    # Neither the build with CUDA nor what would fetch it; and an older release where that is all.
    assert installed == {"backline-1", "core-1", "codec-1"}
    assert "- runtime, for daw: no wheel of runtime==2 was found" in said
    assert "- torch, for stems: no wheel of torch==2+cpu was found" in said
    assert "- midi, for stage: pip said: No matching distribution" in said
    ((what, fix),) = installation.shortfalls("stems")
    assert "torch could not be installed" in what and "`make run`" in fix
    assert installation.why_missing("runtime").startswith("The package runtime could not")

    for name, version in (("runtime", "2"), ("torch", "2+cpu"), ("midi", "1")):
        make_wheel(index, name, version)
    said, now = install()

    assert now - installed == {"runtime-2", "torch-2+cpu", "network-1", "midi-1"}
    assert len(list(venv.glob("lib/*/site-packages/__pycache__/runtime.*.pyc"))) == 1
    assert "Left out" not in said and installation.shortfalls() == []


def test_a_missing_python_and_a_missing_node_are_named_at_once(tmp_path):
    script = REPOSITORY / "scripts/make_venv.sh"

    refused = run_in(tmp_path, "/bin/sh", script, PATH=str(tmp_path))

    assert refused.returncode == 1 and not (tmp_path / ".venv").exists()
    assert "Python 3.11 to 3.14" in refused.stderr and "Node.js 20" in refused.stderr
    assert refused.stderr.count("Without root") == 2


def test_a_package_on_its_way_is_told_from_one_whose_set_up_was_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(installation, "RECORD", tmp_path / "backline-install.json")
    causes = {"absent": "", "pytest": "it has been installed by hand since"}
    record = {"causes": causes, "parts": {name: ["stems"] for name in causes}}
    installation.RECORD.write_text(json.dumps(record))

    with installation.try_lock(installation.RECORD.with_suffix(".lock")):
        assert installation.shortfalls("stems")[0][0] == "Set-up is still installing absent."
    assert installation.shortfalls("stems")[0][0] == "Set-up ended before it installed absent."
    assert installation.shortfalls("console") == []


@pytest.mark.parametrize(
    ("cards", "build"),
    [
        ("8.6, 580.65.06\n", "pypi"),
        ("12.0, 590.10\n", "pypi"),
        ("6.1, 580.65.06\n8.9, 580.65.06\n", "pypi"),
        ("6.1, 580.65.06\n", "cu126"),
        ("8.6, 550.54\n", "cu126"),
        ("12.0, 570.86\n", "cpu"),
        ("3.5, 470.256\n", "cpu"),
    ],
)
def test_torchs_build_suits_the_card_and_its_driver(cards, build):
    assert build_for(cards) == build
