import asyncio
import gc
import threading

import pytest

from backline_opendaw.render.background import in_background


@pytest.mark.anyio
async def test_work_that_fails_as_it_is_cancelled_is_awaited_and_leaves_no_stray_error():
    stopped, ended, strays = threading.Event(), [], []
    asyncio.get_running_loop().set_exception_handler(lambda _, stray: strays.append(stray))

    def work():
        stopped.wait()
        ended.append(True)
        raise OSError("No space left on device")

    task = asyncio.create_task(in_background(work, stopped.set))
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled() and ended

    del task
    await asyncio.sleep(0)
    gc.collect()
    assert strays == []
