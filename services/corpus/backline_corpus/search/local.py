"""Searching the tree's own documents, as they are at the moment of the call."""

import hashlib
import logging
import sqlite3
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from backline_corpus.markdown import letters, plain
from backline_corpus.search import ranking
from backline_corpus.search.embedder import Batch, Embedder
from backline_corpus.search.index import VERSION, Index
from backline_corpus.search.ranking import Ruling
from backline_corpus.tree import Skipped, Tree

log = logging.getLogger(__name__)

Result = TypeVar("Result")

BATCH = 32
# As many passages as an edit leaves are embedded within the call.
EMBEDDED_AT_ONCE = 12
INDEXING_S = 20
# A knowledge server cuts text in its own way, so its hits are placed by this many letters.
ANCHOR = 60


@dataclass(frozen=True)
class SearchResult:
    rulings: list[Ruling]
    ranking: str
    searched: str
    documents: int
    # Documents that there was no time to index.
    unread: int
    pending: int = 0


class LocalSearch:
    def __init__(self, tree: Tree, cache: Path | None, model_name: str) -> None:
        self._tree = tree
        key = hashlib.sha256(f"{tree.root}\0{model_name}".encode()).hexdigest()[:16]
        self._path = cache / f"{key}-v{VERSION}.sqlite" if cache else None
        self._index: Index | None = None
        self._lock = threading.Lock()
        self.embedder = Embedder(model_name, self._unembedded, self._store)

    def search(
        self, files: Sequence[str], query: str, limit: int, skipped: list[Skipped]
    ) -> SearchResult:
        def search(index: Index) -> SearchResult:
            unread = index.refresh(files, skipped, INDEXING_S)
            model = self.embedder.model
            if model and 0 < len(index.vectors.waiting()) <= EMBEDDED_AT_ONCE:
                batch = index.unembedded(EMBEDDED_AT_ONCE)
                index.store(batch, [model.embed(text).tobytes() for _, text in batch])
            is_coming = self.embedder.enabled and (model or not self.embedder.failure)
            pending = len(index.vectors.waiting()) if is_coming else 0
            if index.by_file and (pending or not model):
                self.embedder.wake()
            vector = model.embed(query) if model and index.vectors.embedded.any() else None
            rulings = ranking.best(index, ranking.score(index, query, vector), limit)
            kind = "words" if vector is None else "hybrid"
            return SearchResult(
                rulings, kind, self._searcher(kind), len(index.by_file), unread, pending
            )

        return self._with_index(search)

    def confirm(
        self, files: Sequence[str], hits: list[tuple[str, str]], limit: int, skipped: list[Skipped]
    ) -> SearchResult:
        """Another searcher's hits, each a file and a text, as the tree holds them now."""

        def confirm(index: Index) -> SearchResult:
            unread = index.refresh(files, skipped, INDEXING_S)
            scores = np.zeros(len(index.vectors.document))
            for place, (name, text) in enumerate(hits):
                # The server may know the file by a longer path.
                tails = [name.split("/", cut)[-1] for cut in range(name.count("/") + 1)]
                file = next((tail for tail in tails if tail in index.by_file), None)
                row = _passage_with(index, file, text) if file else None
                if row is not None:
                    scores[row] = max(scores[row], 1 - place / (4 * len(hits)))
                else:
                    state = "no longer in this file" if file else "in no current document"
                    skipped.append(Skipped(name, f"a knowledge server's hit that is {state}"))
            rulings = ranking.best(index, scores, limit)
            return SearchResult(rulings, "remote", "", len(index.by_file), unread)

        return self._with_index(confirm)

    def _searcher(self, kind: str) -> str:
        embedder = self.embedder
        if kind == "hybrid":
            stopped = f"; embedding has stopped: {embedder.failure}" if embedder.failure else ""
            return f"SQLite FTS5 and {embedder.name}{stopped}"
        if not embedder.enabled:
            why = "the embedding model is turned off"
        elif embedder.failure:
            why = f"the model {embedder.name} is unavailable ({embedder.failure})"
        else:
            why = "embeddings are not ready yet"
        return f"SQLite FTS5, by words alone: {why}"

    def _unembedded(self) -> Batch:
        return self._with_index(lambda index: index.unembedded(BATCH))

    def _store(self, batch: Batch, vectors: list[bytes]) -> None:
        self._with_index(lambda index: index.store(batch, vectors))

    def _with_index(self, use: Callable[[Index], Result]) -> Result:
        """A damaged index is made again, and one that cannot be written is kept in memory."""
        with self._lock:
            for _ in range(2 if self._path else 0):
                try:
                    return self._attempt(str(self._path), use)
                except sqlite3.Error as error:
                    log.warning("discarding the index %s: %s", self._path, error)
                    for ending in ("", "-wal", "-shm"):
                        Path(f"{self._path}{ending}").unlink(missing_ok=True)
            self._path = None
            return self._attempt(":memory:", use)

    def _attempt(self, path: str, use: Callable[[Index], Result]) -> Result:
        self._index = index = self._index or Index(self._tree, path)
        try:
            return use(index)
        except Exception:
            # The tables were rolled back, and what is in memory was not.
            self._index = None
            index.close()
            raise


def _passage_with(index: Index, file: str, text: str) -> int | None:
    quoted = letters(plain(text))
    for row in index.rows_of(file):
        held = letters(plain(index.passage(row)[1].text))
        if quoted and (quoted[:ANCHOR] in held or (len(held) > 20 and held[:ANCHOR] in quoted)):
            return row
    return None
