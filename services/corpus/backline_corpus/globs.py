"""The two kinds of pattern: the spec map's, and the usual one of rule files and locations."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

MAX_ALTERNATIVES = 256
_BRACES = re.compile(r"\{([^{}]*)\}")


def matches_prefix(pattern: str, path: str) -> bool:
    """As the shell's `case $path in $pattern*)`, where a star crosses slashes."""
    return fnmatchcase(path, pattern.replace("[^", "[!") + "*")


def matches_glob(pattern: str, path: str) -> bool:
    """`*` stays within a name, `**` spans folders, and `{a,b}` is either."""
    names = path.split("/")
    return any(_matches(parts, names) for parts in _alternatives(pattern))


def covers(pattern: str, path: str) -> bool:
    """Whether the glob matches the path or a folder above it."""
    return matches_glob(pattern.rstrip("/") + "/**", path)


def _matches(parts: list[str], names: list[str]) -> bool:
    # How many names the parts so far can have used. A regular expression could backtrack for ever.
    used = {0}
    for part in parts:
        if part == "**":
            used = set(range(min(used), len(names) + 1))
        else:
            used = {at + 1 for at in used if at < len(names) and fnmatchcase(names[at], part)}
        if not used:
            return False
    return len(names) in used


@lru_cache(maxsize=4096)
def _alternatives(pattern: str) -> list[list[str]]:
    finished: list[str] = []
    waiting = [pattern.removeprefix("./").lstrip("/")]
    while waiting and len(finished) < MAX_ALTERNATIVES:
        text = waiting.pop()
        if found := _BRACES.search(text):
            head, tail = text[: found.start()], text[found.end() :]
            waiting += [head + choice.strip() + tail for choice in found[1].split(",")]
        else:
            finished.append(text)
    return [text.split("/") for text in finished]
