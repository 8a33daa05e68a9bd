import itertools

import pytest

from tests.show.stage import counted, failed, put_setlist

pytestmark = pytest.mark.slow

SONGS = """\
songs:
  - name: A
    moves:
      - {strip: Keys, by_db: 3}
    parts:
      - One
      - name: Two
        moves:
          - {strip: input/11, by_db: -5, pan: 0.5}
          - {strip: Keys, to: aux/1, db: -12}
  - name: B
    moves:
      - {strip: Guitar, mute: true}
  - C
"""
PLACES = [{"song": "A", "part": "1"}, {"song": "A", "part": "2"}, {"song": "B"}, {"song": "C"}]


@pytest.fixture
def rack(rack, request):
    rack.call(
        "console_set",
        moves=[{"strip": "Keys", "db": -4}, {"strip": "Keys", "to": "aux/1", "db": -20}],
    )
    rack.call("console_snapshot", action="save", name=request.node.name[:40])
    put_setlist(rack, SONGS)
    rack.call("show_setlist", baseline=request.node.name[:40])
    return rack


def heard(rack):
    keys, guitar = (
        rack.call("console_strips", strips=[n])["strips"][0] for n in ("Keys", "Guitar")
    )
    (send,) = rack.call("console_strips", strips=["Keys"], to="aux/1")["strips"]
    return keys["db"], keys["pan"], send["db"], guitar["mute"]


def test_every_place_is_the_same_desk_from_every_other(rack, desk):
    wanted = [(-1, 0, -20, False), (-6, 0.5, -12, False), (-4, 0, -20, True), (-4, 0, -20, False)]
    assert rack.call("show_setlist", check=True)["ok"]
    rack.call("console_set", moves=[{"strip": "Guitar", "db": -7}, {"strip": "Bass", "mute": True}])
    with counted(rack, desk) as sent:
        for at in itertools.chain.from_iterable(itertools.permutations(range(4), 2)):
            cued = rack.call("show_cue", **PLACES[at], again=True)
            assert heard(rack) == wanted[at]
            assert "baseline" not in str(cued.get("warnings"))
    rows = {"11/fader", "11/pan", "11/send/aux/1", "9/mute"}
    assert sent.writes.keys() == {f"input/{row}" for row in rows}


def test_only_what_differs_is_sent_and_what_closes_goes_first(rack):
    rack.call("show_cue", song="A", part="2")
    steps = rack.call("show_cue", song="B")["steps"]
    assert [(step["name"], step["after"]) for step in steps] == [
        ("Keys", {"db": -20}),
        ("Guitar", {"mute": True}),
        ("Keys", {"db": -4, "pan": 0}),
    ]
    assert [step["after"] for step in rack.call("show_cue", song="C")["steps"]] == [{"mute": False}]


def test_a_wrong_name_stops_only_its_own_song(rack):
    rack.call("show_setlist", songs=[{"name": "C", "moves": [{"strip": "Banjo", "db": 0}]}])
    assert "Banjo" in rack.call("show_cue", song="B")["warnings"][0]
    assert failed(rack, "show_cue", song="C")["problems"][0]["name"] == "Banjo"


def test_a_baseline_that_is_missing_sends_nothing(rack, desk):
    assert (
        rack.call("show_setlist", baseline="gone", check=True)["problems"][0]["kind"] == "baseline"
    )
    with counted(rack, desk) as sent:
        assert rack.error("show_cue", song="A")["outcome"] == "not_sent"
    assert sent.writes == {}


def test_without_one_a_cue_that_depends_on_the_way_there_says_so(rack):
    assert "no baseline" in rack.call("show_setlist", baseline="")["warnings"][0]
    assert "no baseline" in rack.call("show_cue", song="A")["warnings"][0]
    assert "no baseline" in rack.call("show_cue", song="B")["warnings"][0]
    assert "warnings" not in rack.call("show_cue", song="C")


def test_the_recipe_evens_out_patches_whatever_the_way_there(rack, desk):
    loudness = {"Organ": -14, "Strings": -23, "Clavinet": -18.5}
    parts = [{"name": patch, "patch": patch} for patch in loudness]
    rack.call("show_setlist", songs=[{"name": "Levels", "parts": parts}])

    def played(patch):
        """The simulated MainStage makes no sound, so its socket stands in for the player."""
        rack.call("show_cue", song="Levels", part=patch, again=True)
        desk.patch("/practice/stagebox/11", {"levelDb": loudness[patch]})

    def average_db():
        (keys,) = rack.call("console_listen", strips=["Keys"], listen_s=0.3)["strips"]
        return keys["average_db"]

    averages = {}
    for patch in loudness:
        played(patch)
        averages[patch] = average_db()
    for part in parts:
        part["moves"] = [
            {"strip": "Keys", "db": -4 + averages["Clavinet"] - averages[part["patch"]]}
        ]
    rack.call("show_setlist", songs=[{"name": "Levels", "parts": parts}])
    after_the_fader = []
    for patch in ("Strings", "Organ", "Clavinet"):
        played(patch)
        after_the_fader.append(average_db() + heard(rack)[0])
    assert max(averages.values()) - min(averages.values()) == pytest.approx(9, abs=1)
    assert max(after_the_fader) - min(after_the_fader) < 1
