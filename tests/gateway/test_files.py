"""rack_files, and with it the workspace's borders."""

import os
import unicodedata

import pytest

from tests.support.rack import running_rack


@pytest.fixture(scope="module")
def rack(tmp_path_factory, outside):
    workspace = tmp_path_factory.mktemp("files") / "workspace"
    with running_rack(workspace, "--allow", outside, services="none") as running:
        yield running


@pytest.fixture(scope="module", autouse=True)
def files(rack, outside, tmp_path_factory):
    private = tmp_path_factory.mktemp("private")
    (private / "diary.txt").write_text("private")
    (outside / "take.wav").write_bytes(b"123")
    songs = rack.workspace / "songs"
    songs.mkdir()
    for age, name in enumerate(["New.wav", unicodedata.normalize("NFD", "Café del mar.wav")]):
        (songs / name).write_bytes(b"12345")
        os.utime(songs / name, (1_000_000 - age, 1_000_000 - age))
    (songs / ".partial-1.wav").touch()
    (songs / "leak").symlink_to(private)
    (songs / "leak.txt").symlink_to(private / "diary.txt")
    (songs / "token").symlink_to(rack.workspace / ".backline/token")
    (songs / "loop").symlink_to(songs / "loop")
    os.mkfifo(songs / "pipe")


def test_only_real_files_inside_are_listed_newest_first(rack):
    listing = rack.call("rack_files")
    assert (listing["total"], listing["truncated"]) == (2, False)
    assert listing["files"][0] == {
        "path": "songs/New.wav",
        "bytes": 5,
        "modified_at": "1970-01-12T13:46:40+00:00",
    }
    assert rack.call("rack_files", limit=1)["truncated"]


def test_case_and_accents_match_as_people_type_them(rack):
    by_query = rack.call("rack_files", query="CAFÉ")
    assert by_query["total"] == 1
    assert rack.call("rack_files", path="songs/café del mar.wav") == by_query
    assert rack.call("rack_files", path="Songs/café del mar.wav") == by_query


def test_an_allowed_folder_is_listed_by_whole_paths(rack, outside):
    (entry,) = rack.call("rack_files", path=str(outside))["files"]
    assert entry["path"] == str(outside / "take.wav")


def test_a_missing_file_offers_the_nearest(rack):
    assert rack.error("rack_files", path="songs/nwe.wav")["nearest"][0] == "songs/New.wav"


@pytest.mark.parametrize(
    "path",
    [
        "..",
        "songs/../..",
        "songs/leak",
        "songs/leak.txt",
        "songs/token",
        ".backline",
        ".BACKLINE/token",
        "a\0b",
        "x" * 300,
    ],
)
def test_paths_that_lead_out_are_refused(rack, path):
    assert rack.error("rack_files", path=path)["code"] == "invalid_argument"
