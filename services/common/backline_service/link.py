"""A client's link to one backend. It sends a call once, and says what became of one that failed."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

import grpc
from google.protobuf.message import Message

from backline.rack.v1 import backend_pb2 as pb
from backline.rack.v1.results_pb2 import Failure, Job
from backline_service import logs, wire
from backline_service.addresses import TLS_PREFIX
from backline_service.contract.model import ToolSpec
from backline_service.errors import LimitExceeded, Outcome, RackError, Timeout, Unavailable
from backline_service.jobs import UNFINISHED_STATES
from backline_service.settings import RackSettings

Response = TypeVar("Response", bound=Message)

CONNECT_WAIT_S = 1.0
# The deadline for the calls that every backend answers from memory.
HOUSEKEEPING_S = 3.0
CANCEL_S = 8.0
_BACKEND_SERVICE = "/backline.rack.v1.BackendService"
_READ_FIRST = "The outcome is unknown: read the state before repeating it."


class Link:
    def __init__(
        self, name: str, address: str, token: str | None, ca_file: Path | None = None
    ) -> None:
        self.name = name
        if address.startswith(TLS_PREFIX):
            trust = grpc.ssl_channel_credentials(ca_file.read_bytes() if ca_file else None)
            target = address.removeprefix(TLS_PREFIX)
            self._channel = grpc.aio.secure_channel(target, trust, options=wire.CHANNEL_OPTIONS)
        else:
            self._channel = grpc.aio.insecure_channel(address, options=wire.CHANNEL_OPTIONS)
        self._credentials = ((wire.TOKEN_KEY, token),) if token else ()
        # Even a loopback port may lead to another machine, whose clock is its own.
        self.is_on_this_machine = address.startswith("unix:")

    @classmethod
    def to(cls, name: str, settings: RackSettings) -> "Link":
        """The link to one of the backends that the settings name."""
        return cls(name, settings.backends[name], settings.service_token, settings.service_ca_file)

    def is_connected(self) -> bool:
        return self._channel.get_state() == grpc.ChannelConnectivity.READY

    async def close(self) -> None:
        await self._channel.close()

    async def connected(self) -> None:
        await self._channel.channel_ready()

    async def disconnected(self) -> None:
        await self._channel.wait_for_state_change(grpc.ChannelConnectivity.READY)

    async def call(
        self,
        method_path: str,
        request: Message,
        response_class: type[Response],
        deadline_s: float,
        *,
        write: bool,
    ) -> Response:
        payload = request.SerializeToString()
        if len(payload) > wire.MAX_MESSAGE_BYTES:
            limit = f"The request is over the limit of {wire.MAX_MESSAGE_BYTES // 2**20} MiB."
            raise LimitExceeded(limit, outcome=Outcome.NOT_SENT)
        async with self._sending(deadline_s, write=write) as remaining_s:
            method: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes]
            method = self._channel.unary_unary(method_path)
            metadata = self._metadata()
            if write and self.is_on_this_machine:
                metadata += ((wire.EXPIRY_KEY, f"{time.time() + remaining_s:.3f}"),)
            answer = await method(payload, timeout=remaining_s, metadata=metadata)
        return response_class.FromString(answer)

    async def call_tool(self, tool: ToolSpec, request: Message) -> Message:
        response_class, deadline_s = tool.response.message_class, tool.options.deadline_s
        return await self.call(
            tool.method_path, request, response_class, deadline_s, write=not tool.read_only
        )

    async def describe(self) -> bytes:
        answer = await self._ask("Describe", pb.DescribeRequest(), pb.DescribeResponse)
        return answer.descriptor_set

    async def status(self) -> pb.StatusResponse:
        return await self._ask("Status", pb.StatusRequest(), pb.StatusResponse)

    async def jobs(self) -> list[Job]:
        return list((await self._ask("ListJobs", pb.ListJobsRequest(), pb.ListJobsResponse)).jobs)

    async def cancel_job(self, job_id: str) -> Job:
        path, request = f"{_BACKEND_SERVICE}/CancelJob", pb.CancelJobRequest(id=job_id)
        return (await self.call(path, request, pb.CancelJobResponse, CANCEL_S, write=True)).job

    async def follow_job(
        self, job_id: str, seconds: float, on_change: Callable[[Job], Awaitable[None]]
    ) -> pb.WatchJobResponse:
        """The job as it stands when it ends or `seconds` have passed."""
        until = asyncio.get_running_loop().time() + seconds
        async with self._sending(HOUSEKEEPING_S, write=False):
            watch = self._channel.unary_stream(
                f"{_BACKEND_SERVICE}/WatchJob",
                pb.WatchJobRequest.SerializeToString,
                pb.WatchJobResponse.FromString,
            )(
                pb.WatchJobRequest(id=job_id),
                timeout=seconds + HOUSEKEEPING_S,
                metadata=self._metadata(),
            )
            try:
                updates = aiter(watch)
                latest: pb.WatchJobResponse = await anext(updates)
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(until):
                        while latest.job.state in UNFINISHED_STATES:
                            await on_change(latest.job)
                            latest = await anext(updates)
                return latest
            finally:
                watch.cancel()

    async def _ask(self, method: str, request: Message, response_class: type[Response]) -> Response:
        path = f"{_BACKEND_SERVICE}/{method}"
        return await self.call(path, request, response_class, HOUSEKEEPING_S, write=False)

    def _metadata(self) -> tuple[tuple[str, str], ...]:
        return ((wire.REQUEST_ID_KEY, logs.request_id.get()), *self._credentials)

    @asynccontextmanager
    async def _sending(self, deadline_s: float, *, write: bool) -> AsyncIterator[float]:
        """gRPC's UNAVAILABLE may mean "never connected" or "ran, reply lost". Connecting first
        is what lets us tell the two apart."""
        started = time.monotonic()
        if not self.is_connected():
            try:
                await asyncio.wait_for(self.connected(), min(CONNECT_WAIT_S, deadline_s / 2))
            except TimeoutError:
                raise Unavailable(
                    f"The {self.name} backend is not reachable, so the call was not sent. "
                    "rack_status says why."
                ) from None
        try:
            yield deadline_s - (time.monotonic() - started)
        except grpc.aio.AioRpcError as error:
            raise self._worded(error, deadline_s, write=write) from None

    def _worded(self, error: grpc.aio.AioRpcError, deadline_s: float, *, write: bool) -> RackError:
        """gRPC's own messages hold addresses and nothing that a caller can act on."""
        carried = dict(tuple(error.trailing_metadata() or ())).get(wire.FAILURE_KEY)
        if isinstance(carried, bytes):
            return wire.error_of(Failure.FromString(carried))
        backend = f"The {self.name} backend"
        advice = _READ_FIRST if write else "rack_status shows its state."
        match error.code():
            case grpc.StatusCode.DEADLINE_EXCEEDED:
                return Timeout(f"{backend} did not answer within {deadline_s:g} s. {advice}")
            case grpc.StatusCode.UNIMPLEMENTED:
                return Unavailable(f"{backend} does not offer this call. List the tools again.")
            case grpc.StatusCode.RESOURCE_EXHAUSTED:
                message = f"{backend}'s answer was too large to carry. Ask for less. {advice}"
                return LimitExceeded(message, outcome=Outcome.UNKNOWN)
            case _:
                message = f"{backend} stopped or was cut off before it answered. {advice}"
                return Unavailable(message, outcome=Outcome.UNKNOWN)
