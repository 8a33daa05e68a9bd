"""The RPCs that compose, transform and explain notes."""

from backline_opendaw.serving.generate_tool import daw_generate
from backline_opendaw.serving.theory_tool import daw_theory
from backline_opendaw.serving.tool_set import ToolSet, in_an_edit
from backline_opendaw.serving.transform_tool import daw_notes_transform


class MusicService(ToolSet):
    DawGenerate = in_an_edit(daw_generate, creates_project=True)
    DawNotesTransform = in_an_edit(daw_notes_transform)
    DawTheory = in_an_edit(daw_theory)
