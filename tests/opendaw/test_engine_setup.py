"""Finding programs, building the page, and storing samples. No browser starts here."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from backline_opendaw import setup
from backline_opendaw.engine import programs
from backline_opendaw.engine.bundle import PAGE_FOLDER, Bundle
from backline_opendaw.engine.readiness import problems
from backline_opendaw.engine.samples import SampleStore
from backline_opendaw.engine.settings import EngineSettings
from backline_service.errors import InvalidArgument, Unavailable
from backline_service.workspace import Workspace


@pytest.fixture
def packages():
    bundle = Bundle(EngineSettings().cache)
    bundle.build()
    return bundle.packages


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """A machine with no programs but those that the test installs, and no Playwright download."""
    for name in ("BACKLINE_CHROMIUM", "XDG_CACHE_HOME", "PLAYWRIGHT_BROWSERS_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(programs, "USUAL_FOLDERS", ())
    monkeypatch.setattr(programs, "MAC_APPLICATIONS", ())

    def install(name, script="exit 0"):
        program = tmp_path / "bin" / name
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        return program

    monkeypatch.setattr(setup, "PLAYWRIGHT_INSTALL", [str(install("download", "exit 1"))])
    return install


@pytest.fixture
def page(tmp_path):
    """The page's manifests with small sources of the test's own."""
    folder = tmp_path / "page"
    (folder / "src/render/split").mkdir(parents=True)
    for name in ("package.json", "package-lock.json", "tsconfig.json"):
        shutil.copy(PAGE_FOLDER / name, folder)
    for name in ("main.ts", "render/main.ts", "render/stock-worker.ts", "render/split/worker.ts"):
        (folder / "src" / name).write_text("console.log('first' as string)")
    return folder


def test_problems_name_what_is_missing_until_it_is_installed(bare_machine):
    (no_browser, browser_fix), (no_node, node_fix) = problems()

    assert "Chromium" in no_browser and "backline_opendaw.setup" in browser_fix
    assert "npm" in no_node and "Install Node.js" in node_fix
    for program in ("google-chrome", "npm", "node"):
        bare_machine(program)
    assert problems() == []


def test_a_built_engine_needs_no_node(bare_machine, monkeypatch):
    monkeypatch.setattr(setup, "MODELS", ())
    bare_machine("chromium")
    Bundle(EngineSettings().cache).folder.mkdir(parents=True)

    assert problems() == []
    assert setup.main() == 0


def test_the_setting_wins_over_path_and_path_over_playwrights_cache(bare_machine, tmp_path):
    cached = bare_machine("pw/chromium_headless_shell-1200/linux/chrome-headless-shell")
    on_path, chosen = bare_machine("chromium"), bare_machine("My Chrome")
    cache = {"playwright_browsers": tmp_path / "bin/pw"}

    assert programs.find_chromiums(EngineSettings(**cache)) == [on_path, cached]
    assert programs.find_chromiums(EngineSettings(chromium=str(chosen), **cache)) == [chosen]
    assert "BACKLINE_CHROMIUM" in problems(EngineSettings(chromium="/no/such"))[0].what


@pytest.mark.parametrize("root", [True, False])
def test_set_up_falls_through_to_apt_or_prints_the_command(bare_machine, monkeypatch, root):
    bare_machine("chromium-browser", "exit 1")
    chromium = bare_machine("chromium")
    packaged = chromium.rename(chromium.with_name("packaged"))
    bare_machine("apt-get", f'[ "$1" = update ] || /bin/mv "{packaged}" "{chromium}"')
    monkeypatch.setattr(os, "geteuid", lambda: 0 if root else 1000)

    if root:
        assert setup.ensure_chromium(EngineSettings()) == chromium
    else:
        with pytest.raises(Unavailable, match="sudo apt-get install chromium && "):
            setup.ensure_chromium(EngineSettings())
        assert setup.main() == 1 and not chromium.exists()


def test_an_edit_rebuilds_without_npm_and_builders_can_race(packages, bare_machine, page, tmp_path):
    cache = tmp_path / "cache"
    cache.mkdir()
    (cache / packages.name).symlink_to(packages)
    files = sorted(page.rglob("*"))
    first = Bundle(cache, page).build()
    (page / "src/main.ts").write_text("console.log('second')")

    with ThreadPoolExecutor(4) as pool:
        (second,) = set(pool.map(lambda _: Bundle(cache, page).build(), range(4)))

    assert "first" in (first / "editing.js").read_text()
    assert "second" in (second / "editing.js").read_text()
    assert (second / "wasm/engine.wasm").read_bytes().startswith(b"\0asm")
    assert sorted(page.rglob("*")) == files
    assert {entry.name for entry in cache.iterdir()} == {
        packages.name,
        first.name,
        second.name,
        "lock",
    }


def test_a_failed_install_says_why_and_leaves_nothing(bare_machine, page, tmp_path):
    bare_machine("node")
    bare_machine("npm", "/bin/mkdir node_modules; echo 'no network' >&2; exit 1")

    with pytest.raises(Unavailable, match="npm said: no network"):
        Bundle(tmp_path / "cache", page).build()

    assert [entry.name for entry in (tmp_path / "cache").iterdir()] == ["lock"]


def test_the_lock_file_pins_contents_and_names_no_registry():
    lock = (PAGE_FOLDER / "package-lock.json").read_text()

    assert '"resolved"' not in lock
    assert lock.count('"integrity"') == lock.count('"version"')


def test_a_sample_is_known_by_its_audio_whatever_file_held_it(tmp_path):
    store = SampleStore(Workspace(tmp_path))
    ramp = np.arange(-100, 100, dtype=np.int16)
    for name in ("Kick.wav", "kick copy.flac", "kick.aiff"):
        soundfile.write(tmp_path / name, ramp, 22_050)

    first, *others = (store.add_file(path) for path in sorted(tmp_path.glob("[Kk]ick*")))

    assert (first.name, first.seconds) == ("Kick", 200 / 22_050)
    assert [other.id for other in others] == [first.id] * 2
    assert store.add_audio("Kick", ramp / np.float32(2**15), 44_100).id != first.id
    assert SampleStore(Workspace(tmp_path)).has(first.id)
    assert not store.has(f"../v1/{first.id}")


@pytest.mark.parametrize(
    ("audio", "words"),
    [(np.zeros((10, 6)), "6 channels"), (np.zeros(0), "no audio"), (np.full(9, np.nan), "NaN")],
)
def test_audio_that_no_track_can_play_is_refused(tmp_path, audio, words):
    with pytest.raises(InvalidArgument, match=words):
        SampleStore(Workspace(tmp_path)).add_audio("Take", audio, 48_000)

    assert list(tmp_path.rglob("*.wav")) == []
