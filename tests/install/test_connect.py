"""`backline connect`: each client's entry, and writing it into files as their users keep them."""

import json
import os
import shlex
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from backline_cli import json_edit
from backline_cli.main import app
from tests.support.rack import clean_environment


@pytest.fixture
def connect(tmp_path, monkeypatch):
    def run(*arguments, status=0, **variables):
        own = {"HOME": str(tmp_path), "PATH": clean_environment()["PATH"]}
        monkeypatch.setattr(os, "environ", own | variables)
        workspace = ["--workspace", str(tmp_path / 'it\'s "mine" 🎸')]
        result = CliRunner().invoke(app, ["connect", *arguments, *workspace])
        assert result.exit_code == status, result.output
        return result

    return run


def test_every_clients_configuration_holds_the_same_server(connect, tmp_path):
    server = json.loads(connect("claude-desktop").stdout)["mcpServers"]["backline"]
    assert server["env"]["BACKLINE_WORKSPACE"] == str(tmp_path / 'it\'s "mine" 🎸')
    assert server["env"]["BACKLINE_REPLY_LIMIT"] == "32000"

    codex = tomllib.loads(connect("codex").stdout)["mcp_servers"]["backline"]
    assert codex.items() >= {**server, "required": True}.items()
    assert json.loads(connect("vscode").stdout)["servers"]["backline"] == {
        "type": "stdio",
        **server,
    }
    assert json.loads(connect("gemini").stdout)["mcpServers"]["backline"] == server
    local = json.loads(connect("opencode").stdout)["mcp"]["backline"]
    assert local["command"] == [server["command"], *server["args"]]
    assert local["environment"] == server["env"]


@pytest.mark.parametrize(
    ("client", "options", "url"),
    [
        (
            "Claude-Code",
            "--http --profile live",
            "http://127.0.0.1:8750/mcp/live?reply_limit=32000",
        ),
        ("cursor", "--http", "http://127.0.0.1:8750/mcp/studio?reply_limit=32000"),
        (
            "cursor",
            "--url https://a.example/mcp/live/",
            "https://a.example/mcp/live?reply_limit=32000",
        ),
        (
            "gemini",
            "--url https://a.example --reply-limit 0",
            "https://a.example/mcp?reply_limit=0",
        ),
        (
            "codex",
            "--url https://a.example/mcp?reply_limit=9000",
            "https://a.example/mcp?reply_limit=9000",
        ),
    ],
)
def test_a_url_has_the_profile_and_the_reply_limit(connect, client, options, url):
    printed = connect(client, *shlex.split(options), "--token", "abc").stdout

    assert f'"{url}"' in printed and '"Bearer abc"' in printed and "required" not in printed


def test_nothing_that_moves_a_device_or_removes_files_is_approved(connect):
    allowed = json.loads(connect("claude-code").stderr.splitlines()[-1])["permissions"]["allow"]
    approved = tomllib.loads(connect("codex").stdout)["mcp_servers"]["backline"]["tools"]

    names = {each.removeprefix("mcp__backline__") for each in allowed}
    assert {"daw_*", "split_stems", "console_get", "rack_job"} <= names
    assert {name for name in names if "*" in name} <= {"daw_*", "audio_*"}
    assert not names & {"console_set", "show_cue", "mainstage_select_patch", "rack_tidy"}
    assert "daw_render" in approved and all(name.startswith("daw_") for name in approved)


def test_writing_keeps_comments_line_ends_a_link_and_a_backup(connect, tmp_path):
    old = '\ufeff{\r\n  // mine, with a } in it\r\n  "mcpServers": {"other": {"url": "http://x/*é"},},\r\n}\r\n'
    kept, link = tmp_path / "dotfiles.json", tmp_path / ".gemini/settings.json"
    kept.write_bytes(old.encode())
    kept.chmod(0o640)
    link.parent.mkdir()
    link.symlink_to(kept)

    connect("gemini", "--write")
    again = connect("gemini", "--write")

    new = link.read_bytes().decode()
    servers = json_edit.loads(new[1:])["mcpServers"]
    assert servers == {
        "other": {"url": "http://x/*é"},
        **json.loads(connect("gemini").stdout)["mcpServers"],
    }
    assert new.startswith(old[:30]) and new.count("\n") == new.count("\r\n")
    assert link.is_symlink() and kept.stat().st_mode & 0o777 == 0o640
    (backup,) = tmp_path.glob("*.backup-*")
    assert backup.read_bytes() == old.encode() and "already" in again.stdout


@pytest.mark.parametrize(
    "old",
    [
        "",
        '# mine\nmodel = "m"',
        '# mine\n[mcp_servers.other]\ncommand = "x"\n[tui]\na = 1\n[mcp_servers.last]\nurl = "u"\n',
        '# mine\n[mcp_servers.backline]\nurl = "old"\n[tui]\n[mcp_servers.backline.env]\nB = "1"\n',
        '# mine\nmcp_servers = { other = { command = "x" } }\n',
    ],
)
def test_writing_codexs_table_keeps_the_rest(connect, tmp_path, old):
    path = tmp_path / "elsewhere/config.toml"
    path.parent.mkdir()
    path.write_text(old)

    connect("codex", "--write", CODEX_HOME=str(path.parent))

    expected = tomllib.loads(old)
    expected.setdefault("mcp_servers", {}).update(
        tomllib.loads(connect("codex").stdout)["mcp_servers"]
    )
    assert tomllib.loads(path.read_text()) == expected
    assert path.read_text().startswith(old[:6])


def test_claude_code_gets_its_server_and_its_settings_or_neither(connect, tmp_path):
    servers, own = tmp_path / ".claude.json", tmp_path / ".claude/settings.json"
    own.parent.mkdir()
    own.write_text('{"env": ')
    assert "nothing was changed" in connect("claude-code", "--write", status=1).stderr
    assert not servers.exists()

    own.write_text('{"env": {"MCP_CONNECT_TIMEOUT_MS": "9"}, "permissions": {"allow": ["Read"]}}')
    connect("claude-code", "--write", "--http")

    assert json.loads(servers.read_text())["mcpServers"]["backline"]["type"] == "http"
    assert servers.stat().st_mode & 0o777 == 0o600
    written = json.loads(own.read_text())
    assert written["env"] == {"MCP_CONNECT_TIMEOUT_MS": "9", "MCP_CONNECTION_NONBLOCKING": "0"}
    assert written["permissions"]["allow"][0] == "Read"
    assert "mcp__backline__daw_*" in written["permissions"]["allow"]


def test_beside_wsl_a_windows_client_starts_the_rack_through_wsl(connect, tmp_path):
    programs = {
        "cmd.exe": r"printf 'C:\\Users\\Zoë\r\n' | iconv -t UTF-16LE",
        "wslpath": rf"""[ "$1" = 'C:\Users\Zoë' ] && echo {tmp_path}/c""",
    }
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    wsl = {"WSL_DISTRO_NAME": "Ubuntu", "PATH": f"{tmp_path}:{os.defpath}", "LANG": "C.UTF-8"}

    connect("cursor", "--write", **wsl)

    server = json.loads((tmp_path / "c/.cursor/mcp.json").read_text())["mcpServers"]["backline"]
    inside = json.loads(connect("cursor", "--no-windows", **wsl).stdout)["mcpServers"]["backline"]
    variables = [f"{name}={value}" for name, value in inside["env"].items()]
    assert (server["command"], server["args"][:2]) == ("wsl.exe", ["-d", "Ubuntu"])
    assert server["args"][4:] == [
        "-e",
        "/usr/bin/env",
        *variables,
        inside["command"],
        *inside["args"],
    ]
    assert "wsl.exe" not in connect("codex", **wsl).stdout


texts = st.text('a/*"\\,}] é', max_size=6)
values = st.recursive(
    st.none() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=100, derandomize=True)
@given(st.dictionaries(texts, values), st.dictionaries(texts, values), texts, values)
def test_setting_a_value_changes_nothing_else(outer, inner, key, value):
    text = "/* { */ " + json.dumps(outer | {"servers": inner}, indent=1)

    changed = json_edit.with_value(text, ("servers", key), value)

    assert json_edit.loads(changed) == outer | {"servers": inner | {key: value}}
    assert changed.startswith("/* { */")
