"""What to offer for the name of a style or a sound that is not known."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

OFFERED = 5
_TYPO = 0.8


def nearest_in_meaning(
    wanted: str, aliases: Mapping[str, Sequence[str]], related: Mapping[str, str]
) -> list[str]:
    """The names, best first, by the words that they share with `wanted`, and then by spelling.

    `related` has words that bring a name to mind. A later word counts for more than an earlier
    one, since `melodic house` is a kind of house.
    """
    words = _words(wanted[:200])[-8:]

    def likeness(name: str) -> float:
        titles = [_words(each) for each in (name, *aliases[name])]
        hints = _words(related.get(name, ""))
        spelling = max(_alike("".join(words), "".join(title)) for title in titles)
        meaning = 0.0
        for place, word in enumerate(words, 1):
            # A word is most of a short title, and little of a long one.
            shares = [
                (0.5 + 0.5 / len(title)) * match
                for title in titles
                for each in title
                if (match := _alike(word, each)) >= _TYPO
            ]
            # A machine's number says more than any word beside it.
            weight = 3 if word.isdigit() else 1 + place / len(words)
            meaning += weight * max([0.85 * (word in hints), *shares])
        return meaning + (3 if spelling >= _TYPO else 0.3) * spelling

    return sorted(aliases, key=likeness, reverse=True)[:OFFERED]


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text.casefold()).encode("ascii", "ignore").decode()
    return re.findall(r"[a-z0-9]+", plain)


def _alike(one: str, other: str) -> float:
    """A missing or different number is no slip of the finger."""
    same_numbers = re.findall(r"\d+", one) == re.findall(r"\d+", other)
    return SequenceMatcher(None, one, other).ratio() * (1 if same_numbers else 0.5)
