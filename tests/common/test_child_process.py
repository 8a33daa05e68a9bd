"""The pool of child processes, with real children."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from backline_service import logs
from backline_service.child_process import ChildModule, ChildProcesses
from backline_service.errors import Outcome, RackError
from tests.support.rack import is_running
from tests.support.waiting import eventually

pytestmark = pytest.mark.anyio

work = ChildModule("tests.common.child_work")
ROOT = str(Path(__file__).parents[2])


@pytest.fixture
async def pool():
    path = os.pathsep.join(filter(None, [ROOT, os.environ.get("PYTHONPATH")]))
    variables = {"PYTHONPATH": path, "FOR_THE_CHILD": "yes"}
    pool = ChildProcesses("test", ChildProcessError, idle_s=600, niceness=1, variables=variables)
    yield pool
    await pool.stop()


async def begin(pool, function, *arguments):
    """A call that is under way, and its process."""
    said = asyncio.Queue()
    call = asyncio.create_task(
        pool.run(function, *arguments, progress=lambda _, message: said.put_nowait(message))
    )
    return call, psutil.Process(int((await said.get()).split()[0]))


async def cancel(call):
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call


async def test_one_child_answers_call_after_call_and_alone_imports_the_work(pool):
    assert not pool.running
    first = await pool.run(work.facts)
    large = os.urandom(3_000_000)
    assert await pool.run(work.echo, large) == large
    logs.begin_request()
    assert await pool.run(work.facts) == {
        "pid": first["pid"],
        "niceness": min(19, os.nice(0) + 1),
        "session": os.getsid(0),
        "variable": "yes",
        "request": logs.request_id.get(),
        "safe_path": True,
    }
    assert pool.running and "tests.common.child_work" not in sys.modules
    await pool.stop()
    assert not pool.running and not psutil.pid_exists(first["pid"])


async def test_progress_comes_for_every_percent_but_not_for_every_step(pool):
    fractions = []
    await pool.run(work.report, 100_000, progress=lambda fraction, _: fractions.append(fraction))
    assert {round(100 * fraction) for fraction in fractions} == set(range(101))
    assert len(fractions) < 2000


async def test_a_failure_keeps_its_details_and_its_child_but_a_crash_gives_the_status(pool):
    pid = (await pool.run(work.facts))["pid"]
    with pytest.raises(RackError, match="no such take") as refused:
        await pool.run(work.refuse)
    assert (refused.value.code, refused.value.nearest) == ("not_found", ("take 2",))
    with pytest.raises(RackError, match=r"a bug in Backline \(KeyError\)") as unknown:
        await pool.run(work.break_down)
    pool.outcome = Outcome.REFUSED
    with pytest.raises(RackError) as known:
        await pool.run(work.break_down)
    assert (unknown.value.outcome, known.value.outcome) == (Outcome.UNKNOWN, Outcome.REFUSED)
    assert (await pool.run(work.facts))["pid"] == pid

    with pytest.raises(ChildProcessError, match=r"^7$"):
        await pool.run(work.die, 7)
    assert (await pool.run(work.facts))["pid"] != pid


async def test_calls_at_once_get_a_child_each_and_a_cancel_ends_only_its_own(pool):
    call, child = await begin(pool, work.hang)
    other = (await pool.run(work.facts))["pid"]
    await cancel(call)
    assert not is_running(child)
    assert (await pool.run(work.facts))["pid"] == other != child.pid


async def test_with_grace_a_cancelled_or_terminated_call_cleans_up(pool, tmp_path):
    pool.grace_s, path = 60, tmp_path / "partial"
    call, child = await begin(pool, work.write_for_ever, path)
    assert path.exists()
    await cancel(call)
    assert not is_running(child) and not path.exists()

    call, child = await begin(pool, work.write_for_ever, path)
    child.terminate()
    with pytest.raises(ChildProcessError):
        await call
    assert not path.exists()


async def test_a_frozen_child_is_killed_after_its_grace(pool):
    pool.grace_s = 1
    call, child = await begin(pool, work.hang)
    child.suspend()
    await cancel(call)
    assert not is_running(child)


async def test_an_idle_child_ends(pool):
    pool.idle_s, pool.own_session = 0, True
    facts = await pool.run(work.facts)
    assert facts["session"] == facts["pid"]
    await asyncio.to_thread(eventually, lambda: not psutil.pid_exists(facts["pid"]))
    assert not pool.running


PARENT = """
import asyncio, sys
from backline_service.child_process import ChildModule, ChildProcesses
pool = ChildProcesses("test", ChildProcessError, grace_s=int(sys.argv[1]), niceness=0)
hang = ChildModule("tests.common.child_work").hang
asyncio.run(pool.run(hang, progress=lambda _, pid: print(pid, flush=True)))
"""


@pytest.mark.parametrize("grace_s", ["0", "1"])
async def test_a_silent_child_ends_with_its_parent(pool, grace_s):
    command, variables = [sys.executable, "-c", PARENT, grace_s], os.environ | pool.variables
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=variables) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    eventually(lambda: not is_running(child), "the child to end")
