import os
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from backline_audio.files import (
    AudioReader,
    Encoding,
    UnreadableAudio,
    open_writer,
    probe,
    read_audio,
    write_audio,
)
from backline_service.errors import InvalidArgument, LimitExceeded, NotFound, RackError

pytestmark = pytest.mark.skipif(
    not (shutil.which("ffmpeg") or os.environ.get("CI")), reason="needs the ffmpeg program"
)

RATE = 44_100
FLOAT = Encoding("wav", 32)
# File name: ffmpeg's options, the format reported, and how closely it decodes, in dB.
VARIANTS = {
    "16.wav": ("-c:a pcm_s16le", "wav", 80),
    "extensible.wav": ("-c:a pcm_s24le", "wav", 120),
    "float.wav": ("-c:a pcm_f32le", "wav", 120),
    "rf64.wav": ("-c:a pcm_s24le -rf64 always", "wav", 120),
    "24.aiff": ("-c:a pcm_s24be", "aiff", 120),
    "24.flac": ("-c:a flac", "flac", 120),
    "cbr.mp3": ("-b:a 192k", "mp3", 25),
    "vbr.mp3": ("-q:a 2", "mp3", 25),
    "aac.m4a": ("-b:a 256k -movflags +faststart", "m4a", 20),
    "alac.m4a": ("-c:a alac", "m4a", 120),
    "vorbis.ogg": ("-q:a 8 -page_duration 200000", "ogg", 25),
}


def chirps(seconds=2.0, channels=2, rate=RATE):
    """Different on each channel and never repeating, so a swap or a shift cannot null."""
    time = np.arange(round(seconds * rate))[:, None] / rate
    hz = 220 + 30 * np.arange(channels)
    return (0.4 * np.sin(2 * np.pi * hz * time * (1 + time))).astype(np.float32)


def null_db(samples, original):
    assert samples.shape == original.shape
    return 10 * np.log10(np.sum(original**2) / (np.sum((samples - original) ** 2) + 1e-30))


def ffmpeg(source, *arguments):
    command = ["ffmpeg", "-v", "error", "-i", source, *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audio")
    soundfile.write(folder / "source.wav", chirps(), RATE, "FLOAT")
    options = {name: variant[0] for name, variant in VARIANTS.items()}
    options |= {"bare.mp3": "-q:a 2 -write_xing 0", "voice.opus": "-b:a 128k"}
    outputs = [word for name in options for word in (*options[name].split(), folder / name)]
    ffmpeg(folder / "source.wav", *outputs)
    return folder


def saved(folder, content, name="take.bin"):
    (folder / name).write_bytes(content)
    return folder / name


@pytest.mark.parametrize("name", VARIANTS)
def test_every_format_decodes_in_place_under_any_name(files, tmp_path, name):
    path = saved(tmp_path, (files / name).read_bytes(), "Café take: %03d.RAW")
    _, format, closeness = VARIANTS[name]
    info, audio = probe(path), read_audio(path)
    assert (info.format, info.rate, info.channels, info.frames) == (format, RATE, 2, 2 * RATE)
    assert audio.samples.dtype == np.float32
    assert null_db(audio.samples, chirps()) > closeness


def test_probe_gives_the_depth_of_lossless_files(files):
    names = ["16.wav", "float.wav", "24.flac", "alac.m4a", "cbr.mp3"]
    assert [probe(files / name).bits for name in names] == [16, 32, 24, 24, None]


def test_opus_and_mp3_without_a_length_header_decode(files):
    assert read_audio(files / "voice.opus").seconds == pytest.approx(2, abs=0.001)
    assert read_audio(files / "bare.mp3").seconds == pytest.approx(2, abs=0.06)


def test_large_cover_art_and_trailing_tags_are_passed_over(files, tmp_path):
    cover = b"ID3\x03\0\0\x01\0\0\0" + bytes(2**21)
    trailer = b"LYRICSBEGIN" + b"la " * 400 + b"LYRICS200" + b"TAG" + bytes(125)
    path = saved(tmp_path, cover + (files / "cbr.mp3").read_bytes() + trailer)
    assert null_db(read_audio(path).samples, chirps()) > 25


@pytest.mark.parametrize("format", ["wav", "flac", "aiff"])
def test_a_file_written_to_a_pipe_has_no_length_but_decodes(files, tmp_path, format):
    path = saved(tmp_path, ffmpeg(files / "source.wav", "-f", format, "-"))
    assert null_db(read_audio(path).samples, chirps()) > 80


@pytest.mark.parametrize(
    ("format", "channels", "rate"), [("wav", 1, 8000), ("wav", 32, 96_000), ("flac", 8, 22_050)]
)
def test_any_rate_and_channel_count(tmp_path, format, channels, rate):
    original = chirps(0.2, channels, rate)
    write_audio(tmp_path / "a", original, rate, Encoding(format))
    audio = read_audio(tmp_path / "a")
    assert audio.rate == rate
    assert null_db(audio.samples, original) > 120


def test_resampling_keeps_length_pitch_and_alignment(files):
    audio = read_audio(files / "24.flac", rate=48_000)
    assert (audio.rate, len(audio.samples)) == (48_000, 96_000)
    assert null_db(audio.samples[500:-500], chirps(rate=48_000)[500:-500]) > 90


@settings(derandomize=True, deadline=None, max_examples=15, database=None)
@given(st.integers(50, 100_000))
def test_blocks_have_the_size_asked_for_and_lose_nothing(files, frames):
    with AudioReader(files / "float.wav") as reader:
        blocks = list(reader.blocks(frames))
    assert all(len(block) == frames for block in blocks[:-1])
    assert np.array_equal(np.concatenate(blocks), chirps())


@pytest.mark.parametrize("name", VARIANTS)
def test_a_truncated_file_is_refused(files, tmp_path, name):
    content = (files / name).read_bytes()
    with pytest.raises(UnreadableAudio, match="damaged"):
        read_audio(saved(tmp_path, content[: len(content) * 2 // 3]))


@pytest.mark.parametrize("name", ["24.flac", "cbr.mp3", "aac.m4a", "vorbis.ogg"])
def test_damage_in_the_middle_is_refused(files, tmp_path, name):
    content = bytearray((files / name).read_bytes())
    middle = len(content) * 2 // 3
    content[middle : middle + 2000] = np.random.default_rng(1).bytes(2000)
    with pytest.raises(UnreadableAudio, match="damaged"):
        read_audio(saved(tmp_path, content))


@settings(derandomize=True, deadline=None, max_examples=120, database=None)
@given(st.sampled_from(list(VARIANTS)), st.integers(0, 120), st.binary(min_size=1, max_size=6))
def test_a_scrambled_header_gives_audio_or_our_own_error(files, name, position, junk):
    content = bytearray((files / name).read_bytes())
    content[position : position + len(junk)] = junk
    try:
        assert np.isfinite(read_audio(saved(files, content)).samples).all()
    except RackError as error:
        assert "take.bin" in error.message


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"hello\n" * 99, "not an audio file"), (b"RIFF\4\0\0\0AVI ", "not an audio")],
    ids=["empty", "text", "riff"],
)
def test_other_files_are_refused(tmp_path, content, cause):
    with pytest.raises(UnreadableAudio, match=cause):
        probe(saved(tmp_path, content, "song.mp3"))


def test_a_missing_file_and_a_header_alone_are_refused(tmp_path):
    with pytest.raises(NotFound):
        probe(tmp_path / "a.wav")
    soundfile.write(tmp_path / "a.wav", np.zeros((0, 2)), RATE)
    with pytest.raises(UnreadableAudio, match="empty"):
        probe(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.ffconcat", "ffconcat version 1.0\nfile cbr.mp3\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\ncbr.mp3\n#EXT-X-ENDLIST\n"),
    ],
    ids=["concat", "hls"],
)
def test_a_playlist_is_never_followed(files, monkeypatch, name, text):
    monkeypatch.chdir(files)
    playlist = saved(files, text.encode(), name)
    assert len(ffmpeg(playlist, "-f", "f32le", "-")) > RATE, "ffmpeg itself follows it"
    with pytest.raises(UnreadableAudio, match="not an audio file"):
        read_audio(playlist)


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e30])
def test_impossible_samples_are_neither_read_nor_written(tmp_path, value):
    samples = chirps()
    samples[RATE * 7 // 4, 1] = value
    soundfile.write(tmp_path / "a.wav", samples, RATE, "FLOAT")
    with pytest.raises(UnreadableAudio, match=r"NaN.* 1\.750 s"):
        read_audio(tmp_path / "a.wav")
    with pytest.raises(InvalidArgument, match="NaN"):
        write_audio(tmp_path / "b.wav", samples, RATE, FLOAT)
    assert list(tmp_path.iterdir()) == [tmp_path / "a.wav"]


def test_limits_are_named(files, tmp_path):
    with pytest.raises(LimitExceeded, match="too long"):
        read_audio(files / "16.wav", max_samples=RATE)
    soundfile.write(tmp_path / "a.wav", np.zeros(10), 10)
    with pytest.raises(LimitExceeded, match="10 Hz"):
        probe(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("format", "bits", "closeness"),
    [("wav", 16, 82), ("wav", 32, 200), ("flac", 16, 82), ("flac", 24, 130), ("mp3", 24, 40)],
)
def test_written_files_decode_in_place_with_ffmpeg(tmp_path, format, bits, closeness):
    path = tmp_path / "Mix é.out"
    with open_writer(path, rate=RATE, channels=2, encoding=Encoding(format, bits)) as writer:
        for block in np.array_split(chirps(), 7):
            writer.write(block)
    decoded = np.frombuffer(ffmpeg(path, "-f", "f32le", "-"), np.float32).reshape(-1, 2)
    assert null_db(decoded, chirps()) > closeness


@pytest.mark.parametrize("frames", [48, 1152, 1153, 1198, 1199, 2257, 5790])
def test_an_mp3_keeps_its_exact_length(tmp_path, frames):
    write_audio(tmp_path / "a.mp3", chirps()[:frames, 0], RATE, Encoding("mp3"))
    assert read_audio(tmp_path / "a.mp3").samples.shape == (frames, 1)


@pytest.mark.parametrize("encoding", [Encoding("wav", 16), Encoding("flac"), Encoding("mp3")])
def test_overs_clip_and_never_wrap(tmp_path, encoding):
    loud = 5 * chirps(0.3)
    with open_writer(tmp_path / "a", rate=RATE, channels=2, encoding=encoding) as writer:
        writer.write(loud)
    assert writer.clipped_samples == np.count_nonzero(abs(loud) > 1) > 0
    assert null_db(read_audio(tmp_path / "a").samples, loud.clip(-1, 1)) > 35


def test_float_wav_keeps_overs(tmp_path):
    write_audio(tmp_path / "a", 5 * chirps(), RATE, FLOAT)
    assert np.array_equal(read_audio(tmp_path / "a").samples, 5 * chirps())


def test_dither_keeps_a_tone_below_the_last_bit_and_spares_exact_audio(tmp_path):
    faint = np.concatenate([chirps(1) / 2**15, np.zeros((1000, 2), np.float32)])
    write_audio(tmp_path / "a", faint, RATE, Encoding("wav", 16))
    dithered = read_audio(tmp_path / "a").samples
    assert np.sum(dithered * faint) / np.sum(faint * faint) == pytest.approx(1, abs=0.03)
    assert not dithered[-1000:].any()
    write_audio(tmp_path / "b", dithered, RATE, Encoding("flac", 16))
    assert np.array_equal(read_audio(tmp_path / "b").samples, dithered)


@pytest.mark.parametrize("format", ["wav", "mp3"])
def test_a_failed_write_leaves_the_old_file(tmp_path, format):
    path = saved(tmp_path, b"old")
    with (
        pytest.raises(KeyError),
        open_writer(path, rate=RATE, channels=2, encoding=Encoding(format)) as writer,
    ):
        writer.write(chirps(0.2))
        raise KeyError
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


@pytest.mark.parametrize(
    ("format", "bits", "rate", "channels", "cause"),
    [
        ("wma", 16, RATE, 2, "wav, flac or mp3"),
        ("flac", 32, RATE, 2, "16 or 24"),
        ("mp3", 16, 96_000, 2, "96000 Hz"),
        ("mp3", 16, RATE, 6, "at most 2"),
    ],
)
def test_impossible_encodings_are_refused(format, bits, rate, channels, cause):
    with pytest.raises(InvalidArgument, match=cause):
        Encoding(format, bits).check(rate, channels)
