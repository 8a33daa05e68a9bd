"""audio_outline and audio_piece, as a page calls them."""

import base64
import io
import time

import av
import numpy as np
import pytest
import soundfile

from backline_audio.files.pieces import MARGIN_S, PIECE_S, RATE, encode_pieces
from backline_audio.metering.meter import measure
from backline_audio.metering.overview import overview_of
from tests.support.rack import running_rack

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    with running_rack(tmp_path_factory.mktemp("previews") / "w", services="opendaw") as running:
        yield running


def as_page(rack, tool, **arguments):
    return rack.http(rack.read_token).post(f"/api/tools/{tool}", json=arguments).json()


def decoded(mp3):
    with av.open(io.BytesIO(mp3)) as container:
        return np.concatenate([frame.to_ndarray() for frame in container.decode(audio=0)], 1).T


def sweep(seconds, rate):
    time = np.arange(round(seconds * rate)) / rate
    return 0.4 * np.sin(2 * np.pi * (100 + 20 * time) * time)


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.aiff", 44_100, 1), ("b.flac", 96_000, 2), ("c.wav", 11_025, 2)],
)
def test_pieces_joined_at_their_margins_are_the_file(tmp_path, name, rate, channels):
    soundfile.write(tmp_path / name, np.tile(sweep(13, rate)[:, None], channels), rate)
    pieces = {}
    for first in (0, 2, 4):
        pieces |= encode_pieces(tmp_path / name, first, lambda *_: None)
    assert list(pieces) == [0, 1, 2, 3]
    assert all(len(base64.b64encode(mp3)) < 150_000 for mp3 in pieces.values())
    margin = round(MARGIN_S * RATE)
    joined = np.concatenate([decoded(mp3)[margin:][: PIECE_S * RATE] for mp3 in pieces.values()])
    error = joined[: 13 * RATE] - sweep(13, RATE)[:, None]
    assert np.abs(error[RATE // 10 : -RATE // 10]).max() < 0.005


def test_a_hi_hat_is_drawn_at_its_height_and_in_its_place(tmp_path):
    samples = np.zeros((480_000, 2))
    samples[120_000:124_000, 1] = 0.5 * np.sin(2 * np.pi * 14_000 * np.arange(4000) / 48_000)
    soundfile.write(tmp_path / "hat.wav", samples, 48_000, "FLOAT")
    found = overview_of(tmp_path / "hat.wav")
    assert (found.seconds, found.peak) == pytest.approx((10, 0.5), abs=0.001)
    assert list(np.flatnonzero(np.frombuffer(found.peaks, np.uint8))) == list(range(300, 310))
    assert found.lufs == pytest.approx(measure(tmp_path / "hat.wav").lufs)


def test_no_model_is_offered_them_and_bad_input_is_named(rack):
    assert not {"audio_outline", "audio_piece"} & set(rack.tools())
    assert rack.error("audio_outline", file="x")["code"] == "not_found"
    (rack.workspace / "notes.wav").write_text("not audio")
    assert (
        "not an audio file" in as_page(rack, "audio_outline", file="notes.wav")["error"]["message"]
    )
    soundfile.write(rack.workspace / "take.wav", sweep(1, 8000), 8000)
    version = as_page(rack, "audio_outline", file="take.wav")["version"]

    def refusal(**changes):
        arguments = {"file": "take.wav", "version": version, **changes}
        return as_page(rack, "audio_piece", **arguments)["error"]["message"]

    assert "ends before piece 9" in refusal(index=9)
    assert "audio_outline gave" in refusal(version="../../token")
    soundfile.write(rack.workspace / "take.wav", sweep(2, 8000), 8000)
    assert "has changed" in refusal()


def test_a_render_knows_its_bars_and_the_version_before(rack):
    rack.call("daw_project", action="new", name="Bars")
    rack.call("daw_tracks", items=[{"name": "Bass", "sound": "warm pad"}])
    rack.call("daw_notes_write", parts=[{"target": "Bass", "chords": "Am | F | C"}])
    markers = [{"name": "Intro", "at": "1|1"}, {"name": "Hook", "at": "2|1", "repeats": 2}]
    rack.call(
        "daw_timeline", tempo=[{"bpm": 240}], markers=[*markers, {"name": "End", "at": "3|1"}]
    )
    started = time.time()
    path = rack.call("daw_render", count_in=1, tail_s=0)["outputs"][0]["path"]
    first = as_page(rack, "audio_outline", file=path)
    played = [tuple(bar.values()) for bar in first["bar_map"]["bars"]]
    assert played == [(1, 1), (2, 2), (2, 3), (3, 4)] and first["seconds"] == pytest.approx(5)
    sections = [tuple(section.values()) for section in first["bar_map"]["sections"]]
    assert sections == [("Intro", 1), ("Hook", 2), ("Hook", 3), ("End", 4)]

    rack.call("daw_render", outputs=[{"name": path, "range": "bars 2-3"}])
    second = as_page(rack, "audio_outline", file=path)
    assert [tuple(bar.values()) for bar in second["bar_map"]["bars"]] == [(2, 0), (3, 1)]
    assert second["earlier_version"] == first["version"]
    assert as_page(rack, "audio_outline", file=path, written_after=started) == first
    piece = as_page(rack, "audio_piece", file=path, version=first["version"], index=1)
    assert np.abs(decoded(base64.b64decode(piece["mp3"]))).max() > 0.01
