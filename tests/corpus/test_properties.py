"""Seeded properties of the parsers."""

from pathlib import PurePosixPath

from hypothesis import given
from hypothesis import strategies as st

from backline_corpus.globs import matches_glob
from backline_corpus.ledger import parse_ledger
from backline_corpus.markdown import parse_page
from backline_corpus.records import standings
from backline_corpus.search.passages import read_document
from backline_corpus.spec_map import parse_spec_map
from backline_corpus.suites import typescript
from backline_corpus.traps import read_traps
from backline_corpus.words import ranked


def made_of(*pieces, **size):
    return st.lists(st.sampled_from(pieces), **{"max_size": 40, **size}).map("".join)


MARKDOWN = made_of(
    *("\n", "\n\n", "# ", "## Traps\n", "## Status\n", "- ", "  ", "|", "|-|-|\n", "```", "---\n"),
    *("| Job | Tier |\n", "status: ", "superseded by ", "1", "²", "a.md", "[", "](", ")", "word "),
    *("> ", "`a.py`", '"', "GET /a 200", "\t", "{", "é"),
)
SCRIPT = made_of(
    *"()[],=:'`/\\\n ", "join", "new ", "URL", "glob", "cwd", "__dirname", "'a/b'", "root"
)
WORD = made_of(*"ab/.*", min_size=1, max_size=6).map(lambda text: f"x{text}.md")


@given(MARKDOWN)
def test_any_text_parses_and_a_passage_is_on_its_line(text):
    document = read_document("a.md", text)
    standings({"a.md": document.claims})
    read_traps("a.md", parse_page(text))
    parse_ledger("a.md", text, [])
    for passage in document.passages:
        if passage.text != document.title:
            assert passage.text.split("\n")[0].strip() in text.split("\n")[passage.line - 1]


@given(MARKDOWN)
def test_each_line_of_a_map_is_a_row_or_named_or_blank(text):
    left_out = []
    lines = [each.line for each in (*parse_spec_map("map", text, left_out), *left_out)]
    for number, line in enumerate(text.split("\n"), 1):
        if any(map(str.isalnum, line)) and not line.strip().startswith("#"):
            assert lines.count(number) == 1


@given(WORD, WORD, st.sampled_from(["|", " | ", "\t", "   "]), st.sampled_from(["a", "a | b | c"]))
def test_a_row_reads_back_with_any_separator(pattern, spec, separator, law):
    (row,) = parse_spec_map("map", separator.join([pattern, spec, law]), [])
    assert (row.pattern, row.spec, row.law) == (pattern, spec, law)


@given(SCRIPT)
def test_any_script_is_read_with_lines_that_exist(text):
    source = typescript.read_typescript("a/b.ts", text)
    lines = [line for _, line in source.places] + [walk.line for walk in source.walks]
    assert all(1 <= line <= len(source.lines) for line in lines)


@given(
    st.lists(st.sampled_from(["a", "*", "?b", "a*"]), min_size=1, max_size=3).map("/".join),
    st.lists(st.sampled_from(["a", "ab", "b"]), min_size=1, max_size=3).map("/".join),
)
def test_globs_agree_with_pathlib(pattern, path):
    assert matches_glob(pattern, path) == PurePosixPath("/", path).match(f"/{pattern}")
    assert matches_glob(f"**/{pattern}", path) == PurePosixPath(path).match(pattern)


@given(st.text())
def test_no_query_is_read_as_syntax(query):
    assert 0 in ranked(["fader", "other"], f"fader {query}")
