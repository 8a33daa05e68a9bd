"""The .scn files that X32 and X Air desks and their editors save."""

import re
from pathlib import Path

from backline_console.osc.model import Model
from backline_console.osc.scene import Scene
from backline_console.x32 import driver as x32
from backline_console.xair import model as xair
from backline_service.errors import InvalidArgument, LimitExceeded, quoted

MODELS = {model.scheme: model for model in (x32.MODEL, xair.MODEL)}
# An X32's is about 75 kB.
MAX_BYTES = 2**20

_HEADER_LENGTH = 127
_ONLY_X_AIR = re.compile(r"/(lr|rtn|fxsend|routing)/|/(bus|headamp)/([0-9]|[0-9]{2} )(/|[-+])")


def read_scene(path: Path) -> Scene:
    """This blocks."""
    if path.stat().st_size > MAX_BYTES:
        raise LimitExceeded(f"{quoted(path.name)} is over {MAX_BYTES // 2**20} MiB, so no scene.")
    lines = [line.strip() for line in path.read_text("utf-8-sig", "replace").split("\n")]
    model: Model = xair.MODEL if any(map(_ONLY_X_AIR.match, lines)) else x32.MODEL
    scene = Scene(model).including(lines)
    if not scene.tokens.keys() & model.node_at.keys():
        raise InvalidArgument(
            f"{quoted(path.name)} holds no line of an X32 or X Air scene, such as /ch/01/config. "
            "Save it from the desk or its editor as a .scn file."
        )
    return scene


def scene_text(scene: Scene, title: str) -> str:
    """An X32 file starts with its format and title. Only firmware 4 has user routing."""
    lines = scene.lines()
    if scene.model is x32.MODEL:
        version = "4.0" if "/config/userrout/in" in scene.tokens else "2.7"
        name = re.sub(r'[^ -~]|"', "_", title)[:16]
        lines.insert(0, f'#{version}# "{name}" "" %000000000 1'.ljust(_HEADER_LENGTH))
    return "\n".join([*lines, ""])
