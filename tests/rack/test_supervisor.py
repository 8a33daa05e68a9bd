"""The supervisor, on children that misbehave."""

import asyncio
import sys
import time

import psutil
import pytest

from backline_cli.supervisor import FIRST_PAUSE_S, Child, keep_running, run_once
from tests.support.rack import is_running
from tests.support.waiting import eventually

pytestmark = pytest.mark.anyio


def python(code, **more):
    return Child("child", [sys.executable, "-c", code], {}, **more)


async def first_endings(child, count):
    endings = asyncio.Queue()
    task = asyncio.create_task(
        keep_running(child, on_end=lambda *ending: endings.put_nowait(ending))
    )
    try:
        return [await endings.get() for _ in range(count)]
    finally:
        task.cancel()
        await asyncio.wait([task])


async def test_a_child_that_exits_at_once_is_restarted_with_growing_pauses():
    endings = await first_endings(python("raise SystemExit(3)"), 3)
    assert [pause / FIRST_PAUSE_S for _, pause in endings] == [1, 2, 4]
    assert str(endings[0][0]) == "exited with status 3"


async def test_a_child_that_never_answers_is_killed_and_restarted():
    endings = await first_endings(python("import signal; signal.pause()", frozen_after_s=0.2), 2)
    assert [str(ending) for ending, _ in endings] == ["stopped answering and was killed"] * 2


async def test_what_a_crashed_child_started_goes_with_it(tmp_path):
    record = tmp_path / "pid"
    code = f"""
import pathlib, subprocess, sys
orphan = subprocess.Popen([sys.executable, "-c", "import signal; signal.pause()"])
pathlib.Path({str(record)!r}).write_text(str(orphan.pid))
"""
    assert (await run_once(python(code))).status == 0
    pid = int(record.read_text())
    eventually(lambda: not any(p.pid == pid and is_running(p) for p in psutil.process_iter()))


async def test_what_it_started_may_clear_up_first_but_not_for_ever(tmp_path):
    helper = f"""
import os, pathlib, signal
signal.signal(signal.SIGTERM, lambda *_: pathlib.Path({str(tmp_path)!r}, str(os.getpid())).touch())
print(flush=True)
while True: signal.pause()
"""
    code = f"""
import subprocess, sys
subprocess.Popen([sys.executable, "-c", {helper!r}], stdout=subprocess.PIPE).stdout.readline()
"""
    await run_once(python(code))
    (pid,) = (int(path.name) for path in tmp_path.iterdir())
    eventually(lambda: not any(p.pid == pid and is_running(p) for p in psutil.process_iter()))


async def test_a_child_that_cannot_be_started_is_tried_again(tmp_path):
    endings = await first_endings(Child("child", [str(tmp_path / "missing")], {}), 2)
    assert str(endings[1][0]) == "could not be started (No such file or directory)"


async def test_a_supervisor_that_was_paused_does_not_blame_its_child():
    code = """
import os, time
for _ in range(50):
    os.write(int(os.environ["BACKLINE_LIFELINE_FD"]), b".")
    time.sleep(0.02)
"""

    def pause():
        asyncio.get_running_loop().call_later(0.001, time.sleep, 2.1)

    assert str(await run_once(python(code, frozen_after_s=2), pause)) == "exited with status 0"
