"""The practice desk as a program: `python -m backline_console.practice`. It prints its address."""

import argparse
import asyncio
import signal

from backline_console.practice.server import serving
from backline_console.rows.signal_flow import BAND

MAX_INPUTS = 128


async def run(port: int, inputs: int) -> None:
    stopping = asyncio.Event()
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(stop_signal, stopping.set)
    async with serving(port, inputs) as address:
        print(address, flush=True)
        await stopping.wait()


def main() -> None:
    parser = argparse.ArgumentParser("python -m backline_console.practice", description=__doc__)
    parser.add_argument("--port", type=int, default=8080, help="on 127.0.0.1; 0 takes a free one")
    parser.add_argument("--inputs", type=int, default=len(BAND), help=f"1 to {MAX_INPUTS}")
    options = parser.parse_args()
    if not 1 <= options.inputs <= MAX_INPUTS:
        parser.error(f"--inputs must be from 1 to {MAX_INPUTS}")
    try:
        asyncio.run(run(options.port, options.inputs))
    except (OSError, OverflowError) as error:
        parser.exit(1, f"Cannot listen on port {options.port}: {error}\n")


if __name__ == "__main__":
    main()
