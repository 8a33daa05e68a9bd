"""Racks on each kind of simulated desk, and the scenes that tests start them from."""

import random
from contextlib import contextmanager
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal

from backline_console.scene_files import MODELS, read_scene
from backline_console.simulator.desk import SimulatedDesk
from backline_console.simulator.server import serving
from tests.support.rack import running_rack

CHURCH = Path(__file__).parents[3] / "shared/data/x32/church.scn"
needs_church = pytest.mark.skipif(not CHURCH.exists(), reason="needs ../shared/data/x32")
# A small hall: speakers on matrices, a sub, two wedges, a foyer, and a translation feed.
HALL = Path(__file__).with_name("hall.scn")
ADDRESSES = {"practice": "", "x32": "x32-sim:", "xair": "xair-sim:"}


@contextmanager
def rack_on(folders, address, services="console"):
    workspace = folders.mktemp("desk") / "workspace"
    env = {"OPENMIXER_CONSOLE": address}
    with running_rack(workspace, "--simulate", services=services, env=env) as rack:
        yield rack


class TappedDesk(SimulatedDesk):
    """Notes every write that arrives, and can lose packets."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.received, self.loss, self.deaf_after = [], 0, None
        self._chance = random.Random(0)

    def answer(self, address, arguments):
        if self.deaf_after is not None and len(self.received) >= self.deaf_after:
            return None
        if arguments and address not in ("/node", "/meters"):
            self.received.append((address, arguments[-1]))
        elif self._chance.random() < self.loss:
            return None
        reply = super().answer(address, arguments)
        return None if self._chance.random() < self.loss else reply


@contextmanager
def tapped_desk(scheme, scene=None):
    """In this process, where a test sees what reaches it."""
    desk = TappedDesk(MODELS[scheme], read_scene(scene).lines() if scene else ())
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(serving(desk)) as port,
    ):
        desk.address = f"{scheme}://127.0.0.1:{port}"
        yield desk


def reset(rack):
    """Back to the scene that the desk started with."""
    (rack.workspace / ".backline/console-limits.toml").unlink(missing_ok=True)
    for path in rack.workspace.glob("snapshots/*"):
        path.unlink()
    scene = state(rack, "/scenes")["items"][0]["id"]
    patch(rack, f"/scenes/{scene}/recall", running=True)
    return rack


def state(rack, path):
    return rack.call("console_get", path=path)["body"]["state"]


def patch(rack, path, **delta):
    """Returns its warnings, as one text."""
    return " ".join(rack.call("console_patch", path=path, body=delta).get("warnings", []))


def move(rack, strip, **fields):
    """Returns its warnings, as one text."""
    return " ".join(
        rack.call("console_set", moves=[{"strip": strip, **fields}]).get("warnings", [])
    )


def channel(rack, strip):
    return rack.call("console_strips", strips=[strip], include=["all"])["strips"][0]
