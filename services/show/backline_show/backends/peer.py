"""One other backend, which this rack may lack."""

import asyncio
from contextlib import suppress
from typing import Any, TypeVar

from google.protobuf.message import Message

from backline.rack.v1.results_pb2 import Job
from backline_service import wire
from backline_service.errors import RackError, Unavailable
from backline_service.jobs import UNFINISHED_STATES, Progress
from backline_service.link import Link
from backline_service.settings import RackSettings

Response = TypeVar("Response", bound=Message)

READ_S = 15
_FOLLOW_S = 60


class Peer:
    def __init__(self, name: str, settings: RackSettings) -> None:
        self.name = name
        self._link = Link.to(name, settings) if name in settings.backends else None

    @property
    def in_rack(self) -> bool:
        return self._link is not None

    @property
    def link(self) -> Link:
        if self._link is None:
            raise Unavailable(
                f"This rack has no {self.name} backend. Add it to --services or --backends."
            )
        return self._link

    async def close(self) -> None:
        if self._link:
            await self._link.close()

    async def read(self, method: str, request: Message, response_class: type[Response]) -> Response:
        return checked(await self.link.call(method, request, response_class, READ_S, write=False))

    async def run_job(
        self, method: str, request: Message, response_class: type[Response], progress: Progress
    ) -> Response:
        """Leaving early, for whatever reason, cancels the job there."""
        starting: asyncio.Task[Any] = asyncio.create_task(
            self.link.call(method, request, response_class, READ_S, write=True)
        )

        async def relay(job: Job) -> None:
            progress(job.progress, job.message)

        try:
            job = (await asyncio.shield(starting)).job
            while True:
                latest = await self.link.follow_job(job.id, _FOLLOW_S, relay)
                if latest.job.state not in UNFINISHED_STATES:
                    break
        except BaseException:
            with suppress(RackError):
                await self.link.cancel_job((await starting).job.id)
            raise
        if latest.job.state != "done":
            raise wire.error_of(latest.failure)
        return checked(response_class.FromString(latest.result))


def checked(response: Response) -> Response:
    fields: Any = response
    if "failure" in response.DESCRIPTOR.fields_by_name and fields.HasField("failure"):
        raise wire.error_of(fields.failure)
    return response


def portion(progress: Progress, start: float, end: float, doing: str) -> Progress:
    progress(start, doing)
    return lambda done, detail: progress(
        start + (end - start) * done, f"{doing}: {detail}" if detail else doing
    )
