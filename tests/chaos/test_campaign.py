"""A short campaign. Then each of its checks is shown a planted violation."""

import random
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import psutil
import pytest

from backline_mainstage.simulator import journal
from backline_opendaw.engine.samples import SampleStore
from backline_service.workspace import Workspace
from tests.chaos import audit, leaks
from tests.chaos.campaign import Campaign
from tests.chaos.faults import LINKS, PROCESSES, Fault, plan
from tests.chaos.ledger import Ledger, Write
from tests.chaos.surroundings import SOURCE
from tests.chaos.venue import open_venue
from tests.chaos.workload import ACTIONS, STEP_DB, TRACK

pytestmark = pytest.mark.slow

ENDING = [
    Fault("deafen", "desk"),
    Fault("kill", "chromium"),
    Fault("kill", "mainstage"),
    Fault("deafen", "console"),
    Fault("restart", "show"),
    Fault("kill", "player"),
    Fault("kill", "gateway"),
]
PASSING = [Fault("freeze", "console"), Fault("stall", "mainstage"), Fault("cut", "opendaw")]


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    quick = [action for action in ACTIONS if action.name not in ("master", "split")]
    with open_venue(tmp_path_factory.mktemp("chaos")) as venue:
        campaign = Campaign(venue, seed=1, projects=2, kinds=quick)
        campaign.run(400, ENDING, PASSING + [Fault("fill", "disk")] * bool(venue.disk))
        yield campaign


@pytest.fixture
def venue(campaign):
    return campaign.venue


def acknowledged(campaign, device):
    return [w for w in campaign.ledger.writes if (w.device, w.outcome) == (device, "ok")]


def test_the_invariants_hold(campaign):
    assert campaign.violations == []
    outcomes = Counter(write.outcome for write in campaign.ledger.writes)
    assert outcomes["ok"] > 20 and outcomes["unknown"], "the faults met no writes"


def test_a_seed_fixes_a_plan_that_hits_everything():
    ending, passing = plan(random.Random(1), 200, with_disk=True)
    assert (ending, passing) == plan(random.Random(1), 200, with_disk=True)
    assert (len(ending), len(passing)) == (150, 50)
    wanted = {f"{kind} {name}" for kind in ("kill", "restart", "hang") for name in PROCESSES}
    wanted |= {f"{kind} {name}" for kind in ("cut", "stall", "deafen") for name in LINKS}
    assert set(map(str, ending)) > wanted | {"fill disk"}


def test_a_write_that_reaches_a_device_twice_is_noticed(campaign, venue):
    on_desk = next(w for w in acknowledged(campaign, "desk") if "/eq/bands/" in w.mark)
    venue.desk.patch(on_desk.mark, {"gainDb": 2})
    on_stage = acknowledged(campaign, "midi")[0]
    journal.record(venue.midi_journal, bytes.fromhex(on_stage.mark))
    assert list(audit.device_violations(venue, campaign.ledger.writes)) == [
        f"{write.device}: {write.mark} was `ok`, and arrived 2 times"
        for write in (on_desk, on_stage)
    ]


def test_a_song_that_starts_twice_is_noticed(campaign, venue):
    played = acknowledged(campaign, "speakers")[0]
    assert any(w.mark.endswith(f"/{played.mark}/pan") for w in campaign.ledger.writes)
    tape, mark = venue.tape.read_bytes(), np.full(9600, int(played.mark) / 256, np.float32)
    venue.tape.write_bytes(tape + bytes(4 * 9600) + mark.tobytes())
    found = list(audit.device_violations(venue, campaign.ledger.writes))
    venue.tape.write_bytes(tape)
    assert f"speakers: {played.mark} was `ok`, and arrived 2 times" in found


def test_a_write_that_arrives_though_not_sent_is_noticed(campaign, venue):
    writes = [*campaign.ledger.writes, Write("desk", "/channel/main/1/pan", "not_sent")]
    venue.desk.patch("/channel/main/1/pan", {"pan": 1})
    found = audit.device_violations(venue, writes)
    assert "desk: /channel/main/1/pan was `not_sent`, and arrived 1 times" in found


def test_a_lost_edit_and_a_repeated_one_are_noticed(campaign, venue):
    def found():
        return list(
            audit.song_violations(venue, campaign.ledger.writes, campaign.workload.projects)
        )

    edit = acknowledged(campaign, "song")[0]
    project, marker = edit.mark.split("/")
    venue.rack.call("daw_mix", project=project, items=[{"track": TRACK, "by_db": STEP_DB}])
    (violation,) = found()
    assert "edits' moves" in violation
    venue.rack.call("daw_mix", project=project, items=[{"track": TRACK, "by_db": -2 * STEP_DB}])
    venue.rack.call("daw_delete", project=project, targets=[f"markers/{marker}"])
    assert found() == [f"song: {edit.mark} was `ok`, and arrived 0 times"]


@pytest.mark.parametrize("pattern", ["renders/take-*", "exports/*", "uploads/*", "*/*/*.json"])
def test_a_half_written_file_is_noticed(venue, pattern):
    watch = audit.FileWatch(venue.workspace)
    watch.look()
    path = max(venue.workspace.glob(pattern))
    whole = path.read_bytes()
    path.write_bytes(whole[:-8])
    watch.look()
    path.write_bytes(whole)
    assert watch.violations == [f"files: {path.name} was seen half-written"]


def test_a_missing_file_and_a_cut_project_file_are_noticed(campaign, venue):
    write = acknowledged(campaign, "files")[0]
    (venue.workspace / write.mark).unlink()
    assert len(list(audit.file_violations(venue, campaign.ledger.writes))) == 1
    copy = venue.workspace / "projects" / "cut" / "project.od"
    copy.parent.mkdir()
    copy.write_bytes((venue.workspace / "projects/song 0/project.od").read_bytes()[:-8])
    assert len(list(audit.copy_violations(venue, ["Cut"]))) == 1


def test_a_lost_take_and_a_sweep_that_takes_too_much_or_too_little_are_noticed(campaign, venue):
    def found():
        return "\n".join(audit.take_violations(venue, campaign.ledger.writes))

    store = SampleStore(Workspace(venue.workspace))
    imported, only = (acknowledged(campaign, each)[-1].mark for each in ("takes", "only copies"))
    store.path(store.add_file(venue.workspace / f"takes/{imported}.wav").id).unlink()
    assert f"{imported} is in a project, and its audio is gone" in found()
    for path in [*venue.workspace.glob(f"*/{only}.wav")]:
        path.unlink()
    venue.rack.call("rack_tidy", action="empty")
    assert f"only copies: {only} was `ok`, and arrived 0 times" in found()
    store.add_file(shutil.copy(venue.workspace / SOURCE, venue.workspace / "takes/spare.wav"))
    assert "nothing needs spare, and a sweep left it" in found()


def test_a_late_answer_and_another_calls_are_noticed(campaign):
    first, second, *_ = (c for c in campaign.ledger.calls if c.tool == "console_get" and c.echo)
    late = replace(first, ended=first.started + first.deadline_s + audit.SLACK_S + 1)
    too_long, swapped = audit.call_violations(Ledger([late, replace(first, answer=second.answer)]))
    assert "past its 15 s" in too_long and "got another answer" in swapped


def test_an_open_stream_and_a_scratch_file_are_noticed(venue):
    with venue.desk.client.stream("GET", "/meters?watch=1"):
        assert list(leaks.open_streams(venue)) == ["leaks: 1 watches are open on the desk"]
    (venue.workspace / "uploads" / ".partial-0123456789ab").touch()
    assert "leaks: uploads/.partial-0123456789ab was left behind" in leaks.litter(venue)


def test_a_process_that_lingers_grows_or_multiplies_is_noticed():
    code = "input(); kept = b'x' * 10**8, [open('/dev/null') for _ in range(99)]; print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-uc", f"print(); {code}"], bufsize=0, **pipes) as child:
        process = psutil.Process(child.pid)
        child.stdout.readline()
        before = leaks.usage_by_role([process])
        child.stdin.write(b"\n")
        child.stdout.readline()
        files, memory = leaks.growth(before, leaks.usage_by_role([process]))
        assert "open files" in files and "MB" in memory
        assert list(leaks.surplus_processes(before, leaks.usage_by_role([process] * 2)))
        assert list(leaks.orphans({process}))
    assert not list(leaks.orphans({process}))
