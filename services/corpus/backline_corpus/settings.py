"""The corpus service's variables."""

from pathlib import Path

from pydantic import Field

from backline_service.settings import RackSettings


class CorpusSettings(RackSettings):
    tree: Path | None = None
    # A name on the model hub, a folder, or `none`.
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    knowledge_mcp: str | None = Field(default=None, validation_alias="OPENMIXER_KNOWLEDGE_MCP")
    knowledge_token: str | None = None
    knowledge_search_tool: str = "search"
    knowledge_sources_tool: str = "list_sources"
    knowledge_timeout_s: float = Field(default=5, gt=0, le=25)
