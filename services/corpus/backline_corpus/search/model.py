"""The sentence model, which turns a text into a vector."""

from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from backline_corpus.search.vectors import DIMENSIONS
from backline_service.jobs import Progress

# Eight-bit weights: a quarter of the download, and less than half the time.
WEIGHTS = "onnx/model_quantized.onnx"
TOKENIZER = "tokenizer.json"
MAX_TOKENS = 256


def locate(name: str) -> Path:
    """The folder that holds the model. The hub is asked only for files that are not cached."""
    if name.startswith(("/", ".", "~")):
        return Path(name).expanduser()
    from huggingface_hub import hf_hub_download

    for file in (WEIGHTS, TOKENIZER):
        try:
            path = hf_hub_download(name, file, local_files_only=True)
        except FileNotFoundError:
            path = hf_hub_download(name, file)
    return Path(path).parent


class EmbeddingModel:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(
            folder / WEIGHTS, options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER)).compile()
        if len(self.embed("a check")) != DIMENSIONS:
            raise ValueError(f"its vectors do not have {DIMENSIONS} dimensions")

    def embed(self, text: str) -> NDArray[np.float32]:
        """One text at a time: in a batch, quantization makes a vector depend on its neighbours."""
        tokens = self._tokenizer.encode(text, padding=None, truncation=None).ids
        ids = np.array([[*tokens[:-1][: MAX_TOKENS - 1], tokens[-1]]], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


_loaded = cache(EmbeddingModel)


def embed_all(folder: Path, texts: list[str], progress: Progress) -> list[bytes]:
    """Runs in the embedder's child process."""
    return [_loaded(folder).embed(text).tobytes() for text in texts]
