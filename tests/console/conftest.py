"""One rack for each kind of desk, shared by all tests. Each test gets its desk back as new."""

from contextlib import contextmanager

import pytest

from tests.console.fake_x32 import fake_x32
from tests.console.practice_desk import practice_desk
from tests.console.scripted_desk import scripted_desk
from tests.support.rack import running_rack


@contextmanager
def _attached(folders, desk_program):
    with desk_program as desk:
        workspace = folders.mktemp("console") / "workspace"
        env = {"OPENMIXER_CONSOLE": desk.address}
        # --simulate must give way to an address.
        with running_rack(workspace, "--simulate", services="console", env=env) as rack:
            yield rack, desk


@pytest.fixture(scope="session")
def practice_session(tmp_path_factory):
    with _attached(tmp_path_factory, practice_desk()) as pair:
        yield pair


@pytest.fixture(scope="session")
def x32_session(tmp_path_factory):
    with _attached(tmp_path_factory, fake_x32()) as pair:
        yield pair


@pytest.fixture(scope="session")
def scripted_session(tmp_path_factory):
    with _attached(tmp_path_factory, scripted_desk()) as pair:
        yield pair


@pytest.fixture
def desk(request, desk_kind):
    """A test file says which desk it runs on by defining `desk_kind`."""
    _, desk = request.getfixturevalue(f"{desk_kind}_session")
    desk.reset()
    return desk


@pytest.fixture
def rack(request, desk_kind, desk):
    return request.getfixturevalue(f"{desk_kind}_session")[0]
