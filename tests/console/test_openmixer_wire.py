"""Against a server that says exactly what a test tells it to: odd desks and broken ones."""

import json

import pytest

from tests.console.scripted_desk import (
    NO_SUCH_RESOURCE,
    answer,
    events,
    forward_to,
    in_turn,
    raw,
    state,
)
from tests.support.waiting import eventually

PAN = "/channel/input/1/pan"
WATCH = "GET /api/meters?watch=1"
ENDLESS = b"HTTP/1.1 200 OK\r\n\r\n"
SAMPLE = {"at": 0, "channels": ["input/1", "input/2", "main/1"], "level": "7+/v"}
UNMEASURED = {"at": 0, "channels": SAMPLE["channels"]}


@pytest.fixture
def desk_kind():
    return "scripted"


@pytest.fixture
def practice(desk, practice_session):
    """The practice desk behind the scripted one, which answers whatever has no script."""
    _, behind = practice_session
    behind.reset()
    desk.otherwise = forward_to(behind)
    desk.scripts["GET /api/meters"] = answer(NO_SUCH_RESOURCE, 404)
    return behind


def declare_meters(desk, frame, **windows):
    windows = windows or {"level": (-96, 0)}
    fields = {name: {"limit": {"min": low, "max": high}} for name, (low, high) in windows.items()}
    desk.scripts["OPTIONS /api/meters"] = answer({"ok": True, "fields": fields})
    desk.scripts["GET /api/meters"] = state(**frame)


def test_status_allow_and_body_come_back_as_they_arrived(rack, desk):
    body = '{"ok":true,"state":{"id":9007199254740993,"x":1.0,"y":1e-07,"db":null},"new":["é"]}'
    desk.scripts["GET /api/odd%20row"] = answer(body.encode(), 203, Allow="GET,OPTIONS")
    result = rack.result("console_get", path="/odd row")
    assert f'"body":{body}' in result.content[0].text
    content = result.structured_content
    assert (content["status"], content["allow"]) == (203, "GET,OPTIONS")
    assert "simulated" not in content and not result.is_error


def test_the_published_sample_decodes_digit_for_digit(rack, desk):
    declare_meters(desk, SAMPLE)
    result = rack.result("console_meters", strips=["main/1"])
    assert '[{"strip":"main/1","db":{"level":-6.023529411764713}}]' in result.content[0].text
    assert desk.count("GET", "watch=1") == 0


def test_each_series_goes_through_its_own_window(rack, desk):
    frame = SAMPLE | {"novel": "AP8z", "mystery": "AAAA"}
    declare_meters(desk, UNMEASURED, level=(-255, 0), novel=(10, 20))
    desk.scripts[WATCH] = events({"hello": 1}, {"state": UNMEASURED}, {"state": frame})
    decoded = rack.call("console_meters")
    assert [each["db"] for each in decoded["strips"]] == [
        {"level": -16, "novel": novel} for novel in (10, 20, 12)
    ]
    assert decoded["undecoded"] == ["mystery"] and desk.count("GET", "watch=1") == 1


@pytest.mark.parametrize(
    ("frame", "watch", "words"),
    [
        (SAMPLE | {"channels": ["input/1"]}, None, "3 values of `level` for 1 strips"),
        (SAMPLE | {"level": "*é"}, None, "not base64"),
        (SAMPLE | {"level": 7}, None, "cannot be decoded"),
        (SAMPLE | {"channels": None}, None, "which strips"),
        (UNMEASURED, events({"state": UNMEASURED}, then="hang up"), "ended the watch"),
        (UNMEASURED, events(then=b"x" * 2**16), "limit of 4 MiB"),
        (UNMEASURED, events(then=b"data: " + b"x" * 2**12 + b"\n"), "limit of 4 MiB"),
        (UNMEASURED, answer(b"<html>", 502), "with 502"),
    ],
)
def test_a_broken_meter_frame_is_an_error(rack, desk, frame, watch, words):
    declare_meters(desk, frame)
    desk.scripts[WATCH] = watch
    assert words in rack.error("console_meters")["message"]


def test_a_watch_closes_when_its_caller_leaves(rack, desk):
    declare_meters(desk, UNMEASURED)
    closed = []
    desk.scripts[WATCH] = lambda call: closed.append(events()(call))
    call = rack.begin("console_meters")
    eventually(lambda: desk.count("GET", "watch=1"), "the watch to open")
    call.cancel()
    eventually(lambda: closed, "the watch to close")
    eventually(lambda: "console_meters cancelled" in rack.log(), "it to end before its deadline")


def test_a_minimal_desk_gives_its_own_fault_for_the_rest(rack, desk):
    desk.scripts["GET /api/patchbay/nodes"] = state(sources=[], sinks=[])
    tools = "console_health console_warnings console_meters console_takes console_history"
    for tool in [*tools.split(), "rig_journal", "console_discover"]:
        content = rack.result(tool).structured_content
        assert content["error"]["code"] == "no-such-resource"
        assert (content["status"], content["body"]) == (404, NO_SUCH_RESOURCE)
    assert rack.error("console_strips")["code"] == "no-such-resource"
    links = rack.call("rig_links")
    assert links["unserved"] == ["/patchbay/external"]
    assert links["nodes"] == {"sources": [], "sinks": []}
    del desk.scripts["GET /api/patchbay/nodes"]
    assert rack.call("rig_links")["unserved"] == ["/patchbay/external", "/patchbay/nodes"]


def test_health_falls_back_to_the_server_but_not_to_a_web_page(rack, desk):
    desk.scripts["GET /health"] = answer({"status": "up"})
    desk.scripts["GET /api/clock"] = state(rate=48000)
    health = rack.call("console_health")
    assert (health["body"], health["clock"]) == ({"status": "up"}, {"rate": 48000})
    assert health["liveness_only"]
    desk.scripts["GET /health"] = answer({"status": "down"}, 503)
    assert rack.error("console_health")["code"] == "unavailable"
    desk.scripts["GET /health"] = answer(b"<!doctype html>")
    assert rack.error("console_health")["code"] == "no-such-resource"


def refusal(code, status):
    return answer({"ok": False, "fault": "not-writable", "refusal": {"code": code}}, status)


WRITE_FAILURES = {
    "unknown-code": (refusal("FROM_THE_FUTURE", 418), "FROM_THE_FUTURE", "refused"),
    "confirm": (refusal("CONFIRM_REQUIRED", 409), "CONFIRM_REQUIRED", "refused"),
    "refused-with-200": (refusal("HELD_BY_LATCH", 200), "HELD_BY_LATCH", "refused"),
    "defect": (answer({"ok": False, "fault": "layer-defect"}, 500), "layer-defect", "unknown"),
    "unheard": (answer({"ok": True, "projection": {"applied": False}}), "not_applied", "unknown"),
    "operation": (state(refusal={"code": "RECORD_REFUSED"}), "RECORD_REFUSED", "unknown"),
    "redirect": (answer(b"", 307, Location=f"/api{PAN}"), "bad_answer", "unknown"),
    "html": (answer(b"<html>Bad Gateway</html>", 502), "bad_answer", "unknown"),
    "html-200": (answer(b"<html>Log in</html>"), "bad_answer", "unknown"),
    "barred": (answer(b"\xff\xfe", 401), "bad_answer", "refused"),
    "busy": (answer(b"", 503, **{"Retry-After": 0}), "bad_answer", "unknown"),
    "nested": (
        answer(b'{"ok":true,"x":' + b"[" * 9999 + b"]" * 9999 + b"}"),
        "bad_answer",
        "unknown",
    ),
    "hung-up": (raw(b"", "hang up"), "bad_answer", "unknown"),
    "not-http": (raw(b"SSH-2.0\r\n", "wait"), "bad_answer", "unknown"),
    "cut": (
        raw(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"ok":true}', "hang up"),
        "bad_answer",
        "unknown",
    ),
    "endless-headers": (raw(b"HTTP/1.1 200 OK\r\n", b"A: b\r\n" * 999), "bad_answer", "unknown"),
    "endless-body": (raw(ENDLESS, b" " * 2**16), "limit_exceeded", "unknown"),
    "stalled-body": (raw(ENDLESS + b"{", "wait"), "timeout", "unknown"),
    "silent": (raw(b"", "wait"), "timeout", "unknown"),
}


def test_every_failed_write_is_one_request_and_leaves_no_connection(rack, desk):
    desk.scripts = {f"PATCH /api/{name}": case[0] for name, case in WRITE_FAILURES.items()}
    fire = {"running": True}
    calls = {name: rack.begin("console_patch", path=name, body=fire) for name in WRITE_FAILURES}
    errors = {name: call.result().structured_content["error"] for name, call in calls.items()}
    assert {name: (error["code"], error["outcome"]) for name, error in errors.items()} == {
        name: case[1:] for name, case in WRITE_FAILURES.items()
    }
    assert sorted(path for _, path, _ in desk.requests) == sorted(f"/api/{n}" for n in calls)
    assert "HTML page" in errors["html"]["message"]
    eventually(lambda: not desk.connections, "every connection to close")


def test_confirm_is_added_only_when_asked_over_one_connection(rack, desk):
    peers = set()
    desk.otherwise = lambda call: (peers.add(call.client_address), state()(call))
    for more in ({}, {"confirm": False}, {"confirm": True}):
        rack.call("console_patch", path=PAN, body={"pan": 2**60}, **more)
    sent = [json.loads(content) for method, _, content in desk.requests if method == "PATCH"]
    assert sent == [{"pan": 2**60}, {"pan": 2**60}, {"pan": 2**60, "confirm": True}]
    assert len(peers) < len(sent)


def test_a_body_may_end_with_its_connection(rack, desk):
    desk.otherwise = raw(b'HTTP/1.0 200 OK\r\n\r\n{"ok":true,"state":{"n":1}}', "hang up")
    for _ in range(2):
        assert rack.call("console_get", path=PAN)["body"]["state"] == {"n": 1}


def test_a_path_cannot_leave_the_api(rack, desk):
    host = desk.address.removeprefix("http:")
    climbing = ["..", "/a/../../health", "/%2e%2e/health", "/%252e%252e%252fx", "/..;/x", "\\x"]
    for path in [f"{desk.address}/api{PAN}", f"{host}/x", "/meters?watch=1", "/a\r\nb", *climbing]:
        error = rack.error("console_patch", path=path, body={})
        assert (error["code"], error["outcome"]) == ("invalid_argument", "not_sent"), path
    assert desk.requests == []


def test_strips_that_change_mid_read_are_an_error(rack, desk, practice):
    listed = practice.state("/channel")["strips"]
    for tool, arguments in (
        ("console_strips", {}),
        ("console_set", {"moves": [{"strip": "Keys", "db": 0}]}),
    ):
        desk.scripts["GET /api/channel"] = in_turn(state(strips=listed), state(strips=listed[1:]))
        assert rack.error(tool, **arguments)["code"] == "conflict"
    assert desk.count("PATCH") == 0
    desk.scripts[f"GET /api{PAN.replace('/1/', '/9/')}"] = answer(NO_SUCH_RESOURCE, 404)
    assert "changed" in rack.error("console_strips")["message"]


def test_a_level_goes_through_the_taper_that_its_own_row_declares(rack, desk, practice):
    points = [{"norm": 0, "value": None}, {"norm": 0.2, "value": -40}, {"norm": 1, "value": 0}]
    fields = {"position": {"taper": {"kind": "piecewise", "points": points}}}
    desk.scripts["OPTIONS /api/channel/input/1/fader"] = answer({"ok": True, "fields": fields})
    rack.call("console_set", moves=[{"strip": f"input/{n}", "db": -20} for n in (1, 2)])
    assert [practice.state(f"/channel/input/{n}/fader")["position"] for n in (1, 2)] == [0.6, 0.375]
    desk.scripts["OPTIONS /api/channel/input/1/fader"] = answer({"ok": True, "fields": {}})
    assert rack.error("console_set", moves=[{"strip": "input/1", "db": 0}])["code"] == "no_taper"


def test_a_strip_is_silent_while_its_level_jumps(rack, desk, practice):
    def rows_written(**move):
        desk.requests.clear()
        rack.call("console_set", moves=[{"strip": "input/1", "db": -6, **move}])
        rows = [path.rpartition("/")[2] for method, path, _ in desk.requests if method == "PATCH"]
        return list(dict.fromkeys(rows))

    assert rows_written(mute=True) == rows_written(mute=False, fade_s=0.05) == ["mute", "fader"]
    assert rows_written(mute=False) == rows_written(mute=True, fade_s=0.05) == ["fader", "mute"]


def test_a_desk_that_dies_mid_batch_is_accounted_for(rack, desk, practice):
    def dying(call):
        (raw(b"", "hang up") if call.command == "PATCH" else forward_to(practice))(call)

    desk.otherwise = dying
    moves = [{"strip": f"input/{n}", "db": -6, "mute": False} for n in range(1, 17)]
    content = rack.result("console_set", moves=moves).structured_content
    assert (content["error"]["code"], content["error"]["outcome"]) == ("bad_answer", "unknown")
    sent = {path for method, path, _ in desk.requests if method == "PATCH"}
    assert 0 < len(sent) == desk.count("PATCH") < 16
    for each in content["moves"]:
        was_sent = f"/api/channel/{each['strip']}/fader" in sent
        account = ("unknown", 1, {"mute": False}) if was_sent else ("not_sent", 0, each["before"])
        assert (each["outcome"], each["writes"], each["after"]) == account


def test_placeholders_are_not_reported_as_readings(rack, desk, practice):
    fader = {"ok": True, "state": {"position": 0, "db": -90}, "known": []}
    desk.scripts["GET /api/channel/input/1/fader"] = answer(fader)
    (shown,) = rack.call("console_strips", strips=["input/1"])["strips"]
    assert "db" not in shown and shown["pan"] == 0

    declare_meters(desk, UNMEASURED, level=(-96, 0), input=(-96, 0))
    blank = SAMPLE | {"level": "AAAA", "input": "AAAA"}
    measured = {"state": blank | SAMPLE, "known": ["level"]}
    desk.scripts[WATCH] = events({"state": blank, "known": ["channels"]}, measured)
    assert rack.call("console_meters")["strips"][0]["db"] == {"level": -6.023529411764713}


def test_a_name_cut_inside_an_emoji_leaves_the_desk_readable(rack, desk, practice):
    desk.scripts["GET /api/channel/input/1/name"] = state(name="\\ud83c 🎹 \ud83c")
    assert rack.call("console_strips")["strips"][0]["name"] == "\\ud83c 🎹 \ufffd"


def test_a_strip_named_in_a_path_is_shown_the_template(rack, practice):
    nearest = rack.error("console_get", path="/channel/Keys/fader")["nearest"]
    assert nearest[0] == "/channel/{kind}/{index}/fader"
