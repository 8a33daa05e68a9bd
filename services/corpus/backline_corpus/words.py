"""Turning a question into words for FTS5, and ranking a short list by them."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing

from backline_corpus.tree import composed

TOKENIZER = "porter unicode61 remove_diacritics 2"
MAX_WORDS = 48

_COMMON = frozenset(
    re.findall(
        r"\w+",
        """a about am an and any are aren as at be been but by can could d did didn do does doesn
        don for from get had has have how i if in into is isn it its just ll m may me must my no not
        of on or our re s shall should so t than that the their them then there these they this
        those to us ve was we were what when where which who whom why will with would you your""",
    )
)


def phrases(query: str) -> list[str]:
    """Each word as a quoted FTS5 string, so that none is an operator."""
    words = list(dict.fromkeys(re.findall(r"[^\W_]+", composed(query).lower())))
    telling = [word for word in words if word not in _COMMON] or words
    return [f'"{word}"' for word in telling[:MAX_WORDS]]


def split_names(text: str) -> str:
    """The text and its camelCase names taken apart, so that either spelling is found."""
    return f"{text} {re.sub(r'(?<=[a-z0-9])(?=[A-Z])', ' ', text)}"


def ranked(texts: Sequence[str], query: str) -> list[int]:
    """The positions of the texts that share a word with the query, best first."""
    if not (wanted := phrases(split_names(query))):
        return []
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE texts USING fts5(text, tokenize='{TOKENIZER}')")
        db.executemany(
            "INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(map(split_names, texts))
        )
        found = db.execute("SELECT rowid FROM texts(?) ORDER BY rank", [" OR ".join(wanted)])
        return [position for (position,) in found]
