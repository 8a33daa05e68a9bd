"""What comes back: in both protocol eras, by profile, and when the backend fails."""

import json

import pytest
from mcp import StdioServerParameters

from tests.support.agent import agent_for
from tests.support.rack import BACKLINE


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_both_eras_over_http(rack, mode, version):
    with rack.agent(mode=mode) as agent:
        assert agent.client.protocol_version == version
        assert agent.call("fog_burst", label="é 🎸") == {"label": "é 🎸"}


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_both_eras_over_stdio(fog, tmp_path, mode, version):
    options = ["--workspace", str(tmp_path), "--services", "none", "--profile", "live"]
    arguments = ["stdio", *options, "--backends", f"fog={fog.address}"]
    with agent_for(StdioServerParameters(command=BACKLINE, args=arguments), mode=mode) as agent:
        assert agent.client.protocol_version == version
        assert set(agent.tools()) == {"fog_echo", "rack_status", "rack_job", "rack_files"}
        assert agent.call("fog_echo", density=5)["density"] == 5


def test_a_profile_neither_lists_nor_runs_other_tools(rack, fog):
    with rack.agent("/live") as live, rack.agent("/studio") as studio:
        assert set(live.tools()) - set(studio.tools()) == {"fog_echo"}
        assert set(studio.tools()) == {"rack_status", "rack_job", "rack_files"}
        assert "in the live profile" in live.error("fog_burst", label="hidden")["message"]
    assert fog.count("began hidden") == 0


def test_an_unknown_tool_offers_the_nearest(rack):
    assert rack.error("fog_brust")["nearest"][0] == "fog_burst"


def test_a_refusal_names_its_backend_and_the_nearest_names(rack):
    error = rack.error("fog_burst", fault="missing")
    del error["request_id"]
    assert error == {
        "code": "not_found",
        "message": "There is no nozzle 'lfet'.",
        "outcome": "refused",
        "nearest": ["left", "right"],
        "backend": "fog",
    }
    assert "outcome" not in rack.error("fog_watch", fault="missing")


def test_a_bug_is_an_unknown_outcome_with_one_request_id_in_both_logs(rack, fog):
    error = rack.error("fog_burst", fault="bug")
    assert (error["code"], error["outcome"]) == ("internal", "unknown")
    assert "secret" not in error["message"]
    assert f"gateway [{error['request_id']}] fog_burst internal" in rack.log()
    assert f"fog [{error['request_id']}] unexpected error" in fog.log()
    assert "a secret detail" in fog.log()


def test_a_full_disk_is_named(rack):
    error = rack.error("fog_burst", fault="disk")
    assert error["code"] == "storage"
    assert "No space left" in error["message"]


def test_a_write_whose_answer_is_too_large_is_not_called_refused(rack, fog):
    error = rack.error("fog_burst", label="huge", fault="huge")
    assert (error["code"], error["outcome"]) == ("limit_exceeded", "unknown")
    assert fog.count("ended huge") == 1


def test_a_failure_keeps_the_rest_of_its_result(rack):
    result = rack.result("fog_report")
    content = dict(result.structured_content)
    assert result.is_error
    assert content.pop("error")["code"] == "CONFIRM_REQUIRED"
    assert content == {
        "status": 409,
        "body": {"preview": [{"id": 9007199254740993, "gain": 3}]},
        "operator": None,
        "level_db": None,
        "ready": False,
        "log": "logs/fog é.txt",
    }
    text, image, link = result.content
    assert '"gain":3}' in text.text
    assert (image.mime_type, image.data) == ("image/png", "iVBORw==")
    assert str(link.uri).startswith(rack.url.replace("/mcp", "/files/logs/fog%20%C3%A9.txt?"))


def test_status_names_the_source_and_the_simulator(rack):
    status = rack.call("rack_status")
    assert status["ok"]
    assert status["backends"] == [
        {
            "name": "fog",
            "state": "up",
            "tools": 8,
            "source": "a fog machine",
            "simulated": True,
            "problems": [],
        }
    ]


@pytest.mark.parametrize(
    ("version", "last"), [(None, "text"), ("2025-03-26", "text"), ("2025-06-18", "resource_link")]
)
def test_a_link_is_text_for_a_protocol_that_has_no_links(rack, version, last):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "fog_report"}}
    headers = {"Accept": "application/json, text/event-stream"}
    if version:
        headers["MCP-Protocol-Version"] = version

    with rack.http() as http:
        body = http.post("/mcp", json=call, headers=headers).text

    blocks = json.loads(body[body.index("{") :])["result"]["content"]
    assert [block["type"] for block in blocks] == ["text", "image", last]
    assert "/files/logs/fog" in str(blocks[-1])
