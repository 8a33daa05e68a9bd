"""Mode `rag`, and each way of falling back, against a real MCP server on loopback."""

import asyncio
import json
import socket
import threading
from types import SimpleNamespace

import pytest
import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.responses import PlainTextResponse

from backline_corpus.search.knowledge import ServerError, ask
from backline_corpus.settings import CorpusSettings
from tests.corpus.trees import Checkout, skipped
from tests.support.rack import running_rack
from tests.support.waiting import eventually

HIT = {"path": "/srv/desk/docs/power.md", "text": "## Backup\nA **battery** carries\nthe desk."}


@pytest.fixture(scope="module")
def knowledge():
    state, server = SimpleNamespace(), MCPServer("knowledge")

    @server.tool()
    def list_sources() -> list[str]:
        return state.sources

    @server.tool()
    async def search(query: str, top_k: int, source: str) -> str:
        state.asked.append((query, top_k, source))
        while state.hangs:
            await asyncio.sleep(0.05)
        if state.hits is None:
            raise RuntimeError("out of order")
        return state.hits if isinstance(state.hits, str) else json.dumps({"results": state.hits})

    mcp_app = server.streamable_http_app()

    async def app(scope, receive, send):
        allowed = scope["type"] != "http" or state.token in dict(scope["headers"]).values()
        await (mcp_app if allowed else PlainTextResponse("no", 401))(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        state.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        web = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=web.run, args=([listener],))
        thread.start()
        eventually(lambda: web.started)
        yield state
        web.should_exit = True
        thread.join()


@pytest.fixture(autouse=True)
def healthy(knowledge):
    vars(knowledge).update(
        sources=["desk-docs", "https://git.example/studio/Desk.git"],
        hits=[HIT],
        asked=[],
        hangs=False,
        token=b"Bearer open",
    )
    yield
    knowledge.hangs = False


@pytest.fixture(scope="module")
def rack(knowledge, tmp_path_factory):
    folder = tmp_path_factory.mktemp("knowledge")
    tree = Checkout(folder / "desk")
    tree.write(
        {
            "docs/power.md": "# Power\n\n## Backup\n\nA **battery** carries the desk.",
            "docs/generator.md": "# Generator\n\nStatus: superseded by power.md\n\nRun diesel.",
            "docs/local.md": "In a blackout, wait.",
            "docs/archive/old.md": "Light candles.",
        }
    )
    env = {
        "OPENMIXER_KNOWLEDGE_MCP": knowledge.url + "?key=secret",
        "BACKLINE_KNOWLEDGE_TOKEN": "open",
        "BACKLINE_KNOWLEDGE_TIMEOUT_S": 25,
        "BACKLINE_EMBEDDING_MODEL": "none",
    }
    with running_rack(folder / "work", "--tree", tree.root, services="corpus", env=env) as rack:
        yield rack


def fallback(rack):
    answer = rack.call("rulings_search", query="blackout")
    assert (answer["mode"], answer["results"][0]["file"]) == ("local", "docs/local.md")
    assert "secret" not in str(answer)
    return answer["fallback"]


def test_the_server_ranks_and_the_tree_supplies_the_text(rack, knowledge):
    knowledge.hits = [
        {"file": "docs/generator.md", "content": "Run diesel."},
        {"file": "docs/local.md", "text": "A ruling that was deleted."},
        {"file": "docs/archive/old.md", "text": "Light candles."},
        {"file": "docs/local.md", "text": "In a blackout, wait.", "source": "desk-docs"},
        HIT,
    ]
    answer = rack.call("rulings_search", query="blackout", limit=5)
    assert knowledge.asked == [("blackout", 5, "https://git.example/studio/Desk.git")]
    assert (answer["mode"], answer["searched"]) == ("rag", f"search at {knowledge.url}")
    power, generator = answer["results"]
    assert (power["line"], power["text"]) == (5, "A **battery** carries the desk.")
    assert generator["superseded_by"] == ["docs/power.md"]
    assert [file for file, _ in skipped(answer)] == ["docs/local.md", "docs/archive/old.md"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"hits": None}, "failed in search"),
        ({"hits": []}, "found nothing."),
        ({"hits": [{**HIT, "text": "Long since rewritten."}]}, "that the tree still holds"),
        ({"hits": "Here is some prose."}, "other than a JSON list"),
        ({"hits": [1, {"path": 2}]}, "without a file and a text"),
        ({"token": b"Bearer other"}, "could not be reached as an MCP server"),
    ],
)
def test_a_faulty_server_falls_back_until_it_recovers(rack, knowledge, fault, reason):
    before = dict(vars(knowledge))
    vars(knowledge).update(fault)
    assert reason in fallback(rack)
    vars(knowledge).update(before)
    assert rack.call("rulings_search", query="blackout")["mode"] == "rag"


def test_a_server_that_indexes_other_trees_is_not_sent_the_query(rack, knowledge):
    knowledge.sources = ["desk-docs", "frontdesk"]
    assert "does not index 'desk', only: desk-docs, frontdesk" in fallback(rack)
    assert knowledge.asked == []


def declined(url, **settings):
    settings = CorpusSettings(OPENMIXER_KNOWLEDGE_MCP=url, knowledge_token="open", **settings)
    with pytest.raises(ServerError) as refusal:
        asyncio.run(ask(settings, "desk", "blackout", 3))
    return str(refusal.value)


def test_a_server_that_hangs_or_lacks_the_tool_is_declined(knowledge):
    lacking = declined(knowledge.url, knowledge_search_tool="find", knowledge_timeout_s=25)
    assert "no tool 'find'. It offers list_sources, search" in lacking
    knowledge.hangs = True
    assert declined(knowledge.url, knowledge_timeout_s=0.5) == "did not answer in 0.5 s"


def test_an_address_where_nothing_listens_is_declined():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp"
        assert "could not be reached" in declined(url, knowledge_timeout_s=25)
    assert declined("knowledge") == "is not an http or https address"
