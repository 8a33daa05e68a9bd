"""The gateway's own settings."""

from typing import Annotated

from pydantic import field_validator
from pydantic_settings import NoDecode

from backline_service.addresses import DEFAULT_HOST, DEFAULT_PORT
from backline_service.profiles import Profile
from backline_service.settings import RackSettings


class GatewaySettings(RackSettings):
    host: str = DEFAULT_HOST
    port: int = DEFAULT_PORT
    token: str | None = None
    no_auth: bool = False
    profile: Profile = Profile.ALL
    # Names, besides loopback and `host`, that clients may use to reach the gateway.
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = ()

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split_hosts(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value
