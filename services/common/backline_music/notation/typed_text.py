"""Text as it is typed or pasted, made plain for the parsers, and errors that point into it."""

import re
import unicodedata
from collections.abc import Iterator

from backline_service.errors import LimitExceeded, RackError, quoted

MAX_CHARACTERS = 5_000_000

_PLAIN = str.maketrans(
    dict.fromkeys("\ufeff\u200b\ufe0e\ufe0f‘’“”„", "")
    | dict.fromkeys("‐‑‒–—−", "-")
    | dict.fromkeys("·•", ".")
    | dict.fromkeys("│¦∣", "|")
    | {"♯": "#", "♭": "b", "𝄪": "##", "𝄫": "bb", "♮": "", "⁄": "/", "×": "x", "‖": "||"}
)
_MIXED_NUMBER = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_FENCES_AND_QUOTES = re.compile(r"^[ \t]*```\w*(?=\r?$)|[\"'`]", re.MULTILINE)
# Joined to a word it is a sharp, as in C7(b9, #11).
_COMMENT = re.compile(r"(?<!\S)#(?!\S)")


def plain(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise LimitExceeded(f"The text is over {MAX_CHARACTERS:,} characters. Split it into parts.")
    if not text.isascii():
        # Without the plus, normalising would turn 1½ into 11/2.
        text = unicodedata.normalize("NFKC", _MIXED_NUMBER.sub("+", text)).translate(_PLAIN)
    return _FENCES_AND_QUOTES.sub("", text)


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that say something, without their comments."""
    for number, line in enumerate(plain(text).splitlines(), start=1):
        if content := _COMMENT.split(line, maxsplit=1)[0].strip():
            yield number, content


def located(error: RackError, line: int, token: str) -> RackError:
    message = f"Line {line}, at {quoted(token, 40)}: {error.message}"
    return type(error)(message, nearest=error.nearest)
