"""The SQLite index of a tree's documents. It is a cache: deleting it loses nothing."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from backline_corpus.markdown import plain
from backline_corpus.records import Claims, Standing, standings
from backline_corpus.search.passages import Passage, in_context, read_document
from backline_corpus.search.vectors import Vectors
from backline_corpus.tree import Skipped, Tree
from backline_corpus.words import TOKENIZER

# Part of the file's name. Raise it when the tables, or the way that text is cut, change.
VERSION = 2
# Scoring costs about a microsecond for each match, and the commonest words tell least.
MAX_MATCHES = 12_000

_TABLES = f"""
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS documents (
    id INTEGER PRIMARY KEY, file TEXT UNIQUE, stamp TEXT, digest TEXT, title TEXT, claims TEXT);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY, document INTEGER, position INTEGER,
    line INTEGER, heading TEXT, text TEXT);
CREATE INDEX IF NOT EXISTS passages_by_document ON passages (document);
CREATE TABLE IF NOT EXISTS vectors (id INTEGER PRIMARY KEY, vector BLOB);
CREATE VIRTUAL TABLE IF NOT EXISTS document_words
    USING fts5(title, heading, text, tokenize='{TOKENIZER}');
CREATE VIRTUAL TABLE IF NOT EXISTS passage_words
    USING fts5(title, heading, text, tokenize='{TOKENIZER}');
"""


@dataclass
class Entry:
    id: int
    file: str
    stamp: str | None
    digest: str
    title: str
    claims: Claims


class Index:
    """For one thread at a time."""

    def __init__(self, tree: Tree, path: str) -> None:
        self._tree = tree
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._standings: dict[str, Standing] | None = None
        self.by_file: dict[str, Entry] = {}
        self.by_id: dict[int, Entry] = {}
        try:
            self._db.executescript(_TABLES)
            self.vectors = self._load()
        except sqlite3.Error:
            self._db.close()
            raise

    def _load(self) -> Vectors:
        for number, file, stamp, digest, title, claims in self._db.execute(
            "SELECT * FROM documents"
        ):
            entry = Entry(number, file, stamp, digest, title, Claims(**json.loads(claims)))
            self.by_file[file] = self.by_id[number] = entry
        (size,) = self._db.execute("SELECT ifnull(max(id) + 1, 0) FROM passages").fetchone()
        vectors = Vectors(size)
        for row, *place in self._db.execute("SELECT id, document, position FROM passages"):
            vectors.document[row], vectors.position[row] = place
        for row, vector in self._db.execute("SELECT * FROM vectors"):
            vectors.put(row, vector)
        return vectors

    def close(self) -> None:
        self._db.close()

    @property
    def standings(self) -> dict[str, Standing]:
        if self._standings is None:
            self._standings = standings({file: each.claims for file, each in self.by_file.items()})
        return self._standings

    def refresh(self, files: Sequence[str], skipped: list[Skipped], seconds: float) -> int:
        """Match the index to the files. Returns how many there was no time to read."""
        deadline, unread, wanted = time.monotonic() + seconds, 0, set(files)
        with self._db:
            for file in self.by_file.keys() - wanted:
                self._remove(file)
            for file in files:
                stamp, entry = self._tree.stamp(file), self.by_file.get(file)
                if entry and stamp and entry.stamp == stamp:
                    continue
                real = self._tree.real(file)
                if time.monotonic() > deadline:
                    unread += 1
                elif (real == file or real not in wanted) and (
                    text := self._tree.text_or_skip(file, skipped)
                ):
                    self._update(file, stamp, text)
                    continue
                self._remove(file)
        return unread

    def _update(self, file: str, stamp: str | None, text: str) -> None:
        digest = hashlib.sha256(text.encode()).hexdigest()
        if (entry := self.by_file.get(file)) and entry.digest == digest:
            entry.stamp = stamp
            self._db.execute("UPDATE documents SET stamp = ? WHERE id = ?", (stamp, entry.id))
            return
        document = read_document(file, text)
        title, claims = document.title, document.claims
        # They take longer to work out than a search, and few edits touch a record's status.
        standings = self._standings if entry and entry.claims == claims else None
        kept = self._remove(file)
        number = self._db.execute(
            "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?)",
            (file, stamp, digest, title, json.dumps(asdict(claims))),
        ).lastrowid
        assert number is not None
        self.by_file[file] = self.by_id[number] = Entry(number, file, stamp, digest, title, claims)
        self._standings = standings
        bodies = [plain(passage.text) for passage in document.passages]
        headings = " ".join(dict.fromkeys(passage.heading for passage in document.passages))
        self._add_words("document_words", number, title, headings, " ".join(bodies))
        for position, (passage, body) in enumerate(zip(document.passages, bodies, strict=True)):
            row = self.vectors.claim(number, position)
            self._db.execute(
                "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)",
                (row, number, position, passage.line, passage.heading, passage.text),
            )
            self._add_words("passage_words", row, title, passage.heading, body)
            if kept and (vector := kept.get(in_context(title, passage.heading, passage.text))):
                self._add_vector(row, vector)

    def _add_words(self, table: str, *row: object) -> None:
        self._db.execute(f"INSERT INTO {table} (rowid, title, heading, text) VALUES (?,?,?,?)", row)

    def _add_vector(self, row: int, vector: bytes) -> None:
        self._db.execute("REPLACE INTO vectors VALUES (?, ?)", (row, vector))
        self.vectors.put(row, vector)

    def _remove(self, file: str) -> dict[str, bytes]:
        """Returns the file's vectors by their text, for the paragraphs that an edit left alone."""
        if (entry := self.by_file.pop(file, None)) is None:
            return {}
        del self.by_id[entry.id]
        self._standings = None
        kept = {}
        for row, heading, text, vector in self._db.execute(
            "SELECT id, heading, text, vector FROM passages LEFT JOIN vectors USING (id) "
            "WHERE document = ?",
            [entry.id],
        ).fetchall():
            kept[in_context(entry.title, heading, text)] = vector
            self.vectors.release(row)
            for table in ("passages", "passage_words", "vectors"):
                self._db.execute(f"DELETE FROM {table} WHERE rowid = ?", [row])
        for table in ("documents", "document_words"):
            self._db.execute(f"DELETE FROM {table} WHERE rowid = ?", [entry.id])
        return kept

    def passage(self, row: int) -> tuple[Entry, Passage]:
        document, *rest = self._db.execute(
            "SELECT document, line, heading, text FROM passages WHERE id = ?", [row]
        ).fetchone()
        return self.by_id[document], Passage(*rest)

    def rows_of(self, file: str) -> list[int]:
        query = "SELECT id FROM passages WHERE document = ? ORDER BY line"
        return [row for (row,) in self._db.execute(query, [self.by_file[file].id])]

    def unembedded(self, limit: int) -> list[tuple[int, str]]:
        return [(row, self._model_text(row)) for row in self.vectors.waiting()[:limit].tolist()]

    def store(self, asked: list[tuple[int, str]], vectors: list[bytes]) -> None:
        """A passage may have been edited while its vector was being made."""
        with self._db:
            for (row, text), vector in zip(asked, vectors, strict=True):
                if self.vectors.document[row : row + 1].any() and self._model_text(row) == text:
                    self._add_vector(row, vector)

    def _model_text(self, row: int) -> str:
        entry, passage = self.passage(row)
        return in_context(entry.title, passage.heading, passage.text)

    def matches(self, table: str, phrases: list[str]) -> list[tuple[int, float]]:
        """The matching ids of `document_words` or `passage_words`, with their BM25 scores."""
        count = f"SELECT count(*) FROM {table}(?)"
        counts = {phrase: self._db.execute(count, [phrase]).fetchone()[0] for phrase in phrases}
        chosen: list[str] = []
        total = 0
        for phrase in sorted(filter(counts.__getitem__, phrases), key=counts.__getitem__):
            total += counts[phrase]
            if not chosen or total <= MAX_MATCHES:
                chosen.append(phrase)
        if not chosen:
            return []
        scored = f"SELECT rowid, -bm25({table}, 3, 1, 1) FROM {table}(?)"
        return self._db.execute(scored, [" OR ".join(chosen)]).fetchall()
