"""Links that sign in once, the grants that they give, and the limit on guessing."""

import re
import shlex
import time

import pytest
from mcp import MCPError

from backline_gateway import grants
from backline_gateway.grants import Grants, Kind, Scope
from tests.support.rack import backline, running_rack
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def redeem(rack, link):
    return rack.http(link.partition("#link=")[2]).post("/api/session")


def signed_in(rack, scope):
    link = rack.http().post("/api/links", json={"scope": scope}).json()["url"]
    return redeem(rack, link).json()["token"]


def test_the_banner_s_link_signs_in_once_and_the_grant_outlives_a_restart(tmp_path):
    workspace = tmp_path / "my songs"
    with running_rack(workspace, services="none") as rack:
        hint = eventually(lambda: re.search(r"Token: `backline (.*)` prints", rack.log()))[1]
        printed = backline(*shlex.split(hint), workspace=tmp_path / "another").stdout
        assert printed.strip() == rack.token
        link = re.search(r"http\S+#link=\S+", rack.log())[0]
        assert rack.http(link.partition("=")[2]).get("/api/status").status_code == 401
        token = redeem(rack, link).json()["token"]
        assert redeem(rack, link).status_code == 401
    assert token not in (workspace / ".backline/access/grants.json").read_text()

    with running_rack(workspace, services="none") as rack:
        assert rack.http(token).get("/api/status").json()["read_only"] is False
        (line,) = backline("grants", workspace=workspace).stdout.splitlines()
        left = backline("grants", "--revoke", line.split()[0], workspace=workspace).stdout
        assert left == "Nobody is signed in.\n"
        assert rack.http(token).get("/api/status").status_code == 401


def test_a_reader_cannot_raise_or_list_anyone(rack):
    link = backline("link", "--read-only", workspace=rack.workspace).stdout.strip()
    reader = rack.http(redeem(rack, link).json()["token"])
    assert reader.get("/api/status").json()["read_only"] is True
    assert rack.http(reader.post("/api/session").json()["token"]).put("/files/x").status_code == 403
    assert reader.post("/api/links", json={"scope": "full"}).status_code == 403
    assert reader.get("/api/grants").status_code == 403
    assert reader.post("/api/tools/fog_burst", json={}).json()["error"]["code"] == "not_found"
    reader.delete("/api/session")
    assert reader.get("/api/status").status_code == 401


def test_the_stage_s_token_runs_its_tools_and_nothing_else(rack):
    (rack.workspace / "private.txt").write_text("lyrics")
    token = signed_in(rack, "stage")
    stage = rack.http(token)
    assert stage.post("/api/tools/fog_echo", json={"density": 3}).json()["density"] == 3
    assert "stage's token" in stage.post("/api/tools/fog_burst", json={}).json()["error"]["message"]
    for path in ("/api/status", "/api/audio", "/api/grants", "/files/private.txt", "/metrics"):
        assert stage.get(path).status_code == 403
    with rack.agent(token=token) as agent:
        assert "fog_echo" in agent.tools() and not {"fog_burst", "rack_files"} & set(agent.tools())
        assert agent.ask("list_resources").resources == []
        with pytest.raises(MCPError, match="reads no files"):
            agent.ask("read_resource", "backline://files/private.txt")


def test_guessing_is_slowed_without_locking_a_long_token_out(tmp_path):
    variables = {"BACKLINE_READ_TOKEN": "short"}
    with running_rack(tmp_path / "w", services="none", env=variables) as rack:

        def status(token, **headers):
            return rack.http(token).get("/metrics", headers=headers).status_code

        assert {status("a stale client's") for _ in range(12)} == {401}
        assert status("short") == 200
        assert [status(f"guess {count}") for count in range(10)] == [401] * 9 + [429]
        assert (status("short"), status(rack.token)) == (429, 200)
        assert status("short", **{"X-Forwarded-For": "127.0.0.2"}) == 200


def test_a_grant_ends_with_its_token_and_a_link_with_time(tmp_path, monkeypatch):
    path = tmp_path / "grants.json"
    store = Grants(path, "owner", "reader")
    tokens = [store.give(Kind.BROWSER, scope, "")[1] for scope in (Scope.FULL, Scope.READ)]

    def opened(*rack_tokens):
        return [bool(Grants(path, *rack_tokens).opened_by(token)) for token in tokens]

    assert opened("owner", "reader") == [True, True]
    assert opened("owner", "new") == [True, False]
    assert opened("new", "reader") == [False, False]
    code = store.give(Kind.LINK, Scope.FULL, "")[1]
    later = time.time() + grants.LINK_LIFETIME_S + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert store.opened_by(code) is None and store.opened_by(tokens[0])
