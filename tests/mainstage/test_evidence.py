"""What counts as `observed`: a newer report of the wanted state, from the context it was sent in.

The real service and MIDI helper talk to a host that says exactly what each test scripts.
"""

import asyncio
import socket
from dataclasses import dataclass, replace
from types import SimpleNamespace

import mido
import pytest

from backline.mainstage.v1 import mainstage_pb2 as pb
from backline_mainstage.midi.bridge import Launch
from backline_mainstage.patch_book import ConcertFile
from backline_mainstage.rig import Rig
from backline_mainstage.servicer import MainstageServicer
from backline_mainstage.simulator.demo_concert import write_concert
from backline_mainstage.simulator.process import HELPER
from backline_mainstage.stage import Stage
from backline_service.errors import RackError

pytestmark = pytest.mark.anyio
# For a call that is meant to run out of time.
SHORT_PATIENCE_S = 1.0


@dataclass(frozen=True)
class HostState:
    profile: str = "first"
    revision: int = 5
    concert: str = "Backline Demo"
    set: str = "First Set"
    patch: str = "Grand Piano"
    program: int = 0
    # The mapped parameter's report: the revision it was made under, its sequence and its value.
    parameter: tuple[int, int, int] | None = None

    def frames(self, request=""):
        capabilities = "selection,patch_list,raw_midi_cc,mapped_parameter_1"
        yield f"hello|MainStage|2|{self.profile}|{capabilities}"
        if self.parameter:
            revision, sequence, value = self.parameter
            slot = f"mapped_parameter_1|{value}|0|127|midi_7bit|Cutoff|x|screen_control_feedback"
            yield f"parameter|{self.profile}|{revision}|{sequence}|{slot}"
        tag = f"{self.profile}|{self.revision}|{request}"
        yield f"snapshot_begin|{tag}"
        yield f"selection|{self.program}|0|0|{self.concert}|{self.set}|{self.patch}"
        yield from (f"item|1|0|{n}|{name}" for n, name in enumerate(("Organ", "Pad", "Brass")))
        yield f"snapshot_end|{tag}|3"


class ScriptedHost:
    """Answers each refresh with `state`, which becomes `after_midi` once a change arrives."""

    def __init__(self, line):
        self.state = self.after_midi = HostState()
        self.behind_answer = None
        self.midi = []
        self._line, self._parser = line, mido.Parser()

    def read(self):
        self._parser.feed(self._line.recv(2**16))
        for message in self._parser:
            if message.type != "sysex":
                self.midi.append(message.hex())
                self.state = self.after_midi
                continue
            frames = [*self.state.frames(bytes(message.data).decode().split("\t")[-1])]
            if self.behind_answer:
                self.state, self.behind_answer = self.behind_answer, None
                frames += self.state.frames()
            text = "".join(f"\xf0\x7dMSP2|{frame}\xf7" for frame in frames)
            self._line.sendall(text.replace("|", "\t").encode("latin-1"))


@pytest.fixture
async def host(tmp_path):
    ours, theirs = socket.socketpair()
    host, loop = ScriptedHost(ours), asyncio.get_running_loop()

    async def prepare():
        return Launch([*HELPER, "socket", str(theirs.fileno())], [theirs.fileno()])

    async def call(method, patience_s=None, **arguments):
        seen = await servicer.MainstageRefresh(None, None)
        context = {"expected_session": seen.session, "expected_revision": seen.revision}
        host.behind_answer = arguments.pop("behind_answer", None)
        request = getattr(pb, f"Mainstage{method}Request")(**arguments, **context)
        caller = SimpleNamespace(time_remaining=lambda: patience_s)
        return await getattr(servicer, f"Mainstage{method}")(request, caller)

    with ours, theirs:
        loop.add_reader(ours, host.read)
        stage = Stage(prepare, timeout_s=30)
        concert = ConcertFile(write_concert(tmp_path / "Backline Demo.concert"))
        servicer = MainstageServicer(Rig(stage, concert, "a test", simulated=True))
        host.call, host.seen = call, lambda: servicer.MainstageGetState(None, None)
        await stage.first_attempt()
        yield host
        await stage.close()
        loop.remove_reader(ours)


ORGAN = HostState(revision=6, patch="Organ", program=2)
CUTOFF = HostState(parameter=(5, 2, 64))
# Each tool's arguments, and the report that shows its change.
CHANGES = {
    "SelectProgram": ({"program": 2}, ORGAN),
    "SelectBankProgram": ({"bank_msb": 0, "bank_lsb": 1, "program": 2}, ORGAN),
    "SelectPatch": ({"name": "Organ"}, ORGAN),
    "SetMappedParameter1": ({"value": 64}, CUTOFF),
}


def is_observed(result):
    return result.observed or getattr(result, "program_observed", False)


@pytest.mark.parametrize("method", CHANGES)
async def test_the_wanted_report_in_the_same_context_is_observed(host, method):
    arguments, host.after_midi = CHANGES[method]
    result = await host.call(method, **arguments)
    assert (is_observed(result), result.context_changed, result.state.stale) == (True, False, False)
    assert result.observed == (method != "SelectBankProgram"), "no bank is ever reported"


@pytest.mark.parametrize(
    "elsewhere", [{"profile": "relaunched"}, {"concert": "Another", "revision": 7}], ids=str
)
@pytest.mark.parametrize("method", CHANGES)
async def test_the_same_report_from_another_session_or_concert_is_not(host, method, elsewhere):
    arguments, wanted = CHANGES[method]
    after = replace(wanted, **elsewhere)
    host.after_midi = replace(after, parameter=after.parameter and (after.revision, 2, 64))
    result = await host.call(method, **arguments)
    assert (result.sent, is_observed(result), result.context_changed) == (True, False, True)
    assert "changed while waiting" in result.error
    assert result.state.stale and not result.timed_out
    assert len(set(host.midi)) == len(host.midi)


async def test_a_value_that_shows_under_another_patch_is_not_observed(host):
    host.after_midi = replace(ORGAN, parameter=(6, 2, 64))
    result = await host.call("SetMappedParameter1", value=64)
    assert (result.observed, result.context_changed) == (False, True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param((5, 1, 64), (5, 1, 64), id="the report from before, replayed"),
        pytest.param(None, (4, 2, 64), id="a late report from the patch before"),
        pytest.param(None, (5, 2, 63), id="another value"),
    ],
)
async def test_an_old_or_different_value_is_not_observed(host, before, after):
    host.state, host.after_midi = HostState(parameter=before), HostState(parameter=after)
    result = await host.call("SetMappedParameter1", SHORT_PATIENCE_S, value=64)
    assert (result.observed, result.timed_out, result.state.stale) == (False, True, True)
    assert host.midi == ["BF 5A 40"]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        pytest.param("Brass", ("Second Set", "Synth Lead", 10), id="its program in another bank"),
        pytest.param("Organ", ("First Set", "Organ", 3), id="its name on another program"),
        pytest.param("Second Set/Pad", ("First Set", "Pad", 6), id="its namesake in another set"),
    ],
)
async def test_a_patch_that_only_resembles_the_wanted_one_is_not_observed(host, name, shown):
    host.after_midi = HostState(revision=6, set=shown[0], patch=shown[1], program=shown[2])
    result = await host.call("SelectPatch", SHORT_PATIENCE_S, name=name)
    assert (result.observed, result.timed_out) == (False, True)


async def test_a_patch_that_is_selected_already_needs_a_report_from_after_the_change(host):
    host.state, host.after_midi = ORGAN, replace(ORGAN, profile="relaunched")
    result = await host.call("SelectProgram", program=2)
    assert (result.observed, result.context_changed) == (False, True)


async def test_a_selection_right_behind_the_answer_stops_the_change(host):
    with pytest.raises(RackError, match="revision is now 6, not 5"):
        await host.call("SelectProgram", SHORT_PATIENCE_S, program=1, behind_answer=ORGAN)
    assert host.midi == []


async def test_a_change_that_nothing_reports_leaves_the_state_stale(host):
    await host.call("SendCc", control=7, value=100)
    assert "MIDI was sent since" in (await host.seen()).reason
