"""The RPCs that measure, master and transcribe audio files."""

from backline_opendaw.serving.tool_set import ToolSet


class AudioService(ToolSet):
    pass
