"""Run the gateway: `python -m backline_gateway [--stdio]`."""

import gc

if __name__ == "__main__":
    # Loading makes no garbage, and looking for some only slows it.
    gc.disable()

import argparse
import signal
import sys
from typing import NoReturn

import uvloop
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from backline_gateway.caller import Caller
from backline_gateway.dispatch import open_dispatcher
from backline_gateway.legacy_cancel import CallsInFlight
from backline_gateway.mcp_server import build_server
from backline_gateway.settings import GatewaySettings
from backline_service.lifeline import hold_lifeline
from backline_service.logs import configure_logging
from backline_service.rack_state import EXIT_MISCONFIGURED
from backline_service.settings import explain


async def run_stdio(settings: GatewaySettings) -> None:
    async with open_dispatcher(settings) as dispatcher, stdio_server() as (reader, writer):
        caller = Caller(settings.profile, lambda path: (dispatcher.workspace.root / path).as_uri())
        server = build_server(dispatcher, settings.profile, CallsInFlight(), lambda *_: caller)
        _loaded()
        await server.run(reader, writer, server.create_initialization_options())


async def run_http(settings: GatewaySettings) -> None:
    # Imported here so that stdio starts without loading FastAPI.
    from backline_gateway.http_server import Misconfigured, listen, serve_http

    try:
        listener = listen(settings)
    except Misconfigured as error:
        refuse(str(error))
    async with open_dispatcher(settings) as dispatcher:
        _loaded()
        await serve_http(dispatcher, settings, listener)


def _loaded() -> None:
    # Or each full collection would hold up a call while it walked every imported module.
    gc.freeze()
    gc.enable()
    # The first heartbeat lets the services start.
    hold_lifeline()


def refuse(reason: str) -> NoReturn:
    print(reason, file=sys.stderr)
    raise SystemExit(EXIT_MISCONFIGURED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stdio", action="store_true", help="serve stdio instead of HTTP")
    options = parser.parse_args()
    configure_logging("gateway")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        settings = GatewaySettings()
    except ValidationError as error:
        refuse(explain(error))
    uvloop.run(run_stdio(settings) if options.stdio else run_http(settings))


if __name__ == "__main__":
    main()
