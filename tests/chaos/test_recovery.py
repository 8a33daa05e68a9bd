"""A rack that meets a full disk, a kill or a freeze at the worst moment."""

import pytest

from tests.chaos.disk import small_disk
from tests.chaos.surroundings import SOURCE, write_source
from tests.support.rack import is_running, running_rack
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def rack_and_disk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recovery")
    with small_disk(folder / "disk") as disk:
        workspace = folder / "workspace"
        workspace.symlink_to(folder / "disk")
        write_source(workspace / SOURCE)
        with running_rack(workspace, "--simulate", services="console,mainstage,opendaw") as rack:
            yield rack, disk


@pytest.fixture
def rack(rack_and_disk):
    return rack_and_disk[0]


@pytest.fixture
def disk(rack_and_disk):
    if not (disk := rack_and_disk[1]):
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    disk.free()


def replace(rack, name):
    process = rack.child(name)
    process.kill()
    eventually(lambda: not is_running(process))
    rack.child(name)


def test_a_project_works_again_once_the_disk_has_room(rack, disk):
    rack.call("daw_project", action="new", name="Tight")
    disk.fill()
    error = rack.error("daw_tracks", project="Tight", items=[{"name": "Lost"}])
    assert (error["code"], error["outcome"]) == ("storage", "refused")
    disk.free()
    rack.call("daw_tracks", project="Tight", items=[{"name": "Kept"}])
    names = [track["name"] for track in rack.call("daw_read", project="Tight")["tracks"]]
    assert "Kept" in names and "Lost" not in names


def test_a_job_that_only_reads_needs_no_room(rack, disk):
    disk.fill()
    (file,) = rack.call("audio_analyze", files=[SOURCE], measures=["stereo"])["files"]
    assert file["seconds"] == 2


def test_a_kill_while_a_project_is_made_leaves_its_name_free(rack):
    rack.call("daw_project", action="new", name="Before")
    # What a kill leaves at that moment, which is too short to hit.
    half_made = rack.workspace / "projects" / "cut"
    half_made.mkdir()
    (half_made / ".unfinished").touch()
    (half_made / "journal.sqlite").touch()
    (rack.workspace / "projects" / "before" / ".unfinished").touch()
    (rack.workspace / "projects" / "mine").mkdir()
    (rack.workspace / "projects" / "mine" / "lyrics.txt").touch()
    replace(rack, "opendaw")
    rack.wait_until("up")
    assert rack.call("daw_project", action="new", name="Cut")["project"] == "Cut"
    assert rack.call("daw_read", project="Before")["project"] == "Before"
    assert rack.error("daw_project", action="new", name="Mine")["code"] == "conflict"


# Last, because the gateway comes back on another port.
def test_the_stage_and_the_gateway_restart_on_a_full_disk(rack, disk):
    disk.fill()
    for name in ("console", "mainstage", "gateway"):
        replace(rack, name)
    with rack.agent() as agent:
        eventually(lambda: agent.call("rack_status")["ok"], "the rack")
        assert agent.call("mainstage_select_patch", name="Organ")["observed"]
        (move,) = agent.call("console_set", moves=[{"strip": "Kick", "db": -3}])["moves"]
        assert move["outcome"] == "applied"
