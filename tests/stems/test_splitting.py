"""Files, the cache, and the life of the model process, with the mode that needs no weights."""

import asyncio
import os
import shutil
import subprocess

import numpy as np
import psutil
import pytest
import soundfile

from backline_audio.files import read_audio
from backline_service.errors import Unavailable
from backline_service.settings import RackSettings
from backline_service.workspace import Workspace
from backline_stems import daw
from backline_stems.modes import find_mode
from backline_stems.settings import StemsSettings
from backline_stems.splitter import Splitter
from tests.stems.real_music import sdr
from tests.stems.signals import (
    assert_adds_up,
    audio_of,
    clicks,
    model_process,
    noise,
    put,
    refusal,
    split,
    tone,
    written_files,
)
from tests.support.ffmpeg import needs_ffmpeg
from tests.support.rack import is_running
from tests.support.waiting import eventually


def hpss(rack, file, **arguments):
    return split(rack, file=file, mode="hpss", **arguments)


@pytest.mark.parametrize(
    ("rate", "channels", "seconds"),
    [(44_100, 2, 9.5), (48_000, 2, 5), (96_000, 1, 1), (8_000, 1, 2)],
)
def test_stems_are_separated_in_time_and_at_their_level(rack, rate, channels, seconds):
    sustained, hits = (make(seconds, rate)[:, :channels] for make in (tone, clicks))
    result = hpss(rack, put(rack, "Très bien #1.wav", sustained + hits, rate))
    stems = audio_of(rack, result)

    assert (result["rate"], result["channels"], result["seconds"]) == (rate, channels, seconds)
    assert sdr(sustained, stems["harmonic"]) > 30 and sdr(hits, stems["percussive"]) > 15
    assert_adds_up(stems, sustained + hits)
    for entry in result["stems"]:
        stem, facts = stems[entry["name"]], soundfile.info(rack.workspace / entry["path"])
        assert (facts.samplerate, facts.subtype) == (rate, "FLOAT")
        assert entry["peak_dbfs"] == pytest.approx(20 * np.log10(np.abs(stem).max()), abs=0.06)
        assert entry["rms_dbfs"] == pytest.approx(10 * np.log10(np.mean(stem**2)), abs=0.06)


@needs_ffmpeg
@pytest.mark.parametrize("ending", ["flac", "mp3", "m4a", "aiff", "ogg"])
def test_every_format_is_split(rack, ending):
    source = rack.workspace / put(rack, "plain.wav", tone(1) + clicks(1))
    path = rack.workspace / f"song.{ending.upper()}"
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, path], check=True)
    stems = audio_of(rack, hpss(rack, path.name))

    assert_adds_up(stems, read_audio(path).samples)
    assert sdr(tone(1)[:40_000], stems["harmonic"][:40_000]) > 15


def test_a_stem_that_peaks_over_full_scale_is_not_rescaled(rack):
    square = np.sign(tone(1)) * np.float32(0.989)
    square[::5000] *= -1
    mix = soundfile.read(rack.workspace / put(rack, "hot.wav", square, subtype="PCM_24"))[0]
    result = hpss(rack, "hot.wav", stems=["harmonic"])

    assert result["stems"][0]["peak_dbfs"] > 0
    assert_adds_up(audio_of(rack, result), mix)


@pytest.mark.parametrize(
    ("frames", "rate"), [(1, 44_100), (1, 192_000), (7, 1_000), (65_537, 48_001)]
)
def test_odd_lengths_and_rates_keep_every_frame(rack, frames, rate):
    result = hpss(rack, put(rack, "odd.wav", noise(frames), rate))
    assert_adds_up(audio_of(rack, result), noise(frames))


def test_silence_gives_silence(rack):
    result = hpss(rack, put(rack, "silence.wav", np.zeros((50_000, 2))))
    assert [stem["peak_dbfs"] for stem in result["stems"]] == [None, None]
    assert not np.any(list(audio_of(rack, result).values()))


def test_a_damaged_file_gets_a_clear_error_and_leaves_nothing(rack):
    late_fault = noise(400_000)
    late_fault[-10] = np.nan
    put(rack, "nan.wav", late_fault)
    whole = (rack.workspace / put(rack, "cut.flac", noise(400_000), subtype="PCM_16")).read_bytes()
    (rack.workspace / "cut.flac").write_bytes(whole[:-50_000])
    (rack.workspace / "text.mp3").write_text("not audio")
    (rack.workspace / "empty.wav").touch()
    before = written_files(rack)

    for name in ("nan.wav", "cut.flac", "text.mp3", "empty.wav"):
        error = refusal(rack, file=name, mode="hpss")
        assert error["code"] == "unreadable_audio" and name in error["message"]
    assert written_files(rack) == before


def test_files_that_cannot_be_split_are_refused_before_any_download(rack):
    put(rack, "surround.wav", np.zeros((100, 6)))
    assert "has 6 channels" in refusal(rack, file="surround.wav", mode="spleeter")["message"]
    assert refusal(rack, file="absent.wav")["code"] == "not_found"
    assert refusal(rack, file="../outside.wav")["code"] == "invalid_argument"
    with soundfile.SoundFile(rack.workspace / "epic.wav", "w", 44_100, 2, "PCM_U8") as epic:
        epic.truncate(4 * 3600 * 44_100)
    assert "202 minutes" in refusal(rack, file="epic.wav", mode="spleeter")["message"]
    (rack.workspace / "epic.wav").unlink()


def test_results_are_cached_by_content_and_settings(rack):
    first = hpss(rack, put(rack, "Take.wav", noise(9000, 1)))
    shutil.copy(rack.workspace / "Take.wav", rack.workspace / "Copy.wav")
    again = hpss(rack, "Copy.wav")

    assert first["stems"][0]["path"] == "stems/Take hpss/harmonic.wav"
    assert (first["cached"], again["cached"], again["stems"]) == (False, True, first["stems"])
    assert not hpss(rack, "Take.wav", stems=["harmonic"])["cached"]
    assert not hpss(rack, "Take.wav", precision="fp32")["cached"]
    changed = hpss(rack, put(rack, "Take.wav", noise(9000, 2)))
    assert_adds_up(audio_of(rack, changed), noise(9000, 2))
    assert_adds_up(audio_of(rack, first), noise(9000, 1))


def test_an_edited_or_deleted_stem_is_neither_reused_nor_overwritten(rack):
    first = hpss(rack, put(rack, "edit.wav", noise(9000, 3)))
    put(rack, first["stems"][0]["path"], tone(0.1))
    second = hpss(rack, "edit.wav")
    assert_adds_up(audio_of(rack, second), noise(9000, 3))
    assert np.array_equal(audio_of(rack, first)["harmonic"], tone(0.1))

    (rack.workspace / second["residual"]["path"]).unlink()
    assert_adds_up(audio_of(rack, hpss(rack, "edit.wav")), noise(9000, 3))


def test_an_album_is_one_job_and_a_bad_file_costs_only_itself(rack):
    (rack.workspace / "Album").mkdir()
    songs = {f"Album/{n} Été.WAV": noise(9000 * n, 10 + n) for n in range(1, 6)}
    songs["Album/2 Été.WAV"][-1] = np.nan
    for name, song in songs.items():
        put(rack, name, song)
    (rack.workspace / "Album/cover.jpg").write_bytes(b"JFIF")
    hpss(rack, "Album/4 Été.WAV")
    result = hpss(rack, "Album")

    assert [each["path"] for each in result["files"]] == list(songs)
    assert [each.get("cached") for each in result["files"]] == [False, None, False, True, False]
    assert result["files"].pop(1)["error"]["code"] == "unreadable_audio"
    assert result["warnings"] == ["1 of 5 files failed: see each error."]
    for each in result["files"]:
        assert_adds_up(audio_of(rack, each), songs[each["path"]])
    assert not list((rack.workspace / ".backline/stems").glob("partial/*"))

    again = split(rack, files=["Album/5 Été.WAV", "absent.wav"], mode="hpss")["files"]
    assert again[0]["stems"] == result["files"][-1]["stems"]
    assert again[1]["error"]["code"] == "not_found"
    assert (
        "All 2 files failed"
        in refusal(rack, files=["absent.wav", "Album/cover.jpg"], mode="hpss")["message"]
    )
    assert "one file" in refusal(rack, file="Album", import_to_daw=True)["message"]
    assert "either file" in refusal(rack)["message"]


@pytest.mark.anyio
async def test_an_import_with_no_daw_in_the_rack_says_so(tmp_path):
    settings = RackSettings(workspace=tmp_path, backends={})
    assert await daw.default_project(settings) == ""
    with pytest.raises(Unavailable, match="no opendaw backend"):
        await daw.import_tracks(settings, ["vocals.wav"], "")


def long_job(rack):
    """At this rate a small file is long work."""
    file = put(rack, "long.wav", noise(3_000_000)[:, 0], 1000, "PCM_16")
    return rack.call("split_stems", file=file, mode="hpss", wait_s=0)["job"]["id"]


def test_one_warm_process_does_the_work_at_low_priority(rack):
    hpss(rack, put(rack, "warm.wav", noise(9000, 4)))
    worker, service = model_process(rack), rack.child("stems")
    hpss(rack, put(rack, "warm.wav", noise(9000, 5)))

    assert model_process(rack) == worker
    if psutil.LINUX:
        priorities = {os.getpriority(os.PRIO_PROCESS, thread.id) for thread in worker.threads()}
        assert priorities == {min(19, service.nice() + 1)}
        ours, theirs = ({m.path for m in each.memory_maps()} for each in (service, worker))
        assert any("libtorch" in path for path in theirs)
        assert not any("libtorch" in path for path in ours)
        assert not any("/ray/" in path for path in ours | theirs)


def test_a_cancel_or_a_crash_frees_the_process_and_leaves_nothing(rack):
    before = written_files(rack)
    job = long_job(rack)

    def progressing():
        now = rack.call("rack_job", action="status", id=job)["job"]
        return now.get("message", "").startswith("Separating") and now["progress"] > 0

    eventually(progressing, "progress", 200)
    worker = model_process(rack)
    assert any(path.is_file() for path in written_files(rack) - before)
    rack.result("rack_job", action="cancel", id=job)
    assert rack.error("rack_job", action="wait", id=job)["code"] == "cancelled"
    assert not is_running(worker) and written_files(rack) == before

    job = long_job(rack)
    model_process(rack).kill()
    assert "memory ran out" in rack.error("rack_job", action="wait", id=job)["message"]
    assert written_files(rack) == before


def test_the_process_ends_with_its_service_and_a_restart_clears_its_files(rack):
    before = written_files(rack)
    long_job(rack)
    worker = model_process(rack)
    eventually(lambda: written_files(rack) != before, "the partial folder")
    rack.child("stems").kill()
    eventually(lambda: not is_running(worker), "the model process to end")
    eventually(lambda: written_files(rack) == before, "the partial files to go")
    rack.wait_until("up")


@pytest.mark.anyio
async def test_an_idle_process_is_let_go(tmp_path, monkeypatch):
    monkeypatch.setenv("BACKLINE_STEMS_NICENESS", "0")
    soundfile.write(tmp_path / "once.wav", noise(9000), 44_100)
    settings = StemsSettings(keep_warm_s=0)
    splitter = Splitter(Workspace(tmp_path), settings)
    others = set(psutil.Process().children())
    workers = set()

    def note_workers(*_):
        workers.update(set(psutil.Process().children()) - others)

    await splitter.split("once.wav", find_mode("hpss"), ["harmonic"], None, note_workers)
    (worker,) = workers
    await asyncio.to_thread(eventually, lambda: not worker.is_running(), "the process to end")
