import io
import pickle
import zipfile
from dataclasses import replace
from hashlib import sha256

import numpy as np
import pytest

from backline_audio.models import store
from backline_audio.models.catalog import BEATS, CHORDS
from backline_audio.models.checkpoint import read_checkpoint
from backline_audio.models.store import Model, ModelMissing, session


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A wheel in a folder that stands for the index, and an empty cache."""
    wheel = tmp_path / "tiny_model-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("tiny_model/weights", "abc")
        info = "tiny_model-1.0.dist-info"
        archive.writestr(
            f"{info}/METADATA", "Metadata-Version: 2.1\nName: tiny-model\nVersion: 1.0"
        )
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    monkeypatch.setattr(store, "_failures", {})
    digest = sha256(wheel.read_bytes()).hexdigest()
    return Model("tests", "tiny.onnx", "tiny-model==1.0", digest, "tiny_model/weights", bytes.upper)


def test_a_model_is_fetched_and_converted_once(published, tmp_path):
    assert published.fetch().read_bytes() == b"ABC"
    next(tmp_path.glob("*.whl")).unlink()
    assert published.fetch().read_bytes() == b"ABC"


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"sha256": "0" * 64}, "SHA-256 is wrong"), ({"requirement": "absent==1"}, "not download")],
)
def test_a_model_that_cannot_be_had_says_why_and_leaves_nothing(published, change, cause):
    with pytest.raises(ModelMissing, match=f"model for tests.*{cause}.*backline setup"):
        replace(published, **change).fetch()
    assert not published.path.exists()


def test_a_checkpoint_runs_no_code():
    with pytest.raises(KeyError):
        read_checkpoint(pickle.dumps(print))


@pytest.mark.slow
@pytest.mark.parametrize("archived", [True, False])
def test_a_checkpoint_reads_as_pytorch_wrote_it(archived):
    import torch

    saved, file = {"turned": torch.rand(3, 5).T[1:], "count": torch.tensor(7)}, io.BytesIO()
    torch.save(saved, file, _use_new_zipfile_serialization=archived)
    found = read_checkpoint(file.getvalue())
    assert all(np.array_equal(found[name], saved[name].numpy()) for name in saved)


@pytest.mark.parametrize(("model", "width", "outputs"), [(BEATS, 272, 3), (CHORDS, 252, 100)])
def test_a_converted_network_takes_any_length(model, width, outputs):
    for frames in (1, 7):
        rows = np.random.default_rng(1).random((frames, width), np.float32)
        (found,) = session(model).run(None, {"input": rows})
        assert found.shape == (frames, outputs)
        assert np.isfinite(found).all()
