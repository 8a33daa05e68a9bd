"""Runs every row of the migration table through the gateway, and checks its effect."""

import io
from base64 import b64decode
from collections import Counter

import pytest
from PIL import Image

from tests.migration.files import describe
from tests.migration.rows import File, Near
from tests.migration.songs import SONGS, write_files
from tests.migration.table import FAMILIES
from tests.opendaw.daw_client import EVERYTHING
from tests.support.rack import SHARED_DATA, running_rack

pytestmark = pytest.mark.slow

ROWS = [row for family in FAMILIES for row in family.rows]
OLD_TOOLS = SHARED_DATA.parent / "notes" / "opendaw-mcp-tools.tsv"
NAMING_KEYS = ("name", "address", "to")


class Studio:
    """The prepared projects. Each row finds its own as it was made, and as the default."""

    def __init__(self, rack):
        self.rack = rack
        self.as_made = {}
        write_files(rack.workspace)
        for name, make in SONGS.items():
            make(rack)
            self.as_made[name] = self._steps(), self._state()
        self.default = name

    def open(self, song):
        if self.default != song:
            self.default = self.rack.call("daw_project", action="open", name=song)["project"]

    def run(self, call):
        result = self.rack.result(call.tool, **call.arguments)
        if call.tool == "daw_project":
            self.default = None
        while is_unfinished(call, result.structured_content):
            job = result.structured_content["job"]["id"]
            result = self.rack.result("rack_job", action="wait", id=job)
        images = [picture(each.data) for each in result.content if each.type == "image"]
        return result.is_error, {**result.structured_content, "images": images}

    def read_back(self, look):
        if isinstance(look.source, File):
            return dig(describe(self.rack.workspace / look.source.path), look.path)
        for call in look.source:
            _, reply = self.run(call)
        return dig(reply, look.path)

    def undo(self, song):
        self.open(song)
        steps, state = self.as_made[song]
        if taken := self._steps() - steps:
            self.rack.call("daw_history", action="undo", steps=taken)
            assert self._state() == state

    def _steps(self):
        return self.rack.call("daw_history", action="list")["can_undo"]

    def _state(self):
        return self.rack.call("daw_read", include=EVERYTHING)


def is_unfinished(call, reply):
    """On a busy machine, work can outlast the call's wait."""
    is_running = reply.get("job", {}).get("state") in ("queued", "running")
    return is_running and "wait_s" not in call.arguments


def picture(encoded):
    image = Image.open(io.BytesIO(b64decode(encoded)))
    return {"format": image.format, "is_blank": len(set(image.convert("L").getextrema())) == 1}


def dig(value, path):
    if value is None or not path:
        return value
    step, *rest = path
    if step is ...:
        return [dig(each, rest) for each in value]
    if isinstance(step, tuple):
        return [value.get(key) for key in step]
    if isinstance(value, dict):
        return dig(value.get(step), rest)
    if isinstance(step, int):
        return dig(value[step] if step < len(value) else None, rest)
    return dig(next((x for x in value if step in map(x.get, NAMING_KEYS)), None), rest)


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("migration") / "workspace"
    with running_rack(workspace, services="opendaw,stems") as rack:
        yield Studio(rack)


@pytest.fixture
def opened(studio, song):
    studio.open(song)
    yield studio
    studio.undo(song)


@pytest.mark.parametrize(
    ("song", "row"),
    [pytest.param(x.song, row, id=row.old) for x in FAMILIES for row in x.rows if row.calls],
)
def test_the_call_has_the_old_tools_effect(opened, row):
    expected = row.expected
    if isinstance(expected, Near):
        expected = pytest.approx(expected.value, abs=expected.within)
    if row.look.source:
        assert opened.read_back(row.look) != expected, "it holds without the call"
    for call in row.calls:
        failed, reply = opened.run(call)
        assert not failed, reply
    found = opened.read_back(row.look) if row.look.source else dig(reply, row.look.path)
    assert found == expected


def test_there_is_one_row_for_each_old_tool_and_a_reason_for_each_left_out():
    assert set(Counter(row.old for row in ROWS).values()) == {1}
    assert len(ROWS) == 263
    left_out = [row for row in ROWS if not row.calls]
    assert len(left_out) == 14
    assert all(row.note for row in left_out)
    assert all(row.expected is not None for row in ROWS if row.calls)


@pytest.mark.skipif(not OLD_TOOLS.is_file(), reason="needs the list of opendaw-mcp's tools")
def test_the_names_are_those_of_the_old_server():
    listed = (line.split("\t") for line in OLD_TOOLS.read_text().splitlines())
    names = {name for _, name, marked in listed if marked == "yes"}
    assert {f"mcp_opendaw_{row.old}" for row in ROWS} == names
