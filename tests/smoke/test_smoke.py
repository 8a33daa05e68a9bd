"""Each service's smoke test, on local processes or on the rack at BACKLINE_URL."""

import os

import pytest

from backline_cli.smoke import CHECKS
from tests.support.rack import EVERY_SERVICE, REPOSITORY, backline, running_rack

pytestmark = pytest.mark.slow

CONNECTION = ("BACKLINE_URL", "BACKLINE_TOKEN", "BACKLINE_CA_FILE")


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smoke")
    if "BACKLINE_URL" in os.environ:
        given = {name: os.environ[name] for name in CONNECTION if name in os.environ}
        yield lambda service: backline("smoke", service, workspace=folder, env=given)
        return
    options = ["--simulate", "--tree", REPOSITORY]
    variables = {"BACKLINE_EMBEDDING_MODEL": "none"}
    with running_rack(folder / "w", *options, services=EVERY_SERVICE, env=variables) as rack:
        yield lambda service: backline("smoke", service, workspace=rack.workspace)


@pytest.mark.parametrize("service", CHECKS)
def test_it_does_one_real_job(smoke, service):
    finished = smoke(service)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert finished.stdout.split()[:2] == ["ok", service]
