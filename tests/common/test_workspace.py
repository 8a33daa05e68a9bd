"""Where tools may write, and that a file appears whole or not at all."""

import pytest

from backline_service.errors import InvalidArgument, RackError
from backline_service.workspace import Workspace, atomic_write, write_atomically


@pytest.fixture
def workspace(tmp_path):
    root, allowed = tmp_path / "workspace", tmp_path / "allowed"
    (root / "folder").mkdir(parents=True)
    allowed.mkdir()
    (root / "file").touch()
    (root / "loop").symlink_to("loop")
    (root / "out").symlink_to(allowed)
    return Workspace(root, [allowed])


def test_a_new_file_in_a_new_folder_is_writable(workspace):
    assert workspace.writable("new/é x.wav") == workspace.root / "new/é x.wav"


@pytest.mark.parametrize(
    "path",
    [
        "../x",
        "../allowed/x",
        "out/x",
        "loop/x",
        "loop/../out/x",
        "loop/../loop/../out/x",
        "file/x",
        "folder",
        "new/",
        "a/.wav",
        ".backline/x",
    ],
)
def test_a_path_that_would_not_give_a_visible_file_inside_is_refused(workspace, path):
    with pytest.raises(InvalidArgument):
        workspace.writable(path)


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    path = tmp_path / "song.wav"
    write_atomically(path, b"old")
    with pytest.raises(RuntimeError), atomic_write(path) as scratch:
        scratch.write_bytes(b"half")
        raise RuntimeError
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"old")]


def test_a_write_removes_the_scratch_files_of_killed_writers_and_no_others(tmp_path):
    killed = tmp_path / ".partial-0123456789ab.wav"
    (tmp_path / ".partial-mix.wav").touch()
    with atomic_write(tmp_path / "slow.wav") as scratch:
        killed.touch()
        write_atomically(tmp_path / "meanwhile.wav", b"")
        assert scratch.exists()
    write_atomically(tmp_path / "later.wav", b"")
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {".partial-mix.wav", "slow.wav", "meanwhile.wav", "later.wav"}


def test_a_link_that_leads_in_a_circle_is_no_way_out(workspace, tmp_path):
    (tmp_path / "secret").touch()
    (workspace.root / "up").symlink_to(tmp_path)
    (workspace.root / "trick").symlink_to("loop/../up/secret")
    for path in ("loop/../up/secret", "trick", "folder/../loop/../up/secret"):
        with pytest.raises(InvalidArgument):
            workspace.readable(path)
    assert not workspace.is_visible(workspace.root / "trick")


def test_a_read_only_folder_is_named_before_any_work(workspace, monkeypatch):
    # Permissions do not bind root, as whom tests may run.
    monkeypatch.setattr("os.access", lambda path, mode: path.name != "folder")
    with pytest.raises(RackError, match="'folder' is read-only") as raised:
        workspace.writable("folder/new/mix.wav")
    assert (raised.value.code, raised.value.outcome) == ("storage", "refused")
