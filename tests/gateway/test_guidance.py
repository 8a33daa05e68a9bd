"""The instructions and prompts, held against the tools and the notation that they speak of."""

import re
import tomllib
from importlib.resources import files

import pytest
from mcp import MCPError

from backline_gateway import guidance
from backline_music.notation import (
    QUARTER,
    WHOLE,
    MeterMap,
    Span,
    TempoMap,
    parse_chart,
    parse_grid,
    parse_notes,
    parse_pitch,
    parse_position,
    parse_range,
)
from backline_service.profiles import Profile
from tests.support.rack import EVERY_SERVICE, running_rack

PROMPTS = tomllib.loads((files("backline_gateway") / "guidance.toml").read_text("utf-8"))["prompts"]
NAME_IN_CODE = re.compile(r"\b[a-z]+(?:_[a-z]+)+\b")
OUTCOMES = {"not_sent"}


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guidance")
    variables = {"BACKLINE_CHROMIUM": folder / "no such browser"}
    with running_rack(folder / "w", "--simulate", services=EVERY_SERVICE, env=variables) as rack:
        yield rack


def tools_named(text, tools):
    """Any other name in the style of code must be an argument of one of them."""
    names = set(NAME_IN_CODE.findall(text)) - OUTCOMES
    named = names & tools.keys()
    arguments = {each for name in named for each in tools[name].input_schema["properties"]}
    assert names - named - arguments == set()
    return named


@pytest.mark.parametrize("profile", ["", "/studio", "/live", "/dev"])
def test_a_profile_is_told_only_of_tools_that_it_has(rack, profile):
    with rack.agent(profile) as agent:
        tools, instructions = agent.tools(), agent.client.instructions
        offered = {prompt.name for prompt in agent.ask("list_prompts").prompts}
    assert "rack_status" in tools_named(instructions, tools)
    assert offered == {name for name, each in PROMPTS.items() if set(each["tools"]) <= set(tools)}
    assert offered if profile else offered == set(PROMPTS)


def test_each_prompt_fills_and_declares_the_tools_that_it_names(rack):
    tools = rack.tools()
    for prompt in rack.ask("list_prompts").prompts:
        given = {each.name: f"${each.name} é {{0}}" for each in prompt.arguments}
        (message,) = rack.ask("get_prompt", prompt.name, given).messages
        assert all(value in message.content.text for value in given.values())

        required = {each.name: "X" for each in prompt.arguments if each.required}
        (message,) = rack.ask("get_prompt", prompt.name, required).messages
        assert "$" not in message.content.text
        assert tools_named(message.content.text, tools) == set(PROMPTS[prompt.name]["tools"])


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("make_song", {}, "`idea` must be given"),
        ("make_song", {"idea": "a waltz", "bpm": "90"}, "no argument 'bpm'"),
        ("make_tea", {}, "no prompt 'make_tea'"),
    ],
)
def test_a_bad_request_for_a_prompt_names_the_cause(rack, name, arguments, cause):
    with pytest.raises(MCPError, match=cause):
        rack.ask("get_prompt", name, arguments)


def test_the_notation_that_is_taught_means_what_is_said(rack):
    def taught(pattern):
        return re.search(pattern, rack.client.instructions).groups()

    start, seconds = taught(r"bar\|beat from (\S+), or (\S+)\. ")
    assert parse_position(start) == 0
    assert parse_position(seconds, MeterMap(), TempoMap.constant(120)) == 25 * QUARTER
    assert parse_range(*taught(r"range is `(.*?)`")) == Span(0, 8 * WHOLE)
    name, number = taught(r"Middle C is (\S+) = (\d+)")
    assert parse_pitch(name) == int(number)
    notes = parse_notes(*taught(r"Notes: `(.*?)`")).notes
    assert [(n.start, n.pitch, n.velocity) for n in notes] == [
        (0, 60, 90),
        (QUARTER, 64, 90),
        (QUARTER, 67, 90),
    ]
    grid, accent, ghost = taught(r"sixteenth: `(.*?)` \((\w) accent, (\w) ghost")
    assert [n.start for n in parse_grid(grid).notes] == list(range(0, WHOLE, QUARTER))
    loud, plain, soft = (n.velocity for n in parse_grid(f"kick {accent}x{ghost}.").notes)
    assert loud > plain > soft
    slots = parse_chart(*taught(r"Chords: `(.*?)`")).slots
    assert [slot.length for slot in slots] == [WHOLE, WHOLE // 2, WHOLE // 2]
    (kind,) = taught(r"styles \(kind (\w+)\)")
    assert kind in rack.tools()["daw_catalog"].input_schema["properties"]["kind"]["enum"]


def test_the_instructions_fit_what_clients_show():
    whole = guidance.instructions(Profile.ALL)

    assert all(
        word in whole.partition("\n")[0][:250] for word in ("DAW", "stems", "desk", "MainStage")
    )
    assert len(whole) <= 2048
