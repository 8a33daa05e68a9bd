"""What the clients were told, to be compared afterwards with what the devices saw."""

import json
import time
from dataclasses import dataclass, field
from functools import partial

import httpx
from mcp.shared.exceptions import MCPError

from backline_service.contract.schema import DEFAULT_WAIT_S
from backline_service.jobs import UNFINISHED_STATES
from backline_service.link import HOUSEKEEPING_S

UPLOAD_DEADLINE_S = 60


@dataclass(frozen=True)
class Call:
    tool: str
    started: float
    ended: float
    deadline_s: float
    # `ok`, an error's code, or `no answer` if the connection to the gateway failed.
    code: str
    # Text that only this call's answer holds, and the answer.
    echo: str = ""
    answer: str = ""


@dataclass(frozen=True)
class Write:
    """`mark` is what the device shows if the write arrived. No two writes share one."""

    device: str
    mark: str
    # `ok`, `not_sent`, `refused`, `unknown`, or `restarted` for a Play as the player died.
    outcome: str


@dataclass
class Ledger:
    calls: list[Call] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    # From when to when the gateway, which keeps the deadlines, was frozen or out of reach.
    gateway_pauses: list[tuple[float, float]] = field(default_factory=list)
    # One more when a fault that ends the player begins, and again when it is over.
    player_losses: int = 0


@dataclass(frozen=True)
class Answer:
    content: dict
    outcome: str

    def __bool__(self):
        return self.outcome == "ok"


class Client:
    """One user of the rack, who writes down every call and repeats none."""

    def __init__(self, agent, http, specs, ledger):
        self._agent, self._http, self._specs, self._ledger = agent, http, specs, ledger

    def call(self, tool, /, echo="", **arguments):
        options = self._specs[tool].options
        waits_s = arguments.get("wait_s", DEFAULT_WAIT_S) + HOUSEKEEPING_S if options.job else 0
        note = partial(self._note, tool, time.monotonic(), max(options.deadline_s, waits_s))
        try:
            content = self._agent.result(tool, **arguments).structured_content
        except MCPError:
            note("no answer")
            return Answer({}, "unknown")
        text = json.dumps(content)
        if isinstance(error := content.get("error"), dict):
            note(error["code"], answer=text)
            return Answer(content, error.get("outcome", "unknown"))
        if content.get("job", {}).get("state") in UNFINISHED_STATES:
            note("ok")
            return Answer(content, "unknown")
        note("ok", echo, text)
        return Answer(content, "ok")

    def upload(self, path, content):
        note = partial(self._note, "upload", time.monotonic(), UPLOAD_DEADLINE_S)
        try:
            response = self._http.put(f"/files/{path}", content=content)
        except httpx.TransportError:
            note("no answer")
            return Answer({}, "unknown")
        if response.is_success:
            note("ok", path, response.text)
            return Answer(response.json(), "ok")
        note("internal" if response.status_code == 500 else "storage", answer=response.text)
        return Answer({}, "refused")

    @property
    def player_losses(self):
        return self._ledger.player_losses

    def wrote(self, device, mark, outcome):
        self._ledger.writes.append(Write(device, mark, outcome))

    def _note(self, tool, started, deadline_s, code, echo="", answer=""):
        call = Call(tool, started, time.monotonic(), deadline_s, code, echo, answer)
        self._ledger.calls.append(call)
