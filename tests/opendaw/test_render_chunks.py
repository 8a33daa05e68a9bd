"""Silent and mono chunks travel and are stored narrow, and come back whole."""

import random

import pytest

from backline_opendaw.render.chunks import CHANNEL_BYTES, CHUNK_BYTES, packed, unpacked
from backline_opendaw.render.track_cache import RECORD_BYTES, TrackCache
from backline_service.workspace import Workspace


@pytest.mark.parametrize("seed", range(5))
def test_any_chunks_survive_a_parcel_and_the_cache(tmp_path, seed):
    rng = random.Random(seed)
    quiet, one, other = bytes(CHANNEL_BYTES), *(rng.randbytes(CHANNEL_BYTES) for _ in "lr")
    channels = {quiet * 2: 0, one * 2: 1, one + other: 2, one + quiet: 2, quiet + one: 2}
    chunks = rng.choices(list(channels), k=12)

    parcel = bytes(packed(map(memoryview, chunks)))
    assert len(parcel) == sum(4 + channels[chunk] * CHANNEL_BYTES for chunk in chunks)
    assert list(map(bytes, unpacked(parcel))) == chunks

    read = bytearray(rng.randbytes(12 * CHUNK_BYTES))
    with TrackCache(Workspace(tmp_path), 12 * RECORD_BYTES).tracks(["a"], 12) as (track,):
        track.append(b"".join(chunks))
        track.read_into(memoryview(read), 0)
    assert read == b"".join(chunks)
