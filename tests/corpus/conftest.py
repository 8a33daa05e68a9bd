import pytest

from tests.corpus.trees import Checkout
from tests.support.rack import running_rack


@pytest.fixture(scope="session")
def words_only(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    checkout = Checkout(folder / "dépôt 1")
    options, env = ("--tree", checkout.root), {"BACKLINE_EMBEDDING_MODEL": "none"}
    with running_rack(folder / "workspace", *options, services="corpus", env=env) as rack:
        yield rack, checkout


@pytest.fixture
def rack(words_only):
    return words_only[0]


@pytest.fixture
def tree(words_only):
    """Empty at the start of each test."""
    words_only[1].clear()
    return words_only[1]
