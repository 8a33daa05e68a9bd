"""A port that fails in the middle of a change, and a host that takes one and shows nothing."""

import sys
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from backline.mainstage.v1 import mainstage_pb2 as pb
from backline_mainstage.midi import bridge
from backline_mainstage.midi.bridge import Launch
from backline_mainstage.patch_book import ConcertFile
from backline_mainstage.rig import Rig
from backline_mainstage.servicer import MainstageServicer
from backline_mainstage.simulator.process import SimulatorProcess
from backline_mainstage.stage import Stage
from backline_service.errors import RackError
from tests.mainstage.stagehand import journal_messages

pytestmark = pytest.mark.anyio
FAULTY_HELPER = str(Path(__file__).with_name("faulty_helper.py"))


@asynccontextmanager
async def faulty_stage(folder, fault="error", trigger="FF", *options):
    """Only the first helper is faulty."""
    journal = folder / "journal"
    simulator = SimulatorProcess([f"--journal={journal}", *options])
    faults = [(fault, trigger)]

    async def prepare():
        launch = await simulator.launch()
        if not faults:
            return launch
        command = [sys.executable, FAULTY_HELPER, *faults.pop(), *launch.command[-2:]]
        return Launch(command, launch.descriptors)

    stage = Stage(prepare, timeout_s=30)
    servicer = MainstageServicer(Rig(stage, ConcertFile(None), "a test", simulated=True))

    async def call(method, patience_s=None, **arguments):
        seen = stage.mirror.snapshot
        context = {"expected_session": seen.session, "expected_revision": seen.revision}
        request = getattr(pb, f"Mainstage{method}Request")(**arguments, **context)
        caller = SimpleNamespace(time_remaining=lambda: patience_s)
        return await getattr(servicer, f"Mainstage{method}")(request, caller)

    async def received_after_reconnect():
        await stage.reconnect()
        return journal_messages(journal)

    try:
        await stage.first_attempt()
        yield call, received_after_reconnect
    finally:
        await stage.close()
        await simulator.stop()


@pytest.mark.parametrize(
    ("fault", "trigger", "expected"),
    [
        ("error", "BF 50 7F", ["BF 50 00"]),
        ("error", "BF 50 00", ["BF 50 7F", "BF 50 00"]),
        ("die", "BF 50 00", ["BF 50 7F", "BF 50 00"]),
        ("die after", "BF 50 7F", ["BF 50 7F", "BF 50 00"]),
    ],
)
async def test_a_press_gets_its_release_and_is_not_repeated(tmp_path, fault, trigger, expected):
    async with faulty_stage(tmp_path, fault, trigger) as (call, received):
        result = await call("ToggleMetronome")
        assert (result.sent, result.may_have_triggered) == (False, True)
        assert result.messages_confirmed == (fault != "die after")
        assert await received() == expected


@pytest.mark.parametrize(
    ("fault", "trigger", "left"), [("error", "B0 20 04", 1), ("die", "C0 00", 2)]
)
async def test_a_cut_bank_selection_says_how_far_it_got(tmp_path, fault, trigger, left):
    async with faulty_stage(tmp_path, fault, trigger) as (call, received):
        result = await call("SelectBankProgram", bank_msb=1, bank_lsb=4, program=0)
        assert (result.sent, result.program_observed) == (False, False)
        assert (result.messages_confirmed, result.messages_attempted) == (left, left + 1)
        assert (result.may_have_changed_bank, result.may_have_selected) == (True, left == 2)
        assert await received() == ["B0 00 01", "B0 20 04"][:left]


async def test_a_frozen_helper_is_killed_so_that_it_cannot_send_late(tmp_path, monkeypatch):
    monkeypatch.setattr(bridge, "SEND_S", 0.2)
    async with faulty_stage(tmp_path, "freeze", "C0 02") as (call, received):
        with pytest.raises(RackError, match=r"may have been sent.*froze") as caught:
            await call("SelectProgram", program=2)
        assert caught.value.outcome == "unknown"
        assert await received() == []


async def test_a_silent_control_is_sent_once_and_not_observed(tmp_path):
    options = "--experimental-parameter", "--silent-controls"
    async with faulty_stage(tmp_path, "error", "FF", *options) as (call, received):
        with pytest.raises(RackError, match="No MIDI was sent") as caught:
            await call("SetMappedParameter1", patience_s=0.01, value=9)
        assert caught.value.outcome == "not_sent"
        result = await call("SetMappedParameter1", patience_s=1.5, value=9)
        assert (result.sent, result.observed, result.timed_out) == (True, False, True)
        assert await received() == ["BF 5A 09"]
