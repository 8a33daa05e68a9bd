"""Every source path that the manual names exists, and so does every page that the source names."""

import re

import pytest

from backline_corpus.tree import Tree
from tests.docs.test_links import PAGES, REPOSITORY, tokens

# Their paths are those of other people's repositories.
FOREIGN = {"corpus.md", "corpus-formats.md", "moving-over.md"}
TOP_FOLDER = r"(benchmarks|cli|compose|docs|gateway|proto|releases|scripts|services|tests)/"
SOURCE_PATH = re.compile(rf"({TOP_FOLDER}|backline_\w+/)[\w./-]*|[\w./-]+\.(py|ts|proto|sh)")


@pytest.fixture(scope="module")
def files():
    return Tree(REPOSITORY).listing().files


def missing_paths(page, files):
    """A path may leave out its leading folders. One with NAME in it is a pattern."""
    listing = "".join(f"/{file}/\n" for file in files)
    spans = (child for token in tokens(page) for child in token.children or ())
    words = (word for span in spans if span.type == "code_inline" for word in span.content.split())
    paths = (word.partition("::")[0] for word in words if "NAME" not in word)
    return [
        path
        for path in filter(SOURCE_PATH.fullmatch, paths)
        if f"/{path.rstrip('/')}/" not in listing
    ]


def test_every_source_path_in_the_manual_exists(files):
    pages = [REPOSITORY / "README.md", *(page for page in PAGES if page.name not in FOREIGN)]
    assert [(page.name, path) for page in pages for path in missing_paths(page, files)] == []


def test_every_page_that_the_source_names_exists(files):
    named = {
        (file, page)
        for file in files
        if file.endswith((".py", ".ts", ".proto", ".yaml", ".toml"))
        and not file.startswith(("tests/", "benchmarks/", "releases/", "services/corpus/"))
        for page in re.findall(r"\bdocs/[\w/-]+\.md", (REPOSITORY / file).read_text("utf-8"))
    }
    assert named
    assert [(file, page) for file, page in named if not (REPOSITORY / page).exists()] == []


def test_a_moved_file_or_folder_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "`cli/` `desk/fader.py` `fader.py::test_up` `services/NAME/` `renders/mix.wav`\n\n"
        "| A |\n|-|\n| `cli/de` `ader.py` `sh scripts/gone.sh` `backline_gone/` |"
    )
    missing = missing_paths(page, ["cli/desk/fader.py"])
    assert missing == ["cli/de", "ader.py", "scripts/gone.sh", "backline_gone/"]
