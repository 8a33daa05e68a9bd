"""Checks a caller's path, so that it can name a row of this desk and nothing else."""

import re
from urllib.parse import quote, unquote

from backline_service.errors import InvalidArgument, Outcome, quoted

_ELSEWHERE = re.compile(r"^//|^[a-z][a-z0-9+.-]*:|://|[?#\\]", re.IGNORECASE)
# Some servers read `..;x` as `..`, and `\` as `/`.
_CLIMBS = re.compile(r"(^|[/\\])\.\.?(;[^/]*)?($|[/\\])|[\x00-\x1f\x7f]")


def row_path(given: str) -> str:
    """The path below /api, percent-encoded. The leading slash and /api are optional."""
    text = given.strip()
    if _ELSEWHERE.search(text) or _CLIMBS.search(_fully_decoded(text)):
        raise InvalidArgument(
            f"{quoted(given)} is not the path of a row, such as /channel/input/3/fader. It can "
            "hold no host, query, control character or `..`. console_discover lists the rows.",
            outcome=Outcome.NOT_SENT,
        )
    segments = [unquote(segment) for segment in text.split("/") if segment]
    if segments[:1] == ["api"]:
        del segments[0]
    return "/" + "/".join(quote(segment, safe=":@") for segment in segments)


def _fully_decoded(text: str) -> str:
    """Each proxy on the way may decode once more."""
    while (decoded := unquote(text)) != text:
        text = decoded
    return text
