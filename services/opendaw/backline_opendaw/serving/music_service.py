"""The RPCs that compose, transform and explain notes."""

from backline_opendaw.serving.generate_tool import daw_generate
from backline_opendaw.serving.tool_set import ToolSet, in_an_edit


class MusicService(ToolSet):
    DawGenerate = in_an_edit(daw_generate, creates_project=True)
