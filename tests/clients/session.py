"""One client's session: `session CLIENT TRANSPORT FOLDER`, in a network namespace of its own.

The client is set up as its user would, from what `backline connect` prints. It has a clean
environment, a HOME of its own and no credentials. What its model saw goes to FOLDER/seen.json.
"""

import json
import os
import re
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

from tests.clients.stand_in import Conversation, model_api
from tests.support.rack import backline, running_rack

PACKAGES = Path(__file__).with_name("node_modules")
SERVICES = "opendaw,console"
PROMPT = "Make a song."


def song():
    yield "daw_project", {"action": "new", "name": "First"}
    yield "daw_tracks", {"items": [{"name": name, "sound": "keys"} for name in ("Low", "High")]}
    bar = "1|1 C3 1/16 D3 E3 F3 G3 A3 B3 C4 D4 C4 B3 A3 G3 F3 E3 D3"
    parts = [{"target": name, "notes": bar, "repeat": 16} for name in ("Low", "High")]
    yield "daw_notes_write", {"parts": parts}
    yield "daw_mix", {"items": [{"track": "Low", "db": -6}]}
    yield "daw_read", {"include": ["arrangement"]}
    yield "daw_mix", {"items": [{"track": "Lwo", "db": -3}]}
    read = yield "daw_notes_read", {"targets": ["Low", "High"], "format": "json"}
    while more := re.search(r'"more":"(\w+)"', read):
        read = yield "rack_files", {"more": more[1]}
    yield "daw_render", {"outputs": [{"name": "First", "range": "bars 1-1"}]}
    yield "console_set", {"moves": [{"strip": "Lead Vocal", "db": -33}]}
    yield "rack_status", {"writes": 20}


def claude_code(printed, home, api):
    program = next(PACKAGES.glob("@anthropic-ai/claude-code-*/claude"))
    variables = {
        "HOME": home,
        "PATH": f"{program.parent}:{os.defpath}",
        "ANTHROPIC_BASE_URL": api,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    subprocess.run(printed.stdout, shell=True, env=variables, cwd=home, check=True)
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/settings.json").write_text(printed.stderr.splitlines()[-1])
    return [program, "--print", PROMPT], variables


def codex(printed, home, api):
    model = f"""
model_provider = "stand_in"
check_for_update_on_startup = false
analytics.enabled = false
[model_providers.stand_in]
name = "Stand-in"
base_url = "{api}/v1"
"""
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(model + printed.stdout)
    program = next(PACKAGES.glob("@openai/codex-*/vendor/*/bin/codex"))
    return [program, "exec", "--skip-git-repo-check", PROMPT], {"HOME": home, "PATH": os.defpath}


def main(client, transport, folder):
    assert not subprocess.check_output(["ip", "route"]), "This must run without a network."
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    home, workspace = folder / "home", folder / "my songs"
    # The engine that set-up built, which cannot be fetched from here.
    (home / ".cache").mkdir(parents=True)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    for name in ("backline", "ms-playwright"):
        (home / ".cache" / name).symlink_to(cache / name)
    conversation = Conversation(song())
    http = transport == "http"
    rack = running_rack(workspace, "--simulate", services=SERVICES) if http else nullcontext()
    with rack, model_api(conversation) as api:
        options = ["--http"] if http else ["--simulate", "--services", SERVICES]
        printed = backline("connect", client, *options, workspace=workspace, check=True)
        command, variables = {"claude-code": claude_code, "codex": codex}[client](
            printed, home, api
        )
        subprocess.run(command, env=variables, cwd=home, stdin=subprocess.DEVNULL, check=True)
    seen = {"first_request": conversation.first_request, "results": conversation.results}
    (folder / "seen.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
