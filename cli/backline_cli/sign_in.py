"""Sign-in links and grants, asked of the running rack."""

import asyncio
from typing import Any
from urllib.parse import quote

from backline_cli.client import open_http
from backline_cli.options import Options
from backline_cli.transfer import base_url, check_response


def sign_in_link(options: Options, scope: str) -> str:
    """`scope` is `full`, `read` or `stage`."""
    return str(_ask(options, "POST", "/api/links", {"scope": scope})["url"])


def grant_lines(options: Options) -> list[str]:
    return [
        f"{grant['id']}  {grant['scope']:5}  last used {grant['used_at'][:10]}  {grant['name']}"
        for grant in _ask(options, "GET", "/api/grants")["grants"]
    ]


def revoke_grant(options: Options, grant_id: str) -> None:
    _ask(options, "DELETE", f"/api/grants/{quote(grant_id, safe='')}")


def _ask(options: Options, method: str, path: str, body: object = None) -> Any:
    async def ask() -> Any:
        async with open_http(options) as (http, url):
            response = await http.request(method, base_url(url) + path, json=body)
            await check_response(response)
            return response.json()

    return asyncio.run(ask())
