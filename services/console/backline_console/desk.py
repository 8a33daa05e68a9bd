"""What every driver offers: rows, in OpenMixer's envelopes."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from backline_service.desk_rows import MISSING_FAULTS
from backline_service.errors import Outcome, RackError

JsonObject = dict[str, Any]
Method = Literal["GET", "OPTIONS", "PATCH"]

# The desk answered a read-back, but not with the value that was written.
NOT_READ_BACK = "NOT_READ_BACK"


@dataclass(frozen=True)
class Answer:
    status: int
    allow: str | None
    # The body as it arrived, and what it holds if it is a JSON object.
    text: str
    body: JsonObject | None

    def part(self, key: str) -> JsonObject:
        return object_in(self.body, key)

    @property
    def known_state(self) -> JsonObject:
        return known_in(self.body)

    @property
    def is_missing(self) -> bool:
        return (self.body or {}).get("fault") in MISSING_FAULTS


class BadAnswer(RackError):
    """What came back does not follow the contract."""

    code = "bad_answer"
    outcome = Outcome.UNKNOWN


class Desk(Protocol):
    """A driver. An unanswered call raises a RackError whose outcome says whether it was sent."""

    address: str
    simulated: bool

    async def request(self, method: Method, path: str, delta: JsonObject | None = None) -> Answer:
        """A PATCH is sent once, whatever happens."""

    def watch_meters(self) -> AbstractAsyncContextManager[AsyncIterator[JsonObject]]:
        """The envelopes of /meters as they come, until the block is left."""

    async def liveness(self) -> Answer | None:
        """The server's own health, where it has one apart from its rows."""
        return None

    async def close(self) -> None:
        return None


def object_in(parent: JsonObject | None, key: str) -> JsonObject:
    found = (parent or {}).get(key)
    return found if isinstance(found, dict) else {}


def known_in(envelope: JsonObject | None) -> JsonObject:
    """An envelope's state without its placeholders: the fields that its `known` leaves out."""
    state, known = object_in(envelope, "state"), (envelope or {}).get("known")
    return {key: state[key] for key in state if key in known} if isinstance(known, list) else state


def number_in(parent: JsonObject, key: str) -> float | None:
    found = parent.get(key)
    is_number = isinstance(found, int | float) and not isinstance(found, bool)
    return float(parent[key]) if is_number and abs(parent[key]) < 1e300 else None


def flag_in(parent: JsonObject, key: str) -> bool | None:
    found = parent.get(key)
    return found if isinstance(found, bool) else None
