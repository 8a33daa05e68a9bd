import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from backline_stems.engine.chunks import BlockReader, fan_out, overlap_add


@given(
    sizes=st.lists(st.integers(0, 90), min_size=1, max_size=8).filter(sum),
    chunk=st.integers(1, 64),
    overlap=st.floats(0, 0.75),
    edges=st.sampled_from(["centred", "mirrored", "silent"]),
)
def test_unchanged_chunks_join_into_the_input(sizes, chunk, overlap, edges):
    signal = np.random.default_rng(0).normal(size=(2, sum(sizes))).astype(np.float32)
    blocks = np.split(signal, np.cumsum(sizes)[:-1], axis=1)

    def reading_ahead(chunks):
        everything = list(chunks)
        assert {each.shape for each in everything} == {(2, chunk)}
        return iter(everything)

    how = {"centred": edges == "centred", "mirrored": edges == "mirrored"}
    joined = np.concatenate(list(overlap_add(blocks, reading_ahead, chunk, overlap, **how)), axis=1)
    kept = joined[:, : sum(sizes)] if how["mirrored"] else joined
    np.testing.assert_allclose(kept, signal, atol=1e-5)


def test_a_stream_is_read_only_as_far_as_it_is_needed():
    source = iter(np.arange(100_000, dtype=np.float32).reshape(1000, 1, 100))
    plain, feed = fan_out(source, 2)
    joined = BlockReader(overlap_add(feed, lambda chunks: chunks, 400, 0.25, centred=True))

    for _ in range(500):
        np.testing.assert_allclose(joined.read(100), next(plain), rtol=1e-6)
    assert 495 <= len(list(source)) < 500
