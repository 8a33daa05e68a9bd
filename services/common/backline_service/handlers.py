"""Gives a servicer's methods what every RPC needs: the token, the request id, worded errors."""

import asyncio
import hmac
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from backline.rack.v1.options_pb2 import EFFECT_READ
from backline_service import logs, wire
from backline_service.contract.model import tool_name, tool_options
from backline_service.errors import Outcome, RackError, Timeout
from backline_service.jobs import current_request, current_tool

log = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[Any, Any]
Unary = Callable[[Message, Context], Awaitable[Message]]
Streaming = Callable[[Message, Context], AsyncIterator[Message]]


class Handlers:
    def __init__(self, token: str | None) -> None:
        self._token = token
        self._writes: set[asyncio.Task[Message]] = set()

    def for_service(self, service: ServiceDescriptor, servicer: object) -> grpc.GenericRpcHandler:
        methods = {method.name: self._for_method(method, servicer) for method in service.methods}
        return grpc.method_handlers_generic_handler(service.full_name, methods)

    async def finish_writes(self, seconds: float) -> None:
        if self._writes:
            await asyncio.wait(self._writes, timeout=seconds)

    def _for_method(
        self, method: MethodDescriptor, servicer: object
    ) -> "grpc.RpcMethodHandler[Any, Any]":
        behaviour = getattr(servicer, method.name)
        parse = GetMessageClass(method.input_type).FromString
        serialize = GetMessageClass(method.output_type).SerializeToString
        if method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(self._stream(behaviour), parse, serialize)
        if options := tool_options(method):
            behaviour = _logged(tool_name(method), behaviour)
            if options.effect != EFFECT_READ:
                behaviour = self._uncuttable(behaviour)
        return grpc.unary_unary_rpc_method_handler(self._unary(behaviour), parse, serialize)

    def _unary(self, behaviour: Unary) -> Unary:
        async def handle(request: Message, context: Context) -> Message:
            async with self._serving(context):
                return await behaviour(request, context)

        return handle

    def _stream(self, behaviour: Streaming) -> Streaming:
        async def handle(request: Message, context: Context) -> AsyncIterator[Message]:
            async with self._serving(context):
                async for response in behaviour(request, context):
                    yield response

        return handle

    def _uncuttable(self, behaviour: Unary) -> Unary:
        """A write that has begun runs to its end, whether or not the caller stays."""

        def forget(task: asyncio.Task[Message]) -> None:
            self._writes.discard(task)
            if not task.cancelled():
                task.exception()  # Already logged; nobody may be left to receive it.

        async def handle(request: Message, context: Context) -> Message:
            refuse_if_overdue(context)
            task = asyncio.ensure_future(behaviour(request, context))
            self._writes.add(task)
            task.add_done_callback(forget)
            return await asyncio.shield(task)

        return handle

    @asynccontextmanager
    async def _serving(self, context: Context) -> AsyncIterator[None]:
        metadata = dict(context.invocation_metadata() or ())
        logs.request_id.set(str(metadata.get(wire.REQUEST_ID_KEY, "-"))[:32])
        try:
            self._check_token(str(metadata.get(wire.TOKEN_KEY, "")))
            yield
        except Exception as error:
            failure = wire.failure_of(error)
            trailer = ((wire.FAILURE_KEY, failure.SerializeToString()),)
            await context.abort(wire.status_of(failure), failure.message[:200], trailer)

    def _check_token(self, given: str) -> None:
        if self._token and not hmac.compare_digest(given.encode(), self._token.encode()):
            raise RackError(
                "The backend refused the service token. Give both ends the same "
                "BACKLINE_SERVICE_TOKEN.",
                code="unauthorized",
                outcome=Outcome.NOT_SENT,
            )


def refuse_if_overdue(context: Context) -> None:
    """Tools that write get this by themselves. Any other RPC that writes calls it first."""
    remaining = context.time_remaining()
    expiry = dict(context.invocation_metadata() or ()).get(wire.EXPIRY_KEY, "inf")
    if (remaining is not None and remaining <= 0) or time.time() > float(expiry):
        raise Timeout("The call arrived after its deadline.", outcome=Outcome.NOT_SENT)


def _logged(tool: str, behaviour: Unary) -> Unary:
    async def handle(request: Message, context: Context) -> Message:
        current_tool.set(tool)
        current_request.set(request)
        started, ending = time.perf_counter(), "cancelled"
        try:
            response = await behaviour(request, context)
        except Exception as error:
            # Worded here, so that a bug in a write is logged even after its caller has left.
            failure = wire.failure_of(error)
            ending = failure.code
            raise wire.error_of(failure) from None
        else:
            ending = "answered"
            return response
        finally:
            log.info("%s %s in %.1f ms", tool, ending, (time.perf_counter() - started) * 1000)

    return handle
