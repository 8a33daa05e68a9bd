"""Finds a device or a port by what people call it."""

from collections.abc import Sequence

from backline_service.errors import Unavailable, quoted
from backline_service.workspace import fold_name


def index_called(wanted: str, names: Sequence[str], kind: str) -> int:
    """Its whole name, or a part that no other has. Nothing stands in for one that is missing."""
    folded = [fold_name(name) for name in names]
    exact = [at for at, name in enumerate(folded) if name == fold_name(wanted)]
    found = exact or [at for at, name in enumerate(folded) if fold_name(wanted) in name]
    if len(found) == 1:
        return found[0]
    if found:
        alike = ", ".join(quoted(names[at]) for at in found)
        raise Unavailable(f"{quoted(wanted)} could be any of {alike}. Give more of its name.")
    present = f"There is {', '.join(map(quoted, names))}." if names else "There is none at all."
    raise Unavailable(f"No {kind} is called {quoted(wanted)}. Is it plugged in? {present}")
