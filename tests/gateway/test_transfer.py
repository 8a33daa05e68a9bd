"""Upload, download, signed links and resources."""

import base64
import http.client
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from urllib.parse import urlsplit

import pytest
from mcp import MCPError

from backline_gateway.file_links import FileLinks
from tests.support.rack import backline, running_rack
from tests.support.waiting import eventually

TAKE = os.urandom(1_500_000)


@pytest.fixture(scope="module")
def rack(tmp_path_factory, outside):
    workspace = tmp_path_factory.mktemp("transfer") / "workspace"
    limit = {"BACKLINE_MAX_UPLOAD_MB": 2}
    with running_rack(workspace, "--allow", outside, services="none", env=limit) as running:
        assert running.http().put("/files/takes/Été 1.wav", content=TAKE).status_code == 201
        yield running


def everything_in(rack):
    return {path for path in rack.workspace.rglob("*") if path.is_file()}


def link_to(rack, path):
    return rack.call("rack_files", path=path, links=True)["files"][0]["url"]


def test_a_file_comes_back_whole_or_by_range(rack):
    assert rack.http().get("/files/takes/Été 1.wav").content == TAKE
    part = rack.http().get("/files/takes/Été 1.wav", headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, TAKE[10:20])


def test_a_file_is_replaced_only_when_that_is_asked_for(rack):
    web = rack.http()
    assert web.put("/files/once.wav", content=b"first").status_code == 201
    assert web.put("/files/once.wav", content=b"second").status_code == 409
    assert web.get("/files/once.wav").content == b"first"
    assert web.put("/files/once.wav?overwrite=true", content=b"").json()["bytes"] == 0


def test_of_uploads_that_race_for_a_name_one_wins_and_is_kept(rack):
    web, start = rack.http(), Barrier(6)

    def upload(number):
        def content():
            yield bytes([number]) * 100_000
            start.wait(60)

        return web.put("/files/raced.wav", content=content()).status_code

    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(upload, range(6)))
    assert sorted(statuses) == [201] + [409] * 5
    assert set(web.get("/files/raced.wav").content) == {statuses.index(201)}


def test_push_learns_of_a_refusal_before_it_sends_the_file(rack, tmp_path):
    with (tmp_path / "session.wav").open("wb") as sparse:
        sparse.truncate(2**40)
    refused = backline("push", tmp_path / "session.wav", workspace=rack.workspace, timeout=40)
    assert refused.returncode == 1 and "at most 2 MiB" in refused.stderr


@pytest.mark.parametrize("announced", [True, False])
def test_an_oversized_upload_is_refused_and_leaves_nothing(rack, announced):
    before = everything_in(rack)
    content = TAKE * 2 if announced else iter([TAKE, TAKE])
    refused = rack.http().put("/files/big.wav", content=content)
    assert refused.status_code == 413 and "2 MiB" in refused.json()["error"]
    assert everything_in(rack) == before


def test_an_upload_that_is_cut_off_leaves_nothing(rack):
    before, url = everything_in(rack), urlsplit(rack.url)
    with socket.create_connection((url.hostname, url.port)) as line:
        head = f"PUT /files/cut.wav HTTP/1.1\r\nHost: {url.netloc}\r\nContent-Length: 999\r\n"
        line.sendall(f"{head}Authorization: Bearer {rack.token}\r\n\r\nhalf".encode())
        eventually(lambda: everything_in(rack) != before, "the upload to begin")
    eventually(lambda: everything_in(rack) == before, "the partial file to go")


@pytest.mark.parametrize("method", ["GET", "PUT"])
def test_nothing_outside_the_workspace_is_reached(rack, outside, method):
    (outside / "private.wav").write_bytes(b"private")
    (rack.workspace / f"out-{method}").symlink_to(outside)
    paths = ["../private.wav", "%2e%2e/x", f"out-{method}/private.wav", ".backline/token"]
    for path in [*paths, str(outside / "private.wav"), "a%00b"]:
        # httpx would tidy the dots away before sending.
        raw = http.client.HTTPConnection(urlsplit(rack.url).netloc)
        headers = {"Authorization": f"Bearer {rack.token}"}
        raw.request(method, f"/files/{path}?overwrite=1", b"x", headers)
        assert raw.getresponse().status == 400, path
    assert (outside / "private.wav").read_bytes() == b"private"


def test_files_need_a_token_and_uploads_the_full_one(rack):
    for token, statuses in {
        None: (401, 401),
        "wrong": (401, 401),
        rack.read_token: (200, 403),
    }.items():
        web = rack.http(token)
        got, put = web.get("/files/takes/Été 1.wav"), web.put("/files/new.wav", content=b"x")
        assert (got.status_code, put.status_code) == statuses
    foreign = rack.http().put(
        "/files/new.wav", content=b"x", headers={"Origin": "http://x.example"}
    )
    assert foreign.status_code == 403 and not (rack.workspace / "new.wav").exists()


def test_a_link_opens_its_own_file_for_reading_until_it_expires(rack, monkeypatch):
    link, visitor = link_to(rack, "takes/Été 1.wav"), rack.http(None)
    assert visitor.get(link).content == TAKE
    assert visitor.put(link + "&overwrite=1", content=b"x").status_code == 401
    for altered in (link.replace("1.wav", "2.wav"), link.replace("expires=", "expires=9")):
        assert visitor.get(altered).status_code == 401

    def signed(seconds_ago):
        then = time.time() - seconds_ago
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: then)
            return FileLinks(rack.token, 3600).url("", "takes/Été 1.wav")

    assert [visitor.get(signed(age)).status_code for age in (3000, 3700)] == [200, 401]


def test_a_page_is_served_as_bytes_that_cannot_run(rack):
    rack.http().put("/files/page.html", content=b"<script>alert(1)</script>")
    headers = rack.http().get("/files/page.html").headers
    assert headers["content-type"] == "application/octet-stream"
    assert headers["content-disposition"].startswith("attachment")


def test_files_are_resources_by_address_and_by_link(rack):
    rack.http().put("/files/a %23b.txt", content=b"notes")
    (listed,) = [each for each in rack.ask("list_resources").resources if each.name == "a #b.txt"]
    for uri in (listed.uri, link_to(rack, "a #b.txt")):
        assert base64.b64decode(rack.ask("read_resource", uri).contents[0].blob) == b"notes"
    for uri in ("backline://files/.backline/token", "backline://files/../x", "other:x"):
        with pytest.raises(MCPError):
            rack.ask("read_resource", uri)


def test_push_and_pull_carry_a_file_there_and_back(rack, tmp_path):
    (tmp_path / "Mix #1?.wav").write_bytes(TAKE)
    remote = {
        "env": {"BACKLINE_URL": rack.url, "BACKLINE_TOKEN": rack.token},
        "workspace": tmp_path,
    }
    pushed = backline("push", tmp_path / "Mix #1?.wav", **remote)
    assert pushed.stdout == "uploads/Mix #1?.wav\n"
    assert "exists" in backline("push", tmp_path / "Mix #1?.wav", **remote).stderr
    backline("pull", "uploads/Mix #1?.wav", "--to", tmp_path / "back", **remote)
    assert (tmp_path / "back/Mix #1?.wav").read_bytes() == TAKE
