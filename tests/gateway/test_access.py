"""The token, and the Host and Origin checks."""

import stat

import httpx
import pytest

from tests.support.rack import backline, running_rack

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


def ping(url, token=None, body=PING, **headers):
    headers["Accept"] = "application/json, text/event-stream"
    if token:
        headers["Authorization"] = f"Bearer {token}"
    return httpx.post(url, json=body, headers=headers, trust_env=False).status_code


def test_the_token_is_private(rack):
    assert stat.S_IMODE((rack.workspace / ".backline/token").stat().st_mode) == 0o600
    assert len(rack.token) >= 43
    assert rack.token not in rack.log()


@pytest.mark.parametrize("path", ["", "/", "/live", "/studio", "/dev", "/all"])
def test_every_endpoint_needs_the_token(rack, path):
    statuses = [ping(rack.url + path, token) for token in (rack.token, None, rack.token[:-1])]
    assert statuses == [200, 401, 401]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "studio.example", "Origin": "https://studio.example"}, 200),
        ({"Host": "daves-mac.local:8750", "Origin": "http://daves-mac.local:8750"}, 200),
        ({"Host": "Studio.Example"}, 200),
        ({"Host": "other.example"}, 421),
        ({"Host": "localhost.other.example"}, 421),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked_on_every_route(rack, headers, status):
    health = httpx.get(rack.url.replace("/mcp", "/healthz"), headers=headers, trust_env=False)
    assert (ping(rack.url, rack.token, **headers), health.status_code) == (status, status)


def test_an_oversized_request_is_refused_and_the_next_works(rack):
    assert ping(rack.url, rack.token, {**PING, "params": {"pad": "x" * 5 * 2**20}}) == 413
    assert ping(rack.url, rack.token) == 200


def test_no_auth_keeps_the_host_check(tmp_path):
    with running_rack(tmp_path / "w", "--no-auth", services="none") as rack:
        assert (ping(rack.url), ping(rack.url, Host="other.example")) == (200, 421)


def test_no_auth_is_refused_off_loopback(tmp_path):
    options = ["--no-auth", "--host", "0.0.0.0", "--port", 0, "--services", "none"]
    refused = backline("up", *options, workspace=tmp_path)
    assert refused.returncode == 1
    assert "only on loopback" in refused.stderr


def test_the_command_explains_a_wrong_token(rack):
    refused = backline("tools", "--token", "wrong", workspace=rack.workspace)
    assert refused.returncode == 1
    assert refused.stderr.strip().endswith("Give the right one with --token.")
