import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from backline_audio.files import read_audio
from backline_audio.mastering import deliver
from backline_audio.mastering.tone import equalized
from backline_audio.metering.spectrum import THIRDS_HZ, SpectrumMeter
from tests.opendaw.audio_signals import (
    RATE,
    band,
    noise,
    real_clip,
    save,
    sine,
    steady_beats,
)
from tests.support.ffmpeg import ebur128, needs_ffmpeg
from tests.support.rack import is_running
from tests.support.waiting import eventually


@pytest.fixture
def rack(browserless_rack):
    return browserless_rack


def master(rack, *files, **options):
    return rack.call("audio_master", files=list(files), **options)["files"]


def frames(rack, made):
    return soundfile.read(rack.workspace / made["path"], always_2d=True)[0]


@needs_ffmpeg
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lufs": -9, "format": "mp3"},
        {"lufs": -11, "ceiling_dbtp": -2, "format": "flac", "bits": 16, "style": "punchy"},
    ],
)
def test_real_music_lands_on_target_by_another_meter(rack, options):
    clip = read_audio(real_clip())
    (made,) = master(
        rack, save(rack, "real.wav", clip.samples[: 6 * clip.rate], clip.rate), **options
    )
    assert made["path"] == f"masters/real.{options.get('format', 'wav')}"
    lufs, peak = ebur128(rack.workspace / made["path"])
    assert lufs == pytest.approx(options.get("lufs", -14), abs=0.2)
    assert peak <= options.get("ceiling_dbtp", -1)
    assert (made["lufs"], made["true_peak_dbtp"]) == pytest.approx((lufs, peak), abs=0.1)
    assert made["target_reached"]


@needs_ffmpeg
def test_a_long_mp3_is_coded_once_and_keeps_under_the_ceiling(rack, tmp_path):
    clip = read_audio(real_clip(), rate=RATE).samples
    source, steps = save(rack, "long.wav", np.concatenate([clip[n * 999 :] for n in range(4)])), []
    out = tmp_path / "out.mp3"
    deliver(
        rack.workspace / source, out, format="mp3", lufs=-12, progress=lambda _, m: steps.append(m)
    )
    assert "Writing" not in steps[steps.index("Measuring") :]
    lufs, peak = ebur128(out)
    assert lufs == pytest.approx(-12, abs=0.2)
    assert -2 < peak <= -1


def test_a_target_that_cannot_be_reached_cleanly_says_so(rack):
    (made,) = master(rack, save(rack, "beat.wav", band(steady_beats(120, 8))), lufs=-2)
    assert (made["target_reached"], made["limiting_db"] > 10) == (False, True)
    assert "was not reached" in made["warnings"][0]
    assert "likely to be heard" in made["warnings"][1]


def test_keep_level_only_converts(rack):
    quiet, hot = save(rack, "quiet.wav", sine(440, 1, 0.01)), save(rack, "hot.wav", sine(440, 1, 2))
    kept, clipped = master(rack, quiet, hot, keep_level=True, format="flac")
    assert frames(rack, kept)[:, 0] == pytest.approx(sine(440, 1, 0.01), abs=1e-6)
    assert "warnings" not in kept
    assert "over full scale" in clipped["warnings"][0]
    refusal = rack.error("audio_master", files=[quiet], keep_level=True, lufs=-14)
    assert "takes no lufs" in refusal["message"]


def test_an_album_keeps_its_relative_levels(rack):
    song = band(steady_beats(120, 12))
    files = [save(rack, f"album/{db}.wav", song * 10 ** (-db / 20)) for db in (0, 4, 7)]
    reply = rack.call("audio_master", files=["album"], album=True, lufs=-13, folder="release")
    assert [each["source"] for each in reply["files"]] == files
    levels = np.array([each["lufs"] for each in reply["files"]])
    assert levels[0] - levels == pytest.approx([0, 4, 7], abs=0.15)
    assert reply["files"][0]["limiting_db"] > 1
    joined = save(rack, "joined.wav", np.concatenate([frames(rack, f) for f in reply["files"]]))
    whole = rack.call("audio_analyze", files=[joined], measures=["loudness"])["files"][0]
    assert (whole["loudness"]["lufs"], reply["album_lufs"]) == pytest.approx((-13, -13), abs=0.2)
    assert [each["lufs"] for each in master(rack, *files)] == pytest.approx([-14] * 3, abs=0.1)


def test_a_reference_draws_the_tone_towards_it(rack):
    def furthest(name):
        reply = rack.call("audio_analyze", files=[name], reference=dull, measures=["spectrum"])
        return np.ptp(list(reply["files"][0]["versus_reference"]["spectrum"].values()))

    dull = save(rack, "dull.wav", lfilter([1], [1, -0.4], noise(6), axis=0))
    (made,) = master(rack, save(rack, "white.wav", noise(6)), reference=dull, lufs=-20)
    assert furthest("white.wav") > 5 > 0.7 > furthest(made["path"])
    assert made["tone_db"]["air"] < -4
    assert "warnings" not in made
    muffled = save(rack, "muffled.wav", lfilter([0.02], [1, -0.98], noise(2), axis=0))
    (far,) = master(rack, "white.wav", reference=muffled, lufs=-20)
    assert (far["tone_db"]["air"], "stops at 6 dB" in far["warnings"][0]) == (-6, True)
    silence = save(rack, "nothing.wav", np.zeros(RATE))
    assert "too quiet" in rack.error("audio_master", files=[dull], reference=silence)["message"]


def test_a_style_has_the_gain_that_it_reports(rack):
    source = sine(100, 2, 0.05) + sine(12_000, 2, 0.05)
    (made,) = master(rack, save(rack, "two.wav", source), style="bright", lufs=-20)
    spectrum = abs(np.fft.rfft(frames(rack, made)[:, 0]))
    lift = 20 * np.log10(spectrum[24_000] / spectrum[200])
    assert lift == pytest.approx(made["tone_db"]["air"], abs=0.2) == pytest.approx(2.5, abs=0.2)


def test_sixteen_bits_are_dithered(rack):
    faint = sine(1000, 2, 0.3 * 2**-15)
    source = np.concatenate([sine(1000, 1, 0.1), faint])
    (made,) = master(rack, save(rack, "fade.wav", source), lufs=-23.6, bits=16)
    assert abs(made["gain_db"]) < 0.5
    tail = frames(rack, made)[RATE:, 0]
    assert tail @ faint / (faint @ faint) == pytest.approx(1, abs=0.1)


def test_bad_files_do_not_stop_a_batch_and_no_input_is_replaced(rack):
    poisoned = noise(1)
    poisoned[-1] = np.inf
    sources = {"b/song.wav": noise(1), "a/Song.wav": noise(1, 1, 1), "b/nan.wav": poisoned}
    sources |= {"b/silent.wav": np.zeros(RATE), "b/few.wav": noise(0.0001)}
    names = [save(rack, name, samples) for name, samples in sources.items()]
    before = (rack.workspace / names[0]).read_bytes()
    for album, n in ((False, 2), (True, 3)):
        made = master(rack, *names, "gone.wav", folder="b", album=album, style="warm")
        paths = [each.get("path") for each in made]
        assert paths == [
            f"b/song {2 * n - 2}.wav",
            f"b/Song {2 * n - 1}.wav",
            None,
            f"b/silent {n}.wav",
            f"b/few {n}.wav",
            None,
        ]
        assert [each.get("target_reached") for each in made[:5]] == [True, True, None, False, False]
        assert "infinite" in made[2]["error"]["message"]
        assert "silent" in made[3]["warnings"][0]
    assert (rack.workspace / names[0]).read_bytes() == before
    assert not list(rack.workspace.glob("b/.*")) + list(rack.workspace.glob("b/nan 2*"))
    assert rack.error("audio_master", files=["b/nan.wav"])["outcome"] == "refused"


def test_a_master_replaces_no_file_that_shares_its_name(rack):
    original = rack.workspace / save(rack, "take/mix.wav", noise(1))
    before = original.read_bytes()
    soundfile.write(rack.workspace / "take/mix.flac", noise(0.5), RATE)
    made = [master(rack, "take/mix.flac", folder="take", lufs=lufs)[0] for lufs in (-14, -20)]
    assert [each["path"] for each in made] == ["take/mix 2.wav", "take/mix 3.wav"]
    assert original.read_bytes() == before
    loud, soft = (frames(rack, each).std() for each in made)
    assert 20 * np.log10(loud / soft) == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"format": "flac", "bits": 32}, "cannot hold 32 bits"),
        ({"format": "mp3", "rate": 96_000}, "cannot hold a rate"),
        ({"folder": "../out"}, "outside the workspace"),
        ({"folder": "final.wav"}, "file's name"),
    ],
)
def test_senseless_options_are_refused(rack, options, cause):
    name = save(rack, "short.wav", noise(0.5))
    assert cause in rack.error("audio_master", files=[name], **options)["message"]


def test_an_mp3_of_a_high_rate_file_takes_a_rate_that_mp3_has(rack):
    assert master(rack, save(rack, "hi.wav", noise(1), 88_200), format="mp3")[0]["rate"] == 44_100


def side_processes(rack):
    return [each for each in rack.child("opendaw").children() if is_running(each)]


def begin_long_master(rack, folder):
    name = save(rack, "hour.wav", np.tile(noise(1, channels=1), (400, 1)), 8000)
    job = rack.call("audio_master", files=[name], rate=192_000, folder=folder, wait_s=0)["job"]
    eventually(lambda: list(rack.workspace.glob(f"{folder}/.partial*")), "the master to begin")
    return job["id"]


def test_work_runs_aside_at_low_priority_and_cancelling_leaves_nothing(rack):
    job = begin_long_master(rack, "cancelled")
    (worker,) = side_processes(rack)
    assert worker.nice() > rack.child("opendaw").nice() or worker.nice() == 19
    rack.result("rack_job", action="cancel", id=job)
    eventually(lambda: not is_running(worker), "the side process to end")
    assert not list((rack.workspace / "cancelled").iterdir())


def test_a_killed_side_process_fails_only_its_job(rack):
    job = begin_long_master(rack, "killed")
    side_processes(rack)[0].kill()
    assert rack.error("rack_job", action="wait", id=job)["code"] == "unavailable"
    assert master(rack, save(rack, "after.wav", noise(1)))[0]["target_reached"]


def test_the_side_process_ends_with_a_killed_worker(rack):
    begin_long_master(rack, "orphaned")
    (worker,) = side_processes(rack)
    rack.child("opendaw").kill()
    eventually(lambda: not is_running(worker), "the side process to end")
    rack.wait_until("up")


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(st.integers(1, 5000), st.lists(st.integers(0, 5000), max_size=5))
def test_streaming_stages_do_not_depend_on_block_sizes(count, cuts):
    samples = noise(0.11)[:count].astype(np.float32)
    blocks = np.split(samples, sorted(cuts))
    flat = np.concatenate(list(equalized(blocks, 8000, np.zeros(len(THIRDS_HZ)))))
    assert flat == pytest.approx(samples, abs=1e-6)
    whole, split = SpectrumMeter(8000, 2), SpectrumMeter(8000, 2)
    whole.add(samples)
    for block in blocks:
        split.add(block)
    assert split.finish().powers == pytest.approx(whole.finish().powers, rel=1e-4)


def test_a_job_in_which_every_file_failed_is_a_failed_job(rack):
    (rack.workspace / "broken.wav").write_text("not audio")
    reply = rack.result("audio_master", files=["broken.wav"]).structured_content
    assert reply["job"]["state"] == "failed"
    assert reply["files"][0]["error"]["code"] == reply["error"]["code"] == "unreadable_audio"
    assert rack.call("rack_job", action="list")["jobs"][0]["state"] == "failed"
    assert rack.call("rack_status", writes=1)["writes"][0]["outcome"] == "refused"
