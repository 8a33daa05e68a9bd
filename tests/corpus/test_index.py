"""The index as a cache, and finding the tree."""

import sqlite3

import pytest

from backline_corpus import tree as tree_module
from backline_corpus.search.index import Index
from backline_corpus.search.local import LocalSearch
from backline_corpus.search.vectors import VECTOR_BYTES
from backline_corpus.tree import Tree, find_root
from backline_service.errors import NotFound
from tests.corpus.trees import Checkout
from tests.support.waiting import eventually

FILES = {"a.md": "# A\n\nOne.\n\nTwo.", "b.md": "# B\n\nThree."}


@pytest.fixture
def checkout(tmp_path):
    checkout = Checkout(tmp_path / "tree")
    checkout.write(FILES)
    return checkout


def embed_all(index):
    batch = index.unembedded(99)
    index.store(batch, [bytes(VECTOR_BYTES)] * len(batch))


def test_only_a_changed_file_is_read_and_only_its_new_text_embedded(
    checkout, tmp_path, monkeypatch
):
    monkeypatch.setattr(tree_module, "CLOCK_TICK_NS", 50_000_000)
    read = []

    class WatchedTree(Tree):
        def text(self, file):
            read.append(file)
            return super().text(file)

    tree, path = WatchedTree(checkout.root), str(tmp_path / "index")
    eventually(lambda: tree.stamp("b.md") and tree.stamp(""))
    assert tree.listing().files == ("a.md", "b.md")
    index = Index(tree, path)
    index.refresh(tree.listing().files, [], 60)
    embed_all(index)
    index.close()

    read.clear()
    checkout.write({"a.md": "# A\n\nSix.\n\nTwo.", "c.md": "Ten."})
    eventually(lambda: tree.stamp("c.md") and tree.stamp(""))
    index = Index(tree, path)
    index.refresh(tree.listing().files, [], 60)
    assert read == ["a.md", "c.md"]
    assert sorted(text for _, text in index.unembedded(99)) == ["A. Six.", "c. Ten."]


def test_a_vector_for_text_that_has_since_changed_is_dropped(checkout):
    index = Index(Tree(checkout.root), ":memory:")
    index.refresh(["b.md"], [], 60)
    batch = index.unembedded(9)
    checkout.write({"b.md": "# B\n\nFour."})
    index.refresh(["b.md"], [], 60)
    index.store(batch, [bytes(VECTOR_BYTES)])
    assert [text for _, text in index.unembedded(9)] == ["B. Four."]


def test_files_that_there_was_no_time_for_are_counted_and_read_next_time(checkout):
    index = Index(Tree(checkout.root), ":memory:")
    assert index.refresh(list(FILES), [], -1) == 2
    assert (index.refresh(list(FILES), [], 60), len(index.by_file)) == (0, 2)


def test_a_damaged_or_unwritable_index_still_answers(checkout, tmp_path):
    def found(cache):
        search = LocalSearch(Tree(checkout.root), cache, "none")
        return [each.file for each in search.search(list(FILES), "three", 5, []).rulings]

    assert found(tmp_path) == found(tmp_path / "missing") == ["b.md"]
    (file,) = tmp_path.glob("*.sqlite")
    damaged = tmp_path / "damaged" / file.name
    damaged.parent.mkdir()
    damaged.write_bytes(b"not a database" * 100)
    assert found(damaged.parent) == ["b.md"]
    assert sqlite3.connect(damaged).execute("SELECT count(*) FROM documents").fetchone() == (2,)


def test_the_root_is_found_by_walking_up(checkout):
    checkout.write({".git": "gitdir: elsewhere", "web/CLAUDE.md": "", "web/src/a.ts": ""})
    start = checkout.root / "web/src"
    assert find_root(None, start) == checkout.root
    assert find_root(start, checkout.root) == start
    with pytest.raises(NotFound, match="--tree"):
        find_root(start / "a.ts", start)
