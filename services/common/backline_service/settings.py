"""Settings that every process of the rack reads once, from `BACKLINE_*` variables."""

import os
from pathlib import Path
from typing import Annotated, Self

from pydantic import FilePath, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from backline_service.addresses import parse_backends, parse_reply_limit
from backline_service.rack_state import stored_secret
from backline_service.workspace import DEFAULT_WORKSPACE, Workspace


class RackSettings(BaseSettings):
    """A process with settings of its own subclasses this."""

    model_config = SettingsConfigDict(env_prefix="BACKLINE_", env_ignore_empty=True)

    workspace: Path = DEFAULT_WORKSPACE
    allow: Annotated[list[Path], NoDecode] = []
    simulate: bool = False
    # The most characters in a tool's reply, for a connection that names no limit. 0 is none.
    reply_limit: int = 0
    # The secret that backends demand of the gateway and of each other.
    service_token: str | None = None
    # Holds that secret when it is not given. It is made if it is missing.
    service_token_file: Path | None = None
    # Where a backend serves: `host:port`, `tls://host:port` or `unix:PATH`.
    listen: str | None = None
    # A second, plain address for the container's health check.
    health_listen: str | None = None
    # What a backend that listens at `tls://` presents, and whom its clients trust for that.
    service_tls_cert: FilePath | None = None
    service_tls_key: FilePath | None = None
    service_ca_file: FilePath | None = None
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

    @field_validator("reply_limit", mode="before")
    @classmethod
    def _read_reply_limit(cls, value: object) -> int:
        return parse_reply_limit(str(value))

    @model_validator(mode="after")
    def _read_service_token(self) -> Self:
        if self.service_token_file and not self.service_token:
            self.service_token = stored_secret(self.service_token_file)
        return self

    def open_workspace(self) -> Workspace:
        return Workspace(self.workspace, self.allow)


def explain(error: ValidationError) -> str:
    """A line for each variable that is wrong."""
    return "\n".join(
        f"BACKLINE_{str(fault['loc'][0]).upper()}: {fault['msg']}" if fault["loc"] else fault["msg"]
        for fault in error.errors()
    )
