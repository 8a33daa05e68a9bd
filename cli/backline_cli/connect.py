"""Configurations for MCP clients.

They hold whole paths, because a chat client starts its servers with almost no environment and in a
folder of its own choosing.
"""

import json
import os
import shlex
import shutil
import sys
from enum import StrEnum
from pathlib import Path
from typing import Any

from backline_cli.options import Options
from backline_cli.remote import endpoint, token_for
from backline_service.addresses import DEFAULT_HOST, DEFAULT_PORT, mcp_url
from backline_service.errors import InvalidArgument
from backline_service.rack_state import published_url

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


WHERE_IT_GOES = {
    McpClient.CLAUDE_CODE: "Run this once:",
    McpClient.CLAUDE_DESKTOP: "Add this to claude_desktop_config.json (Settings, Developer):",
    McpClient.CURSOR: "Add this to ~/.cursor/mcp.json:",
    McpClient.VSCODE: "Add this to mcp.json (the command MCP: Open User Configuration):",
    McpClient.CODEX: "Add this to ~/.codex/config.toml:",
}


def configuration(client: McpClient, options: Options, *, http: bool, read_only: bool) -> str:
    if read_only and options.no_auth:
        raise InvalidArgument("With --no-auth every client can write, so none is read-only.")
    token = None if options.no_auth or not http else token_for(options, read_only=read_only)
    if not http and os.environ.get("BACKLINE_CONTAINER"):
        # The container has the rest of its settings.
        server = _stdio_server(Options(profile=options.profile).variables())
    elif not http:
        server = _stdio_server(_local_rack_variables(options))
    elif client is McpClient.CLAUDE_DESKTOP:
        # It can only start a program, so it gets one that relays.
        relay = Options(url=_url(options), token=token, ca_file=options.ca_file)
        server, http = _stdio_server(relay.variables()), False
    else:
        headers = {"headers": {"Authorization": f"Bearer {token}"}} if token else {}
        server = {"url": _url(options), **headers}
    typed = {"type": "http" if http else "stdio", **server}
    match client:
        case McpClient.CLAUDE_CODE:
            command = ["claude", "mcp", "add-json", "--scope", "user", "backline"]
            return shlex.join([*command, json.dumps(typed, ensure_ascii=False)])
        case McpClient.VSCODE:
            return json.dumps({"servers": {"backline": typed}}, indent=2, ensure_ascii=False)
        case McpClient.CODEX:
            keys = {"headers": "http_headers"}
            rows = [f"{keys.get(key, key)} = {_toml(value)}" for key, value in server.items()]
            return "\n".join(["[mcp_servers.backline]", *rows])
        case _:
            return json.dumps({"mcpServers": {"backline": server}}, indent=2, ensure_ascii=False)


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
        for name, value in sorted(os.environ.items())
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


def _toml(value: object) -> str:
    """JSON's strings and lists are valid TOML; its objects are not."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(entry)}" for key, entry in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
