"""The gateway's HTTP routes: methods, paths, query parameters and the status of a success."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import Mock

from backline_gateway import http_server

from .rules import Record, from_schema, narrowings

FIX = "Keep the released route beside a new one, and give a new parameter a default."


def record(tree: Path) -> Record:
    with TemporaryDirectory() as root, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Duplicate Operation ID")
        dispatcher = Mock(workspace=Mock(root=Path(root)))
        paths = http_server._web_app(dispatcher, Mock(), Mock(max_upload_mb=1)).openapi()["paths"]
    found: Record = {}
    for path, methods in paths.items():
        for method, route in methods.items():
            name = f"{method.upper()} {re.sub(r'{[^}]*}', '*', path)}"
            query = [each for each in route.get("parameters", ()) if each["in"] == "query"]
            required = [each["name"] for each in query if each["required"]]
            found[name] = {"status": min(route["responses"]), "required": required}
            for each in query:
                found |= from_schema(f"{name} ?{each['name']}", each["schema"])
    return found


def breaks(released: Record, tree: Path) -> Iterator[str]:
    return narrowings(released, record(tree))
