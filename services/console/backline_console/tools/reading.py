"""The reads that do more than pass one row on."""

import json
from dataclasses import replace
from difflib import get_close_matches

from backline_console.desk import Answer, Desk, JsonObject
from backline_console.tools.verdicts import checked, fault_in
from backline_service.errors import RackError

EXTERNAL, NODES = "/patchbay/external", "/patchbay/nodes"


async def state_if_served(desk: Desk, path: str) -> JsonObject | None:
    answer = await desk.request("GET", path)
    return None if answer.is_missing else checked(answer, path).part("state")


async def roster(desk: Desk, containing: str) -> Answer:
    """Whatever the roster lists or keys by path is narrowed, keys of a later release included."""
    answer = await desk.request("OPTIONS", "/")
    wanted = containing.strip().casefold()
    if not wanted or answer.body is None or fault_in(answer, "/"):
        return answer

    def keeps(entry: object) -> bool:
        return not (isinstance(entry, str) and entry[:1] == "/") or wanted in entry.casefold()

    def narrowed(value: object) -> object:
        if isinstance(value, dict):
            return {key: entry for key, entry in value.items() if keeps(key)}
        return list(filter(keeps, value)) if isinstance(value, list) else value

    body = {key: narrowed(value) for key, value in answer.body.items()}
    return replace(answer, text=json.dumps(body), body=body)


async def rows_like(desk: Desk, path: str) -> list[str]:
    """Suggestions only, so a desk that gives no roster is no fault here."""
    try:
        listed = ((await desk.request("OPTIONS", "/")).body or {}).get("resources")
    except RackError:
        return []
    templates = listed if isinstance(listed, list) else []
    return get_close_matches(path, [_filled_from(path, str(one)) for one in templates], cutoff=0)


def _filled_from(path: str, template: str) -> str:
    """The template with its variables taken from the same places in `path`, as far as it goes.

    A path of another shape, with no number in it, has no such places: /channel/Keys/fader.
    """
    given, parts = path.split("/"), template.split("/")
    is_unlike = len(given) != len(parts) or given[:2] != parts[:2]
    if is_unlike and not any(map(str.isdecimal, given)):
        return template
    values = dict(enumerate(given))
    return "/".join(values.get(at, one) if one[:1] == "{" else one for at, one in enumerate(parts))


async def liveness(desk: Desk) -> Answer | None:
    """The server's own /health. A page is not that: web servers answer any path with one."""
    answer = await desk.liveness()
    is_health = answer and not answer.is_missing and not answer.text.lstrip().startswith("<")
    return answer if answer and is_health and not 300 <= answer.status < 500 else None
