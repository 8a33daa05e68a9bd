"""`backline smoke`: one real job for each service of a running rack, checked by value."""

from collections.abc import Awaitable, Callable, Sequence

from backline_cli.client import open_transfers, use_rack
from backline_cli.options import Options
from backline_cli.smoke import live, studio
from backline_cli.smoke.client import SmokeClient
from backline_service.errors import InvalidArgument, RackError, quoted

# Each returns what it saw, or raises a RackError.
CHECKS: dict[str, Callable[[SmokeClient], Awaitable[str]]] = {
    "gateway": studio.gateway,
    "console": live.console,
    "mainstage": live.mainstage,
    "opendaw": studio.opendaw,
    "stems": studio.stems,
    "corpus": studio.corpus,
    "show": live.show,
}


async def run_smoke_tests(options: Options, services: Sequence[str]) -> bool:
    """Prints a line for each of `services`, or else for each that the rack has."""
    if unknown := [name for name in services if name not in CHECKS]:
        raise InvalidArgument(
            f"There is no smoke test for {quoted(unknown[0])}. There are: {', '.join(CHECKS)}."
        )
    async with open_transfers(options) as transfers:
        return await use_rack(
            options, lambda client: _run(SmokeClient(client, transfers), services)
        )


async def _run(rack: SmokeClient, services: Sequence[str]) -> bool:
    await rack.learn_backends()
    passed = True
    for name in services or [name for name in CHECKS if name in ("gateway", *rack.backends)]:
        try:
            rack.require_up(name)
            print(f"ok      {name:10} {await CHECKS[name](rack)}", flush=True)
        except RackError as error:
            print(f"FAILED  {name:10} {error.message}", flush=True)
            passed = False
    return passed
