"""Files as recorders leave them: wrong lengths, many channels, and tags."""

import gc
import json
import subprocess
import threading

import av
import numpy as np
import psutil
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from backline_audio.analysis.listening import analyse
from backline_audio.files import Encoding, probe, read_audio
from backline_audio.mastering import deliver
from backline_audio.mastering.release import MasterSettings, master_all
from backline_audio.metering.meter import Meter, measure
from backline_service.audio_formats import AUDIO_SUFFIXES
from backline_service.errors import LimitExceeded, RackError
from tests.support.ffmpeg import needs_ffmpeg
from tests.support.recordings import RATE, chunk, desk_recording, tone, with_stated_length


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], check=True)


@pytest.mark.parametrize("stated", [0, 6 * RATE, 0xFFFFFFFF])
@pytest.mark.parametrize("format", ["WAV", "WAVEX", "AIFF"])
def test_all_the_audio_is_read_whatever_length_the_header_gives(tmp_path, format, stated):
    path = tmp_path / "take"
    soundfile.write(
        path, np.column_stack([tone(440, 4), tone(550, 4)]), RATE, "PCM_24", None, format
    )
    whole = read_audio(path).samples
    assert probe(path).warnings == ()
    with_stated_length(path, stated)
    assert np.array_equal(read_audio(path).samples, whole)
    assert "4.00 s" in probe(path).warnings[0]


def test_a_streamed_file_is_read_past_4_gib(tmp_path):
    path = tmp_path / "gig.wav"
    soundfile.write(path, np.zeros((1, 32)), RATE, "PCM_24")
    with_stated_length(path, 0xFFFFFFFF)
    with path.open("r+b") as file:
        file.truncate(path.stat().st_size + (5400 * RATE - 1) * 96)
    assert probe(path).seconds == 5400


@pytest.mark.parametrize("tail", [chunk(b"cue ", bytes(9000)), b"ID3" + bytes(9000), bytes(500)])
def test_what_follows_the_audio_is_not_taken_for_it(tmp_path, tail):
    path = tmp_path / "take.wav"
    soundfile.write(path, tone(440, 1), RATE)
    path.write_bytes(path.read_bytes() + tail)
    assert (probe(path).frames, probe(path).warnings) == (RATE, ())


def test_bw64_is_read(tmp_path):
    path = tmp_path / "take.wav"
    soundfile.write(path, tone(440, 1), RATE, "FLOAT", format="RF64")
    path.write_bytes(b"BW64" + path.read_bytes()[4:])
    assert np.array_equal(read_audio(path).samples[:, 0], tone(440, 1))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 420), st.integers(0, 255)), max_size=6))
def test_a_damaged_header_gives_audio_or_a_clear_error(tmp_path_factory, changes):
    path = tmp_path_factory.getbasetemp() / "damaged.wav"
    desk_recording(path, [tone(440, 0.05)] * 3, ["Kick", "Snare"])
    content = bytearray(path.read_bytes())
    for position, value in changes:
        content[position] = value
    path.write_bytes(content)
    try:
        assert len(read_audio(path).samples)
    except RackError as error:
        assert "damaged.wav" in error.message


@needs_ffmpeg
@pytest.mark.parametrize("suffix", [".webm", ".mka", ".caf", ".w64", ".aac", ".mp4", ".mov"])
def test_the_listed_formats_are_read(tmp_path, suffix):
    soundfile.write(tmp_path / "source.wav", tone(1000, 2), RATE)
    ffmpeg("-i", tmp_path / "source.wav", path := tmp_path / f"take{suffix}")
    assert suffix in AUDIO_SUFFIXES
    assert measure(path).lufs == pytest.approx(measure(tmp_path / "source.wav").lufs, abs=0.3)
    assert probe(path).seconds == pytest.approx(2, abs=0.2)


def test_only_a_channel_mask_makes_the_fourth_channel_an_lfe(tmp_path):
    channels = [tone(1000, 1) * (number == 4) for number in range(1, 7)]
    desk_recording(tracks := tmp_path / "tracks.wav", channels)
    soundfile.write(
        surround := tmp_path / "5.1.wav", np.column_stack(channels), RATE, format="WAVEX"
    )
    assert measure(tracks).lufs == pytest.approx(-15.05, abs=0.1)
    assert measure(surround).lufs is None
    for source in (tracks, surround):
        deliver(source, tmp_path / "master.wav")
        assert probe(tmp_path / "master.wav").speakers == probe(source).speakers


def test_meters_leave_nothing_to_the_collector():
    def graphs():
        return sum(isinstance(each, av.filter.Graph) for each in gc.get_objects())

    def threads():
        return psutil.Process().num_threads() - threading.active_count()

    gc.collect()
    gc.disable()
    try:
        meter = Meter(RATE, 1)
        meter.add(tone(440, 0.1)[:, None])
        held, before = graphs(), threads()
        assert held
        for _ in range(20):
            meter = Meter(RATE, 1)
            meter.add(tone(440, 0.1)[:, None])
        assert (graphs(), threads()) == (held, before)
    finally:
        gc.enable()


def test_a_tempo_is_refused_at_once_for_a_file_that_is_too_long_for_one(tmp_path):
    soundfile.write(path := tmp_path / "long.wav", np.zeros(1), RATE)
    with_stated_length(path, 0xFFFFFFFF)
    with path.open("r+b") as file:
        file.truncate(121 * 60 * RATE * 2)
    with pytest.raises(LimitExceeded, match="too long for: tempo"):
        analyse(path, {"tempo"}, progress=lambda *_: pytest.fail("it was read"))


@needs_ffmpeg
@pytest.mark.parametrize("format", ["wav", "flac", "mp3"])
@pytest.mark.parametrize("suffix", [".mp3", ".flac", ".m4a"])
def test_a_master_keeps_tags_and_cover(tmp_path, suffix, format):
    tags = {"title": "Séance ピアノ", "album_artist": "Us", "track": "3/9", "comment": "Take 2"}
    soundfile.write(tmp_path / "in.wav", tone(440, 1), RATE)
    Image.new("RGB", (40, 40), "red").save(cover := tmp_path / "cover.png")
    stated = [*(f"{name}={text}" for name, text in tags.items()), "REPLAYGAIN_TRACK_GAIN=-3 dB"]
    ffmpeg(
        *("-i", tmp_path / "in.wav", "-i", cover, "-map", "0", "-map", "1", "-c:v", "copy"),
        *(word for each in stated for word in ("-metadata", each)),
        *("-disposition:v", "attached_pic", source := tmp_path / f"source{suffix}"),
    )
    master = tmp_path / f"master.{format}"
    (made,) = master_all(
        [(source, master)], MasterSettings(-14, -1, Encoding(format)), lambda *_: 0
    )
    assert made.delivery.warnings == ()
    assert measure(master) == made.delivery.measurement
    command = ["ffprobe", "-v", "error", "-show_format", "-of", "json", master]
    found = json.loads(subprocess.check_output(command))["format"]["tags"]
    found = {name.lower(): text for name, text in found.items()}
    if format == "wav":
        # ffprobe passes over a WAV's ID3 texts when it has INFO too.
        assert b"TPE2\0\0\0\3\0\0\3" + tags.pop("album_artist").encode() in master.read_bytes()
    assert found.items() >= tags.items()
    assert "replaygain_track_gain" not in found
    with av.open(master) as container:
        assert bytes(next(container.demux(video=0))) == cover.read_bytes()
