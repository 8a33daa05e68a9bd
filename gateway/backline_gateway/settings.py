"""The gateway's own settings."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import FilePath, PositiveInt, field_validator
from pydantic_settings import NoDecode

from backline_service.addresses import DEFAULT_HOST, DEFAULT_PORT
from backline_service.profiles import Profile
from backline_service.settings import RackSettings


class GatewaySettings(RackSettings):
    host: str = DEFAULT_HOST
    port: int = DEFAULT_PORT
    token: str | None = None
    read_token: str | None = None
    no_auth: bool = False
    profile: Profile = Profile.ALL
    # Names, besides loopback and `host`, that clients may use to reach the gateway.
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = ()

    # What clients type to reach the gateway, where a proxy or a certificate decides that.
    public_url: str | None = None
    tls_cert: FilePath | None = None
    # Not needed if the certificate's file holds the key.
    tls_key: FilePath | None = None
    # The container that the gateway runs in, for the hints that it prints.
    container: str | None = None
    max_upload_mb: PositiveInt = 4096
    link_lifetime_s: PositiveInt = 3600

    @field_validator("public_url")
    @classmethod
    def _base_url(cls, value: str | None) -> str | None:
        if value and not (value.startswith(("http://", "https://")) and urlsplit(value).hostname):
            raise ValueError("it must be a URL such as https://studio.example")
        return value and value.rstrip("/").removesuffix("/mcp")

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split_hosts(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        return [urlsplit(entry).netloc or entry for entry in value.replace(",", " ").split()]
