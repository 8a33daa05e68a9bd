"""The line check from socket to output, on a working church's scene and on one like it."""

import pytest

from tests.console.simulated import CHURCH, HALL, channel, needs_church, patch, rack_on, reset

pytestmark = pytest.mark.slow

SPEAKERS = ["Spk L Del", "Spk R Del", "Spk L", "Spk R"]


@pytest.fixture(
    scope="module", params=[HALL, pytest.param(CHURCH, marks=needs_church)], ids=["hall", "church"]
)
def hall(request, tmp_path_factory):
    with rack_on(tmp_path_factory, f"x32-sim:{request.param}", "console,show") as rack:
        yield rack


@pytest.fixture
def rack(hall):
    """The church saved its scene with the main down and the band's DCAs muted."""
    move(
        reset(hall),
        {"strip": "main", "db": 0},
        *({"strip": f"dca/{n}", "mute": False} for n in (1, 2, 6)),
    )
    move(hall, {"strip": "Sermon DE", "db": 0, "mute": False}, {"strip": "dca/6", "db": 0})
    return hall


def move(rack, *moves):
    rack.call("console_set", moves=list(moves))


def check(rack, strip="", **more):
    return rack.call("show_check", strip=strip, listen_s=0, **more)


def dead(answer):
    return answer["strips"][0]["dead"]


def test_muted_speaker_matrices_are_found(rack):
    assert "It reaches Spk L Del (main output 12)" in check(rack, "Acc Lead")["summary"]
    move(rack, *({"strip": name, "mute": True} for name in SPEAKERS[2:]))
    partly = check(rack, "Acc Lead")
    assert partly["ok"] and "Spk R is muted." in partly["warnings"]
    move(rack, *({"strip": name, "mute": True} for name in SPEAKERS[:2]))
    answer = check(rack, "Acc Lead")
    assert (answer["ok"], dead(answer)) == (False, "matrix")
    assert all(f"{name} is muted" in answer["summary"] for name in SPEAKERS)
    found = {one["strip"]: one["dead"] for one in check(rack)["strips"]}
    assert found["main/1"] == "matrix" and "input/5" not in found


def test_a_channel_for_the_translation_alone_reaches_it(rack):
    answer = check(rack, "Sermon DE")
    assert answer["ok"] and "Translation (main output" in answer["summary"]
    assert "send/main" not in str(answer)
    assert "Sermon DE" in check(rack)["passed"]


def test_a_channel_that_left_the_main_but_not_the_sub_is_a_fault(rack):
    patch(rack, "/channel/input/5/send/main/1", on=False)
    answer = check(rack, "Acc Lead")
    assert dead(answer) == "main" and "It reaches only Sub" in answer["summary"]
    assert check(rack, "Acc Lead", to="Sub")["ok"]


def test_playback_routing_is_blamed_and_not_the_cable(rack):
    patch(rack, "/routing", playback=True)
    answer = check(rack, "Acc Lead")
    assert dead(answer) == "routing" and "cable" not in answer["summary"]
    assert '{"playback": false}' in answer["summary"]
    assert '{"playback": false}' in check(rack)["summary"]


def test_an_input_over_full_scale_is_clipping(rack):
    (heard,) = rack.call("console_listen", strips=["Acc Lead"], listen_s=0)["strips"]
    gain_db = channel(rack, "Acc Lead")["gain_db"] + 8 - round(heard["peak_db"])
    rack.call("console_setup", channels=[{"strip": "Acc Lead", "gain_db": gain_db}], confirm=True)
    answer = check(rack, "Acc Lead")
    assert (answer["ok"], dead(answer)) == (False, None)
    assert (
        "is clipping at the input. Its input meter peaks at 8 dBFS from aes50a/5"
        in answer["summary"]
    )


def test_a_muted_bus_that_is_tapped_before_its_mute_still_sounds(rack):
    move(
        rack,
        {"strip": "1 Lead", "mute": True},
        {"strip": "Acc Lead", "to": "1 Lead", "db": -6, "mute": False},
    )
    for answer in (check(rack, "1 Lead"), check(rack, "Acc Lead", to="1 Lead")):
        assert answer["ok"] and "still sounding" in str(answer["strips"])
    patch(rack, "/outputs/main/1", tap="Post-Fader")
    assert dead(check(rack, "1 Lead")) == "mute"
    assert dead(check(rack, "Acc Lead", to="1 Lead")) == "bus"


def test_a_subgroup_send_passes_at_any_level(rack):
    patch(rack, "/channel/input/5/send/main/1", on=False)
    patch(rack, "/channel/aux/13/send/main/1", on=True)
    patch(rack, "/channel/input/5/send/aux/13", level=0)
    assert dead(check(rack, "Acc Lead")) == "main"
    rack.call("console_setup", channels=[{"strip": "5", "sends": [{"to": "13", "tap": "group"}]}])
    answer = check(rack, "Acc Lead")
    assert answer["ok"] and "believed to be ignored" in str(answer["strips"])


def test_a_wedge_is_checked_from_the_send_on(rack):
    def to_the_wedge(**send):
        sends = [{"to": "1 Lead", "tap": "pre", **send}]
        rack.call("console_setup", channels=[{"strip": "Acc Lead", "sends": sends}])
        return check(rack, "Acc Lead", to="1 lead")

    move(rack, {"strip": "Acc Lead", "db": -90})
    assert (
        "at the send. The send of Acc Lead to 1 Lead is at -90" in to_the_wedge(db=-90)["summary"]
    )
    assert "is muted" in to_the_wedge(db=0, mute=True)["summary"]
    assert to_the_wedge(mute=False)["ok"]
    assert {"Acc Lead", "1 Lead"} <= set(check(rack, to="1 Lead")["passed"])
    patch(rack, "/outputs/main/1", source="off")
    move(rack, {"strip": "1 Lead", "to": "matrix/5", "db": -90})
    assert dead(check(rack, "Acc Lead", to="1 Lead")) == "output"
    found = {one["name"]: one["dead"] for one in check(rack, to="1 Lead")["strips"]}
    assert "1 Lead" in found


def test_a_shut_dca_is_named(rack):
    rack.call("console_setup", channels=[{"strip": "Acc Lead", "dca": ["Vocals"]}])
    move(rack, {"strip": "Vocals", "mute": True})
    assert "muted by: DCA Vocals" in check(rack, "Acc Lead")["summary"]
    move(rack, {"strip": "Vocals", "mute": False, "db": -90})
    assert "Raise DCA Vocals" in check(rack, "Acc Lead")["summary"]
