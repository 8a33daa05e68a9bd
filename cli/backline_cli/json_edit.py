"""Sets one value in a JSON file's text, and leaves its comments and its layout as they are."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*.*?\*/)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


def loads(text: str) -> Any:
    return json.loads(_plain(text))


def with_value(text: str, path: Sequence[str], value: Any) -> str:
    """Raises ValueError unless the text, and each step of the path that it has, is an object."""
    plain = _plain(text)
    json.loads(plain)
    start = len(plain) - len(plain.lstrip())
    for depth, key in enumerate(path, 1):
        if plain[start] != "{":
            raise ValueError(f"{'.'.join(path[: depth - 1]) or 'it'} is not an object")
        members = dict(_members(plain, start))
        if key not in members:
            for inner in reversed(path[depth:]):
                value = {inner: value}
            indent = "\n" + "  " * depth
            entry = f"{indent}{json.dumps(key)}: {_printed(value, depth)}"
            # First in its object, where no comment or last comma is in the way.
            return text[: start + 1] + entry + ("," if members else indent[:-2]) + text[start + 1 :]
        start, end = members[key]
    if json.loads(plain[start:end]) == value:
        return text
    return text[:start] + _printed(value, len(path)) + text[end:]


def _plain(text: str) -> str:
    """With spaces for what editors allow and JSON does not, so that each offset still holds."""
    for pattern in (_COMMENT, _LAST_COMMA):
        text = pattern.sub(lambda found: " " * len(found[1]) if found[1] else found[0], text)
    return text


def _members(plain: str, start: int) -> Iterator[tuple[str, tuple[int, int]]]:
    end = start + 1
    while plain[begin := _skip(plain, end)] != "}":
        key, end = _DECODER.raw_decode(plain, begin)
        _, end = _DECODER.raw_decode(plain, begin := _skip(plain, end))
        yield key, (begin, end)


def _skip(plain: str, at: int) -> int:
    return found.end() if (found := _BETWEEN.match(plain, at)) else at


def _printed(value: Any, depth: int) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", "\n" + "  " * depth)
