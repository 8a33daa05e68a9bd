"""Settings that every process of the rack reads once, from `BACKLINE_*` variables."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from backline_service.addresses import parse_backends
from backline_service.workspace import DEFAULT_WORKSPACE, Workspace


class RackSettings(BaseSettings):
    """A process with settings of its own subclasses this."""

    model_config = SettingsConfigDict(env_prefix="BACKLINE_", env_ignore_empty=True)

    workspace: Path = DEFAULT_WORKSPACE
    allow: Annotated[list[Path], NoDecode] = []
    simulate: bool = False
    # The secret that backends demand of the gateway and of each other.
    service_token: str | None = None
    # Where a backend serves: `host:port` or `unix:PATH`.
    listen: str | None = None
    # Backend addresses by name, written `name=address,name=address`.
    backends: Annotated[dict[str, str], NoDecode] = {}

    @field_validator("allow", mode="before")
    @classmethod
    def _split_folders(cls, value: object) -> object:
        return list(filter(None, value.split(os.pathsep))) if isinstance(value, str) else value

    @field_validator("backends", mode="before")
    @classmethod
    def _split_backends(cls, value: object) -> object:
        return parse_backends(value) if isinstance(value, str) else value

    def open_workspace(self) -> Workspace:
        return Workspace(self.workspace, self.allow)
