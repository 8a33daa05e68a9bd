"""The threads that write and master audio, at low priority."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from backline_opendaw.engine.priority import lower_this_thread

T = TypeVar("T")

_threads = ThreadPoolExecutor(thread_name_prefix="render", initializer=lower_this_thread)


async def in_background(work: Callable[[], T], stop: Callable[[], None] = lambda: None) -> T:
    """When cancelled it calls `stop`, and waits for the work to let go of its files."""
    running = asyncio.get_running_loop().run_in_executor(_threads, work)
    try:
        return await asyncio.shield(running)
    finally:
        stop()
        await asyncio.gather(running, return_exceptions=True)
