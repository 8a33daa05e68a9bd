import pytest

from tests.opendaw.daw_client import TONE_DB, level_db, near


@pytest.fixture
def mixer(song):
    song.tone()
    song.tracks(items=[{"name": "Verb", "kind": "bus"}, {"name": "Group", "kind": "bus"}])
    return song


def route(song, source, to, kind="output", **more):
    return song.route(items=[{"from": source, "to": to, "kind": kind, **more}])["routes"]


def test_a_track_plays_through_its_bus(mixer):
    assert route(mixer, "Tone", "Group") == [{"from": "Tone", "to": "Group", "kind": "output"}]
    mixer.mix(items=[{"track": "Group", "db": -9}])
    assert level_db(mixer.hear()) == near(TONE_DB - 9)


@pytest.mark.parametrize(("pre", "expected"), [(True, -6), (False, -16)])
def test_a_send_is_heard_on_its_bus_before_or_after_the_fader(mixer, pre, expected):
    route(mixer, "Tone", "Group")
    route(mixer, "Tone", "Verb", "send", db=-6, pre=pre)
    mixer.mix(items=[{"track": "Tone", "db": -10}, {"track": "Group", "mute": True}])
    assert level_db(mixer.hear()) == near(TONE_DB + expected)


def test_a_soloed_bus_hears_its_sends_unless_their_track_is_muted(mixer):
    route(mixer, "Tone", "Verb", "send")
    mixer.mix(items=[{"track": "Verb", "solo": True}])
    assert level_db(mixer.hear()) == near(TONE_DB + 6.02)
    mixer.mix(items=[{"track": "Tone", "mute": True}])
    assert level_db(mixer.hear()) < -100


def test_a_muted_key_ducks_through_a_sidechain(song):
    song.tone()
    song.tone("Key", hz=100, seconds=0.5, at="1s", gain_db=10)
    song.mix(items=[{"track": "Key", "mute": True}])
    settings = {"threshold": -30, "ratio": 10, "automakeup": False, "attack": 1, "release": 20}
    song.devices(ops=[{"track": "Tone", "op": "add", "type": "Compressor", "params": settings}])
    routes = route(song, "Key", "Tone", "sidechain", pre=True)
    assert {"from": "Key", "to": "Tone/Compressor", "kind": "sidechain", "pre": True} in routes
    frames = song.hear()
    assert level_db(frames, 0.3, 0.9) == near(TONE_DB)
    assert level_db(frames, 1.2, 1.45) < TONE_DB - 15


@pytest.mark.parametrize("kind", ["output", "send"])
def test_routing_loops_are_refused(mixer, kind):
    route(mixer, "Group", "Verb")
    error = mixer.refused("route", items=[{"from": "Verb", "to": "Group", "kind": kind}])
    assert "loop" in error["message"] and "'Group'" in error["message"]
    assert "loop" in mixer.refused("route", items=[{"from": "Verb", "to": "Verb"}])["message"]


def test_a_sidechain_from_downstream_is_a_loop(mixer):
    route(mixer, "Tone", "Group")
    mixer.devices(ops=[{"track": "Tone", "op": "add", "type": "Gate"}])
    item = {"from": "Group", "to": "Tone/Gate", "kind": "sidechain"}
    assert "loop" in mixer.refused("route", items=[item])["message"]


@pytest.mark.parametrize(
    ("item", "words"),
    [
        ({"from": "master", "to": "Verb"}, "feeds nothing"),
        ({"from": "Verb", "to": "Tone"}, "Only a bus"),
        ({"from": "Tone", "to": "Reverb"}, "kind bus"),
        ({"from": "Tone", "to": "Verb", "db": -3}, "Only a send"),
        ({"from": "Tone", "to": "Verb", "kind": "sidechain"}, "Compressor"),
        ({"from": "Tone", "to": "Verb", "kind": "send", "remove": True}, "no send"),
    ],
)
def test_impossible_routes_say_why(mixer, item, words):
    assert words in mixer.refused("route", items=[item])["message"]


def test_sends_follow_renames_and_copies_and_go_with_their_bus(mixer):
    route(mixer, "Tone", "Verb", "send", db=-12)
    route(mixer, "Tone", "Group")
    mixer.automate(lanes=[{"address": "Tone/send:Verb.db", "points": [{"at": "1", "value": -3}]}])
    mixer.tracks(items=[{"name": "Verb", "rename": "Hall"}, {"name": "Twin", "copy_of": "Tone"}])
    twin = mixer.track("Twin")
    assert (twin["sends"], twin["output"], twin["automation_lanes"]) == ({"Hall": -12}, "Group", 1)
    before = mixer.state()
    mixer.delete(targets=["Hall", "Group", "Twin"])
    assert mixer.route()["routes"] == [{"from": "Tone", "to": "master", "kind": "output"}]
    assert level_db(mixer.hear()) == near(TONE_DB)
    mixer.history(action="undo")
    assert mixer.state() == before
