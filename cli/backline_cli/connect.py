"""Configurations for MCP clients.

They hold whole paths, because a chat client starts its servers with almost no environment and in a
folder of its own choosing.
"""

import getpass
import json
import os
import shlex
import shutil
import sys
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from backline_cli.options import Options
from backline_cli.remote import endpoint, token_for
from backline_service.addresses import DEFAULT_HOST, DEFAULT_PORT, REPLY_LIMIT_KEY, mcp_url
from backline_service.errors import InvalidArgument
from backline_service.profiles import Profile
from backline_service.rack_state import published_url

NAME = "backline"
# Claude Code drops a reply of 25,000 tokens, and Codex cuts one of about 40,000 characters.
REPLY_LIMIT = 32_000
START_WAIT_S = 60
SYSTEM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin")
# Programs that services look for on PATH.
PROGRAMS = ("node", "npm", "chromium")
_ONLY_FOR_HTTP = {f"BACKLINE_{name}" for name in ("HOST", "PORT", "TOKEN", "READ_TOKEN", "NO_AUTH")}


class McpClient(StrEnum):
    CLAUDE_CODE = "claude-code"
    CLAUDE_DESKTOP = "claude-desktop"
    CURSOR = "cursor"
    VSCODE = "vscode"
    CODEX = "codex"
    GEMINI = "gemini"
    OPENCODE = "opencode"
    # A browser on the music stand, which gets a link and no configuration.
    STAGE = "stage"


WHERE_IT_GOES = {
    McpClient.CLAUDE_CODE: "Run this once:",
    McpClient.CLAUDE_DESKTOP: "Add this to claude_desktop_config.json (Settings, Developer):",
    McpClient.CURSOR: "Add this to ~/.cursor/mcp.json:",
    McpClient.VSCODE: "Add this to mcp.json (the command MCP: Open User Configuration):",
    McpClient.CODEX: "Add this to ~/.codex/config.toml:",
    McpClient.GEMINI: "Add this to ~/.gemini/settings.json:",
    McpClient.OPENCODE: "Add this to ~/.config/opencode/opencode.json:",
}
SERVERS_KEY = dict.fromkeys(McpClient, "mcpServers") | {
    McpClient.VSCODE: "servers",
    McpClient.CODEX: "mcp_servers",
    McpClient.OPENCODE: "mcp",
}
# Those with a window of their own, which beside WSL are Windows programs.
DESKTOP_CLIENTS = (McpClient.CLAUDE_DESKTOP, McpClient.CURSOR, McpClient.VSCODE)


@dataclass(frozen=True)
class Connection:
    """A client's entry for Backline, in that client's own words."""

    client: McpClient
    entry: dict[str, Any]
    on_windows: bool
    # What its user should know of the choices that were made for them.
    notes: list[str]

    def printed(self) -> str:
        if self.client is McpClient.CLAUDE_CODE:
            command = ["claude", "mcp", "add-json", "--scope", "user", NAME]
            return shlex.join([*command, json.dumps(self.entry, ensure_ascii=False)])
        key = SERVERS_KEY[self.client]
        if self.client is McpClient.CODEX:
            return "\n".join([f"[{key}.{NAME}]", *_toml_rows(self.entry)])
        return json.dumps({key: {NAME: self.entry}}, indent=2, ensure_ascii=False)


def configuration(client: McpClient, options: Options, *, http: bool, read_only: bool) -> str:
    return connection_for(client, options, http=http, read_only=read_only).printed()


def connection_for(
    client: McpClient, options: Options, *, http: bool, read_only: bool, windows: bool | None = None
) -> Connection:
    if read_only and options.no_auth:
        raise InvalidArgument("With --no-auth every client can write, so none is read-only.")
    distribution = os.environ.get("WSL_DISTRO_NAME")
    if windows and not distribution:
        raise InvalidArgument("--windows is for a rack that runs in WSL, and this is not WSL.")
    on_windows = bool(distribution) and (client in DESKTOP_CLIENTS if windows is None else windows)
    notes = ["This is for Windows. --no-windows is for a client inside WSL."] if on_windows else []
    url = options.url or ""
    if options.reply_limit is None and REPLY_LIMIT_KEY not in url:
        options = replace(options, reply_limit=REPLY_LIMIT)
    if client is McpClient.CURSOR and not options.profile and "/mcp/" not in url.rstrip("/"):
        options = replace(options, profile=Profile.STUDIO)
        notes.append(
            "Cursor stops at 40 tools, so it gets the studio's. For the stage: --profile live"
        )
    server = _server(client, options, http=http, read_only=read_only)
    if on_windows and "command" in server:
        server = _through_wsl(server, str(distribution))
    return Connection(client, _entry(client, server), bool(on_windows), notes)


def claude_code_settings() -> dict[str, Any]:
    """Without these it begins before the rack has started, and asks before every call."""
    # Imported here, since protobuf would slow the start of every other command.
    from backline_cli.approvals import unasked_patterns

    wait_ms = str(START_WAIT_S * 1000)
    return {
        "env": {"MCP_CONNECTION_NONBLOCKING": "0", "MCP_CONNECT_TIMEOUT_MS": wait_ms},
        "permissions": {"allow": [f"mcp__{NAME}__{each}" for each in unasked_patterns()]},
    }


def _server(client: McpClient, options: Options, *, http: bool, read_only: bool) -> dict[str, Any]:
    if not http and os.environ.get("BACKLINE_CONTAINER"):
        # The container has the rest of its settings.
        own = Options(profile=options.profile, reply_limit=options.reply_limit)
        return _stdio_server(own.variables())
    if not http:
        return _stdio_server(_local_rack_variables(options))
    token = None if options.no_auth else token_for(options, read_only=read_only)
    if client is McpClient.CLAUDE_DESKTOP:
        # It can only start a program, so it gets one that relays.
        relay = Options(url=_url(options), token=token, ca_file=options.ca_file)
        return _stdio_server(relay.variables())
    headers = {"headers": {"Authorization": f"Bearer {token}"}} if token else {}
    return {"url": _url(options), **headers}


def _entry(client: McpClient, server: dict[str, Any]) -> dict[str, Any]:
    def renamed(**names: str) -> dict[str, Any]:
        return {names.get(key, key): value for key, value in server.items()}

    http = "url" in server
    match client:
        case McpClient.CLAUDE_CODE | McpClient.VSCODE:
            return {"type": "http" if http else "stdio", **server}
        case McpClient.CODEX:
            from backline_cli.approvals import unasked_despite_their_hints

            # It waits only for a required server, and will not start without one: not for HTTP.
            waiting = {} if http else {"required": True, "startup_timeout_sec": START_WAIT_S}
            tools = {name: {"approval_mode": "approve"} for name in unasked_despite_their_hints()}
            return {**renamed(headers="http_headers"), **waiting, "tools": tools}
        case McpClient.GEMINI:
            return renamed(url="httpUrl")
        case McpClient.OPENCODE if http:
            return {"type": "remote", **server, "oauth": False, "timeout": START_WAIT_S * 1000}
        case McpClient.OPENCODE:
            command, variables = [server["command"], *server["args"]], server.get("env", {})
            local = {"type": "local", "command": command, "environment": variables}
            return {**local, "timeout": START_WAIT_S * 1000}
        case _:
            return server


def _through_wsl(server: dict[str, Any], distribution: str) -> dict[str, Any]:
    """Variables do not cross from Windows, so they are arguments."""
    variables = [f"{name}={value}" for name, value in server.get("env", {}).items()]
    inside = ["/usr/bin/env", *variables, server["command"], *server["args"]]
    arguments = ["-d", distribution, "-u", getpass.getuser(), "-e", *inside]
    return {"command": "wsl.exe", "args": arguments}


def _stdio_server(variables: dict[str, str]) -> dict[str, Any]:
    if container := os.environ.get("BACKLINE_CONTAINER"):
        passed = [f"--env={name}={value}" for name, value in variables.items()]
        arguments = ["exec", "-i", *passed, container, "backline", "stdio"]
        return {"command": "docker", "args": arguments}
    return {
        "command": sys.executable,
        "args": ["-P", "-m", "backline_cli", "stdio"],
        "env": variables,
    }


def _local_rack_variables(options: Options) -> dict[str, str]:
    """The options, and the services' own settings from this shell."""
    ours = {
        name: value
        for name, value in sorted((os.environ | options.variables()).items())
        if name.startswith(("BACKLINE_", "OPENMIXER_")) and name not in _ONLY_FOR_HTTP
    }
    found = [str(Path(path).parent) for program in PROGRAMS if (path := shutil.which(program))]
    search_path = os.pathsep.join(dict.fromkeys([*found, *SYSTEM_FOLDERS]))
    return {**ours, "BACKLINE_WORKSPACE": str(options.open_workspace().root), "PATH": search_path}


def _url(options: Options) -> str:
    if options.url:
        return endpoint(options.url, options)
    base = mcp_url(options.host or DEFAULT_HOST, options.port or DEFAULT_PORT)
    if public := os.environ.get("BACKLINE_PUBLIC_URL"):
        base = f"{public.rstrip('/').removesuffix('/mcp')}/mcp"
    elif not options.host and not options.port:
        base = published_url(options.open_workspace()) or base
    return endpoint(base, options)


def _toml_rows(entry: dict[str, Any]) -> list[str]:
    rows = {key: value for key, value in entry.items() if key != "tools"}
    rows |= {f"tools.{name}": settings for name, settings in entry["tools"].items()}
    return [f"{key} = {_toml(value)}" for key, value in rows.items()]


def _toml(value: object) -> str:
    """JSON's strings and lists are valid TOML; its objects are not."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(entry)}" for key, entry in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
