"""Getting the model, and embedding passages, without a call waiting for either."""

import json
import logging
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from backline_corpus.search.vectors import VECTOR_BYTES

if TYPE_CHECKING:
    from backline_corpus.search.model import Model

log = logging.getLogger(__name__)

RETRY_S = 300
Batch = list[tuple[int, str]]


class Embedder:
    def __init__(
        self, name: str, fetch: Callable[[], Batch], store: Callable[[Batch, list[bytes]], None]
    ) -> None:
        self.name = name
        self.model: Model | None = None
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
            from backline_corpus.search.model import Model, locate

            self.model = self.model or Model(locate(self.name))
            self.failure = ""
            if batch := self._fetch():
                self._embed_all(self.model, batch)
        except Exception as error:  # The hub and the runtime each have many kinds of their own.
            self.failure = " ".join(str(error).split())[:200] or type(error).__name__
            self._retry_at = time.monotonic() + RETRY_S
            log.warning("the model %s cannot be used: %s", self.name, self.failure)

    def _embed_all(self, model: "Model", batch: Batch) -> None:
        """In a process, since a low-priority thread that held Python's lock would stall calls."""
        # -P keeps the working directory, which is often the user's repository, off the import path.
        command = [sys.executable, "-P", "-m", type(model).__module__, str(model.folder)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
            assert worker.stdin and worker.stdout
            while batch:
                worker.stdin.write(json.dumps([text for _, text in batch]).encode() + b"\n")
                worker.stdin.flush()
                vectors = [worker.stdout.read(VECTOR_BYTES) for _ in batch]
                if len(vectors[-1]) != VECTOR_BYTES:
                    raise OSError("the embedding process ended early")
                self._store(batch, vectors)
                batch = self._fetch()
