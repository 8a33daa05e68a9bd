from dataclasses import asdict

import numpy as np
import pytest
import soundfile

from backline_audio.files import Encoding
from backline_audio.mastering import deliver
from backline_audio.mastering.plain import MeteredWriter

RATE = 44_100


@pytest.mark.parametrize("level", [0, 1e-9, 1e-6, 0.1, 0.6])
@pytest.mark.parametrize(("format", "bits"), [("wav", 24), ("wav", 32), ("flac", 24)])
def test_it_agrees_with_reading_the_file_back(tmp_path, format, bits, level):
    noise = np.random.default_rng(0).normal(0, level, (2 * RATE, 2)).astype("f4")
    soundfile.write(tmp_path / "source.wav", noise, RATE, "FLOAT")
    read_back = deliver(tmp_path / "source.wav", tmp_path / "later", format=format, bits=bits)

    plain = MeteredWriter(tmp_path / "at once", Encoding(format, bits), RATE)
    with plain.writing() as write:
        for block in np.split(noise, [0, 100, 70_000]):
            write(block)

    ours, theirs = (
        asdict(each.measurement) | {"hop_powers": None, "channel_peaks_dbfs": None}
        for each in (plain.delivery, read_back)
    )
    assert ours == pytest.approx(theirs)
    assert np.array_equal(*(soundfile.read(tmp_path / name)[0] for name in ("at once", "later")))
