"""Configurations for MCP clients.

They hold whole paths, because a chat client starts its servers with almost no environment and in a
folder of its own choosing.
"""

import json
import os
import shlex
import shutil
import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from backline_cli.options import Options
from backline_service.addresses import DEFAULT_HOST, DEFAULT_PORT, mcp_url
from backline_service.errors import InvalidArgument
from backline_service.rack_state import published_url, stored_token

SYSTEM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin")
# Programs that services look for on PATH.
PROGRAMS = ("node", "npm", "chromium")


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


def configuration(client: McpClient, options: Options, *, http: bool) -> str:
    if http and client is McpClient.CLAUDE_DESKTOP:
        raise InvalidArgument("Claude Desktop starts local servers over stdio. Leave out --http.")
    server = _http_server(options) if http else _stdio_server(options)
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


def _stdio_server(options: Options) -> dict[str, Any]:
    root = options.open_workspace().root
    rack = replace(options, workspace=root, host=None, port=None, token=None, no_auth=False)
    found = [str(Path(path).parent) for program in PROGRAMS if (path := shutil.which(program))]
    search_path = os.pathsep.join(dict.fromkeys([*found, *SYSTEM_FOLDERS]))
    return {
        "command": sys.executable,
        "args": ["-P", "-m", "backline_cli", "stdio"],
        "env": {**rack.variables(), "PATH": search_path},
    }


def _http_server(options: Options) -> dict[str, Any]:
    workspace = options.open_workspace()
    local = mcp_url(options.host or DEFAULT_HOST, options.port or DEFAULT_PORT)
    base = local if options.host or options.port else published_url(workspace) or local
    url = options.url or (f"{base}/{options.profile}" if options.profile else base)
    if options.no_auth:
        return {"url": url}
    token = options.token or stored_token(workspace)
    return {"url": url, "headers": {"Authorization": f"Bearer {token}"}}


def _toml(value: object) -> str:
    """JSON's strings and lists are valid TOML; its objects are not."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(entry)}" for key, entry in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
