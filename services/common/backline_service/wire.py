"""What both ends of a gRPC link agree on, and how failures travel over it."""

import errno
import logging
from typing import Any

import grpc
from google.protobuf.message import Message

from backline.rack.v1.results_pb2 import Failure
from backline_service import logs
from backline_service.errors import Outcome, RackError, quoted
from backline_service.installation import why_missing

log = logging.getLogger(__name__)

REQUEST_ID_KEY = "backline-request-id"
TOKEN_KEY = "backline-service-token"
# When the caller gives up, in seconds since 1970. gRPC's own deadline counts from when a call is
# read, so it would let a backend that was frozen make a write long after that.
EXPIRY_KEY = "backline-expires-at"
FAILURE_KEY = "backline-failure-bin"
MAX_MESSAGE_BYTES = 16 * 2**20
# A failure rides in metadata, and one that is too large there would be lost whole.
MAX_FAILURE_CHARACTERS = 4000
MAX_NEAREST = 20

_BOTH_ENDS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_metadata_size", 64 * 2**10),
    ("grpc.keepalive_permit_without_calls", 1),
]
SERVER_OPTIONS = [
    *_BOTH_ENDS,
    # Otherwise a second server shares an occupied port without complaint.
    ("grpc.so_reuseport", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
]
CHANNEL_OPTIONS = [
    *_BOTH_ENDS,
    # A retry can run a write twice and report success.
    ("grpc.enable_retries", 0),
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 400),
    ("grpc.dns_min_time_between_resolutions_ms", 400),
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
]

_STATUS_BY_CODE = {
    "invalid_argument": grpc.StatusCode.INVALID_ARGUMENT,
    "not_found": grpc.StatusCode.NOT_FOUND,
    "limit_exceeded": grpc.StatusCode.RESOURCE_EXHAUSTED,
    "unavailable": grpc.StatusCode.UNAVAILABLE,
    "unauthorized": grpc.StatusCode.UNAUTHENTICATED,
    "timeout": grpc.StatusCode.DEADLINE_EXCEEDED,
    "internal": grpc.StatusCode.INTERNAL,
}
_STORAGE_ERRORS = {
    *(errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO),
    *(errno.EROFS, errno.EACCES, errno.EPERM),
}


def status_of(failure: Failure) -> grpc.StatusCode:
    return _STATUS_BY_CODE.get(failure.code, grpc.StatusCode.FAILED_PRECONDITION)


def failure_of(error: Exception) -> Failure:
    """Word any exception for the caller. One that nobody foresaw is logged in full."""
    if isinstance(error, RackError):
        return Failure(
            code=error.code,
            message=_sendable(error.message, MAX_FAILURE_CHARACTERS),
            outcome=error.outcome,
            nearest=[_sendable(name, 300) for name in error.nearest[:MAX_NEAREST]],
        )
    if isinstance(error, OSError) and error.errno in _STORAGE_ERRORS:
        log.warning("storage error: %s", error)
        file = quoted(str(error.filename), 300) if error.filename else "A file"
        message = f"{file} could not be used: {error.strerror}. Check free space and permissions."
        return Failure(code="storage", message=message, outcome=Outcome.UNKNOWN)
    if isinstance(error, ModuleNotFoundError):
        message = f"This needs {error.name}, which is not installed. {why_missing(error.name)}"
        return Failure(code="unavailable", message=message, outcome=Outcome.UNKNOWN)
    log.error("unexpected error", exc_info=error)
    message = (
        f"This is a bug in Backline ({type(error).__name__}). "
        f"The rack's log has the details under request {logs.request_id.get()}."
    )
    return Failure(code="internal", message=message, outcome=Outcome.UNKNOWN)


def error_of(failure: Failure) -> RackError:
    outcome = Outcome(failure.outcome or Outcome.UNKNOWN)
    return RackError(failure.message, code=failure.code, outcome=outcome, nearest=failure.nearest)


def failure_in(response: Message) -> Failure | None:
    """A response that sets a field of this type is an error that keeps its other fields."""
    return next((value for _, value in response.ListFields() if isinstance(value, Failure)), None)


def given(message: Message, *, but: str = "") -> dict[str, Any]:
    """The fields that are set."""
    return {field.name: value for field, value in message.ListFields() if field.name != but}


def _sendable(text: str, limit: int) -> str:
    return text[:limit].encode(errors="replace").decode()
