from itertools import count

import pytest

from tests.opendaw.daw_client import OD_FILES, Song
from tests.support.rack import running_rack

# Without a name, the DAW would read every earlier project to number the new one.
_NUMBERS = count(1)


@pytest.fixture(scope="session")
def daw_rack(tmp_path_factory):
    allowed = ("--allow", OD_FILES) if OD_FILES.is_dir() else ()
    workspace = tmp_path_factory.mktemp("daw") / "workspace"
    with running_rack(workspace, *allowed, services="opendaw") as rack:
        yield rack


@pytest.fixture(scope="session")
def browserless_rack(tmp_path_factory):
    from tests.opendaw.audio_signals import rack_without_browser

    with rack_without_browser(tmp_path_factory.mktemp("browserless")) as rack:
        yield rack


@pytest.fixture
def song(daw_rack):
    """A new, empty project."""
    return Song(daw_rack, f"Test song {next(_NUMBERS)}")
