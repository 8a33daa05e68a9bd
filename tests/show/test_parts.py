import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backline_show.setlist.editing import Edit, SongChange, edited
from backline_show.setlist.model import Move, Part
from backline_show.setlist.reading import read_setlist
from backline_show.setlist.timing import start_times
from tests.show.stage import counted, failed, outcomes, put_setlist, strip

PARTS = """\
version: 2
venue: The Lion
songs:
  - name: Opener
    artist: Us
    tags: [loud, fast]
    patch: Organ
    moves:
      - {strip: Keys, db: -6}
    parts:
      - Intro   # wait for the lights
      - name: Chorus
        patch: Strings
        notes: big
        moves:
          - {strip: Keys, by_db: 3}
          - {strip: Keys, to: aux/1, db: -12}
      - name: Verse
        moves:
          - {strip: Keys, by_db: -5}
      - {name: Chorus, patch: Clavinet}
  - name: Ballad
    patch: Grand Piano
    moves:
      - {strip: Guitar, mute: true}
"""


def where(answer):
    return answer["position"], answer["song"]["name"], answer.get("part", {}).get("name")


def test_next_walks_every_part_and_a_repeat_moves_nothing(rack, desk):
    put_setlist(rack, PARTS)
    seen, levels = [], []
    with counted(rack, desk) as sent:
        for position in range(5):
            seen.append(where(rack.call("show_cue", part="next", position=position)))
            repeated = failed(rack, "show_cue", part="next", position=position)
            assert repeated["error"]["outcome"] == "not_sent"
            levels.append(strip(rack, "Keys")["db"])
    names = ["Intro", "Chorus", "Verse", "Chorus"]
    assert seen == [
        *((at, "Opener", name) for at, name in enumerate(names, 1)),
        (5, "Ballad", None),
    ]
    assert levels == [-6, -3, -8, -8, -8]
    assert sent.midi == ["C0 02", "C0 03", "C0 05", "C0 00"]
    assert sent.writes == {"input/11/fader": 3, "input/11/send/aux/1": 1, "input/9/mute": 1}


def test_the_ways_back_and_the_ways_to_a_named_part(rack):
    put_setlist(rack, PARTS)
    assert "start of the set" in rack.error("show_cue", part="previous", position=0)["message"]
    assert rack.error("show_cue", part="Verse")["code"] == "conflict"
    entered = rack.call("show_cue", song="Opener", part="verse")
    assert (entered["steps"][0]["patch"], strip(rack, "Keys")["db"]) == ("Strings", -8)
    assert (entered["next_part"], entered["next"]) == ("Chorus", "Ballad")
    assert rack.error("show_cue", song="Opener")["code"] == "conflict"
    assert rack.error("show_cue", part="previous")["code"] == "invalid_argument"
    assert where(rack.call("show_cue", part="previous", position=3)) == (2, "Opener", "Chorus")
    assert rack.error("show_cue", part="previous", position=3)["code"] == "conflict"
    assert strip(rack, "Keys")["db"] == -3
    rack.call("show_cue", part="3")
    assert where(rack.call("show_cue", part="Chorus")) == (4, "Opener", "Chorus")
    assert where(rack.call("show_cue", song="next", position=4)) == (5, "Ballad", None)
    assert where(rack.call("show_cue", part="previous", position=5)) == (4, "Opener", "Chorus")
    rack.call("show_cue", song="Ballad")
    assert where(rack.call("show_cue", song="previous", position=5)) == (1, "Opener", "Intro")
    assert rack.error("show_cue", part="Brige")["nearest"]


def test_the_position_follows_its_part_through_edits(rack):
    put_setlist(rack, PARTS)
    rack.call("show_cue", song="Opener", part="Verse")
    parts = [{"name": name} for name in ("Count", "Intro", "Chorus", "Verse")]
    answer = rack.call("show_setlist", songs=[{"name": "Opener", "parts": parts}])
    assert answer["position"] == 4
    assert answer["songs"][0]["extra"] == {"artist": "Us", "tags": "loud, fast"}
    text = (rack.workspace / "setlist.yaml").read_text()
    assert "Intro   # wait for the lights" in text and "venue: The Lion" in text


def test_a_send_is_put_back_and_the_patch_only_when_asked(rack, desk):
    put_setlist(rack, PARTS)
    rack.call("show_cue", song="Opener")
    level = desk.state("/channel/input/11/send/aux/1")["level"]
    cued = rack.call("show_cue", part="Chorus")
    assert (cued["steps"][2]["to"], cued["steps"][2]["after"]) == ("aux/1", {"db": -12})
    with counted(rack, desk) as sent:
        restored = rack.call("show_cue", restore=True)
    assert (sent.midi, restored["position"]) == ([], 1)
    assert "stays at 'Strings'. To go back to 'First Set/Organ'" in restored["warnings"][0]
    assert desk.state("/channel/input/11/send/aux/1")["level"] == pytest.approx(level, abs=1e-6)
    with counted(rack, desk) as sent:
        assert outcomes(rack.call("show_cue", restore=True, with_patch=True)) == ["observed"]
        assert rack.error("show_cue", restore=True, with_patch=True)["code"] == "conflict"
    assert (sent.midi, sent.writes) == (["C0 02"], {})


def test_a_part_that_asks_for_confirmation_gets_it_by_the_same_call(rack, desk):
    put_setlist(rack, PARTS)
    rack.call("show_cue", song="Opener", part="4")
    desk.patch("/surface/preferences", {"confirmMute": True})
    assert rack.error("show_cue", part="next", position=4)["code"] == "CONFIRM_REQUIRED"
    assert rack.error("show_cue", part="previous", position=4, confirm=True)["code"] == "conflict"
    rack.call("show_cue", part="next", position=4, confirm=True)
    assert strip(rack, "Guitar")["mute"]


def test_the_check_reaches_into_parts(rack):
    put_setlist(rack, PARTS.replace("Strings", "Strngs").replace("aux/1", "Nowhere"))
    problems = rack.call("show_setlist", check=True)["problems"]
    assert [(each["line"], each["kind"]) for each in problems] == [(13, "patch"), (17, "strip")]


def test_a_reprise_is_a_song_of_its_own_and_a_repeat_of_the_edit_adds_none(rack):
    songs = [
        {"name": "Jump", "patch": "Organ"},
        {"name": "Talk"},
        {"name": "Jump", "patch": "Brass"},
    ]
    for _ in range(2):
        made = rack.call("show_setlist", setlist="reprise", songs=songs)["songs"]
        assert [song.get("patch") for song in made] == ["Organ", None, "Brass"]
    change = {"name": "Jump", "key": "C"}
    assert rack.error("show_setlist", setlist="reprise", songs=[change])["code"] == "conflict"
    made = rack.call("show_setlist", setlist="reprise", songs=[change | {"number": 3}])["songs"]
    assert [song.get("key") for song in made] == [None, None, "C"]


def test_a_file_becomes_version_2_when_it_needs_to(rack):
    rack.call("show_setlist", songs=[{"name": "No", "key": "C"}])
    assert (rack.workspace / "setlist.yaml").read_text().startswith("version: 1\n")
    parts = [{"name": "A"}, {"name": "B", "at_s": 4, "moves": [{"strip": "Keys", "db": 1}]}]
    assert (
        rack.call("show_setlist", songs=[{"name": "No", "parts": parts}])["songs"][1]["parts"]
        == parts
    )
    assert (rack.workspace / "setlist.yaml").read_text().startswith("version: 2\n")


@pytest.mark.parametrize(
    ("song", "times"),
    [
        ("{name: S, parts: [A, {name: B, at_s: '1:02.5'}]}", [None, 62.5]),
        ("{name: S, tempo: 120, parts: [{name: A, bar: 1}, {name: B, bar: 9}]}", [0, 16]),
        ("{name: S, tempo: 90, time_signature: 6/8, parts: [{name: B, bar: 3}]}", [4]),
        ("{name: S, tempo: 60, time: 3/4, bars_s: 2, parts: [{name: B, bar: 2.5}]}", [6.5]),
        ("{name: S, bars_s: [1, 3, 4], parts: [{name: A, bar: 2.5}, {name: B, bar: 3}]}", [3.5, 4]),
        (
            "{name: S, tempo: 120, parts: [{name: A, bar: 3, tempo: 60}, {name: B, bar: 5}]}",
            [4, 12],
        ),
    ],
)
def test_when_parts_start(song, times):
    assert start_times(read_setlist(f"songs:\n- {song}\n").songs[0]) == times


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ("[{name: A, bar: 5}]", "needs a `tempo`"),
        ("[{name: A, at_s: 9}, {name: B, at_s: 9}]", "no later than"),
        ("[{name: A, at_s: 9, bar: 2}]", "give one"),
        ("[{name: A, at: 9}]", "no field 'at'"),
        ("[{patch: Organ}]", "needs a `name`"),
    ],
)
def test_a_mistake_in_a_part_names_its_line(stage, parts, words):
    (stage[0].workspace / "bad.yaml").write_text(f"songs:\n- name: S\n  parts: {parts}\n")
    message = stage[0].error("show_setlist", setlist="bad")["message"]
    assert "line 3" in message and words in message


TEXTS = st.text(min_size=1, max_size=8).map(str.strip).filter(bool)
MOVES = st.lists(st.builds(Move, TEXTS, st.floats(-90, 10), to=st.none() | TEXTS), max_size=2)
SOME_PARTS = st.builds(
    Part,
    st.sampled_from(["Intro", "Chorus", "Verse"]) | TEXTS,
    st.none() | TEXTS,
    moves=MOVES.map(lambda moves: tuple(moves) or None),
)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.sampled_from(["Opener", "Ballad", "New"]), st.lists(SOME_PARTS, min_size=1, max_size=4))
def test_any_parts_are_read_back_as_given(name, parts):
    edit = Edit([SongChange(name, {"parts": tuple(parts)})])
    songs = read_setlist(edited(PARTS, read_setlist(PARTS), edit)).songs
    assert {song.name: song.parts for song in songs}[name] == tuple(parts)
