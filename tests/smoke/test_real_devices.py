"""Devices that the rack does not know to be simulated are only read."""

import shutil

import pytest

from tests.console.fake_x32 import fake_x32
from tests.mainstage.stagehand import Jack, context_of
from tests.support.rack import backline, running_rack

pytestmark = pytest.mark.slow


@pytest.fixture
def desk():
    with fake_x32() as fake:
        fake.name = "osc-server"
        yield fake


def test_a_real_desk_gets_no_write_and_a_missing_service_fails(desk, tmp_path):
    address = {"OPENMIXER_CONSOLE": desk.address}
    with running_rack(tmp_path / "w", services="console", env=address) as rack:
        finished = backline("smoke", "console", "stems", workspace=rack.workspace)
        assert [line.split()[:2] for line in finished.stdout.splitlines()] == [
            ["ok", "console"],
            ["FAILED", "stems"],
        ]
        assert (finished.returncode, desk.writes) == (1, 0)
        rack.call("console_set", moves=[{"strip": "input/1", "db": -20}])
        assert desk.writes == 1


@pytest.mark.skipif(not shutil.which("jackd"), reason="needs jackd")
def test_a_real_mainstage_gets_no_change(tmp_path):
    with Jack(tmp_path) as jack, jack.simulator() as host, jack.rack() as rack:
        finished = backline("smoke", "mainstage", workspace=rack.workspace)
        assert "real MainStage" in finished.stdout and host.received() == []
        rack.call("mainstage_select_program", program=2, **context_of(rack))
        assert len(host.received()) == 1
