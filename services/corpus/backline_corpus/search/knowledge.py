"""The knowledge server: an MCP server, over Streamable HTTP, that may index this tree."""

import asyncio
import json
import re
from typing import Any

from mcp import Client
from mcp.client.oauth import BearerAuth

from backline_corpus.settings import CorpusSettings
from backline_corpus.tree import encodable

MAX_HITS = 200
_LIMIT_NAMES = ("limit", "top_k", "k", "max_results", "n_results")


class ServerError(Exception):
    """Why the server gave no hits. Its text completes a sentence that starts with the address."""


async def ask(
    settings: CorpusSettings, source: str, query: str, limit: int
) -> list[tuple[str, str]]:
    """The server's hits, best first, each a file and a text."""
    url = (settings.knowledge_mcp or "").strip()
    if not url.lower().startswith(("http://", "https://")):
        raise ServerError("is not an http or https address")
    auth = BearerAuth(settings.knowledge_token) if settings.knowledge_token else None
    try:
        async with (
            asyncio.timeout(settings.knowledge_timeout_s),
            Client(url, auth=auth, validate_tool_results=False) as client,
        ):
            return await _search(client, settings, source, query, limit)
    except Exception as error:  # Whatever another program does, the local search still answers.
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        if isinstance(cause, ServerError):
            raise cause from None
        if isinstance(cause, TimeoutError):
            raise ServerError(f"did not answer in {settings.knowledge_timeout_s:g} s") from None
        detail = str(cause).replace(url, "it")[:200] or type(cause).__name__
        raise ServerError(f"could not be reached as an MCP server: {detail}") from None


async def _search(
    client: Client, settings: CorpusSettings, source: str, query: str, limit: int
) -> list[tuple[str, str]]:
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    for name, variable in (
        (settings.knowledge_sources_tool, "BACKLINE_KNOWLEDGE_SOURCES_TOOL"),
        (settings.knowledge_search_tool, "BACKLINE_KNOWLEDGE_SEARCH_TOOL"),
    ):
        if name not in tools:
            offered = ", ".join(tools)[:200] or "nothing"
            raise ServerError(f"has no tool {name!r}. It offers {offered}; set {variable}")

    listed = await _entries(client, settings.knowledge_sources_tool, {})
    names = [
        encodable(each) if isinstance(each, str) else _text(each, "name", "id") for each in listed
    ]
    ours = next((name for name in names if _is_source(name, source)), None)
    if ours is None:
        raise ServerError(f"does not index {source!r}, only: {', '.join(names)[:200] or 'nothing'}")

    accepted = tools[settings.knowledge_search_tool].input_schema.get("properties", {})
    optional = {"source": ours} | dict.fromkeys(_LIMIT_NAMES, limit)
    arguments = {"query": query} | {key: optional[key] for key in optional if key in accepted}
    entries = await _entries(client, settings.knowledge_search_tool, arguments)
    hits = [
        (_text(each, "file", "path")[:1000], _text(each, "text", "content", "snippet")[:10_000])
        for each in entries[:MAX_HITS]
        if _is_source(_text(each, "source") or source, source)
    ]
    if not all(file and text for file, text in hits):
        raise ServerError("gave hits without a file and a text")
    return hits


async def _entries(client: Client, tool: str, arguments: dict[str, Any]) -> list[Any]:
    """The list in a result: structured or as JSON text, bare or under a key."""
    result = await client.call_tool(tool, arguments)
    texts = [block.text for block in result.content if block.type == "text"]
    if result.is_error:
        raise ServerError(f"failed in {tool}: {' '.join(texts)[:200]}")
    value: Any = result.structured_content
    try:
        # The SDK wraps a tool's text as {"result": text}.
        if value is None or (isinstance(value, dict) and isinstance(value.get("result"), str)):
            value = json.loads(texts[0]) if len(texts) == 1 else list(map(json.loads, texts))
    except ValueError:
        value = None
    if isinstance(value, dict):
        value = next((each for each in value.values() if isinstance(each, list)), [value])
    if not isinstance(value, list):
        raise ServerError(f"answered {tool} with something other than a JSON list")
    return value


def _text(entry: object, *keys: str) -> str:
    values = [entry.get(key) for key in keys] if isinstance(entry, dict) else []
    return next((encodable(value) for value in values if isinstance(value, str)), "")


def _is_source(name: str, source: str) -> bool:
    """A source may be listed as `desk`, `studio/desk` or a URL that ends in `desk.git`."""
    bare = re.sub(r"(\.git)?/?$", "", name.strip().lower())
    return f"/{bare}".endswith(f"/{source.lower()}")
