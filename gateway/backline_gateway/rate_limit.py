"""How often one address may do something before it has signed in."""

import time
from collections.abc import Hashable

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

WINDOW_S = 60
MAX_ADDRESSES = 10_000


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._recent: dict[str, dict[Hashable, float]] = {}

    def is_reached(self, request: Request) -> bool:
        return len(self._attempts(request)) >= self._per_minute

    def admits(self, request: Request, attempt: Hashable | None = None) -> bool:
        """Count one attempt if there is room. Equal attempts count once."""
        attempts = self._attempts(request)
        if len(attempts) >= self._per_minute:
            return False
        attempts[attempt or object()] = time.monotonic()
        self._recent[_address(request)] = attempts
        if len(self._recent) > MAX_ADDRESSES:
            del self._recent[next(iter(self._recent))]
        return True

    def _attempts(self, request: Request) -> dict[Hashable, float]:
        since = time.monotonic() - WINDOW_S
        attempts = self._recent.get(_address(request), {})
        return {attempt: at for attempt, at in attempts.items() if at > since}


def too_many(what: str) -> Response:
    message = f"Too many {what} from this address. Try again in a minute."
    return JSONResponse({"error": message}, 429, {"Retry-After": str(WINDOW_S)})


def _address(request: Request) -> str:
    """Uvicorn takes it from X-Forwarded-For when the proxy is on loopback."""
    return request.client.host if request.client else ""
