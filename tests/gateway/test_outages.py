"""A backend fails alone, and a write is sent at most once whatever happens to it."""

import re
import signal
import socket

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.rack import running_rack


@pytest.fixture(scope="module")
def pair(new_fog, tmp_path_factory):
    """A rack of two backends that offer the same tools; tests harm the first."""
    first, second = new_fog().start(), new_fog().start()
    backends = f"fog={first.address},haze={second.address}"
    workspace = tmp_path_factory.mktemp("outages") / "workspace"
    with running_rack(workspace, "--backends", backends, services="none") as rack:
        yield rack, first, second


def test_contested_and_long_names_become_unique_and_short(pair):
    rack, first, second = pair
    names = list(rack.tools())
    assert len(names) == 3 + 8 + 8
    assert all(re.fullmatch(r"[a-z0-9_]{1,40}", name) for name in names)
    for name in names:
        if "very_long" in name:
            rack.call(name, label="long name")
    assert (first.count("ended long name"), second.count("ended long name")) == (1, 1)
    job = rack.call("haze_fog_fill", label="second's")["job"]
    assert rack.call("rack_job", action="status", id=job["id"])["label"] == "second's"


def test_a_backend_killed_during_a_write(pair):
    rack, first, _ = pair
    names = list(rack.tools())
    call = rack.begin("fog_burst", label="killed", hold=True)
    first.wait_for("began killed")
    first.kill()
    error = call.result().structured_content["error"]
    assert (error["outcome"], error["backend"]) == ("unknown", "fog")
    assert "read the state" in error["message"]
    assert "unix:" not in error["message"]

    rack.wait_until("down", "fog")
    assert rack.error("fog_burst", label="while down")["outcome"] == "not_sent"
    assert list(rack.tools()) == names
    assert rack.call("haze_fog_burst", label="other") == {"label": "other"}
    assert not rack.call("rack_status")["ok"]

    first.start()
    rack.wait_until("up")
    assert rack.call("fog_burst", label="back") == {"label": "back"}
    assert (first.count("began killed"), first.count("began while down")) == (1, 0)


def test_a_frozen_backend_meets_the_deadline(pair):
    rack, first, _ = pair
    first.process.send_signal(signal.SIGSTOP)
    try:
        status = rack.begin("rack_status")
        error = rack.error("fog_puff", label="frozen")
        assert (error["code"], error["outcome"]) == ("timeout", "unknown")
        assert rack.call("haze_fog_burst", label="other") == {"label": "other"}
        frozen, healthy = status.result().structured_content["backends"]
        assert "does not answer" in frozen["problems"][0]["what"]
        assert healthy["state"] == "up"
    finally:
        first.process.send_signal(signal.SIGCONT)
    rack.wait_until("up")
    # Its caller may have read the state since, and acted on that.
    assert rack.call("fog_burst", label="thawed") == {"label": "thawed"}
    assert first.count("began frozen") == 0


def test_a_late_answer_never_reaches_another_call(pair):
    rack, first, _ = pair
    assert rack.error("fog_puff", label="late", hold=True)["outcome"] == "unknown"
    waiting = rack.begin("fog_burst", label="next", hold=True)
    rack.call("fog_release", label="late")
    first.wait_for("ended late")
    rack.call("fog_release", label="next")
    assert waiting.result().structured_content == {"label": "next"}


@pytest.mark.slow
def test_starting_beside_a_missing_and_a_mute_backend(new_fog, tmp_path):
    healthy, missing = new_fog().start(), new_fog()
    with socket.create_server(("127.0.0.1", 0)) as mute:
        backends = f"fog={healthy.address},late={missing.address}"
        options = ["--backends", f"{backends},mute=127.0.0.1:{mute.getsockname()[1]}"]
        with running_rack(tmp_path / "w", *options, services="none", wait=False) as rack:
            assert rack.call("fog_burst", label="works") == {"label": "works"}
            _, *others = rack.call("rack_status")["backends"]
            assert [each["state"] for each in others] == ["down", "down"]
            assert all(each["name"] in each["problems"][0]["what"] for each in others)
            assert "late_fog_burst" not in rack.tools()
            missing.start()
            rack.wait_until("up", "late")
            learnt = list(rack.tools())
            assert "late_fog_burst" in learnt
        healthy.kill()
        with running_rack(tmp_path / "w", *options, services="none", wait=False) as rack:
            assert list(rack.tools()) == learnt


def test_a_backend_demands_its_service_token(new_fog, tmp_path):
    right = new_fog().start(BACKLINE_SERVICE_TOKEN="ours")
    wrong = new_fog().start(BACKLINE_SERVICE_TOKEN="theirs")
    options = ["--backends", f"fog={right.address},locked={wrong.address}"]
    variables = {"BACKLINE_SERVICE_TOKEN": "ours"}
    with running_rack(tmp_path / "w", *options, services="none", env=variables, wait=False) as rack:
        opened, locked = rack.call("rack_status")["backends"]
    assert (opened["state"], locked["state"]) == ("up", "down")
    assert "BACKLINE_SERVICE_TOKEN" in locked["problems"][0]["fix"]


def test_a_backend_will_not_face_the_network_without_a_token(new_fog):
    exposed = new_fog().start(BACKLINE_LISTEN="0.0.0.0:0")
    assert exposed.process.wait() == 1
    assert "set BACKLINE_SERVICE_TOKEN" in exposed.log()


def test_a_backend_serves_standard_health(fog):
    with grpc.insecure_channel(fog.address) as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), 30)
    assert answer.status == health_pb2.HealthCheckResponse.SERVING
