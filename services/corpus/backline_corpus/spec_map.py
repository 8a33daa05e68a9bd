"""The spec map: rows of a pattern, a spec and a law, of which the first to match wins."""

import re
from dataclasses import dataclass

from backline_corpus.globs import matches_prefix
from backline_corpus.tree import Skipped

_SPACED_ROW = re.compile(r"([^\s|]++)\s++([^\s|./]*+[./][^\s|]*+)\s++([^\s|].*)")


@dataclass(frozen=True)
class Row:
    pattern: str
    spec: str
    law: str
    file: str
    line: int


def parse_spec_map(file: str, text: str, skipped: list[Skipped]) -> list[Row]:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if not line.strip("|\t -:") or line.startswith("#"):
            continue
        parts = [part.strip() for part in _split(line)]
        if len(parts) == 3 and all(parts):
            pattern, spec = parts[0].strip("`").removeprefix("./").lstrip("/"), parts[1].strip("`")
            rows.append(Row(pattern, spec, " ".join(parts[2].split()), file, number))
        else:
            skipped.append(Skipped(file, "not a row of: pattern | spec | law", number))
    return rows


def _split(line: str) -> list[str]:
    """A law may hold any separator, so the one that ends the pattern decides."""
    if line.startswith("|"):
        return line[1:].removesuffix("|").split("|", 2)
    if "\t" in line.partition("|")[0].rstrip() and line.count("\t") >= 2:
        fields = [field for field in line.split("\t") if field.strip()]
        if len(fields) >= 3:
            return [*fields[:2], " ".join(fields[2:])]
    spaced = _SPACED_ROW.fullmatch(line)
    if spaced and (line.count("|") < 2 or spaced[2].lower().endswith(".md")):
        return list(spaced.groups())
    return line.removesuffix("|").split("|", 2)


def governing(rows: list[Row], path: str) -> Row | None:
    return next((row for row in rows if matches_prefix(row.pattern, path)), None)
