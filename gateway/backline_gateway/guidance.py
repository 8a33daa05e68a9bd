"""What an agent is told: the server's instructions, and prompts for the common jobs."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from string import Template

from mcp import MCPError, types

from backline_service.errors import quoted
from backline_service.profiles import Profile

_GUIDANCE = tomllib.loads(Path(__file__).with_name("guidance.toml").read_text(encoding="utf-8"))


def instructions(profile: Profile) -> str:
    parts = _GUIDANCE["instructions"]
    chosen = [part for part in parts if profile in (Profile.ALL, *part["profiles"])]
    opening = [
        text for name, text in _GUIDANCE["opening"].items() if profile in (Profile.ALL, name)
    ]
    return "\n\n".join([" ".join(opening), *(" ".join(part["text"].split()) for part in chosen)])


def list_prompts(tools: Collection[str]) -> list[types.Prompt]:
    """Those whose tools are all on offer."""
    return [
        types.Prompt(
            name=name,
            title=prompt["title"],
            description=prompt["description"],
            arguments=[
                types.PromptArgument(
                    name=key, description=each["description"], required="default" not in each
                )
                for key, each in prompt.get("arguments", {}).items()
            ],
        )
        for name, prompt in _GUIDANCE["prompts"].items()
        if set(prompt["tools"]) <= set(tools)
    ]


def get_prompt(
    tools: Collection[str], name: str, given: Mapping[str, str]
) -> types.GetPromptResult:
    if name not in (prompt.name for prompt in list_prompts(tools)):
        raise MCPError(types.INVALID_PARAMS, f"There is no prompt {quoted(name)}.")
    prompt = _GUIDANCE["prompts"][name]
    arguments = prompt.get("arguments", {})
    if unknown := sorted(given.keys() - arguments.keys()):
        raise MCPError(types.INVALID_PARAMS, f"There is no argument {quoted(unknown[0])}.")
    values = {key: given.get(key) or each.get("default") for key, each in arguments.items()}
    if missing := [key for key, value in values.items() if value is None]:
        raise MCPError(types.INVALID_PARAMS, f"`{missing[0]}` must be given.")
    text = Template(" ".join(prompt["text"].split())).substitute(values)
    message = types.PromptMessage(role="user", content=types.TextContent(text=text))
    return types.GetPromptResult(description=prompt["description"], messages=[message])
