"""console_snapshot, the soundcheck recipe, and what an X32's writes also do."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from pytest import approx

from backline_console.scene_files import read_scene
from tests.console.simulated import (
    ADDRESSES,
    CHURCH,
    HALL,
    channel,
    move,
    needs_church,
    patch,
    rack_on,
    reset,
    tapped_desk,
)

pytestmark = pytest.mark.slow

RECIPES = Path(__file__).parents[2] / "docs/guide/recipes.md"


@pytest.fixture(scope="module")
def hall(tmp_path_factory):
    with tapped_desk("x32", HALL) as desk, rack_on(tmp_path_factory, desk.address) as rack:
        yield rack, desk


@pytest.fixture(scope="module", params=ADDRESSES)
def any_rack(request, tmp_path_factory):
    with rack_on(tmp_path_factory, ADDRESSES[request.param], "console,show") as rack:
        yield rack


@pytest.fixture
def desk(hall):
    hall[1].loss, hall[1].deaf_after = 0, None
    return hall[1]


@pytest.fixture
def rack(hall, desk):
    return reset(hall[0])


def snapshot(rack, action, **more):
    return rack.call("console_snapshot", action=action, **more)


def set_up(rack, *channels):
    done = rack.call("console_setup", channels=list(channels), confirm=True)
    return " ".join(done.get("warnings", []))


def lines_of(path):
    return [line.split() for line in path.read_text().splitlines()[1:] if line.strip()]


def test_the_soundcheck_recipe(any_rack):
    script = re.search(r"## Run a soundcheck.*?```sh\n(.*?)```", RECIPES.read_text(), re.S)[1]
    words = shlex.split(script)
    calls = [(words[at], json.loads(words[at + 1])) for at in range(2, len(words), 4)]
    assert len(calls) == 8
    rack = reset(any_rack)
    _, heard, _, _, checked, mix, saved, diff = (rack.call(tool, **given) for tool, given in calls)
    assert [one["suggested_gain_db"] for one in heard["strips"]] == [8, 8, 8, 8, 6]
    assert checked["ok"] and checked["passed"] == ["Kick", "Snare", "Keys", "Drum Ears"]
    levels = {one["name"]: one["db"] for one in mix["strips"] if one["db"] > -90}
    assert levels == {"Kick": -6, "Snare": -9, "Keys": -15}
    assert (rack.workspace / saved["path"]).exists() and diff["summary"].startswith("Nothing has")

    move(rack, "Keys", to="Drum Ears", db=-20)
    set_up(rack, {"strip": "Bass", "phantom": False})
    assert snapshot(rack, "diff")["changes"] == [
        "Bass (input/8): 48 V on -> off",
        "Keys (input/11): send to Drum Ears -15 dB -> -20 dB",
    ]
    ask = {"action": "restore", "name": "soundcheck", "strips": ["Drum Ears"]}
    assert rack.error("console_snapshot", **ask)["code"] == "CONFIRM_REQUIRED"
    restored = rack.call("console_snapshot", **ask, confirm=True)
    assert restored["writes"] == 1 and not channel(rack, "Bass")["phantom"]
    assert len(snapshot(rack, "diff", name=restored["saved_first"])["changes"]) == 1


def test_another_desks_snapshot_is_matched_by_name(any_rack):
    rack = reset(any_rack)
    set_up(rack, {"strip": "3", "name": "acc lead"}, {"strip": "bus 1", "name": "Foyer"})
    shutil.copy(HALL, rack.workspace)
    snapshot(rack, "import", path=HALL.name)
    restored = snapshot(rack, "restore", name="hall", match="name", confirm=True)
    guitar = channel(rack, "3")
    assert (guitar["db"], guitar["gain_db"]) == (-6.5, 18.5)
    assert {one["to"]: one.get("db") for one in guitar["sends"]}["Foyer"] == -7.5
    assert "Sermon DE" in restored["did_not_fit"][0] and "still_differs" not in restored


@pytest.mark.parametrize("scene", [HALL, pytest.param(CHURCH, marks=needs_church)])
def test_a_scene_survives_import_and_export(rack, scene):
    saved_on_windows = rack.workspace / "Our Scène.SCN"
    saved_on_windows.write_text(scene.read_text(), "utf-8-sig", newline="\r\n")
    name = snapshot(rack, "import", path=saved_on_windows.name)["name"]
    assert lines_of(rack.workspace / snapshot(rack, "export", name=name)["path"]) == lines_of(scene)


@needs_church
def test_a_whole_scene_is_restored_over_the_wire(rack):
    shutil.copy(CHURCH, rack.workspace)
    snapshot(rack, "import", path=CHURCH.name)
    restored = snapshot(rack, "restore", name="church", confirm=True)
    assert "still_differs" not in restored
    exported = read_scene(rack.workspace / snapshot(rack, "export")["path"])
    assert read_scene(CHURCH).raw.items() <= exported.raw.items()


def upset(rack):
    """Saves the desk, and then changes it in both directions."""
    snapshot(rack, "save", name="Before")
    move(rack, "Lead", db=-20, mute=True)
    move(rack, "Acc Lead", db=5)
    set_up(rack, {"strip": "Acc Lead", "gain_db": 10, "hpf_hz": 200})


def test_a_restore_lowers_first_and_unmutes_last(rack, desk):
    upset(rack)
    desk.received.clear()
    snapshot(rack, "restore", name="Before", confirm=True)
    order = [address for address, _ in desk.received]
    assert (order[0], order[-1]) == ("/ch/05/mix/fader", "/ch/01/mix/on")
    assert set(order[-3:-1]) == {"/ch/01/mix/fader", "/headamp/036/gain"}
    assert len(order) == len(set(order)) == 6


def test_a_desk_lost_in_a_restore_gets_no_rise_and_no_write_twice(rack, desk):
    upset(rack)
    desk.received.clear()
    desk.deaf_after = 1
    cut = rack.result("console_snapshot", action="restore", name="Before", confirm=True)
    assert cut.is_error and cut.structured_content["error"]["outcome"] == "unknown"
    assert cut.structured_content["saved_first"] and len(desk.received) == 1
    desk.deaf_after = None
    assert "still_differs" not in snapshot(rack, "restore", name="Before", confirm=True)
    assert len(desk.received) == len(dict(desk.received)) == 6


def test_lost_packets_leave_no_gap_in_a_snapshot(rack, desk):
    whole = rack.workspace / snapshot(rack, "export", path="whole.scn")["path"]
    desk.loss = 0.02
    lossy = rack.workspace / snapshot(rack, "export", path="lossy.scn")["path"]
    assert lines_of(lossy) == lines_of(whole) and len(lines_of(lossy)) > 1900


def test_a_line_with_an_unknown_spelling_is_read_by_value(rack, desk, monkeypatch):
    patch(rack, "/routing", playback=True)
    line = desk.scene.line
    monkeypatch.setattr(desk.scene, "line", lambda node: line(node).replace(" PLAY", " AN9-16"))
    exported = lines_of(rack.workspace / snapshot(rack, "export")["path"])
    assert ["/config/routing", "PLAY"] in exported


def test_a_recall_needs_confirm_and_can_be_undone(rack):
    move(rack, "Lead", db=-20)
    (scene,) = snapshot(rack, "list")["scenes"]
    ask = {"action": "recall", "name": scene["name"]}
    assert rack.error("console_snapshot", **ask)["code"] == "CONFIRM_REQUIRED"
    recalled = rack.call("console_snapshot", **ask, confirm=True)
    assert recalled["changes"] == ["Lead (input/1): fader -20 dB -> 0 dB"]
    snapshot(rack, "restore", name=recalled["saved_first"], confirm=True)
    assert channel(rack, "Lead")["db"] == approx(-20)


@pytest.mark.parametrize(
    ("text", "words"), [("", "holds no line"), ("/ch/01/mix ON loud", "Line 1")]
)
def test_a_file_that_is_no_scene_says_why(rack, text, words):
    (rack.workspace / "bad.scn").write_text(text)
    assert words in rack.error("console_snapshot", action="import", path="bad.scn")["message"]


def test_an_x32s_write_names_whom_else_it_touches(rack):
    flipped = patch(rack, "/channel/input/1/send/aux/2", tap="Post-Fader")
    assert "the send to 1 Lead is now Post-Fader too" in flipped
    assert "trim does nothing" in patch(rack, "/channel/input/1/trim", db=3)
    assert "Lead and Announcer: on one socket" in set_up(rack, {"strip": "Lead", "gain_db": 30})
    assert "linked to Keys R, which follows" in move(rack, "Keys L", db=-9)
    assert "main output 1 is tapped before the mute" in move(rack, "1 Lead", mute=True)


def test_a_muted_send_cannot_be_opened_over_its_ceiling(rack):
    move(rack, "Lead", to="Drum Ears", db=5, mute=True)
    limits = rack.workspace / ".backline/console-limits.toml"
    limits.write_text('send_ceilings = {"Drum Ears" = 0}')
    error = rack.error("console_set", moves=[{"strip": "Lead", "to": "Drum Ears", "mute": False}])
    assert "would open at 5 dB, over its ceiling of 0 dB" in error["message"]
    move(rack, "Lead", to="Drum Ears", db=-1, mute=False)


def test_a_cue_stops_at_a_ceiling(any_rack):
    rack = reset(any_rack)
    move(rack, "aux/1", db=-10)
    (rack.workspace / ".backline/console-limits.toml").write_text('ceilings = {"aux/1" = -6}')
    rack.call("show_setlist", songs=[{"name": "Loud", "moves": [{"strip": "aux/1", "db": 0}]}])
    held = rack.result("show_cue", song="Loud")
    assert "over its ceiling of -6 dB" in str(held.structured_content)
    assert channel(rack, "aux/1")["db"] == -10
    rack.call("show_cue", confirm=True)
    assert channel(rack, "aux/1")["db"] == 0
