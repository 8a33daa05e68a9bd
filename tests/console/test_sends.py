"""Moves with `to`, and the words that find a strip."""

import pytest
from pytest import approx

SEND = "/channel/input/11/send/aux/3"


@pytest.fixture(params=["practice", "x32"])
def desk_kind(request):
    return request.param


@pytest.fixture(autouse=True)
def ears(rack):
    rack.call("console_patch", path="/channel/aux/3/name", body={"name": "Drum Ears"})
    rack.call("console_patch", path=SEND, body={"level": 0.5})


def state(rack, path):
    return rack.call("console_get", path=path)["body"]["state"]


def move(rack, **fields):
    return rack.call("console_set", moves=[fields])["moves"][0]


def test_less_keys_in_the_drummers_ears(rack, desk):
    writes = desk.writes
    done = move(rack, strip="Keys", to="drum ears", by_db=-3, mute=True)
    assert (done["to"], done["to_name"], desk.writes - writes) == ("aux/3", "Drum Ears", 2)
    assert (done["before"], done["after"]) == (
        {"db": -10, "mute": False},
        {"db": approx(-13, abs=0.001), "mute": True},
    )
    assert (state(rack, SEND)["level"], state(rack, SEND)["on"]) == (approx(0.4625), False)
    assert state(rack, "/channel/input/11/fader")["db"] == approx(0, abs=0.05)
    move(rack, strip=done["strip"], to=done["to"], **done["before"])
    assert (state(rack, SEND)["level"], state(rack, SEND)["on"]) == (0.5, True)


def test_a_send_fades(rack):
    faded = move(rack, strip="Keys", to="Drum Ears", db=-30, mute=True, fade_s=0.2)
    assert faded["after"] == {"db": -30, "mute": True} and faded["writes"] > 1


def test_numbers_and_shared_names_find_the_likely_strip(rack):
    rack.call("console_patch", path="/channel/aux/2/name", body={"name": "Bass"})
    rack.call("console_patch", path="/channel/aux/1/name", body={"name": "11 "})
    for strip, to, found in [
        ("11", "3", ("input/11", "aux/3")),
        ("Ch 08", "bus 1", ("input/8", "aux/1")),
        ("Bass", "Bass", ("input/8", "aux/2")),
    ]:
        done = move(rack, strip=strip, to=to, db=-20)
        assert (done["strip"], done["to"]) == found
    assert move(rack, strip="11", db=-1)["strip"] == "input/11"


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"to": "Kick", "db": 0}, "is no bus"),
        ({"to": "main", "db": 0}, "its level is its fader"),
        ({"to": "aux/3", "db": -3}, "Two moves"),
    ],
)
def test_a_send_that_cannot_be_moved_stops_the_batch(rack, desk, bad, words):
    writes = desk.writes
    moves = [{"strip": "Keys", "to": "Drum Ears", "db": 0}, {"strip": "Keys", **bad}]
    assert words in rack.error("console_set", moves=moves)["message"]
    assert desk.writes == writes
