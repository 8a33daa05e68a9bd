"""The real Claude Code and Codex make a song, set up from what `backline connect` prints."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from backline_cli.connect import REPLY_LIMIT
from tests.support.isolation import ISOLATED, can_isolate
from tests.support.rack import REPOSITORY

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not can_isolate(), reason="needs network namespaces"),
]


def content_of(result):
    """A client may put words of its own around it."""
    (line,) = re.findall(r"^\{.*\}$", result["text"], re.MULTILINE)
    return json.loads(line)


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_a_scripted_song(client, transport, tmp_path):
    command = [
        *ISOLATED,
        sys.executable,
        "-m",
        "tests.clients.session",
        client,
        transport,
        tmp_path,
    ]
    session = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert session.returncode == 0, session.stdout + session.stderr
    seen = json.loads((tmp_path / "seen.json").read_text())
    _, _, _, mixed, drawn, mistaken, *pages, rendered, moved, status = seen["results"]

    first_turn = json.dumps(seen["first_request"])
    assert "Backline makes songs in a DAW" in first_turn and "mixing desk" in first_turn
    assert content_of(mixed)["tracks"][0]["db"] == -6
    (picture,) = drawn["pictures"]
    assert "iVBORw0KGgo" in json.dumps(picture)
    assert content_of(mistaken)["error"]["nearest"][0] == "Low"

    assert len(pages) > 1 and "limited" in content_of(pages[0])
    assert max(len(page["text"]) for page in pages) < REPLY_LIMIT + 100
    parts = [part for page in pages for part in content_of(page)["parts"]]
    notes = [(part["target"], event["at"]) for part in parts for event in part["events"]]
    assert len(notes) == len(set(notes)) == 2 * 16 * 16

    audio, _ = soundfile.read(tmp_path / "my songs" / content_of(rendered)["outputs"][0]["path"])
    assert np.abs(audio).max() > 0.01
    # With nobody there to approve it, the desk's move never reached the rack.
    assert re.search("permission|approval", moved["text"])
    written = {write["tool"] for write in content_of(status)["writes"]}
    assert "daw_render" in written and "console_set" not in written
