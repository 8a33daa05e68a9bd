"""rulings_search with the real embedding model, and without it."""

import os

import pytest

from backline_corpus.search.model import locate
from backline_corpus.settings import CorpusSettings
from tests.corpus.questions import QUESTIONS, RECORDS, percentages, places
from tests.corpus.trees import Checkout, files_found, wait_for_embeddings
from tests.support.rack import running_rack
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

DOCUMENTS = {
    "docs/power.md": "# Power\n\nAn uninterruptible supply keeps the desk running in a blackout.",
    "docs/food.md": "# Catering\n\nThe crew is served dinner at six.",
}


@pytest.fixture(scope="module")
def with_model(tmp_path_factory):
    locate(CorpusSettings.model_fields["embedding_model"].default)
    folder = tmp_path_factory.mktemp("meaning")
    checkout = Checkout(folder / "tree")
    with running_rack(folder / "workspace", "--tree", checkout.root, services="corpus") as rack:
        yield rack, checkout


def test_the_first_call_answers_by_words_and_later_ones_by_meaning(with_model):
    rack, tree = with_model
    tree.write(DOCUMENTS)
    rack.call("traps_recall")
    service = rack.child("corpus")
    assert not any("onnxruntime" in each.path for each in service.memory_maps())

    first = rack.call("rulings_search", query="dinner")
    assert (first["ranking"], first["pending"]) == ("words", 2)
    assert first["results"][0]["file"] == "docs/food.md"

    wait_for_embeddings(rack)
    assert any("onnxruntime" in each.path for each in service.memory_maps())
    assert files_found(rack, "what if the electricity fails?") == ["docs/power.md"]
    assert files_found(rack, "when do we eat?") == ["docs/food.md"]
    assert files_found(rack, "quantum chromodynamics") == []

    tree.write({"docs/pets.md": "# Animals\n\nDogs are not allowed backstage."})
    assert files_found(rack, "may I bring my puppy?")[0] == "docs/pets.md"


def test_a_large_change_is_embedded_at_low_priority_and_found_meanwhile(with_model):
    rack, tree = with_model
    tree.write(DOCUMENTS)
    wait_for_embeddings(rack)
    service = rack.child("corpus")
    eventually(lambda: not service.children())
    tree.write({"docs/cues.md": "".join(f"Cue {n} fires a strobe.\n\n" for n in range(60))})
    answer = rack.call("rulings_search", query="strobe")
    assert (answer["pending"], answer["results"][0]["file"]) == (60, "docs/cues.md")
    eventually(lambda: any(worker.nice() > service.nice() for worker in service.children()))
    wait_for_embeddings(rack)
    eventually(lambda: not service.children(), "the worker to leave")


@pytest.mark.skipif(not RECORDS.exists(), reason="needs the public decision records")
def test_newcomers_questions_find_the_right_record(with_model):
    assert len(QUESTIONS) >= 40
    first, top_three = percentages(places(*with_model, prepare=wait_for_embeddings))
    # A floor, since eight-bit arithmetic differs between processors. The benchmark has the target.
    assert first >= 70
    assert top_three >= 90


def test_without_the_hub_it_searches_by_words_and_says_so(tmp_path, monkeypatch):
    tree = Checkout(tmp_path / "tree")
    tree.write({**DOCUMENTS, ".git": ""})
    # Also the tree found from the working directory, with the workspace inside it.
    monkeypatch.chdir(tree.root / "docs")
    env = {"HF_HUB_OFFLINE": 1, "HF_HUB_CACHE": tmp_path / "empty"}
    with running_rack(tree.root / "workspace", services="corpus", env=env) as rack:

        def refused():
            answer = rack.call("rulings_search", query="dinner")
            return "is unavailable" in answer["searched"] and answer

        answer = eventually(refused)
        assert (answer["ranking"], answer["tree"]) == ("words", os.path.realpath(tree.root))
        assert answer["results"][0]["file"] == "docs/food.md"
        assert "pending" not in answer
        assert "BACKLINE_EMBEDDING_MODEL" in str(rack.call("rack_status"))
    assert not list(tree.root.rglob("*.sqlite"))
