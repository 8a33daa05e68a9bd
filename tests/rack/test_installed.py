"""The built wheel works away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.ffmpeg import ebur128
from tests.support.rack import REPOSITORY, clean_environment

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source archive, as installers do."""
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, REPOSITORY]
    subprocess.run(command, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_package_and_none_of_opendaw(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    markers = [*REPOSITORY.glob("[a-z]*/*/py.typed"), *REPOSITORY.glob("services/*/*/py.typed")]
    assert len(markers) >= 5
    assert {f"{marker.parent.name}/py.typed" for marker in markers} <= set(names)
    assert not [name for name in names if "node_modules" in name or name.endswith(".wasm")]


def test_the_demo_of_an_installed_wheel_is_a_mastered_song(wheel, tmp_path):
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    python = home / "bin/python"
    install = ["--python", python, "install", "--quiet", "--no-deps", "--no-index", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    # Borrow the dependencies. A folder named this way has its own .pth files ignored, so the
    # checkout stays off the path.
    packages = next(home.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    demo = subprocess.run(
        [home / "bin/backline", "demo", "--workspace", "my songs", "--services", "opendaw"],
        cwd=tmp_path,
        env=clean_environment(),
        capture_output=True,
        text=True,
    )
    assert demo.returncode == 0, demo.stderr
    song = Path(demo.stdout.splitlines()[-1])
    assert song.is_relative_to(tmp_path / "my songs")
    log = (tmp_path / "my songs/.backline/last-command.log").read_text().splitlines()
    assert 4 <= sum(" gateway [" in line and " ok in " in line for line in log) <= 8

    if not shutil.which("ffmpeg"):
        pytest.skip("the level check needs ffmpeg")
    loudness, true_peak = ebur128(song)
    assert loudness == pytest.approx(-14, abs=0.3)
    assert true_peak <= -1
