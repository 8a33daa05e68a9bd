import pytest

from backline_mainstage.mirror import Mirror
from backline_mainstage.msp2 import FrameParser
from backline_mainstage.reports import Item, Selection, Snapshot
from backline_service.errors import Unavailable

BASE = "selection,patch_list,raw_midi_cc"


def hello(session="s", capabilities=f"{BASE},mapped_parameter_1"):
    return f"hello|MainStage|2|{session}|{capabilities}"


def snapshot(revision, request="", patch="Organ", session="s"):
    tag = f"{session}|{revision}|{request}"
    rows = [f"selection|1|0|0|Gig|Set|{patch}", f"item|1|0|0|{patch}"]
    return [f"snapshot_begin|{tag}", *rows, f"snapshot_end|{tag}|1"]


def parameter(sequence, value, revision=5):
    slot = f"mapped_parameter_1|{value}|0|127|midi_7bit|Cutoff|x|screen_control_feedback"
    return f"parameter|s|{revision}|{sequence}|{slot}"


def hear(mirror, *frames):
    parser = FrameParser()
    for frame in frames:
        if isinstance(frame, str):
            frame = b"\xf0\x7dMSP2\t" + frame.replace("|", "\t").encode() + b"\xf7"
        for heard in parser.feed(frame):
            mirror.hear(heard)


def ask(mirror, *frames):
    request = mirror.ask("r1")
    hear(mirror, *frames)
    mirror.stop_asking()
    return request.answer


@pytest.fixture
def mirror():
    mirror = Mirror(clock=lambda: 0)
    ask(mirror, hello(), *snapshot(5, "r1", "Piano"))
    assert mirror.stale_reason is None
    return mirror


def test_the_reference_reply_is_read():
    answer = ask(
        Mirror(),
        hello("table0x562a3d24bf00_1"),
        "snapshot_begin|table0x562a3d24bf00_1|1|r1",
        "selection|0|0|0|Gig|Set 1|Pian%C3%B3 5%25",
        "item|0|0|-1|Set 1",
        "item|1|0|0|Pian%C3%B3 5%25",
        "snapshot_end|table0x562a3d24bf00_1|1|r1|2",
    )
    assert answer.session.endswith(".table0x562a3d24bf00_1")
    assert answer.revision == 1
    assert answer.selection == Selection(0, 0, 0, "Gig", "Set 1", "Pianó 5%")
    assert answer.items == (Item(False, 0, -1, "Set 1"), Item(True, 0, 0, "Pianó 5%"))


BEGIN, SELECTION, ITEM, END = snapshot(6)


@pytest.mark.parametrize(
    ("frames", "reason"),
    [
        ([BEGIN, SELECTION, ITEM], "incomplete"),
        ([BEGIN, SELECTION, END], "0 of its 1 rows"),
        ([BEGIN, ITEM, END], "without a selection"),
        ([BEGIN, SELECTION, SELECTION, ITEM, END], "two selections"),
        ([BEGIN, SELECTION, ITEM, "snapshot_end|s|7||1"], "did not match"),
        ([BEGIN, SELECTION, ITEM, "snapshot_end|t|6||1"], "did not match"),
        ([BEGIN, SELECTION, BEGIN, SELECTION, ITEM, END], "overlapped"),
        ([SELECTION, ITEM, END], "without its beginning"),
        ([BEGIN, "selection|128|0|0|a|b|c", ITEM, END], "from -1 to 127"),
        ([BEGIN, "selection|1.0|0|0|a|b|c", ITEM, END], "'1.0'"),
        ([BEGIN, SELECTION, "item|1|0|0", END], "3 fields"),
        ([BEGIN, SELECTION, b"\xf0\x7dMSP2\titem\t1", END], "cut off"),
        ([BEGIN, SELECTION, *[ITEM] * 4097], "4,096 rows"),
        ([BEGIN, SELECTION, *[ITEM + "x" * 60_000] * 70], "4 MiB"),
        (snapshot(4), "backwards"),
        (snapshot(5), "old revision"),
        (snapshot(6, session="stranger"), "hello"),
        (["goodbye|s"], "unloaded"),
        ([hello("t")], "new session"),
        ([hello(capabilities="selection")], "capabilities"),
        ([hello(capabilities=f"{BASE},selection")], "capabilities"),
        (["hello|Logic Pro|2|s|" + BASE], "Logic Pro"),
        (["error||snapshot_limit|x"], "4,096 rows"),
        ([parameter(2, 1), parameter(1, 1)], "backwards"),
        ([b"\xf0\x7e\x7f\x06\x01\xf7"], "Foreign SysEx"),
    ],
)
def test_a_fault_keeps_the_last_snapshot_as_stale_until_a_refresh(mirror, frames, reason):
    good = mirror.snapshot
    hear(mirror, *frames)
    assert mirror.snapshot is good
    assert reason in mirror.stale_reason
    assert ask(mirror, hello(), *snapshot(6, "r1")).selection.patch == "Organ"
    assert mirror.stale_reason is None


def test_harmless_traffic_changes_nothing(mirror):
    good = mirror.snapshot
    hear(mirror, "later_kind|1", "goodbye|other", "error|old|no_snapshot|x", *snapshot(9, "old"))
    assert (mirror.snapshot, mirror.stale_reason) == (good, None)


def test_foreign_sysex_does_not_spoil_a_snapshot_around_it(mirror):
    begin, *rest = snapshot(6, "r1")
    assert isinstance(ask(mirror, begin, b"\xf0\x41\x10\xf7", *rest), Snapshot)


def test_an_answer_that_ends_after_its_deadline_is_not_taken(mirror):
    *start, end = snapshot(6, "r1")
    assert ask(mirror, *start) is None
    hear(mirror, end)
    assert mirror.snapshot.revision == 5


def test_a_damaged_or_refused_answer_fails_its_request_at_once(mirror):
    begin, selection, _, end = snapshot(6, "r1")
    assert "0 of its 1 rows" in ask(mirror, begin, selection, end).message
    assert "select a patch" in ask(mirror, "error|r1|no_snapshot|x").message


def test_a_reused_profile_name_never_reuses_a_session(mirror):
    sessions = {mirror.snapshot.session}
    assert "backwards" in ask(mirror, hello(), *snapshot(1, "r1")).message
    for interruption in (lambda: None, lambda: hear(mirror, "goodbye|s")):
        interruption()
        sessions.add(ask(mirror, hello(), *snapshot(1, "r1")).session)
    mirror.disconnect(Unavailable("gone"))
    sessions.add(ask(mirror, hello(), *snapshot(1, "r1")).session)
    assert len(sessions) == 4


def test_a_second_copy_of_the_profile_does_not_take_over(mirror):
    session = mirror.snapshot.session
    hear(mirror, hello("t"), *snapshot(6), *snapshot(2, session="t"), "goodbye|t")
    assert (mirror.snapshot.session, mirror.snapshot.revision) == (session, 6)
    assert mirror.capabilities


def test_state_is_stale_after_three_seconds():
    now = [0]
    mirror = Mirror(clock=lambda: now[0])
    hear(mirror, hello(), *snapshot(1))
    now[0] = 2.9
    assert mirror.stale_reason is None
    now[0] = 3.1
    assert "3 s" in mirror.stale_reason


def test_a_replayed_parameter_is_not_news_and_goes_stale_with_its_selection(mirror):
    hear(mirror, parameter(1, 64))
    first = mirror.parameter
    hear(mirror, parameter(1, 64))
    assert mirror.parameter is first
    assert mirror.parameter_stale_reason is None
    hear(mirror, *snapshot(6))
    assert "selection has changed" in mirror.parameter_stale_reason
