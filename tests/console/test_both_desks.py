"""The tools mean the same on the practice desk and on an X32."""

import json
import unicodedata

import pytest
from pytest import approx

from tests.support.waiting import eventually

KEYS = "/channel/input/11"
HALF_A_STEP = 96 / 255 / 2
# An X32's fader has 1,024 positions.
FADER_STEP_DB = 0.1


@pytest.fixture(params=["practice", "x32"])
def desk_kind(request):
    return request.param


def state(rack, path):
    return rack.call("console_get", path=path)["body"]["state"]


def strip(rack, name):
    (found,) = rack.call("console_strips", strips=[name])["strips"]
    return found


def meter(rack, name):
    return rack.call("console_meters", strips=[name])["strips"][0]["db"]


def move(rack, **fields):
    return rack.call("console_set", moves=[fields])["moves"][0]


def test_every_result_names_the_desk_and_none_is_a_bug(rack, desk):
    needs = {
        "console_get": {"path": "/nothing"},
        "console_options": {"path": "../x"},
        "console_patch": {"path": f"{KEYS}/pan", "body": {}},
        "console_setup": {"channels": [{"strip": "Keys"}]},
        "console_listen": {"listen_s": 0},
        "console_snapshot": {"action": "list"},
        "console_set": {"moves": [{"strip": "", "db": 0}]},
    }
    tools = {name: tool for name, tool in rack.tools().items() if not name.startswith("rack_")}
    assert len(tools) == 16
    for name in tools:
        content = rack.result(name, **needs.get(name, {})).structured_content
        assert (content["console"], content["simulated"]) == (desk.address, True), name
    listed = [[name, tool.description, tool.input_schema] for name, tool in tools.items()]
    assert len(json.dumps(listed, separators=(",", ":"))) < 14000


def test_the_roster_is_narrowed_in_every_part(rack):
    whole = rack.call("console_discover")["body"]
    assert whole["demand"] == {"/meters": True}
    narrowed = rack.call("console_discover", filter="FADER")["body"]
    assert narrowed["resources"] == list(narrowed["travels"]) == ["/channel/{kind}/{index}/fader"]
    assert (narrowed["demand"], narrowed["allow"]) == ({}, whole["allow"])


def test_a_row_comes_in_the_published_envelope(rack):
    got = rack.call("console_get", path=f"{KEYS}/pan")
    assert (got["status"], got["allow"]) == (200, "GET, PATCH, OPTIONS")
    assert got["body"] == {
        "ok": True,
        "path": "/channel/{kind}/{index}/pan",
        "id": {"kind": "input", "index": 11},
        "state": {"pan": 0},
        "rev": got["body"]["rev"],
    }
    declared = rack.call("console_options", path=f"api{KEYS}/fader/")["body"]
    assert declared["fields"]["position"]["writable"] and not declared["fields"]["db"]["writable"]
    assert {"kind": "main", "index": 1} in declared["instances"]


@pytest.mark.parametrize(
    ("row", "delta"),
    [
        ("name", {"name": "Rhodes"}),
        ("fader", {"position": 0.5}),
        ("mute", {"individual": True}),
        ("pan", {"pan": -0.5}),
        ("trim", {"db": 6.5}),
        ("eq", {"on": False}),
        ("eq/bands/2", {"type": "highShelf", "freqHz": 2000, "gainDb": -4.5, "q": 2}),
        ("gate", {"on": True, "thresholdDb": -42.5, "rangeDb": -40, "holdMs": 200}),
        ("dynamics", {"on": True, "thresholdDb": -21, "ratio": 4, "makeupDb": 4.5}),
        ("send/aux/2", {"level": 0.5, "tap": "Pre-Fader"}),
    ],
)
def test_a_write_is_read_back(rack, row, delta):
    written = rack.call("console_patch", path=f"{KEYS}/{row}", body=delta)["body"]
    assert written["projection"] == {"applied": True}
    assert written["state"] == state(rack, f"{KEYS}/{row}")
    for name, value in delta.items():
        assert written["state"][name] == (value if type(value) is str else approx(value, rel=0.03))


@pytest.mark.parametrize(
    ("path", "delta", "code"),
    [
        (f"{KEYS}/pan", {"pan": 10**400}, None),
        (f"{KEYS}/pan", {"pan": 2}, "OUT_OF_RANGE"),
        (f"{KEYS}/pan", {"pan": True}, "BAD_TYPE"),
        (f"{KEYS}/pan", {"pan": None}, "BAD_TYPE"),
        (f"{KEYS}/pan", {"pan": 1, "width": 1}, "UNKNOWN_FIELD"),
        (f"{KEYS}/fader", {"db": -6}, "READ_ONLY"),
        (f"{KEYS}/eq/bands/1", {"type": "wah"}, "UNKNOWN_ENUM"),
        ("/meters", {"level": ""}, "method-not-allowed"),
        ("/channel/input/99/pan", {"pan": 1}, "no-such-instance"),
        (f"{KEYS}/flanger", {"on": True}, "no-such-resource"),
    ],
)
def test_a_refused_write_changes_nothing(rack, path, delta, code):
    error = rack.error("console_patch", path=path, body=delta)
    assert error["outcome"] == "refused" and code in (None, error["code"])
    assert state(rack, f"{KEYS}/pan") == {"pan": 0}


def test_a_misspelt_row_gets_suggestions(rack):
    error = rack.error("console_get", path=f"{KEYS}/fadr")
    assert error["nearest"][0] == f"{KEYS}/fader"


def test_minus_20_dbfs_decodes_within_half_a_step(rack):
    frame = rack.call("console_meters", strips=["input/11"])
    assert frame["strips"][0]["db"]["level"] == approx(-20, abs=HALF_A_STEP)
    assert frame["windows"]["level"] == {"min": -96, "max": 0} and frame["watched"]
    rack.call("console_patch", path=f"{KEYS}/trim", body={"db": 6})
    assert meter(rack, "keys")["input"] == approx(-14, abs=HALF_A_STEP)


def test_the_main_follows_mute_fader_pan_and_gate(rack):
    others = [{"strip": f"input/{index}", "mute": True} for index in range(1, 17) if index != 11]
    rack.call("console_set", moves=[*others, {"strip": "Keys", "db": -6, "pan": 1}])
    main = meter(rack, "Main")
    assert (main["level"], main["right"]) == (-96, approx(-26, abs=HALF_A_STEP + FADER_STEP_DB))
    shut = {"on": True, "thresholdDb": -10, "rangeDb": -30}
    rack.call("console_patch", path=f"{KEYS}/gate", body=shut)
    assert meter(rack, "Keys")["gateGr"] == approx(30, abs=HALF_A_STEP)
    assert meter(rack, "Main")["right"] == approx(-56, abs=HALF_A_STEP + FADER_STEP_DB)
    move(rack, strip="Keys", mute=True)
    assert meter(rack, "master")["right"] == -96


def test_strips_show_the_whole_desk(rack):
    overview = rack.call("console_strips")
    by_key = {each["strip"]: each for each in overview["strips"]}
    assert by_key["input/11"] == {
        "strip": "input/11",
        "name": "Keys",
        "db": 0,
        "mute": False,
        "pan": 0,
        "meter_db": approx(-20, abs=HALF_A_STEP),
    }
    assert by_key["main/1"]["meter_db"] > -20 and "aux/1" in by_key
    assert overview["meter_floor_db"] == -96


def test_moves_are_written_once_and_put_back_from_before(rack, desk):
    rack.call("console_patch", path="/channel/input/1/fader", body={"position": 0.123457})
    rack.call("console_patch", path="/channel/input/2/fader", body={"position": 0})
    paths = [f"/channel/input/{n}/{row}" for n in (1, 2, 11) for row in ("fader", "mute", "pan")]
    found, writes = [state(rack, path) for path in paths], desk.writes
    moves = [
        {"strip": "kick", "db": -40, "pan": 0.5},
        {"strip": "INPUT/2", "db": 10},
        {"strip": " Keys ", "by_db": -6, "mute": True},
    ]
    done = rack.call("console_set", moves=moves)["moves"]
    assert [(each["strip"], each["outcome"], each["writes"]) for each in done] == [
        ("input/1", "applied", 2),
        ("input/2", "applied", 1),
        ("input/11", "applied", 2),
    ]
    assert desk.writes - writes == 5
    assert done[2]["after"] == {"db": approx(-6, abs=FADER_STEP_DB), "mute": True}
    assert state(rack, paths[0])["position"] == approx(0.1875, abs=0.001)
    rack.call("console_set", moves=[{"strip": each["strip"], **each["before"]} for each in done])
    assert [state(rack, path) for path in paths] == found


def test_a_fader_comes_up_from_the_bottom(rack):
    assert move(rack, strip="Keys", db=-1e300)["after"] == {"db": -90}
    assert move(rack, strip="Keys", by_db=-3)["after"] == {"db": -90}
    assert move(rack, strip="Keys", by_db=3)["after"] == {"db": approx(-87, abs=0.25)}


def test_a_preview_sends_nothing(rack, desk):
    writes = desk.writes
    moves = [{"strip": "Keys", "db": -12, "mute": True, "fade_s": 30}]
    (shown,) = rack.call("console_set", moves=moves, preview=True)["moves"]
    assert (shown["outcome"], shown["after"]) == ("previewed", {"db": -12, "mute": True})
    assert desk.writes == writes


@pytest.mark.parametrize(
    ("bad", "code", "words"),
    [
        ({"strip": "Kyes", "db": 0}, "not_found", "'Kyes'"),
        ({"strip": "Keys", "by_db": 60}, "invalid_argument", "ends at +10 dB"),
        ({"strip": "Keys", "db": 0, "by_db": 1}, "invalid_argument", "give one"),
        ({"strip": "Keys"}, "invalid_argument", "needs db"),
        ({"strip": "Keys", "mute": True, "fade_s": 1}, "invalid_argument", "nothing to fade"),
        ({"strip": "input/1", "by_db": 1}, "invalid_argument", "Two moves"),
    ],
)
def test_one_bad_move_stops_the_whole_batch(rack, desk, bad, code, words):
    writes = desk.writes
    error = rack.error("console_set", moves=[{"strip": "Kick", "db": -3}, bad])
    assert (error["code"], error["outcome"], desk.writes) == (code, "not_sent", writes)
    assert words in error["message"]
    assert code != "not_found" or error["nearest"][0] == "Keys"


def test_names_are_read_afresh_and_never_guessed(rack):
    rack.call("console_patch", path=f"{KEYS}/name", body={"name": "Flûte"})
    assert strip(rack, unicodedata.normalize("NFD", "FLÛTE"))["strip"] == "input/11"
    rack.call("console_patch", path=f"{KEYS}/name", body={"name": "Bass"})
    error = rack.error("console_set", moves=[{"strip": "Bass", "mute": True}])
    assert (error["code"], error["nearest"]) == ("conflict", ["input/8", "input/11"])


def test_relative_moves_made_at_once_add_up(rack):
    calls = [rack.begin("console_set", moves=[{"strip": "Keys", "by_db": -2}]) for _ in range(4)]
    assert not any(call.result().is_error for call in calls)
    assert strip(rack, "Keys")["db"] == approx(-8, abs=2 * FADER_STEP_DB)


def test_a_fade_ends_on_its_level_and_then_mutes(rack, desk):
    writes = desk.writes
    faded = move(rack, strip="Keys", db=-30, pan=-1, mute=True, fade_s=0.2)
    assert faded["after"] == {"db": approx(-30, abs=FADER_STEP_DB), "pan": -1, "mute": True}
    assert faded["writes"] == desk.writes - writes


@pytest.mark.parametrize("by", ["a hand", "console_patch"])
def test_a_fader_pulled_down_during_a_fade_stays_down(rack, desk, desk_kind, by):
    fade = {"strip": "Keys", "db": -20, "mute": True, "fade_s": 30}
    fading = rack.begin("console_set", moves=[fade])
    eventually(lambda: state(rack, f"{KEYS}/fader")["db"] < -0.05, "the fade to start")

    def pull():
        """A hand stays on the fader, so a step that was already on its way does not win."""
        if by == "console_patch":
            rack.result("console_patch", path=f"{KEYS}/fader", body={"position": 0})
        elif desk_kind == "x32":
            desk.values["/ch/11/mix/fader"] = 0.0
        else:
            desk.patch(f"{KEYS}/fader", {"position": 0})
        return fading.done()

    eventually(pull, "the fade to give way")
    (stopped,) = fading.result().structured_content["moves"]
    assert (stopped["outcome"], stopped["code"]) == ("partial", "superseded")
    assert not strip(rack, "Keys")["mute"]


def test_a_fade_gives_up_only_the_controls_that_were_taken(rack):
    fade = {"strip": "Keys", "db": -30, "pan": 1, "mute": True, "fade_s": 1.5}
    fading = rack.begin("console_set", moves=[fade])
    eventually(lambda: state(rack, f"{KEYS}/fader")["db"] < -0.05, "the fade to start")
    later = move(rack, strip="Keys", pan=-1, mute=False)
    result = fading.result().structured_content
    if later["before"]["mute"]:
        pytest.skip("the machine was too busy to make a move within the fade")
    assert "and 1 in part" in result["error"]["message"]
    assert "its pan and mute" in result["moves"][0]["message"]
    keys = strip(rack, "Keys")
    assert (keys["db"], keys["pan"], keys["mute"]) == (approx(-30, abs=0.1), -1, False)


def test_a_later_move_takes_over_from_a_fade(rack):
    fading = rack.begin("console_set", moves=[{"strip": "Keys", "db": -90, "fade_s": 30}])
    eventually(lambda: state(rack, f"{KEYS}/fader")["db"] < -0.1, "the fade to start")
    move(rack, strip="Keys", db=5)
    (stopped,) = fading.result().structured_content["moves"]
    assert (stopped["outcome"], stopped["code"]) == ("partial", "superseded")
    assert -90 < stopped["after"]["db"] < 0
    assert strip(rack, "Keys")["db"] == 5
