"""Racks on each kind of simulated desk, and the scenes that tests start them from."""

from contextlib import contextmanager
from pathlib import Path

import pytest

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
