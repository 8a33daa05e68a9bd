"""Getting the model, and embedding passages, without a call waiting for either."""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from backline_service.child_process import ChildModule, ChildProcesses

if TYPE_CHECKING:
    from backline_corpus.search import model as embedding
else:
    embedding = ChildModule("backline_corpus.search.model")

log = logging.getLogger(__name__)

RETRY_S = 300
Batch = list[tuple[int, str]]


class Embedder:
    def __init__(
        self, name: str, fetch: Callable[[], Batch], store: Callable[[Batch, list[bytes]], None]
    ) -> None:
        self.name = name
        self.model: embedding.EmbeddingModel | None = None
        self.failure = ""
        self._fetch = fetch
        self._store = store
        self._thread: threading.Thread | None = None
        self._retry_at = 0.0

    @property
    def enabled(self) -> bool:
        return self.name.lower() != "none"

    def wake(self) -> None:
        busy = self._thread is not None and self._thread.is_alive()
        if self.enabled and not busy and time.monotonic() >= self._retry_at:
            # A daemon, so that a download that hangs cannot hold up the service's exit.
            self._thread = threading.Thread(target=self._work, daemon=True)
            self._thread.start()

    def _work(self) -> None:
        try:
            from backline_corpus.search.model import EmbeddingModel, locate

            self.model = self.model or EmbeddingModel(locate(self.name))
            self.failure = ""
            if batch := self._fetch():
                asyncio.run(self._embed_all(self.model.folder, batch))
        except Exception as error:  # The hub and the runtime each have many kinds of their own.
            self.failure = " ".join(str(error).split())[:200] or type(error).__name__
            self._retry_at = time.monotonic() + RETRY_S
            log.warning("the model %s cannot be used: %s", self.name, self.failure)

    async def _embed_all(self, folder: Path, batch: Batch) -> None:
        """In a process, since a low-priority thread that held Python's lock would stall calls."""
        ended = OSError("the embedding process ended early")
        child = ChildProcesses("corpus", lambda status: ended, idle_s=math.inf)
        try:
            while batch:
                texts = [text for _, text in batch]
                self._store(batch, await child.run(embedding.embed_all, folder, texts))
                batch = self._fetch()
        finally:
            await child.stop()
