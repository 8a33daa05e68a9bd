"""Every relative link in the README and the manual leads somewhere, and the index is whole."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

REPOSITORY = Path(__file__).resolve().parents[2]
INDEX = REPOSITORY / "docs" / "README.md"
PAGES = sorted(INDEX.parent.rglob("*.md"))


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def links(page):
    """Each relative link and picture, as written, with the file and the anchor that it names."""
    for child in (child for token in tokens(page) for child in token.children or ()):
        written = child.attrs.get("href") or child.attrs.get("src")
        if written and not (url := urlsplit(written)).scheme:
            file = (page.parent / unquote(url.path)).resolve() if url.path else page
            yield written, file, unquote(url.fragment)


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    seen = Counter()
    for token, inline in zip(tokens(page), tokens(page)[1:], strict=False):
        if token.type == "heading_open":
            title = "".join(child.content for child in inline.children)
            slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def broken_links(page):
    return [
        written
        for written, file, anchor in links(page)
        if not file.exists() or (anchor and file.suffix == ".md" and anchor not in anchors(file))
    ]


def test_every_link_resolves():
    broken = {page: broken_links(page) for page in [REPOSITORY / "README.md", *PAGES]}
    assert {page: written for page, written in broken.items() if written} == {}


def test_the_index_lists_every_page():
    assert set(PAGES) - {file for _, file, _ in links(INDEX)} == {INDEX}


def test_a_missing_file_picture_or_heading_is_noticed(tmp_path):
    (tmp_path / "b.md").write_text("# The `desk`'s rows\n## Limits\n## Limits\n```\n# Code\n```")
    (tmp_path / "a.md").write_text(
        "# Top\n[a](#top) [b](b.md#the-desks-rows) [c](b.md#limits-1) [d](https://example.com/x)\n\n"
        "| A |\n|-|\n| [e](gone.md) ![f](gone.png) [g](b.md#code) [h](#limits) `[i](code.md)` |"
    )
    assert broken_links(tmp_path / "a.md") == ["gone.md", "gone.png", "b.md#code", "#limits"]
