"""`backline doctor`: rack_status as a checklist."""

from collections.abc import Iterator
from typing import Any


def checklist(status: dict[str, Any], url: str | None) -> Iterator[str]:
    yield f"ok       Backline {status['version']}, workspace {status['workspace']}"
    yield f"ok       gateway: {f'serving at {url}' if url else 'started for this check'}"
    for warning in status.get("warnings", ()):
        yield f"warning  {warning}"
    for backend in status["backends"]:
        name = backend["name"]
        for problem in backend["problems"]:
            yield f"PROBLEM  {name}: {problem['what']}"
            yield f"         fix: {problem['fix']}"
        if not backend["problems"]:
            simulated = " (simulated)" if backend["simulated"] else ""
            yield f"ok       {name}: {backend['tools']} tools, {backend['source']}{simulated}"
        for key, value in backend.get("details", {}).items():
            yield f"         {key}: {value}"
