"""Many small requests, a few at a time, so that one call neither floods the desk nor crawls."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

AT_ONCE = 8


async def each(action: Callable[[Item], Awaitable[Result]], items: Sequence[Item]) -> list[Result]:
    """Results in the order of `items`. The first error stops the rest and is raised as it is."""
    waiting = enumerate(items)
    results: dict[int, Result] = {}

    async def work() -> None:
        for index, item in waiting:
            results[index] = await action(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in items[:AT_ONCE]:
                group.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [results[index] for index in range(len(items))]
