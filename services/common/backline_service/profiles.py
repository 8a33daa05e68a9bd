"""The sets of tools that an endpoint can offer. Each tool's proto names the ones it is in."""

from enum import StrEnum


class Profile(StrEnum):
    ALL = "all"
    STUDIO = "studio"
    LIVE = "live"
    DEV = "dev"
