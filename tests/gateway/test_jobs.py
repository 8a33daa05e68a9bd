"""Long work: progress, waiting, cancelling, and records that survive a restart."""

import queue

import pytest

from backline_service.jobs import MAX_UNFINISHED
from tests.support.rack import backline, running_rack


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_job_reports_progress_and_then_its_result(rack, mode):
    notices = queue.Queue()
    with rack.agent(mode=mode) as agent:
        call = agent.begin("fog_fill", lambda *notice: notices.put(notice), label=mode, hold=True)
        while notices.get(timeout=60) != (0.5, "half full"):
            pass
        agent.call("fog_release", label=mode)
        result = call.result().structured_content
    assert (result["label"], result["job"]["state"]) == (mode, "done")


def test_a_job_outlives_the_deadline_of_the_call_that_started_it(rack, fog):
    started = rack.call("fog_fill", label="long", hold=True, wait_s=0)
    assert set(started) == {"job"}
    job_id = started["job"]["id"]
    assert rack.call("rack_job", action="wait", id=job_id, wait_s=2.1)["job"]["state"] == "running"
    assert rack.call("rack_job", action="list")["jobs"][0]["id"] == job_id
    rack.call("fog_release", label="long")
    finished = rack.call("rack_job", action="wait", id=job_id)
    assert finished["label"] == "long"
    assert rack.call("rack_job", action="status", id=job_id) == finished
    assert rack.call("rack_job", action="cancel", id=job_id)["job"]["state"] == "done"
    assert fog.count("began long") == 1


def test_a_failed_job_gives_the_error_that_the_call_gave(rack):
    first = rack.result("fog_fill", fault="missing").structured_content
    again = rack.error("rack_job", action="status", id=first["job"]["id"])
    assert first["job"]["state"] == "failed"
    assert again["nearest"] == first["error"]["nearest"] == ["left", "right"]


def test_the_queue_has_a_limit_and_cancelling_frees_it(rack, fog):
    def start(number):
        return rack.result("fog_fill", label=f"queued {number}", hold=True, wait_s=0)

    jobs = [start(number).structured_content["job"] for number in range(MAX_UNFINISHED)]
    assert start("over").structured_content["error"]["code"] == "limit_exceeded"
    for job in reversed(jobs):
        assert rack.call("rack_job", action="cancel", id=job["id"])["job"]["state"] == "cancelled"
    assert (fog.count("cancelled queued 0"), fog.count("began queued 1")) == (1, 0)
    assert rack.error("rack_job", action="wait", id=jobs[0]["id"])["code"] == "cancelled"
    assert rack.call("fog_fill", label="after")["label"] == "after"


@pytest.mark.parametrize("job_id", ["", "x", "fog_fill-00000000", "fog_fill-../../x"])
def test_an_unknown_job_is_an_error(rack, job_id):
    expected = "not_found" if job_id else "invalid_argument"
    assert rack.error("rack_job", action="status", id=job_id)["code"] == expected


def test_records_survive_a_kill_and_a_cut_off_job_says_so(new_fog, tmp_path):
    fog = new_fog().start()
    with running_rack(tmp_path / "w", "--backends", f"fog={fog.address}", services="none") as rack:
        done = rack.call("fog_fill", label="done")
        call = rack.begin("fog_fill", label="cut", hold=True)
        fog.wait_for("began cut")
        fog.kill()
        assert call.result().structured_content["error"]["outcome"] == "unknown"
        assert rack.call("rack_job", action="list") == {"jobs": [], "unreachable": ["fog"]}

        (fog.folder / ".backline/jobs/fog/damaged.json").write_text("{")
        fog.start()
        rack.wait_until("up")
        assert rack.call("rack_job", action="status", id=done["job"]["id"]) == done
        cut, _ = rack.call("rack_job", action="list")["jobs"]
        assert cut["state"] == "interrupted"
        assert "cut off" in rack.error("rack_job", action="wait", id=cut["id"])["message"]
        assert fog.count("began cut") == 1


def test_the_command_prints_a_jobs_result(rack):
    finished = backline("call", "fog_fill", '{"label": "by hand"}', workspace=rack.workspace)
    assert finished.returncode == 0, finished.stderr
    assert '"label": "by hand"' in finished.stdout
