"""Choosing who answers a search: the knowledge server if it can, and otherwise the tree."""

import asyncio
import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from backline_corpus.repository import RepositoryView
from backline_corpus.search.local import LocalSearch, SearchResult
from backline_corpus.settings import CorpusSettings
from backline_corpus.tree import Tree


def _documents(reading: RepositoryView) -> list[str]:
    if others := reading.contents.in_other_markup:
        reading.notices.append(
            f"Only Markdown is searched, which leaves out {len(others)}, such as {others[0]}."
        )
    return reading.contents.documents


class Rulings:
    def __init__(self, settings: CorpusSettings, tree: Tree, cache: Path | None) -> None:
        self._settings = settings
        self.local = LocalSearch(tree, cache, settings.embedding_model)

    async def search(
        self, reading: RepositoryView, query: str, limit: int
    ) -> tuple[SearchResult, str]:
        """What was found, and why the knowledge server, if there is one, did not find it."""
        files = await asyncio.to_thread(_documents, reading)
        fallback = ""
        if url := self._settings.knowledge_mcp:
            # An address may carry a password or a key.
            address = re.sub(r"(?<=//)[^/]*@|[?#].*", "", url.strip())
            # The MCP client takes most of a second to import.
            await asyncio.to_thread(import_module, "backline_corpus.search.knowledge")
            from backline_corpus.search.knowledge import ServerError, ask

            try:
                hits = await ask(self._settings, reading.contents.layout.source, query, limit)
                found = await asyncio.to_thread(
                    self.local.confirm, files, hits, limit, reading.skipped
                )
                if found.rulings:
                    searched = f"{self._settings.knowledge_search_tool} at {address}"
                    return replace(found, searched=searched), ""
                fallback = f"{address} found nothing{' that the tree still holds' * bool(hits)}."
            except ServerError as reason:
                fallback = f"{address} {reason}."
        found = await asyncio.to_thread(self.local.search, files, query, limit, reading.skipped)
        return found, fallback
