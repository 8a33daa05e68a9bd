import pytest

from tests.console.practice_desk import practice_desk
from tests.show.stage import THREE_SONGS, put_setlist, show_rack


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("show") / "workspace"
    with practice_desk() as desk, show_rack(workspace, desk) as rack:
        yield rack, desk


@pytest.fixture
def desk(stage):
    stage[1].reset()
    return stage[1]


@pytest.fixture
def rack(stage, desk):
    """With a healthy desk, before the first of three songs."""
    put_setlist(stage[0], THREE_SONGS)
    return stage[0]
