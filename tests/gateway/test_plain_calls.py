"""The short path for tool calls must answer as the SDK's own transport does."""

import json

import pytest

MODERN = "2026-07-28"
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}


@pytest.fixture(scope="module")
def web(rack):
    with rack.http() as client:
        yield client


def post(web, version, params, request_id=1, **headers):
    headers = {
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        "Mcp-Protocol-Version": version,
        "Mcp-Method": "tools/call",
        "Mcp-Name": params["name"],
    } | {name.replace("_", "-"): value for name, value in headers.items()}
    params = {"_meta": ENVELOPE, **params} if version == MODERN else params
    message = {"jsonrpc": "2.0", "id": request_id, "method": "tools/call", "params": params}
    return web.post("/mcp", content=json.dumps(message), headers=headers)


def meaning(response):
    message = json.loads(response.text.rpartition("data: ")[2])
    if result := message.get("result"):
        assert json.loads(result.pop("content")[0]["text"]) == result["structuredContent"]
        result["structuredContent"].get("error", {}).pop("request_id", None)
    return response.status_code, message


@pytest.mark.parametrize("version", ["2025-11-25", MODERN])
@pytest.mark.parametrize(
    ("params", "more"),
    [
        ({"arguments": {"label": "é 🎹"}}, {}),
        ({"arguments": {"label": "a"}}, {"request_id": "1"}),
        ({"arguments": {"label": "a"}}, {"request_id": 2**70}),
        ({"arguments": {"label": "a"}}, {"Mcp_Name": "fog_burst"}),
        ({"arguments": {"label": 3}}, {}),
        ({"arguments": {"label": "a", "fault": "missing"}}, {}),
        ({"arguments": None}, {}),
        ({"arguments": [1]}, {}),
        ({"_meta": {}}, {}),
        ({"_meta": ENVELOPE | {"progressToken": []}}, {}),
        ({"requestState": 3}, {}),
        ({"name": "fog_wach"}, {}),
    ],
)
def test_both_paths_give_one_answer(web, version, params, more):
    params = {"name": "fog_watch", **params}
    short = post(web, version, params, **more)
    long = post(web, version, params, **more, Content_Type="application/json; charset=utf-8")
    assert meaning(short) == meaning(long)


@pytest.mark.parametrize(
    ("tool", "kind"), [("fog_burst", "application/json"), ("fog_fill", "text/event-stream")]
)
def test_only_a_job_is_streamed_and_either_runs_once(web, fog, tool, kind):
    response = post(web, "2025-11-25", {"name": tool, "arguments": {"label": f"once {tool}"}})
    assert response.headers["content-type"].startswith(kind)
    assert fog.count(f"began once {tool}") == 1
