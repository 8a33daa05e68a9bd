"""`backline connect --write`: where each client keeps its configuration, and changing it there."""

import codecs
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import tomlkit

from backline_cli import json_edit
from backline_cli.connect import NAME, SERVERS_KEY, Connection, McpClient, claude_code_settings
from backline_service.errors import InvalidArgument, Unavailable


def write_configuration(connection: Connection) -> Iterator[str]:
    """Says what it did. If one of the files cannot be understood, it changes none."""
    if os.environ.get("BACKLINE_CONTAINER"):
        raise InvalidArgument("A container cannot reach your client's files. Leave out --write.")
    client, path = connection.client, _servers_file(connection)
    if client is McpClient.CODEX:
        edits = [_Edit(path, lambda text: _with_table(text, connection.printed()))]
    else:
        key = (SERVERS_KEY[client], NAME)
        edits = [
            _Edit(path, lambda text: json_edit.with_value(text or "{}\n", key, connection.entry))
        ]
    if client is McpClient.CLAUDE_CODE:
        folder = _folder("CLAUDE_CONFIG_DIR", _home(connection) / ".claude", connection)
        edits.append(_Edit(folder / "settings.json", _with_claude_code_settings))
    return map(_Edit.save, edits)


class _Edit:
    def __init__(self, path: Path, change: Callable[[str], str]) -> None:
        # A link, as into a repository of dotfiles, stays one.
        self._path = path.resolve()
        self._old = self._path.read_bytes() if self._path.exists() else b""
        try:
            text = self._old.decode("utf-8-sig").replace("\r\n", "\n")
            changed = change(text if text.strip() else "")
        except (ValueError, RecursionError) as error:
            raise InvalidArgument(
                f"{path} cannot be understood, so nothing was changed: {error}. Correct it, or "
                "leave out --write and add the entry by hand."
            ) from None
        self._is_needed = changed != text
        if b"\r\n" in self._old:
            changed = changed.replace("\n", "\r\n")
        self._new = changed.encode(
            "utf-8-sig" if self._old.startswith(codecs.BOM_UTF8) else "utf-8"
        )

    def save(self) -> str:
        path, kept = self._path, ""
        if not self._is_needed:
            return f"{path} is already as it should be."
        path.parent.mkdir(parents=True, exist_ok=True)
        # Only its owner can read a temporary file, which suits a new one that holds a token.
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=path.name, delete=False) as draft:
            draft.write(self._new)
        if path.exists():
            backup = path.with_name(f"{path.name}.backup-{datetime.now():%Y%m%d-%H%M%S-%f}")
            shutil.copy2(path, backup)
            shutil.copymode(path, draft.name)
            kept = f" The old one is kept as {backup.name}."
        Path(draft.name).replace(path)
        return f"Wrote {path}.{kept}"


def _with_table(text: str, printed: str) -> str:
    document: Any = tomlkit.parse(text)
    ours: Any = tomlkit.parse(printed + "\n")
    servers = document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
    if not isinstance(servers, dict):
        raise ValueError("mcp_servers is not a table")
    wanted = ours.unwrap()["mcp_servers"][NAME]
    if document.unwrap()["mcp_servers"].get(NAME) == wanted:
        return text
    servers[NAME] = wanted
    changed = tomlkit.dumps(document)
    # TOML has many ways to write one table, and a file that came out wrong would stop Codex.
    expected = tomllib.loads(text)
    expected.setdefault("mcp_servers", {})[NAME] = wanted
    if tomllib.loads(changed) != expected:
        raise ValueError("its tables are laid out in an unusual way")
    return changed


def _with_claude_code_settings(text: str) -> str:
    """The user's own values and rules stay."""
    text, ours = text or "{}\n", claude_code_settings()
    try:
        theirs = json_edit.loads(text)
        variables = {k: v for k, v in ours["env"].items() if k not in theirs.get("env", {})}
        allowed = [*theirs.get("permissions", {}).get("allow", []), *ours["permissions"]["allow"]]
        allowed = list(dict.fromkeys(allowed))
    except (AttributeError, TypeError):
        raise ValueError("env or permissions is not what Claude Code expects") from None
    for name, value in variables.items():
        text = json_edit.with_value(text, ("env", name), value)
    return json_edit.with_value(text, ("permissions", "allow"), allowed)


def _servers_file(connection: Connection) -> Path:
    home = _home(connection)
    settings = applications = _folder("XDG_CONFIG_HOME", home / ".config", connection)
    if connection.on_windows:
        applications = _windows_folder("APPDATA")
    elif sys.platform == "darwin":
        applications = home / "Library/Application Support"
    commented = settings / "opencode/opencode.jsonc"
    return {
        McpClient.CLAUDE_CODE: _folder("CLAUDE_CONFIG_DIR", home, connection) / ".claude.json",
        McpClient.CLAUDE_DESKTOP: applications / "Claude/claude_desktop_config.json",
        McpClient.CURSOR: home / ".cursor/mcp.json",
        McpClient.VSCODE: applications / "Code/User/mcp.json",
        McpClient.CODEX: _folder("CODEX_HOME", home / ".codex", connection) / "config.toml",
        McpClient.GEMINI: _folder("GEMINI_CLI_HOME", home, connection) / ".gemini/settings.json",
        McpClient.OPENCODE: commented if commented.exists() else commented.with_suffix(".json"),
    }[connection.client]


def _home(connection: Connection) -> Path:
    return _windows_folder("USERPROFILE") if connection.on_windows else Path.home()


def _folder(variable: str, default: Path, connection: Connection) -> Path:
    given = None if connection.on_windows else os.environ.get(variable)
    return Path(given).expanduser() if given else default


def _windows_folder(variable: str) -> Path:
    def output(*command: str, encoding: str) -> str:
        run = subprocess.run(
            command, capture_output=True, encoding=encoding, check=True, timeout=30
        )
        return run.stdout.strip()

    try:
        folder = output("cmd.exe", "/u", "/c", f"echo %{variable}%", encoding="utf-16-le")
        return Path(output("wslpath", folder, encoding="utf-8"))
    except (OSError, subprocess.SubprocessError):
        raise Unavailable(
            "Windows did not say where its user's files are. Leave out --write, and add the "
            "entry by hand."
        ) from None
