"""The tools that a client may call without asking: reads, and work on a song.

What moves a desk or MainStage, or removes files, is never among them.
"""

from pathlib import Path

from backline.rack.v1 import options_pb2
from backline_service.contract.model import ToolSpec, read_tools


def unasked_despite_their_hints() -> list[str]:
    """A render replaces the last one and a deletion can be undone, but both are destructive."""
    return [tool.name for tool in _built_in() if _is_destructive(tool) and _is_unasked(tool)]


def unasked_patterns() -> list[str]:
    """Names, with `daw_*` for a family that has no exception."""
    tools = _built_in()
    mixed = {_family(tool) for tool in tools if not _is_unasked(tool)} | {""}
    patterns = (
        tool.name if _family(tool) in mixed else f"{_family(tool)}*"
        for tool in filter(_is_unasked, tools)
    )
    return list(dict.fromkeys(patterns))


def _is_unasked(tool: ToolSpec) -> bool:
    harmless = not _is_destructive(tool) or _family(tool) == "daw_"
    return tool.read_only or (harmless and not tool.open_world)


def _is_destructive(tool: ToolSpec) -> bool:
    return tool.options.effect == options_pb2.EFFECT_DESTRUCTIVE


def _family(tool: ToolSpec) -> str:
    return next((each for each in ("daw_", "audio_") if tool.name.startswith(each)), "")


def _built_in() -> list[ToolSpec]:
    contracts = sorted(Path(options_pb2.__file__).parents[2].glob("*/v1/descriptors.binpb"))
    tools = {tool.name: tool for path in contracts for tool in read_tools(path.read_bytes())}
    return list(tools.values())
