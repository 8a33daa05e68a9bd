"""Searching 500 and 5,000 documents, and how often the right decision record is found."""

import itertools
import random
import re
import time

from benchmarks.measuring import medians_ms, report, seconds_taken
from tests.corpus.questions import QUESTIONS, RECORDS, percentages, places
from tests.corpus.trees import Checkout, files_found, wait_for_embeddings
from tests.support.rack import REPOSITORY, running_rack

# A file that changed within the last two seconds is read again on every call.
SETTLE_S = 2.1


def run(folder):
    small_words, small_vectors = _scale(folder, 500)
    large_words, large_vectors = _scale(folder, 5000)
    report(
        "indexing words: 5,000 over 500 (10 is linear)", large_words / small_words, "x", under=13
    )
    report("embedding: 5,000 over 500 (10 is linear)", large_vectors / small_vectors, "x", under=13)
    if RECORDS.exists():
        _accuracy(folder)


def _records(count):
    """Records of three paragraphs, in words drawn from the manual, so frequencies are natural."""
    manual = " ".join(page.read_text() for page in sorted(REPOSITORY.glob("docs/*/*.md")))
    words, chance = re.findall(r"\b[a-z]+\b", manual), random.Random(1)

    def text(length):
        return " ".join(chance.choices(words, k=length))

    sections = ("Context", "Decision", "Consequences")
    records = {
        f"docs/adr/{number // 100}/{number:04}-record.md": f"# {text(5)}\n\nStatus: accepted\n"
        + "".join(f"\n## {section}\n\n{text(30)}.\n" for section in sections)
        for number in range(count)
    }
    return records, [text(10) for _ in range(50)]


def _scale(folder, count):
    tree = Checkout(folder / f"tree {count}")
    records, queries = _records(count)
    with running_rack(folder / f"work {count}", "--tree", tree.root, services="corpus") as rack:
        service = rack.child("corpus")
        # The model loads first, so that neither size is charged for it.
        tree.write({"docs/first.md": "A first record."})
        wait_for_embeddings(rack)
        tree.write(records)
        time.sleep(SETTLE_S)
        memory = []

        def watch():
            time.sleep(0.5)
            memory.append(sum(each.memory_info().rss for each in (service, *service.children())))

        words = seconds_taken(lambda: files_found(rack, "first"))
        vectors = seconds_taken(lambda: wait_for_embeddings(rack, watch))
        report(f"{count:,} documents: the first call, which indexes words", words, "s")
        report(f"{count:,} documents: embedding in the background", vectors, "s")

        query, edits = itertools.cycle(queries), itertools.count()

        def edit_and_search():
            word = f"edit{next(edits)}"
            tree.write({"docs/first.md": f"A record of {word}."})
            assert files_found(rack, word)[0] == "docs/first.md"

        busy = sum(service.cpu_times()[:2])
        for each in queries:
            files_found(rack, each)
        busy = (sum(service.cpu_times()[:2]) - busy) / len(queries) * 1000
        warm, edited = medians_ms(
            lambda: files_found(rack, next(query)), edit_and_search, rounds=50
        )
        watch()
        report(f"{count:,} documents: a warm query", warm, "ms", under=100)
        report(f"{count:,} documents: the service's processor time for it", busy, "ms")
        report(f"{count:,} documents: a query just after an edit", edited, "ms")
        report(
            f"{count:,} documents: most memory, with the worker", max(memory) / 1e6, "MB", under=500
        )
    return words, vectors


def _accuracy(folder):
    tree = Checkout(folder / "records")
    for name, env in (("FTS5 alone", {"BACKLINE_EMBEDDING_MODEL": "none"}), ("hybrid", {})):
        with running_rack(folder / name, "--tree", tree.root, services="corpus", env=env) as rack:
            found = places(rack, tree) if env else places(rack, tree, wait_for_embeddings)
        for part in (None, "tuning", "held-out"):
            first, top_three = percentages(found, part)
            which = f"{name}, {part or f'all {len(QUESTIONS)}'} questions"
            report(f"{which}: right record first", first, "%", at_least=None if env else 75)
            report(f"{which}: in the top three", top_three, "%", at_least=None if env else 90)
