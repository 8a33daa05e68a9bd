"""Log lines that carry one request id from the gateway to the backend."""

import logging
import secrets
from contextvars import ContextVar

request_id: ContextVar[str] = ContextVar("request_id", default="-")


def begin_request() -> None:
    request_id.set(secrets.token_hex(6))


def configure_logging(process: str) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_stamp_request_id)
    handler.setFormatter(
        logging.Formatter(f"%(asctime)s %(levelname)s {process} [%(request_id)s] %(message)s")
    )
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    # These log every request a second time, without its id.
    for chatty in ("mcp", "httpx", "httpx2", "uvicorn"):
        logging.getLogger(chatty).setLevel(logging.WARNING)


def _stamp_request_id(record: logging.LogRecord) -> bool:
    record.request_id = request_id.get()
    return True
