import pytest

from tests.gateway.fog_machine import fog_machines
from tests.support.rack import running_rack


@pytest.fixture(scope="session")
def new_fog(tmp_path_factory):
    with fog_machines(tmp_path_factory.mktemp("stubs")) as make:
        yield make


@pytest.fixture(scope="package")
def fog(new_fog):
    return new_fog().start()


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    """A folder that the rack may read."""
    return tmp_path_factory.mktemp("allowed")


@pytest.fixture(scope="package")
def rack(tmp_path_factory, fog):
    workspace = tmp_path_factory.mktemp("gateway") / "workspace"
    options = ["--backends", f"fog={fog.address}"]
    variables = {"BACKLINE_ALLOWED_HOSTS": "studio.example, https://Daves-Mac.local/"}
    with running_rack(workspace, *options, services="none", env=variables) as running:
        yield running
