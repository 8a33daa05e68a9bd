import pytest

from backline_service.workspace import Workspace
from backline_show.cues.record import Cue, CueRecords
from backline_show.setlist.place import Place
from tests.show.stage import THREE_SONGS, counted, failed, outcomes, put_setlist, strip
from tests.support.waiting import eventually


def test_a_three_song_set_sends_everything_exactly_once(rack, desk):
    with counted(rack, desk) as sent:
        position, answers = rack.call("show_setlist", check=True)["position"], []
        for _ in range(3):
            answers.append(rack.call("show_cue", song="next", position=position))
            repeated = failed(rack, "show_cue", song="next", position=position)
            assert repeated["error"]["outcome"] == "not_sent"
            assert repeated["last_cue"]["steps"] == answers[-1]["steps"]
            position = answers[-1]["position"]
        assert "No song is left" in rack.error("show_cue", song="next", position=3)["message"]
    assert sent.midi == ["C0 02", "B0 00 01", "B0 20 04", "C0 0A", "C0 06"]
    rows = ["11/fader", "10/mute", "12/fader", "12/pan", "13/fader", "9/fader"]
    assert sent.writes == {f"input/{row}": 1 for row in rows}
    assert [each["song"]["name"] for each in answers] == ["Opener", "No", "1999"]
    assert [each.get("next") for each in answers] == ["No", "1999", None]
    assert {outcome for each in answers for outcome in outcomes(each)} == {"observed"}
    assert answers[0]["simulators"] == ["console", "mainstage"]
    assert (answers[0]["song"]["tempo"], answers[0]["song"]["key"]) == (126, "A minor")
    assert [strip(rack, name)["db"] for name in ("Keys", "Synth", "Guitar")] == [-6, -3, -10]
    assert rack.call("mainstage_get_state")["selection"]["set"] == "Second Set"


def test_a_preview_sends_nothing_and_keeps_the_position(rack, desk):
    with counted(rack, desk) as sent:
        previewed = rack.call("show_cue", song="no", preview=True)
    assert (sent.midi, sent.writes, previewed["position"]) == ([], {}, 0)
    assert outcomes(previewed) == ["previewed"] * 2
    assert previewed["steps"][1]["before"] == {"db": 0, "pan": 0}
    assert previewed["steps"][1]["after"] == {"db": -3, "pan": 0.5}


def test_calls_that_race_cue_one_song(rack, desk):
    with counted(rack, desk) as sent:
        calls = [rack.begin("show_cue", song="next", position=0) for _ in range(4)]
        assert sorted(call.result().is_error for call in calls) == [False, True, True, True]
    assert (sent.midi, set(sent.writes.values())) == (["C0 02"], {1})


def test_the_current_song_is_sent_twice_only_when_asked(rack):
    rack.call("show_cue", song="2")
    assert "again" in rack.error("show_cue", song="No")["message"]
    assert strip(rack, "Synth")["db"] == -3
    rack.call("show_cue", song="No", again=True)
    assert strip(rack, "Synth")["db"] == -6


@pytest.mark.parametrize(
    ("right", "wrong", "line", "nearest"),
    [("Organ", "Orgn", 4, "Organ"), ("Acoustic", "Acustic", 9, "Acoustic")],
)
def test_one_wrong_name_stops_the_whole_cue(rack, desk, right, wrong, line, nearest):
    put_setlist(rack, THREE_SONGS.replace(right, wrong))
    with counted(rack, desk) as sent:
        answer = failed(rack, "show_cue", song="next", position=0)
    assert (sent.midi, sent.writes, answer["position"]) == ([], {}, 0)
    assert (answer["error"]["outcome"], answer["error"]["nearest"][0]) == ("not_sent", nearest)
    assert [(each["line"], each["name"]) for each in answer["problems"]] == [(line, wrong)]


def test_the_desk_can_go_on_without_the_patch(rack, desk):
    put_setlist(rack, THREE_SONGS.replace("Organ", "Orgn"))
    with counted(rack, desk) as sent:
        assert rack.call("show_cue", song="Opener", only="moves")["position"] == 1
    assert (sent.midi, len(sent.writes)) == ([], 2)


@pytest.mark.parametrize(
    "calls",
    [
        [{"only": "patch"}, {}],
        [{"only": "patch"}, {"only": "moves"}],
        [{"only": "moves"}, {}],
        [{"only": "moves"}, {"only": "patch", "again": True}],
    ],
)
def test_the_half_that_was_left_out_can_follow_and_goes_once(rack, desk, calls):
    with counted(rack, desk) as sent:
        for arguments in calls:
            rack.call("show_cue", song="No", **arguments)
            assert rack.error("show_cue", song="No", **calls[0])["code"] == "conflict"
        repeated = failed(rack, "show_cue", song="No")
    assert outcomes(repeated["last_cue"]) == ["observed"] * 2
    assert (len(sent.midi), sent.writes) == (3, {"input/12/fader": 1, "input/12/pan": 1})
    assert rack.call("show_cue", restore=True)["position"] == 0
    assert strip(rack, "Synth")["db"] == 0


def test_sending_the_patch_again_keeps_the_account_of_the_moves(rack, desk):
    desk.patch("/surface/preferences", {"confirmMute": True})
    failed(rack, "show_cue", song="Opener")
    assert outcomes(rack.call("show_cue", song="Opener", only="patch", again=True)) == ["observed"]
    assert rack.error("show_cue", restore=True, only="patch")["code"] == "invalid_argument"
    rack.call("show_cue", confirm=True)
    assert strip(rack, "Acoustic")["mute"]


@pytest.mark.parametrize("agreeing", [{}, {"song": "next", "position": 0}, {"song": "Opener"}])
def test_a_confirmation_goes_to_the_operator_and_then_only_that_step_is_sent(rack, desk, agreeing):
    desk.patch("/surface/preferences", {"confirmMute": True})
    assert rack.error("show_cue", song="Opener", confirm=True)["outcome"] == "not_sent"
    asked = failed(rack, "show_cue", song="next", position=0)
    assert asked["error"]["code"] == "CONFIRM_REQUIRED"
    assert outcomes(asked) == ["observed", "observed", "refused"]
    assert asked["steps"][2]["preview"]["moves"][0]["path"] == "/channel/input/10/mute"
    assert not strip(rack, "Acoustic")["mute"]
    with counted(rack, desk) as sent:
        assert rack.error("show_cue", song="next", position=1, confirm=True)["code"] == "conflict"
        agreed = rack.call("show_cue", confirm=True, **agreeing)
        assert rack.error("show_cue", confirm=True, **agreeing)["code"] == "conflict"
    assert (sent.midi, sent.writes, agreed["position"]) == ([], {"input/10/mute": 1}, 1)
    assert strip(rack, "Acoustic")["mute"]


def test_a_move_that_went_through_in_part_is_two_steps(rack, desk):
    move = {"strip": "Keys", "by_db": -20, "mute": True, "fade_s": 0.1}
    rack.call("show_setlist", songs=[{"name": "Outro", "moves": [move]}])
    desk.patch("/surface/preferences", {"confirmMute": True})
    asked = failed(rack, "show_cue", song="Outro")
    assert [(step["outcome"], step["after"]) for step in asked["steps"]] == [
        ("observed", {"db": -20}),
        ("refused", {"mute": False}),
    ]
    with counted(rack, desk) as sent:
        rack.call("show_cue", confirm=True)
    assert sent.writes == {"input/11/mute": 1}
    rack.call("show_cue", restore=True)
    assert (strip(rack, "Keys")["db"], strip(rack, "Keys")["mute"]) == (0, False)


def test_the_desk_is_put_back_as_the_cue_found_it(rack, desk):
    desk.patch("/channel/input/11/fader", {"position": 0.4321})
    rack.call("show_cue", song="Opener")
    with counted(rack, desk) as sent:
        restored = rack.call("show_cue", restore=True)
        assert rack.error("show_cue", restore=True)["code"] == "conflict"
    assert (sent.midi, sent.writes) == ([], {"input/11/fader": 1, "input/10/mute": 1})
    assert desk.state("/channel/input/11/fader")["position"] == pytest.approx(0.4321, abs=1e-6)
    assert not strip(rack, "Acoustic")["mute"]
    assert (restored["position"], restored["next"]) == (0, "Opener")


def test_the_next_cue_does_not_wait_for_a_fade(rack, desk):
    slow = {"name": "Slow", "number": 1, "moves": [{"strip": "Keys", "db": -40, "fade_s": 30}]}
    rack.call("show_setlist", songs=[slow])
    fading = rack.begin("show_cue", song="next", position=0)
    eventually(lambda: desk.state("/channel/input/11/fader")["db"] < 0, "the fade")
    assert rack.call("show_cue", song="next", position=1)["position"] == 2
    assert fading.result().structured_content["error"]["code"] == "superseded"
    assert (strip(rack, "Keys")["db"], rack.call("show_setlist")["position"]) == (-6, 2)


def test_the_position_follows_its_song_through_edits(rack):
    rack.call("show_cue", song="No")
    assert rack.call("show_setlist", songs=[{"name": "Intro", "number": 1}])["position"] == 3
    assert rack.error("show_cue", song="next", position=2)["code"] == "conflict"
    assert rack.call("show_cue", song="next", preview=True)["song"]["name"] == "1999"
    position = rack.call("show_setlist", remove=["No"])["position"]
    assert "by name" in rack.error("show_cue", song="next", position=position)["message"]


def test_the_position_keeps_to_the_second_of_two_songs_with_one_name(rack):
    put_setlist(rack, "songs:\n- Interlude\n- Ballad\n- Interlude\n- Closer\n")
    rack.call("show_cue", song="3")
    assert rack.call("show_setlist", songs=[{"name": "Intro", "number": 1}])["position"] == 4


@pytest.mark.anyio
async def test_a_record_is_one_by_any_spelling_and_is_not_guessed_when_unreadable(tmp_path):
    records = CueRecords(Workspace(tmp_path))
    assert await records.last("friday.yaml") is None
    records.put("Friday.yaml", cue := Cue(place=Place(number=2), came_from=Place(), steps=[]))
    await records.save("Friday.yaml")
    assert await records.last("friday.yaml") is cue
    next(tmp_path.rglob("*.json")).write_text('{"version": 2}')
    assert (await CueRecords(Workspace(tmp_path)).last("friday.yaml")).lost


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({}, "invalid_argument"),
        ({"song": "next"}, "invalid_argument"),
        ({"song": "Opnr"}, "not_found"),
        ({"song": "4"}, "not_found"),
        ({"song": " "}, "not_found"),
        ({"song": "²"}, "not_found"),
        ({"song": "Opener", "position": 2}, "conflict"),
        ({"song": "Opener", "restore": True}, "invalid_argument"),
        ({"restore": True}, "conflict"),
        ({"song": "Opener", "setlist": "friday"}, "not_found"),
        ({"song": "Opener", "setlist": "../setlist.yaml"}, "invalid_argument"),
    ],
)
def test_a_careless_call_sends_nothing(rack, desk, arguments, code):
    with counted(rack, desk) as sent:
        assert rack.error("show_cue", **arguments)["code"] == code
    assert (sent.midi, sent.writes) == ([], {})
