"""Whatever happens to the cache costs only time."""

import asyncio
import errno
import os
import shutil
import threading

import pytest

from backline_opendaw.engine import bridge
from backline_opendaw.engine.capacity import engines_at_once
from backline_opendaw.render import split
from backline_opendaw.render.track_cache import (
    CHUNK_BYTES,
    RECORD_BYTES,
    DamagedTrackError,
    TrackAudio,
    TrackCache,
)
from backline_service.workspace import Workspace
from tests.opendaw.engine_studio import BAR, BEAT, open_studio, pitches
from tests.opendaw.split_studio import NULL_DBFS, difference_dbfs, hear, nulls, settings

pytestmark = pytest.mark.slow

STEREO = bytes(CHUNK_BYTES - 1) + b"\1"
TWO_TRACKS = f"sine([[0, {BEAT}, 69]]); sine([[0, {BEAT}, 81]])"


@pytest.fixture(scope="module")
async def studio(tmp_path_factory):
    async with open_studio(tmp_path_factory.mktemp("cache")) as studio:
        yield studio


@pytest.fixture
def folder(studio):
    shutil.rmtree(studio.workspace.state("render-cache"))
    return studio.workspace.state("render-cache", "v1")


async def forget(studio):
    """Makes the page let go of the tracks that it holds, so that the files are read."""
    await hear(studio, (await studio.build("sine([[0, 1, 60]])"))[0], tail_s=0)


async def afresh(studio, od):
    """Renders it again, with no earlier file to copy."""
    studio.output("always-0.wav").path.unlink(missing_ok=True)
    heard = await hear(studio, od)
    assert pitches(heard.frames[2400:21_600]) == [440, 880]
    return heard


@pytest.mark.anyio
async def test_damaged_short_and_deleted_files_are_rendered_again(studio, folder):
    od, _ = await studio.build(TWO_TRACKS)
    right = (await afresh(studio, od)).frames
    first, second = folder.iterdir()

    await forget(studio)
    stored = await afresh(studio, od)
    assert stored.cached == (2, 2) and difference_dbfs(stored.frames, right) < NULL_DBFS
    os.truncate(first, RECORD_BYTES + 5)
    assert (await afresh(studio, od)).cached == (1, 2)
    shutil.copy(first, second)
    await forget(studio)
    mended = await afresh(studio, od)
    assert mended.cached is None and difference_dbfs(mended.frames, right) < NULL_DBFS
    assert (await afresh(studio, od)).cached == (0, 2)
    shutil.rmtree(folder.parent)
    assert (await afresh(studio, od)).cached == (0, 2)


@pytest.mark.anyio
@pytest.mark.parametrize(("resident_bytes", "cached"), [(0, None), (2**28, (0, 2))])
async def test_a_disk_that_fills_spoils_no_render(
    studio, folder, monkeypatch, resident_bytes, cached
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "pwritev", full)
    monkeypatch.setattr(split, "MAX_RESIDENT_BYTES", resident_bytes)
    od, _ = await studio.build(TWO_TRACKS)

    assert (await afresh(studio, od)).cached == cached
    assert list(folder.iterdir()) == []


@pytest.mark.anyio
async def test_tracks_too_long_for_the_page_go_through_the_disk(studio, folder, monkeypatch):
    monkeypatch.setattr(split, "MAX_RESIDENT_BYTES", 0)
    od, _ = await studio.build(TWO_TRACKS)

    assert (await nulls(studio, od, tail_s=3)).cached == (0, 2)
    assert (await nulls(studio, od, tail_s=2)).cached == (2, 2)


@pytest.mark.anyio
async def test_tracks_stored_in_pieces_after_the_answer_are_whole(studio, folder, monkeypatch):
    monkeypatch.setattr(split, "MAX_STEP_BYTES", 2 * CHUNK_BYTES)
    od, _ = await studio.build(f"sine([[0, {BAR}, 69]]); sine([[{BEAT}, {BAR}, 81]])")
    await hear(studio, od, tail_s=1)
    await forget(studio)

    assert (await nulls(studio, od, tail_s=1)).cached == (2, 2)


@pytest.mark.anyio
async def test_a_stop_while_tracks_are_stored_leaves_no_part_of_one(studio, folder, monkeypatch):
    appending, stopping = threading.Event(), threading.Event()
    monkeypatch.setattr(TrackAudio, "append", lambda *_: (appending.set(), stopping.wait()))
    monkeypatch.setattr(split, "MAX_STEP_BYTES", CHUNK_BYTES)
    od, _ = await studio.build(TWO_TRACKS)

    with settings(studio, render_split="always"):
        (made,) = await studio.render(od, studio.output("early.wav"), tail_s=60)
    await asyncio.to_thread(appending.wait)
    assert made.seconds > 60 and len(list(folder.iterdir())) == 2
    stopping.set()
    await studio.bridge.stop()

    assert list(folder.iterdir()) == []


@pytest.mark.anyio
async def test_tracks_beyond_the_budget_stay_in_the_mix(studio, folder):
    od, _ = await studio.build(TWO_TRACKS)

    with settings(studio, render_cache_mb=1):
        assert (await nulls(studio, od, tail_s=1.5)).cached == (0, 1)
    assert len(list(folder.iterdir())) == 1
    with settings(studio, render_cache_mb=0):
        assert (await afresh(studio, od)).cached is None
    assert list(folder.iterdir()) == []


@pytest.mark.anyio
async def test_an_unchanged_song_is_copied_unless_its_file_was_changed(studio):
    od, _ = await studio.build(TWO_TRACKS)
    (first,) = (await hear(studio, od)).files
    right = first.path.read_bytes()

    again = await hear(studio, od, {}, {})
    assert "nothing has changed" in again.messages[-1]
    assert [(x.path.read_bytes(), x.lufs) for x in again.files] == [(right, first.lufs)] * 2

    first.path.write_bytes(right[:-5000] + b"\1" * 5000)
    assert (await hear(studio, od)).cached == (2, 2)
    assert (await hear(studio, od, {"bits": 16})).cached == (2, 2)


@pytest.mark.anyio
async def test_a_cancelled_render_keeps_no_part_of_a_track(studio, folder):
    od, _ = await studio.build(f"sine([[0, {BAR}, 69], [{100 * BAR}, {BAR}, 69]])")

    def cancel(_, message):
        if "tracks from the cache" in message:
            rendering.cancel()

    rendering = asyncio.create_task(studio.render(od, studio.output("long.wav"), progress=cancel))
    with pytest.raises(asyncio.CancelledError):
        await rendering

    assert list(folder.iterdir()) == studio.leftovers() == []


@pytest.mark.anyio
async def test_an_idle_render_page_is_closed(studio, monkeypatch):
    monkeypatch.setattr(bridge, "RENDER_PAGE_IDLE_S", 0)
    async with studio.bridge.render_page() as lent:
        assert lent.page.alive

    async with asyncio.timeout(30):
        while await lent.page.responds():
            pass


def store(cache, *keys):
    """Whether each was there already."""
    with cache.tracks(keys, 1) as tracks:
        found = [bool(track.chunks) for track in tracks]
        for track in tracks:
            if not track.chunks:
                track.append(STEREO)
                track.keep()
    return found


def test_the_least_recently_used_and_a_killed_render_s_files_go_first(tmp_path):
    workspace = Workspace(tmp_path)
    cache, folder = TrackCache(workspace, 3 * RECORD_BYTES), workspace.state("render-cache", "v1")
    (folder / ".killed-1234").touch()
    store(cache, "a", "b", "c")
    for age, key in enumerate("abc"):
        os.utime(folder / key, (age, age))

    assert store(cache, "a", "d") == [True, False]
    assert sorted(file.name for file in folder.iterdir()) == ["a", "c", "d"]
    with cache.tracks(["e", "f"], 1):
        assert cache.capacity(1) == 1
    cache.spare(shutil.disk_usage(tmp_path).total)
    assert (list(folder.iterdir()), cache.capacity(1)) == ([], 0)


@pytest.mark.parametrize("place", [0, CHUNK_BYTES - 1, RECORD_BYTES - 1])
def test_one_wrong_bit_is_noticed(tmp_path, place):
    cache = TrackCache(Workspace(tmp_path), RECORD_BYTES)
    store(cache, "a")
    with cache.tracks(["a"], 1) as (track,):
        track.read_into(memoryview(bytearray(CHUNK_BYTES)), 0)
        content = bytearray(track.path.read_bytes())
        content[place] ^= 1
        track.path.write_bytes(content)
        with pytest.raises(DamagedTrackError):
            track.read_into(memoryview(bytearray(CHUNK_BYTES)), 0)


@pytest.mark.parametrize(
    ("groups", "files", "engines"),
    [
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 16),
        ("0::/", {"cpu.max": "50000 100000"}, 6),
        ("0::/a/b", {"a/memory.max": str(1500 * 2**20), "a/b/memory.max": "max"}, 2),
        ("0::/", {"memory.max": str(500 * 2**20)}, 1),
        ("1:cpu:/x", {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 12),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_engines_fit_a_container(tmp_path, monkeypatch, groups, files, engines):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(os, "sysconf", lambda _: 2**18)
    named = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (named | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    assert engines_at_once(tmp_path) == engines
