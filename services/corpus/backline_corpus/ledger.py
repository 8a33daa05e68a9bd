"""The job ledger: Markdown tables of jobs, each with a tier, evidence and a probe."""

import re
from dataclasses import dataclass

from backline_corpus.markdown import cells, letters, plain, without_comments
from backline_corpus.tree import Skipped

_COLUMNS = {
    "job": ("job",),
    "tier": ("tier",),
    "probe": ("probe", "shadow"),
    "evidence": ("evidence", "proof", "test"),
}
_DELIMITER = re.compile(r"[\s|:-]*")
_WORD = re.compile(r"`([^`]+)`|\]\(([^()\s]+)\)|([^\s`\[\](),;*]+(?:\[[^\]\s]*\])?)")
_SOURCE_FILE = re.compile(
    r"(.+?\.(?:py|[cm]?[jt]sx?|sh|bats|go|rs|c|cc|cpp|java|kt|rb|lua|swift))"
    r"(?::\d+|#L\d+)?(?:\s*(?:::|›|>|#)\s*(.+)|[:.])?"
)
_TITLE = re.compile(r"""[\s:›>,—–(-]*(?:"([^"]+)"|“([^”]+)”|'([^']+)'|`([^`]+)`)""")
_PROBE = re.compile(r"\b(GET)\s+(/\S*?)(?:\s+|(?=→|->|=>))\D{0,20}?([1-5]\d\d)\b(.*)", re.I)
_FRAGMENT = re.compile(r"""`([^`]+)`|“([^”]+)”|(".*")|'([^']+)'""")


@dataclass(frozen=True)
class Citation:
    file: str
    # Empty if the whole file is cited.
    test: str


@dataclass(frozen=True)
class HttpProbe:
    method: str
    path: str
    status: int
    body_fragment: str


@dataclass(frozen=True)
class LedgerJob:
    name: str
    tier: str
    tier_number: int | None
    evidence: str
    probe_cell: str
    line: int
    citations: list[Citation]
    probe: HttpProbe | None

    @property
    def proven(self) -> bool:
        return self.tier_number == 1


def parse_ledger(file: str, text: str, skipped: list[Skipped]) -> list[LedgerJob]:
    """By line, since a Markdown parser pads a short row in silence and ends a table at a gap."""
    lines = [line.strip() for line in without_comments(text).split("\n")]
    jobs = []
    header: list[str | None] = []
    fenced = False
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        fenced ^= line.startswith(("```", "~~~"))
        if line.startswith("#"):
            header = []
        if fenced or "|" not in line or _DELIMITER.fullmatch(line):
            continue
        row = cells(line)
        names = [_column(cell) for cell in row]
        starts_table = "-" in following and "|" in following and _DELIMITER.fullmatch(following)
        if starts_table or (not header and "job" in names and "tier" in names):
            header = names if "job" in names and "tier" in names else []
        elif header and len(row) != len(header):
            reason = f"a row of {len(row)} cells under a header of {len(header)}"
            skipped.append(Skipped(file, reason, number))
        elif header:
            named = dict(zip(reversed(header), reversed(row), strict=True))
            if named["job"]:
                jobs.append(_job(named, number))
            else:
                skipped.append(Skipped(file, "a row that names no job", number))
    return jobs


def _column(cell: str) -> str | None:
    label = letters(cell) if len(cell) < 60 else ""
    return next((name for name, words in _COLUMNS.items() if any(w in label for w in words)), None)


def _job(named: dict[str | None, str], line: int) -> LedgerJob:
    evidence, probe = named.get("evidence", ""), named.get("probe", "")
    tier = re.search(r"\d{1,6}", re.sub(r"~~[^~]*~~", "", named["tier"]))
    return LedgerJob(
        name=plain(named["job"]),
        tier=plain(named["tier"]),
        tier_number=int(tier[0]) if tier else None,
        evidence=evidence,
        probe_cell=probe,
        line=line,
        citations=_citations(evidence[:4000]),
        probe=_probe(probe[:1000]),
    )


def _citations(cell: str) -> list[Citation]:
    # A link's text often repeats its file's short name.
    cell = re.sub(r"\[[^\[\]]*\](?=\()", "]", cell)
    found, position = [], 0
    while word := _WORD.search(cell, position):
        position = word.end()
        if cited := _SOURCE_FILE.fullmatch((word[1] or word[2] or word[3]).strip()):
            test = (cited[2] or "").strip('"“” ')
            title = None if test else _TITLE.match(cell, position)
            if title and not _SOURCE_FILE.fullmatch(title[4] or ""):
                test, position = "".join(title.groups("")), title.end()
            found.append(Citation(cited[1].replace("\\", "/"), test))
    return found


def _probe(cell: str) -> HttpProbe | None:
    if not (found := _PROBE.search(cell)):
        return None
    rest = found[4]
    # The request may sit in a code span, whose closing mark is no part of the fragment.
    if cell[: found.start(4)].count("`") % 2:
        rest = rest.replace("`", "", 1)
    fragment = _FRAGMENT.search(rest)
    body = "".join(fragment.groups("")) if fragment else ""
    if fragment and fragment[3] and body.count('"') == 2:
        body = body.strip('"')
    return HttpProbe("GET", found[2].rstrip("`"), int(found[3]), body)
