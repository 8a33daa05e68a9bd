"""What the built-in tools tell a client, which decides from it whether to ask its user."""

from pathlib import Path

import backline
from backline_service.contract.model import read_tools

TOOLS = [
    tool
    for descriptors in Path(backline.__file__).parent.glob("*/v1/descriptors.binpb")
    for tool in read_tools(descriptors.read_bytes())
]


def test_what_reaches_a_device_is_open_world_and_nothing_else_is():
    on_files = {"show_backing_track"}
    devices = ("console_", "rig_", "mainstage_", "show_")

    wrong = [
        tool.name
        for tool in TOOLS
        if tool.open_world != (tool.name.startswith(devices) and tool.name not in on_files)
    ]

    assert len(TOOLS) >= 70 and wrong == []


def test_no_result_has_a_field_that_the_reply_limit_would_hide():
    assert not [x.name for x in TOOLS if "limited" in (field.name for field in x.response.fields)]


def test_the_hints_are_sent_and_an_unknown_backend_is_open_world(rack):
    tools = rack.tools()

    assert tools["fog_puff"].annotations.open_world_hint is True
    assert tools["rack_job"].annotations.open_world_hint is False
