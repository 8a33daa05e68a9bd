"""Failures that a caller can act on. Anything else that a tool raises is a bug."""

import difflib
from collections.abc import Iterable
from enum import StrEnum


class Outcome(StrEnum):
    """What became of a write that failed."""

    NOT_SENT = "not_sent"
    REFUSED = "refused"
    UNKNOWN = "unknown"

    @classmethod
    def overall(cls, outcomes: Iterable[str]) -> "Outcome":
        """Of several writes. They are safe to repeat only if none of them changed anything."""
        sent = set(outcomes) - {cls.NOT_SENT}
        return cls.UNKNOWN if sent - {cls.REFUSED} else cls.REFUSED if sent else cls.NOT_SENT


class RackError(Exception):
    """The message names the cause and the next step. By default nothing was changed."""

    code = "failed"
    outcome = Outcome.REFUSED

    def __init__(
        self,
        message: str,
        *,
        nearest: Iterable[str] = (),
        outcome: Outcome | None = None,
        code: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.nearest = tuple(nearest)
        self.outcome = outcome or self.outcome
        self.code = code or self.code


class InvalidArgument(RackError):
    code = "invalid_argument"


class NotFound(RackError):
    code = "not_found"

    @classmethod
    def among(cls, kind: str, name: str, known: Iterable[str]) -> "NotFound":
        return cls(f"There is no {kind} {quoted(name)}.", nearest=nearest_names(name, known))


class Conflict(RackError):
    """The request is well formed but does not fit the present state."""

    code = "conflict"


class LimitExceeded(RackError):
    code = "limit_exceeded"


class Unavailable(RackError):
    """A device, program or backend that the call needs is missing or does not answer."""

    code = "unavailable"
    outcome = Outcome.NOT_SENT


class Timeout(RackError):
    code = "timeout"
    outcome = Outcome.UNKNOWN


def nearest_names(name: str, known: Iterable[str], limit: int = 5) -> list[str]:
    """The known names most like `name`. Even poor matches show what a valid name looks like."""
    wanted = name[:200].casefold()

    def likeness(candidate: str) -> float:
        folded = candidate.casefold()
        contained = bool(wanted) and (wanted in folded or folded in wanted)
        return difflib.SequenceMatcher(None, wanted, folded).ratio() + contained

    return sorted(dict.fromkeys(known), key=likeness, reverse=True)[:limit]


def quoted(text: str, limit: int = 80) -> str:
    """A caller's text, cut short enough to repeat in a message."""
    return repr(text if len(text) <= limit else text[:limit] + "…")
