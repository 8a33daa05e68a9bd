"""Scoring passages by words and by meaning, and putting them in order."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backline_corpus.records import Standing
from backline_corpus.search.index import Index
from backline_corpus.search.passages import Passage
from backline_corpus.words import phrases

Scores = NDArray[np.float64]

# The share of meaning beside words, and in words, of the whole document beside the passage.
MEANING = 0.75
DOCUMENT_WORDS = 0.75
# The most that a document gains by matching near its start, where it says what it is about.
OPENING = 0.2
# Below this cosine, a passage that shares no word with the query is unrelated.
RELATED = 0.25
RETIRED = 0.9
# What is left of a file's second passage's score, and again of its third's.
REPEATED = 0.6
PER_FILE = 2


@dataclass(frozen=True)
class Ruling:
    file: str
    title: str
    passage: Passage
    standing: Standing


def score(index: Index, query: str, vector: NDArray[np.float32] | None) -> Scores:
    """For each passage, where 0 is no match."""
    owner, embedded = index.vectors.document, index.vectors.embedded
    wanted = phrases(query)
    own = _scaled(index.matches("passage_words", wanted), len(owner))
    whole = _scaled(index.matches("document_words", wanted), owner.max(initial=0) + 1)
    words = (1 - DOCUMENT_WORDS) * own + DOCUMENT_WORDS * whole[owner]
    if vector is None or not wanted or not embedded.any():
        return np.where(own > 0, words, 0)
    cosine = index.vectors.likeness(vector)
    # A passage that awaits its vector is taken to mean what its words say.
    meaning = np.where(embedded, cosine.clip(0) / max(cosine.max(), RELATED), words)
    scores = np.where((own > 0) | (cosine >= RELATED), MEANING * meaning + (1 - MEANING) * words, 0)
    return scores * _opening_gain(index, scores)


def _opening_gain(index: Index, scores: Scores) -> Scores:
    """One gain for all of a document's passages, so that its best one stays its best."""
    owner = index.vectors.document
    plain, favoured = np.full((2, owner.max() + 1), 1e-9)
    np.maximum.at(plain, owner, scores)
    np.maximum.at(favoured, owner, scores * (1 + OPENING / (1 + index.vectors.position / 2)))
    gains: Scores = (favoured / plain)[owner]
    return gains


def _scaled(matches: list[tuple[int, float]], size: int) -> Scores:
    scores = np.zeros(size)
    if matches:
        rows, values = zip(*matches, strict=True)
        scores[list(rows)] = np.array(values) / max(values)
    return scores


def best(index: Index, scores: Scores, limit: int) -> list[Ruling]:
    """A file's passages past its second come only after every other file's."""
    matched = np.flatnonzero(scores)
    seen: Counter[int] = Counter()
    ranked = []
    for row in matched[np.argsort(-scores[matched], kind="stable")].tolist():
        entry = index.by_id[index.vectors.document[row]]
        repeats = seen[entry.id]
        seen[entry.id] += 1
        if repeats < limit:
            standing = index.standings[entry.file]
            # A successor takes the place of the record that it replaced, so that place is kept.
            is_dead_end = standing.retired and not _successors(index, entry.file)
            value = scores[row] * REPEATED**repeats * (RETIRED if is_dead_end else 1)
            ranked.append((repeats >= PER_FILE, -value, entry.file, row))
        if len(seen) > 4 * limit:
            break
    return _successors_first(index, [row for *_, row in sorted(ranked)], scores, limit)


def _successors(index: Index, file: str) -> list[str]:
    return [each for each in index.standings[file].superseded_by if each in index.by_file]


def _successors_first(index: Index, rows: list[int], scores: Scores, limit: int) -> list[Ruling]:
    """A successor comes before the record that it replaced, even if it does not match itself."""
    placed: dict[int, None] = {}
    met = set()
    waiting = rows[::-1]
    while waiting and len(placed) < limit:
        file = index.by_id[index.vectors.document[waiting[-1]]].file
        met.add(file)
        if later := [each for each in _successors(index, file) if each not in met]:
            waiting.append(_answer_of(index, later[0], scores))
        else:
            placed[waiting.pop()] = None
    return [
        Ruling(entry.file, entry.title, passage, index.standings[entry.file])
        for entry, passage in map(index.passage, placed)
    ]


def _answer_of(index: Index, file: str, scores: Scores) -> int:
    """The passage that matches best or, if none does, the one that gives the decision."""
    return max(
        index.rows_of(file),
        key=lambda row: (scores[row], index.passage(row)[1].heading.lower().startswith("decision")),
    )
