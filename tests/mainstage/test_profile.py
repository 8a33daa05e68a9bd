"""The device profile on both Lua versions, and the simulator's rendering of the host."""

import math

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lupa import lua51, lua52

from backline_mainstage.concert.reading import read_concert
from backline_mainstage.controls import ACTIONS, INPUT_BUS, OUTPUT_BUS
from backline_mainstage.msp2 import FrameParser, encode
from backline_mainstage.profile.source import ProfileOptions, profile_source
from backline_mainstage.simulator.demo_concert import write_concert
from backline_mainstage.simulator.host import Host, Quirks
from backline_mainstage.simulator.script import Script

EXPERIMENTAL = ProfileOptions(experimental_actions=True, experimental_parameter=True)
ROWS = [
    {"IsPatch": False, "SetIndex": 0, "PatchIndex": -1, "Label": "Set 1"},
    {"IsPatch": True, "SetIndex": 0, "PatchIndex": 0, "Label": "Pianó 5%"},
]


class Profile:
    def __init__(self, lua, **options):
        self.script = Script(profile_source(ProfileOptions(**options)), lua)
        (self.hello,) = self.frames("initialize", "MainStage", True)

    def midi(self, callback, *arguments):
        return self.script.midi_of(self.script.call(callback, *arguments), OUTPUT_BUS)

    def frames(self, callback, *arguments):
        return FrameParser().feed(self.midi(callback, *arguments))

    def select(self, rows=ROWS, program=0, patch="Pianó 5%"):
        return self.frames("select_patch", program, patch, "Set 1", "Gig", rows, 0, 0)

    def swallows(self, message, port=INPUT_BUS):
        returned = self.script.call("midi_in", self.script.event(message), port)
        assert returned is None or not list(returned[b"midi"])
        return returned is not None


@pytest.fixture(params=[lua51, lua52], ids=["5.1", "5.2"], scope="module")
def lua(request):
    return request.param


def test_the_reference_request_gets_the_reference_reply(lua):
    profile = Profile(lua)
    profile.select()
    assert profile.swallows(bytes.fromhex("F0 7D 4D 53 50 32 09 72 65 66 72 65 73 68 09 72 31 F7"))
    assert profile.script.timer_ms == 10
    session = profile.hello.fields[2]
    expected = [
        f"hello|MainStage|2|{session}|"
        "selection,patch_list,raw_midi_cc,metronome_toggle,action_metronome",
        f"snapshot_begin|{session}|1|r1",
        "selection|0|0|0|Gig|Set 1|Pian%C3%B3 5%25",
        "item|0|0|-1|Set 1",
        "item|1|0|0|Pian%C3%B3 5%25",
        f"snapshot_end|{session}|1|r1|2",
    ]
    frames = (b"\xf0\x7dMSP2\t" + line.replace("|", "\t").encode() + b"\xf7" for line in expected)
    assert profile.midi("timer_trigger") == b"".join(frames)


@given(name=st.text(max_size=20))
def test_any_name_survives_as_a_patch_and_as_a_setting(lua, name):
    profile = Profile(lua, model=name + "'\n]]$x\\")
    assert profile.script.call("info")[b"model"].decode() == name + "'\n]]$x\\"
    assert profile.select(patch=name)[1].fields[5] == name


def test_only_a_change_raises_the_revision(lua):
    profile = Profile(lua)
    assert profile.select([])[0].fields[1] == "1"
    assert profile.select()[0].fields[1] == "2"
    assert profile.select() == []
    assert profile.select(program=-1)[0].fields[1] == "3"


def test_one_tick_answers_every_waiting_request_up_to_sixteen(lua):
    profile = Profile(lua)
    profile.select()
    for number in range(20):
        profile.swallows(encode("refresh", f"r{number}"))
    answered = [f.fields[2] for f in profile.frames("timer_trigger") if f.kind == "snapshot_end"]
    assert answered == [f"r{number}" for number in range(16)]
    assert profile.frames("timer_trigger") == []


def test_only_its_own_frames_on_its_own_buses_are_swallowed(lua):
    profile, request = Profile(lua), encode("refresh", "r1")
    assert not profile.swallows(request, "Bus 1")
    assert not profile.swallows(b"\xc0\x05")
    assert not profile.swallows(b"\xf0\x7e\x7f\x06\x01\xf7")
    assert profile.swallows(request, OUTPUT_BUS)
    for bad in ("", "x" * 65, "x" * 500, "a b"):
        assert profile.swallows(encode("refresh", bad))
    assert profile.swallows(request[:-1])
    assert profile.frames("timer_trigger") == []


@pytest.mark.parametrize(
    ("selection", "code"),
    [
        ({"program": 128}, "invalid_snapshot"),
        ({"program": math.nan}, "invalid_snapshot"),
        ({"patch": None}, "invalid_snapshot"),
        ({"rows": [{"IsPatch": 1}]}, "invalid_snapshot"),
        ({"rows": [1] * 4097}, "snapshot_limit"),
        ({"patch": "é" * 11_000}, "snapshot_limit"),
    ],
)
def test_a_refused_selection_is_reported_until_a_good_one_comes(lua, selection, code):
    profile = Profile(lua)

    def answer():
        profile.swallows(encode("refresh", "r1"))
        return profile.frames("timer_trigger")[-1]

    assert answer().fields[:2] == ("r1", "no_snapshot")
    profile.select()
    assert [frame.fields[:2] for frame in profile.select(**selection)] == [("", code)]
    assert answer().fields[:2] == ("r1", code)
    profile.select()
    assert answer().kind == "snapshot_end"


def test_each_initialisation_is_a_new_session(lua):
    profile = Profile(lua)
    assert profile.frames("finalize") == [("goodbye", (profile.hello.fields[2],))]
    assert profile.frames("finalize") == profile.select() == profile.frames("timer_trigger") == []
    assert profile.frames("initialize", "MainStage")[0].fields[2] != profile.hello.fields[2]


def test_parameter_feedback_allows_missing_labels(lua):
    profile = Profile(lua, experimental_parameter=True)
    profile.select()
    assert profile.frames("midi_out", profile.script.event(b"\xbf\x07\x40")) == []
    (frame,) = profile.frames("midi_out", profile.script.event(b"\xbf\x5a\x40"), None, None, None)
    slot = "1|1|mapped_parameter_1|64|0|127|midi_7bit|||screen_control_feedback"
    assert "|".join(frame.fields[1:]) == slot


class Bench:
    def __init__(self, folder, options=EXPERIMENTAL, source=None, **quirks):
        self.packets = []
        concert, source = read_concert(write_concert(folder)), source or profile_source(options)
        self.host = Host(concert, source, options, Quirks(**quirks), self.packets.append)
        self.host.launch()

    def send(self, text):
        for message in mido.parse_all(bytes.fromhex(text)):
            self.host.receive(message)

    def heard(self, kind):
        return [f.fields for f in FrameParser().feed(b"".join(self.packets)) if f.kind == kind]


def test_the_host_churns_joins_frames_and_starts_with_an_empty_list(tmp_path):
    bench = Bench(tmp_path, clock=True)
    assert (len(bench.heard("hello")), len(bench.heard("goodbye"))) == (2, 1)
    assert [fields[3] for fields in bench.heard("snapshot_end")] == ["0", "14"]
    assert bench.packets[-1].count(0xF0) == bench.packets[-1].count(0xF8) == 17


def test_the_host_shifts_names_for_a_set_and_the_concert(tmp_path):
    bench = Bench(tmp_path)
    bench.host.click("Second Set")
    bench.host.click("Backline Demo")
    names = [fields[4:] for fields in bench.heard("selection")[-2:]]
    assert names == [("Backline Demo", "Second Set"), ("", "Backline Demo")]


def test_the_host_needs_the_bank_for_a_patch_that_has_one(tmp_path):
    bench = Bench(tmp_path)
    for midi, name in [("C0 0A", "Grand Piano"), ("B0 00 01 B0 20 04 C0 0A", "Synth Lead")]:
        bench.send(midi)
        assert bench.host.selected.node.name == name


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (ProfileOptions(), ["Metronome"]),
        (EXPERIMENTAL, ["Metronome", "PanicFull", "MasterMute", "PlayStop"]),
    ],
)
def test_the_services_controllers_are_the_profiles_buttons(tmp_path, options, expected):
    bench = Bench(tmp_path, options)
    for action in ACTIONS.values():
        bench.send(f"BF {action.control:02X} 7F BF {action.control:02X} 00")
    assert bench.host.actions == expected


def test_the_host_loses_long_results_and_those_for_a_display_name(tmp_path):
    capped = Bench(tmp_path, max_return_bytes=87)
    assert capped.heard("goodbye")
    assert not capped.heard("hello")
    misnamed = profile_source(ProfileOptions(output_bus=f"IAC Driver {OUTPUT_BUS}"))
    assert Bench(tmp_path, source=misnamed).packets == []


def test_the_hosts_timer_cannot_rearm_itself_and_its_buses_echo(tmp_path):
    source = b"""
    assert(_VERSION == 'Lua 5.2' and bit32 and not io and not os)
    local function say(text) return {outport = 'MS Bridge Output', midi = {240, -5, text, 247}} end
    local echoed = ''
    function controller_info() return {items = {}} end
    function controller_initialize() settriggertimer(1) return say('x') end
    function controller_midi_in(event, port) echoed = port end
    function controller_timer_trigger() settriggertimer(1) return say(echoed) end
    """
    bench = Bench(tmp_path, source=source)
    for _ in range(3):
        bench.host.run_due(math.inf)
    assert bench.packets[2:] == [b"\xf0MS Bridge Output\xf7"]
