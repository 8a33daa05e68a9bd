"""Wherever in a file the room runs out, that is an error and no file appears."""

import resource
from contextlib import contextmanager

import numpy as np
import pytest

from backline_audio.files import Encoding
from backline_audio.files.encode import write_audio
from backline_service.wire import failure_of

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (40_000, 2)).astype("f4")


@contextmanager
def files_no_longer_than(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("short_by", [1, 100, 10_000, 100_000])
@pytest.mark.parametrize("format", ["wav", "flac"])
def test_a_file_that_does_not_fit_is_a_storage_error(tmp_path, format, short_by):
    path = tmp_path / "take"
    write_audio(path, NOISE, 48_000, Encoding(format))
    size = path.stat().st_size
    path.unlink()

    with pytest.raises(OSError) as failure, files_no_longer_than(size - short_by):
        write_audio(path, NOISE, 48_000, Encoding(format))

    assert failure_of(failure.value).code == "storage"
    assert list(tmp_path.iterdir()) == []
