"""Joins a page's modules and styles into one document, so that users need no build step.

One document is what a chat client takes as a view, and what a policy of two hashes can cover. A
module may use only `import {a, b} from "./x.js"` and `export const`, `class` or `function`.
"""

import base64
import hashlib
import html
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

SOURCES = Path(__file__).resolve().with_name("page")
_STYLE = re.compile(r'<link rel="stylesheet" href="([^"]+)">')
_SCRIPT = re.compile(r'<script type="module" src="([^"]+)"></script>')
_INLINED = re.compile(r"<(script|style)\b[^>]*>(.*?)</\1>", re.DOTALL)
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)"$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|class|function|async function) (\w+))", re.MULTILINE)
_SLOT = re.compile(r"\{\{(\w+)\}\}")


@cache
def document(name: str) -> str:
    """The page whose `index.html` is in the folder `name`."""
    folder = SOURCES / name
    text = _read(folder / "index.html")
    text = _STYLE.sub(lambda link: f"<style>{_read(folder / link[1])}</style>", text)
    return _SCRIPT.sub(
        lambda tag: f'<script type="module">{_joined(folder / tag[1])}</script>', text
    )


def page_response(
    name: str, status: int = 200, headers: Mapping[str, str] | None = None, **slots: str
) -> Response:
    """Each of `slots` fills its `{{name}}`, as text."""
    text = _SLOT.sub(lambda slot: html.escape(slots.get(slot[1], slot[0])), document(name))
    own = {
        "Content-Security-Policy": _policy(name),
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-store",
    }
    return HTMLResponse(text, status, {**own, **(headers or {})})


def refusal(
    request: Request[Any], message: str, status: int, headers: Mapping[str, str] | None = None
) -> Response:
    """JSON for a program, and a page for a person who followed a link."""
    if request.headers.get("accept", "").startswith("text/html"):
        return page_response("refusal", status, headers, message=message)
    return JSONResponse({"error": message}, status, headers)


@cache
def _policy(name: str) -> str:
    """Only the page's own script and style can run."""
    allowed = {"script": "", "style": ""}
    for kind, source in _INLINED.findall(document(name)):
        digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
        allowed[kind] += f" 'sha256-{digest}'"
    return (
        f"default-src 'none'; script-src{allowed['script']}; style-src{allowed['style']}; "
        "connect-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'; "
        "base-uri 'none'"
    )


def _joined(entry: Path) -> str:
    """Each module in a scope of its own, after those that it imports."""
    modules: dict[Path, str] = {}

    def with_imports(path: Path) -> str:
        return _IMPORT.sub(
            lambda line: f"const {line[1]} = {variable_of((path.parent / line[2]).resolve())}",
            _read(path),
        )

    def variable_of(path: Path) -> str:
        variable = f"${path.parent.name}_{path.stem}"
        if path not in modules:
            source = with_imports(path)
            names = ", ".join(name for _, name in _EXPORT.findall(source))
            body = _EXPORT.sub(r"\1", source)
            modules[path] = f"const {variable} = (() => {{\n{body}\nreturn {{{names}}}\n}})();\n"
        return variable

    main = with_imports(entry)
    return "".join(modules.values()) + main


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
