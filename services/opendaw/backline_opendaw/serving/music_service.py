"""The RPCs that compose, transform and explain notes."""

from backline_opendaw.serving.tool_set import ToolSet


class MusicService(ToolSet):
    pass
