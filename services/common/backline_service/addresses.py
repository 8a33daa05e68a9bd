"""The addresses that the rack's processes listen on and reach each other by."""

import ipaddress
import re

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8750
# The parameter of an MCP URL's query that limits replies, and the least that leaves room for one.
REPLY_LIMIT_KEY = "reply_limit"
LEAST_REPLY_LIMIT = 4000
TLS_PREFIX = "tls://"
BACKEND_NAME = re.compile(r"[a-z][a-z0-9_]{0,19}")


def parse_backends(text: str) -> dict[str, str]:
    """Read `name=address,name=address`."""
    backends = {}
    for entry in filter(str.strip, text.split(",")):
        name, _, address = (part.strip() for part in entry.partition("="))
        if not BACKEND_NAME.fullmatch(name) or not address:
            raise ValueError(
                f"{entry.strip()!r} is not NAME=ADDRESS, such as stems=gpu-box:50051. "
                "A name is up to 20 lower-case letters, digits or underscores."
            )
        backends[name] = address
    return backends


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_local(address: str) -> bool:
    """Whether only this machine can reach a gRPC address."""
    return address.startswith("unix:") or is_loopback(address.rpartition(":")[0])


def mcp_url(host: str, port: int, scheme: str = "http") -> str:
    """The URL by which this machine reaches a gateway that listens on `host`."""
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"{scheme}://{url_host(reachable)}:{port}/mcp"


def url_host(host: str) -> str:
    return f"[{host}]" if host.count(":") > 1 and not host.startswith("[") else host


def parse_reply_limit(text: str) -> int:
    if not text.isdecimal() or len(text) > 12 or 0 < int(text) < LEAST_REPLY_LIMIT:
        raise ValueError(
            f"A reply limit is a number of characters from {LEAST_REPLY_LIMIT} up, or 0 for none."
        )
    return int(text)
