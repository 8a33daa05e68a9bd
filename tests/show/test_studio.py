"""Backing tracks, and a take's way to a master. Every figure is measured here, on the files."""

import shutil

import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import stft

from tests.show.groove import write_groove
from tests.show.stage import failed
from tests.stems.real_music import RATE, needs_spleeter, spleeter_variables, true_stems, write_clip
from tests.support.ffmpeg import ebur128, needs_ffmpeg
from tests.support.rack import SHARED_DATA, running_rack
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

START_S = 0.3
RECORDINGS = SHARED_DATA / "recordings"


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    return tmp_path_factory.mktemp("takes")


@pytest.fixture(scope="module")
def rack(tmp_path_factory, takes):
    folder = tmp_path_factory.mktemp("studio")
    variables, services = spleeter_variables(folder), "opendaw,stems,show"
    # The DAW's page is in the usual cache, and would otherwise be built again.
    del variables["XDG_CACHE_HOME"]
    with running_rack(folder / "w", "--allow", takes, services=services, env=variables) as rack:
        yield rack


def read(rack, path):
    return soundfile.read(rack.workspace / path, always_2d=True)


def lufs_of(rack, path):
    return ebur128(rack.workspace / path)[0]


def click_times(samples, rate):
    loud = np.flatnonzero(np.abs(samples[:, 0]) > 0.02)
    return loud[np.diff(loud, prepend=-rate) > rate / 10] / rate


def spectrogram(samples):
    return np.abs(stft(samples.mean(axis=1), nperseg=4096)[2])


def a_tone_down(samples):
    """The spectrogram that the samples would have, by arithmetic alone."""
    levels, bins = spectrogram(samples), np.arange(2049)
    return np.stack([np.interp(bins * 2 ** (2 / 12), bins, each) for each in levels.T], axis=1)


@needs_spleeter
@needs_ffmpeg
def test_a_real_clip_loses_its_vocal_and_goes_a_tone_down_at_the_asked_loudness(rack):
    write_clip(rack.workspace / "Falcon 69.wav")
    (rack.workspace / "setlist.yaml").write_text("songs:\n  - Falcon  # the opener\n")
    order = {"remove": ["Vocals"], "semitones": -2, "lufs": -18, "mode": "spleeter"}
    made = rack.finished("show_backing_track", file="falcon 69.wav", song="falcon", **order)
    track, rate = read(rack, made["backing_track"])
    stems = true_stems()
    assert (rate, track.shape) == (RATE, stems["mix"].shape)
    assert lufs_of(rack, made["backing_track"]) == pytest.approx(-18, abs=0.3)

    band, voice = a_tone_down(stems["accompaniment"]), a_tone_down(stems["vocals"])
    sung, played = voice > 4 * band, band > 4 * voice

    def voice_db(levels):
        return 10 * np.log10(np.square(levels[sung]).sum() / np.square(levels[played]).sum())

    def likeness(levels):
        return np.corrcoef(np.sqrt(spectrogram(track)[:200]).flat, np.sqrt(levels[:200]).flat)[0, 1]

    assert voice_db(spectrogram(track)) < voice_db(a_tone_down(stems["mix"])) - 8
    assert likeness(band) > max(0.9, likeness(spectrogram(stems["accompaniment"])) + 0.05)

    assert (
        (rack.workspace / "setlist.yaml")
        .read_text()
        .startswith(
            "songs:\n  - name: Falcon  # the opener\n"
            "    backing_track: backing/Falcon 69 no vocals -2.wav\n"
            "    click: backing/Falcon 69 no vocals -2 click.wav\n"
            "    bars_s: ["
        )
    )
    assert rack.call("show_setlist", check=True)["ok"]


@pytest.mark.parametrize(
    ("drift", "rate", "semitones"), [(0, 16_000, -2), (0.08, 22_050, 0)], ids=["steady", "rushed"]
)
def test_the_click_is_on_every_beat_up_to_the_last(rack, drift, rate, semitones):
    periods = 60 / 97.3 / np.linspace(1, 1 + drift, 63)
    beats = START_S + np.concatenate([[0], periods.cumsum()])
    write_groove(rack.workspace / "groove.flac", beats, rate)
    projects = rack.call("daw_project", action="list")
    made = rack.finished("show_backing_track", file="groove.flac", semitones=semitones, count_in=2)
    (track, _), (click, _) = read(rack, made["backing_track"]), read(rack, made["click"])
    times = click_times(click, rate)
    assert (len(track), len(times), made["steady"]) == (len(click), 8 + 64, not drift)
    assert np.abs(times[8:] - made["lead_in_s"] - beats).max() < 0.02
    assert np.diff(times[:9]) == pytest.approx(periods[0], abs=0.01)
    peaks = [click[round(at * rate) :][:200].max() for at in times]
    assert [peak > 0.55 for peak in peaks] == [beat % 4 == 0 for beat in range(72)]

    last_bar = np.abs(track[round((times[-1] - 0.2) * rate) :, 0])
    assert np.argmax(last_bar > last_bar.max() / 3) / rate == pytest.approx(0.2, abs=0.02)
    assert np.abs(track[: round((times[8] - 0.1) * rate)]).max() < 1e-3
    assert rack.call("daw_project", action="list") == projects
    assert not list(rack.workspace.glob(".backing*"))


@pytest.mark.skipif(not RECORDINGS.is_dir(), reason="The labelled recordings are not here.")
@pytest.mark.parametrize("song", ["Hendrix", "Rock"])
def test_the_click_keeps_to_the_labelled_beats_of_a_real_mix(rack, takes, song):
    mix = RECORDINGS / "multitrack" / song / "mix.ogg"
    made = rack.finished("show_backing_track", file=shutil.copy(mix, str(takes / f"{song}.ogg")))
    times = click_times(*read(rack, made["click"])) - made["lead_in_s"]
    labelled = np.loadtxt(mix.with_suffix(".beats"))[:, :1]
    assert np.mean(np.abs(times - labelled).min(axis=1) < 0.07) >= 0.9
    assert len(times) < 1.2 * len(labelled)


def test_a_given_meter_places_the_accents_and_the_count_in(rack):
    write_groove(rack.workspace / "three.wav", START_S + np.arange(24) / 2, 16_000)
    made = rack.finished("show_backing_track", file="three.wav", meter="3/4", count_in=1)
    click, rate = read(rack, made["click"])
    accents = np.flatnonzero(
        [click[round(at * rate) :][:200].max() > 0.55 for at in click_times(click, rate)]
    )
    assert (made["meter"], accents[0], np.median(np.diff(accents))) == ("3/4", 0, 3)
    assert "signature" in rack.error("show_backing_track", file="three.wav", meter="x")["message"]


def test_no_beat_gives_no_click_and_a_second_track_gets_a_new_name_and_the_right_song(rack):
    soundfile.write(rack.workspace / "drone.wav", np.sin(np.arange(RATE) / 20) / 4, RATE)
    rack.call("show_setlist", setlist="drones", songs=[{"name": "Low"}, {"name": "High"}])
    first = rack.finished("show_backing_track", file="drone.wav")
    job = rack.call("show_backing_track", file="drone.wav", song="2", setlist="drones", wait_s=0)
    rack.call("show_setlist", setlist="drones", songs=[{"name": "High", "number": 1}])
    second = rack.finished("rack_job", action="wait", id=job["job"]["id"])
    high, low = rack.call("show_setlist", setlist="drones")["songs"]
    assert (high.get("backing_track"), low.get("backing_track")) == (second["backing_track"], None)
    assert "click" not in first and "No beat" in first["warnings"][0]
    assert (first["backing_track"], second["backing_track"]) == (
        "backing/drone.wav",
        "backing/drone (2).wav",
    )


def test_bad_orders_are_refused_and_leave_nothing(rack):
    write_groove(rack.workspace / "short.wav", np.arange(8) / 2, 8000)
    soundfile.write(rack.workspace / "silence.wav", np.zeros(RATE), RATE)
    (rack.workspace / "notes.wav").write_text("no audio here")
    (rack.workspace / "other.yaml").write_text("songs:\n- Falcon\n")
    before = set(rack.workspace.glob("backing/*"))
    for order, words in [
        ({"file": "gone.wav"}, "no file"),
        ({"file": "notes.wav"}, "not an audio file"),
        ({"file": "silence.wav"}, "silent"),
        ({"file": "short.wav", "remove": ["piano"]}, "Modes with that stem: bs6"),
        ({"file": "short.wav", "song": "Eagle", "setlist": "other"}, "no song 'Eagle'"),
    ]:
        assert words in failed(rack, "show_backing_track", **order)["error"]["message"]
    assert set(rack.workspace.glob("backing/*")) == before


def test_cancelling_it_cancels_the_job_that_it_started(rack):
    def splits():
        jobs = rack.call("rack_job", action="list")["jobs"]
        return {job["id"]: job["state"] for job in jobs if job["tool"] == "split_stems"}

    write_groove(rack.workspace / "long.wav", np.arange(1200) / 2, 8000)
    earlier, order = splits(), {"remove": ["harmonic"], "mode": "hpss", "wait_s": 0}
    job = rack.call("show_backing_track", file="long.wav", **order)["job"]
    (started,) = eventually(lambda: splits().keys() - earlier.keys(), "the split to start")
    rack.result("rack_job", action="cancel", id=job["id"])
    eventually(lambda: splits()[started] not in ("queued", "running"), "the split to end")
    assert splits()[started] == "cancelled"
    assert not list(rack.workspace.glob("*/long*"))


@needs_spleeter
@needs_ffmpeg
def test_a_take_in_an_allowed_folder_is_split_imported_remixed_and_mastered(rack, takes):
    (takes := takes / "Tuesday").mkdir()
    soundfile.write(takes / "Take 3.wav", true_stems()["mix"][RATE : 3 * RATE], RATE, "FLOAT")
    recorded = (takes / "Take 3.wav").read_bytes()
    (take,) = rack.call("rack_files", path=str(takes))["files"]
    rack.call("daw_project", action="new", name="Take 3")
    split = rack.finished("split_stems", file=take["path"], mode="spleeter", import_to_daw=True)
    stems = {stem["name"]: stem for stem in split["stems"]}
    rack.call("daw_mix", items=[{"track": "vocals", "by_db": 2}])
    (mix,) = rack.finished("daw_render", outputs=[{"bits": 32}], tail_s=0)["outputs"]
    (master,) = rack.finished("audio_master", files=[mix["path"]], lufs=-20)["files"]

    samples, rate = read(rack, master["path"])
    assert lufs_of(rack, master["path"]) == pytest.approx(-20, abs=0.3)
    parts = [soxr.resample(read(rack, each["path"])[0], RATE, rate) for each in stems.values()]
    frames = min(len(samples), len(parts[0]))
    columns = np.stack([part[:frames].ravel() for part in parts], axis=1)
    gains = dict(zip(stems, np.linalg.lstsq(columns, samples[:frames].ravel())[0], strict=True))
    assert 20 * np.log10(gains["vocals"] / gains["accompaniment"]) == pytest.approx(2, abs=0.2)
    assert [path.read_bytes() for path in takes.iterdir()] == [recorded]
