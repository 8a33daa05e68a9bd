"""console_setup, console_listen and the recipe, on each kind of simulated desk."""

import json

import pytest
from pytest import approx

from tests.console.simulated import ADDRESSES, channel, move, patch, rack_on, reset, state

pytestmark = pytest.mark.slow

NAMES = [
    *("Kick In", "Snare", "Hat", "Tom 1", "Tom 2", "OH L", "OH R", "Bass DI"),
    *("Guitar", "Acoustic", "Keys L", "Keys R", "Lead Vox", "BV 1", "BV 2", "Tracks"),
]
MIXES = ["Drum Ears", "Bass Wedge", "Keys Wedge", "Vox Wedge"]
HALF_A_STEP = 0.2


@pytest.fixture(scope="module", params=ADDRESSES)
def kind_and_rack(request, tmp_path_factory):
    with rack_on(tmp_path_factory, ADDRESSES[request.param]) as rack:
        yield request.param, rack


@pytest.fixture
def kind(kind_and_rack):
    return kind_and_rack[0]


@pytest.fixture
def rack(kind_and_rack):
    return reset(kind_and_rack[1])


def set_up(rack, *channels, **more):
    return rack.call("console_setup", channels=list(channels), **more)


def player(rack, strip):
    return f"/practice/{channel(rack, strip)['socket']}"


def input_list():
    channels = [
        {
            "strip": str(number),
            "name": name,
            "gain_db": 2,
            "phantom": name in ("Hat", "OH L", "OH R"),
            "hpf_hz": 40 if number in (1, 5, 8) else 80,
            "eq": [{"band": 2, "freq_hz": 400, "gain_db": -3, "q": 2}],
            "gate": {"threshold_db": -60},
            "comp": {"threshold_db": -6, "ratio": 3},
            "dca": ["Drums" if number < 8 else "Band"],
            "sends": [{"to": mix, "db": -20 - at, "tap": "pre"} for at, mix in enumerate(MIXES)],
        }
        for number, name in enumerate(NAMES, 1)
    ]
    channels += [{"strip": f"bus {at}", "name": mix} for at, mix in enumerate(MIXES, 1)]
    return [*channels, {"strip": "dca/1", "name": "Drums"}, {"strip": "dca/2", "name": "Band"}]


def test_sixteen_channels_and_four_mixes_take_two_short_calls(rack):
    channels = input_list()
    shown = rack.result("console_setup", channels=channels, preview=True)
    assert "48 V goes on for Hat, OH L and OH R" in shown.structured_content["needs_confirm"]
    assert channel(rack, "1")["gain_db"] == 0
    done = rack.result("console_setup", channels=channels, confirm=True)
    assert not done.is_error and done.structured_content["changes"][2].startswith("Hat (input/3)")
    assert len(shown.content[0].text) + len(done.content[0].text) < 6000

    hat = channel(rack, "hat")
    assert (hat["gain_db"], hat["phantom"], hat["dca"]) == (2, True, ["Drums"])
    assert (hat["hpf_hz"], hat["eq"][1]["freq_hz"]) == approx((80, 400), rel=0.02)
    assert hat["gate"]["on"] and (hat["comp"]["on"], hat["comp"]["ratio"]) == (True, 3)
    mix = rack.call("console_strips", to="keys wedge")
    assert (mix["to"], mix["bus"]["name"]) == ("aux/3", "Keys Wedge")
    assert {(one["db"], one["tap"]) for one in mix["strips"][:16]} == {(-22, "pre")}


def test_a_channel_that_was_read_can_be_set_again_with_no_write(rack):
    set_up(rack, *input_list(), confirm=True)
    read = channel(rack, "Snare")
    taken = rack.tools()["console_setup"].input_schema["properties"]["channels"]["items"]
    again = set_up(rack, {name: read[name] for name in read if name in taken["properties"]})
    assert (again["writes"], again["summary"]) == (0, "It was all set already.")


@pytest.mark.parametrize(
    ("risky", "words"),
    [({"phantom": True}, "48 V goes on"), ({"gain_db": 12.5}, "by 12.5 dB")],
)
def test_48_volts_and_a_large_gain_always_need_confirm(rack, risky, words):
    error = rack.error("console_setup", channels=[{"strip": "2", "name": "New", **risky}])
    assert (error["code"], error["outcome"]) == ("CONFIRM_REQUIRED", "not_sent")
    assert words in error["message"] and channel(rack, "2")["name"] != "New"
    assert set_up(rack, {"strip": "2", "gain_db": 12})["writes"] == 1


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"gain_db": 70}, "gain goes from -12 dB to 60 dB"),
        ({"eq": [{"band": 5, "gain_db": 1}]}, "has 4 EQ bands"),
        ({"eq": [{"type": "wah"}]}, "type takes"),
        ({"mute_groups": [9]}, "takes 1, 2"),
        ({"dca": ["input/1"]}, "is no DCA"),
        ({"dca": []}, "give [0]"),
        ({"sends": [{"to": "Nobody", "db": 0}]}, "no strip 'Nobody'"),
        ({"strip": "bus 1", "hpf_hz": 80}, "low cut does not exist on this desk"),
        ({"strip": "1", "name": "Other"}, "Two values"),
        ({"strip": "2", "link": True, "hpf_hz": 100}, "a stereo link"),
        ({"name": "a\nb"}, "printable"),
    ],
)
def test_one_mistake_sends_nothing(rack, bad, words):
    first = {"strip": "1", "name": "First", "hpf_hz": 50}
    error = rack.error("console_setup", channels=[first, {"strip": "3", **bad}], confirm=True)
    assert words in error["message"] and error["outcome"] == "not_sent"
    assert channel(rack, "1")["name"] != "First"


def test_a_link_is_made_first_and_both_sides_follow(rack):
    done = set_up(rack, {"strip": "12", "link": True, "gain_db": 6, "hpf_hz": 100})
    left, right = channel(rack, "11"), channel(rack, "12")
    assert (left["pan"], right["pan"], left["gain_db"], right["gain_db"]) == (-1, 1, 6, 6)
    assert left["link"] and left["hpf_hz"] == right["hpf_hz"] == approx(100, rel=0.02)
    assert len(done["changes"]) == 2
    assert "which follows" in move(rack, "11", db=-9)
    assert channel(rack, "12")["db"] == -9
    assert "keeps its own pan" in move(rack, "11", pan=0)


def test_a_sends_pan_and_mute(rack, kind):
    assert "a mono bus" in move(rack, "1", to="3", pan=-0.5)
    set_up(rack, {"strip": "bus 3", "link": True})
    assert "which follows" in move(rack, "1", to="3", db=-30, pan=0.5)
    (kick,) = rack.call("console_strips", strips=["1"], to="3")["strips"]
    assert (kick["db"], kick["pan"]) == (-30, 0.5)
    if kind == "xair":
        error = rack.error("console_set", moves=[{"strip": "1", "to": "3", "mute": True}])
        assert "Set db to -90" in error["message"]


def test_listening_gives_the_gain_that_suits(rack):
    set_up(rack, {"strip": "3", "name": "Hat"}, {"strip": "11", "gain_db": 28}, confirm=True)
    patch(rack, hat := player(rack, "Hat"), on=False)
    heard = rack.call("console_listen", strips=["1", "Hat", "11"], listen_s=0.1)
    patch(rack, hat, on=True)
    kick, keys = heard["strips"]
    assert (kick["peak_db"], kick["average_db"]) == approx((-20, -20), abs=HALF_A_STEP)
    assert (kick["clipping"], kick["gain_change_db"], heard["silent"]) == (False, 8, ["Hat"])
    assert keys["clipping"] and keys["suggested_gain_db"] <= 16
    for _ in range(2):
        set_up(rack, {"strip": "11", "gain_db": keys["suggested_gain_db"]})
        (keys,) = rack.call("console_listen", strips=["11"], listen_s=0)["strips"]
    assert keys["peak_db"] == approx(-12, abs=0.7)


def test_a_ring_is_named_and_its_cut_stops_it(rack):
    set_up(rack, *input_list(), confirm=True)
    patch(rack, "/rta", source="main/1")
    ask = {"strips": ["Vox Wedge"], "listen_s": 0, "spectrum": True}
    assert (
        'console_patch /rta with {"source": "aux/4"}'
        in rack.call("console_listen", **ask)["warnings"][0]
    )
    patch(rack, "/rta", source="aux/4")
    assert "rings" not in rack.call("console_listen", **ask)
    patch(rack, "/practice/feedback", on=True, strip="aux/4", freqHz=3150, marginDb=2)
    written = rack.call("console_get", path="/rta")["body"]["rev"]
    heard = rack.call("console_listen", **ask)
    assert rack.call("console_get", path="/rta")["body"]["rev"] == written
    (ring,) = heard["rings"]
    assert (heard["analysed"], ring["freq_hz"]) == ("Vox Wedge", approx(3150, rel=0.035))
    set_up(rack, ring["cut"])
    assert "rings" not in rack.call("console_listen", **ask)
    patch(rack, "/practice/feedback", on=False)


def test_a_write_says_why_it_will_not_be_heard(rack):
    set_up(
        rack,
        {"strip": "dca/2", "name": "Band"},
        {"strip": "1", "dca": ["Band"], "mute_groups": [3]},
    )
    move(rack, "1", db=0, mute=True)
    move(rack, "Band", mute=True)
    move(rack, "mute group 3", mute=True)
    assert "muted by DCA Band and mute group 3" in move(rack, "1", mute=False)
    assert channel(rack, "1")["muted_under"] == ["DCA Band", "mute group 3"]
    set_up(rack, {"strip": "1", "dca": ["0"], "mute_groups": [0], "eq_on": False})
    assert move(rack, "1", mute=False) == ""
    assert "EQ is bypassed" in patch(rack, "/channel/input/1/eq/bands/2", gainDb=-3)
    assert "gate is off" in patch(rack, "/channel/input/1/gate", thresholdDb=-30)
    move(rack, "bus 2", mute=True)
    assert "muted, so nothing is heard" in move(rack, "1", to="2", db=-80)


def test_a_name_that_another_strip_has_is_warned_of(rack):
    assert "warnings" not in set_up(rack, {"strip": "1", "name": "Cajon"})
    (warning,) = set_up(rack, {"strip": "2", "name": "Cajon"})["warnings"]
    assert "the name of input/1 and input/2" in warning
    handed_over = {"strip": "input/1", "name": "Shaker"}, {"strip": "input/2", "name": "Conga"}
    assert "warnings" not in set_up(rack, *handed_over, {"strip": "3", "name": "Cajon"})


def test_a_jump_on_a_wedge_is_warned_of_only_while_it_sounds(rack):
    move(rack, "bus 1", db=-40)
    assert move(rack, "bus 1", db=10) == ""
    move(rack, "bus 1", db=-40)
    move(rack, "1", db=0)
    move(rack, "1", to="1", db=0)
    assert move(rack, "bus 1", db=-29) == ""
    assert "over 12 dB on an output that is sounding" in move(rack, "bus 1", db=10)
    patch(rack, "/channel/aux/1/fader", position=0.2)
    assert "to 10 dB" in patch(rack, "/channel/aux/1/fader", position=1)


LIMITS = """
max_step_db = 10
max_gain_db = 15
[ceilings]
"Drum Ears" = -6
[send_ceilings]
"drum ears" = -15
"""
PAST_THE_LIMITS = [
    ("console_set", {"moves": [{"strip": "Drum Ears", "db": -5}]}, "ceiling of -6"),
    ("console_set", {"moves": [{"strip": "1", "by_db": 11, "fade_s": 0.1}]}, "largest step"),
    ("console_set", {"moves": [{"strip": "1", "to": "Drum Ears", "db": -14}]}, "ceiling of -15"),
    ("console_set", {"moves": [{"strip": "dca/1", "db": 5}]}, "ceiling of -6"),
    ("console_set", {"moves": [{"strip": "bus 2", "db": -5}]}, "Drum Ears would be at"),
    ("console_patch", {"path": "/channel/aux/1/fader", "body": {"position": 0.7}}, "ceiling of -6"),
    ("console_patch", {"path": "/channel/input/1/headAmp", "body": {"gainDb": 16}}, "of 15"),
    ("console_patch", {"path": "/channel/aux/1/name", "body": {"name": "Free"}}, "a new name"),
    ("console_setup", {"channels": [{"strip": "1", "gain_db": 16}]}, "ceiling of 15"),
    ("console_setup", {"channels": [{"strip": "1", "comp": {"makeup_db": 11}}]}, "largest step"),
    ("console_setup", {"channels": [{"strip": "1", "sends": [{"to": "3", "tap": "pre"}]}]}, "step"),
]


def limited(rack):
    set_up(
        rack,
        {"strip": "bus 1", "name": "Drum Ears", "link": True, "dca": ["1"]},
        {
            "strip": "1",
            "gain_db": 10,
            "sends": [{"to": "1", "db": -20}, {"to": "3", "db": 0, "tap": "post"}],
        },
    )
    move(rack, "Drum Ears", db=-10)
    move(rack, "1", db=-20)
    (rack.workspace / ".backline/console-limits.toml").write_text(
        LIMITS, "utf-8-sig", newline="\r\n"
    )


@pytest.mark.parametrize(("tool", "arguments", "words"), PAST_THE_LIMITS)
def test_the_operators_limits_hold_by_every_route(rack, tool, arguments, words):
    limited(rack)
    before = channel(rack, "1"), channel(rack, "bus 1")
    error = rack.error(tool, **arguments)
    assert error["code"] == "CONFIRM_REQUIRED" and words in error["message"]
    assert (channel(rack, "1"), channel(rack, "bus 1")) == before
    rack.call(tool, **arguments, confirm=True)
    assert (channel(rack, "1"), channel(rack, "bus 1")) != before


def test_limits_hold_back_only_what_passes_them(rack, kind):
    limited(rack)
    moves = [
        {"strip": "Drum Ears", "by_db": 3},
        {"strip": "dca/1", "by_db": 3},
        {"strip": "1", "db": -90},
    ]
    done = rack.result("console_set", moves=moves).structured_content["moves"]
    assert [one["outcome"] for one in done] == ["applied", "refused", "applied"]
    output = "/outputs/aux/1" if kind == "xair" else "/outputs/main/1"
    scene = f"/scenes/{state(rack, '/scenes')['items'][0]['id']}/recall"
    for path, body in {output: {"tap": "Pre-Fader"}, scene: {"running": True}}.items():
        assert rack.error("console_patch", path=path, body=body)["code"] == "CONFIRM_REQUIRED"
    for path in (".backline/console-limits.toml", "x/../.backline/console-limits.scn"):
        assert rack.result("console_snapshot", action="export", path=path).is_error


def test_a_mistake_in_the_limits_lifts_none_of_them(rack):
    move(rack, "1", db=-20)
    (rack.workspace / ".backline/console-limits.toml").write_text("max_step = 6")
    error = rack.error("console_set", moves=[{"strip": "1", "by_db": 1}])
    assert "max_step: Extra inputs" in error["message"]
    assert "has a mistake" in json.dumps(rack.call("rack_status"))
    move(rack, "1", by_db=-1)
