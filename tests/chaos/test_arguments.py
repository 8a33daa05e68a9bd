"""Odd arguments for every tool, and requests past the stated limits."""

import json
import random
import socket
from urllib.parse import urlsplit

import pytest
from jsonschema import Draft202012Validator
from mcp import StdioServerParameters

from backline_service.jobs import MAX_UNFINISHED
from tests.chaos.odd_arguments import ArgumentMaker
from tests.chaos.odd_calls import GIVEN, judged, odd_calls, stocked_rack
from tests.support.agent import agent_for
from tests.support.rack import BACKLINE, clean_environment

pytestmark = pytest.mark.slow

# These load torch or librosa, which takes longer than all the rest. `make chaos` has them too.
QUICK_TOOLS = "^(?!split_stems|show_backing_track|audio_)"


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    with stocked_rack(tmp_path_factory.mktemp("odd")) as rack:
        yield rack


def test_odd_arguments_get_a_result_or_a_clear_error(rack):
    answers = list(odd_calls(rack, seed=0, rounds=4, pattern=QUICK_TOOLS))
    assert [answer.violation for answer in answers if answer.violation] == []
    assert sum(answer.code == "ok" for answer in answers) > len(answers) / 4


def test_the_arguments_fit_their_schemas_and_so_reach_the_backends(rack):
    tools = rack.tools()
    maker, fitting = ArgumentMaker(random.Random(0), lambda _: ["Keys"]), []
    for name, tool in tools.items():
        validator = Draft202012Validator(tool.input_schema)
        for example in GIVEN["examples"].get(name, []):
            validator.validate(example)
        made = (maker.arguments(tool.input_schema, None) for _ in range(10))
        fitting += map(validator.is_valid, made)
    assert GIVEN["examples"].keys() <= tools.keys()
    assert sum(fitting) > 0.9 * len(fitting)


@pytest.mark.parametrize(
    "content",
    [
        {"error": {"code": "internal", "message": "Oh."}},
        {"error": {"code": "failed", "message": "The openDAW engine failed: x is undefined"}},
        {"error": {"code": "not_found", "message": ""}},
        {"files": [{"error": {"code": "internal", "message": "This is a bug in Backline."}}]},
    ],
)
def test_an_unclear_answer_is_noticed(content):
    assert judged("tool", {}, content).violation


def test_a_full_queue_refuses_the_next_job_and_nothing_else(rack):
    outputs = [{"name": "long", "range": "bars 1-1500", "rate": 8000}]
    render = {"project": "Odd", "outputs": outputs, "wait_s": 0}
    jobs = [rack.call("daw_render", **render)["job"]["id"] for _ in range(MAX_UNFINISHED)]
    error = rack.error("daw_render", **render | {"wait_s": 50})
    assert (error["code"], error["outcome"]) == ("limit_exceeded", "refused")
    assert f"{MAX_UNFINISHED} jobs" in error["message"] and "rack_job" in error["message"]
    rack.call("daw_mix", project="Odd", items=[{"track": "Keys", "db": -1}])
    # The first has not ended, so the refusal waited for none.
    for job in reversed(jobs):
        assert rack.call("rack_job", action="cancel", id=job)["job"]["state"] == "cancelled"


def test_a_request_over_the_limit_is_refused_before_its_body_has_arrived(rack):
    url = urlsplit(rack.url)
    head = (
        f"POST /mcp HTTP/1.1\r\nHost: {url.netloc}\r\nAuthorization: Bearer {rack.token}\r\n"
        "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
        f"Connection: close\r\nContent-Length: {4 * 2**20 + 1}\r\n\r\n{{"
    )
    with socket.create_connection((url.hostname, url.port), timeout=60) as line:
        line.sendall(head.encode())
        answer = line.makefile().read()
    assert answer.startswith("HTTP/1.1 413")
    print(answer)


def test_stdio_has_a_limit_too_and_goes_on(rack):
    options = ["stdio", "--workspace", str(rack.workspace), "--services", "console"]
    server = StdioServerParameters(command=BACKLINE, args=options, env=clean_environment())
    with agent_for(server) as agent:
        name = "/channel/input/1/name"
        error = agent.error("console_patch", path=name, body={"name": "x" * 2**24})
        assert (error["code"], error["outcome"]) == ("limit_exceeded", "not_sent")
        assert "16 MiB" in error["message"]
        agent.call("console_get", path=name)


def test_deep_and_long_arguments_name_their_limits(rack):
    deep = json.loads('{"a":' * 40 + "0" + "}" * 40)
    error = rack.error("console_patch", path="/channel/input/1/name", body=deep)
    assert "32 levels" in error["message"]
    error = rack.error("daw_tracks", project="Odd", items=[{"name": "Again"}] * 257)
    assert (error["outcome"], "the limit is 256" in error["message"]) == ("not_sent", True)
