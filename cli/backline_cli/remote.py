"""What --url and --token mean to a command that talks to a running rack."""

import os
from urllib.parse import parse_qsl, urlencode, urlsplit

from backline_cli.options import Options
from backline_service.addresses import REPLY_LIMIT_KEY, is_loopback
from backline_service.errors import InvalidArgument, quoted
from backline_service.rack_state import published_url


def endpoint(url: str, options: Options) -> str:
    """The MCP URL, for the chosen profile and reply limit. The page's address will do."""
    url, _, query = url.strip().partition("?")
    url = url.rstrip("/")
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InvalidArgument(f"{quoted(url)} is not a URL such as https://studio.local:8750/mcp.")
    if not parts.path:
        url += "/mcp"
    if options.profile and url.endswith("/mcp"):
        url += f"/{options.profile}"
    if options.reply_limit is not None:
        query = urlencode(dict(parse_qsl(query)) | {REPLY_LIMIT_KEY: options.reply_limit})
    return f"{url}?{query}" if query else url


def token_for(options: Options, *, read_only: bool = False) -> str:
    """This workspace's stored tokens open no other rack, and are never sent to one."""
    given = os.environ.get("BACKLINE_READ_TOKEN") if read_only else options.token
    if not given and options.url and not _is_here(options.url, options):
        if read_only:
            raise InvalidArgument(
                "For a remote rack, leave out --read-only and give its read-only token as --token. "
                "`backline token --read-only` prints it there."
            )
        raise InvalidArgument(
            "For a remote rack, give its token as --token or BACKLINE_TOKEN. "
            "`backline token` prints it there."
        )
    return options.bearer_token(read_only=read_only).strip()


def _is_here(url: str, options: Options) -> bool:
    host = urlsplit(endpoint(url, options)).hostname or ""
    own = published_url(options.open_workspace())
    return is_loopback(host) or (own is not None and host == urlsplit(own).hostname)
