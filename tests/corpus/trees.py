"""Repositories to ask about."""

import shutil
from textwrap import dedent

from tests.support.waiting import eventually


class Checkout:
    """A folder that a running rack answers about."""

    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            path.write_bytes(dedent(content).lstrip("\n").encode() if is_text else content)

    def clear(self):
        shutil.rmtree(self.root)
        self.root.mkdir()


def files_found(rack, query, **more):
    return [each["file"] for each in rack.call("rulings_search", query=query, **more)["results"]]


def skipped(answer):
    return {(each["file"], each.get("line")): each["reason"] for each in answer.get("skipped", [])}


def wait_for_embeddings(rack, pause=lambda: None):
    def embedded():
        pause()
        answer = rack.call("rulings_search", query="anything", limit=1)
        assert "unavailable" not in answer["searched"], answer["searched"]
        return answer["ranking"] == "hybrid" and "pending" not in answer

    eventually(embedded, "the embeddings", patience_s=600)
