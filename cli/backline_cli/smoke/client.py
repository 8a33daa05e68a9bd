"""The rack as a smoke test uses it: through its public tools and routes alone."""

import tempfile
from pathlib import Path
from typing import Any

from mcp import Client

from backline_cli.client import call_with_progress
from backline_cli.transfer import Transfers
from backline_service.errors import RackError


class SmokeClient:
    def __init__(self, client: Client, transfers: Transfers) -> None:
        self.backends: dict[str, Any] = {}
        self._client = client
        self._transfers = transfers

    async def learn_backends(self) -> None:
        self.backends = {
            each["name"]: each for each in (await self.call("rack_status"))["backends"]
        }

    def is_up(self, service: str) -> bool:
        return service in self.backends and self.backends[service]["state"] == "up"

    def require_up(self, service: str) -> None:
        if service != "gateway" and not self.is_up(service):
            expect(service in self.backends, "This rack does not have it.")
            raise RackError("{what} {fix}".format(**self.backends[service]["problems"][0]))

    async def call(self, tool: str, /, **arguments: Any) -> Any:
        result = await call_with_progress(self._client, tool, arguments)
        if result.is_error:
            error = result.structured_content["error"]
            raise RackError(f"{tool}: {error['message']}", code=error["code"])
        return result.structured_content

    async def upload(self, path: str, content: bytes) -> str:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, Path(path).name)).write_bytes(content)
            return await self._transfers.push(file, path, overwrite=True)

    async def download(self, path: str) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            await self._transfers.pull(path, file := Path(folder, Path(path).name))
            return file.read_bytes()


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise RackError(otherwise)
