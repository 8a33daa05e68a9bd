import random

import pytest

from backline_music.notation import Span
from backline_opendaw.editing.arrangement import curves
from backline_opendaw.editing.arrangement.curves import Point
from tests.opendaw.daw_client import TONE_DB, level_db


def row(at, value=None, curve=None):
    fields = {
        "label" if isinstance(value, str) else "value": value,
        "curve" if isinstance(curve, str) else "bend": curve,
    }
    return {"at": at} | {name: each for name, each in fields.items() if each is not None}


def write(song, address, *points, **more):
    rows = [row(*point) for point in points]
    return song.automate(lanes=[{"address": address, "points": rows, **more}])["lanes"][0]


def value_at(song, address, at):
    return write(song, address, (at,), mode="read")["points"][0]["value"]


def test_automation_reaches_its_level_along_its_curve_and_stays(song):
    song.tone(seconds=4)
    write(song, "Tone/db", ("1|2", 0), ("2|1", -12, "ease-in"), ("2|3", -24, "step"))
    frames = song.hear()
    halfway = value_at(song, "Tone/db", "1.25s")
    assert -4 < halfway < -1
    for start, end, db in [(0.1, 0.4, 0), (1.23, 1.27, halfway), (2.1, 2.9, -12), (3.1, 3.9, -24)]:
        assert level_db(frames, start, end) == pytest.approx(TONE_DB + db, abs=0.15)


def test_a_device_parameter_and_a_send_are_automated_in_their_own_units(song):
    song.tone()
    song.tracks(items=[{"name": "Verb", "kind": "bus"}])
    song.route(items=[{"from": "Tone", "to": "Verb", "kind": "send"}])
    song.devices(ops=[{"track": "Verb", "op": "add", "type": "StereoTool"}])
    write(song, "Tone/send:Verb.db", ("1", "-inf"), ("1|2", 0, "step"))
    write(song, "Verb/StereoTool.volume", ("1", 0), ("1|3", -6.02, "step"))
    frames = song.hear()
    levels = [level_db(frames, start, start + 0.3) - TONE_DB for start in (0.1, 0.6, 1.2)]
    assert levels == pytest.approx([0, 6.02, 3.52], abs=0.1)


def test_a_shape_fills_its_range_and_leaves_the_rest(song):
    song.tone(seconds=4)
    song.mix(items=[{"track": "Tone", "db": -3}])
    shape = {"kind": "square", "low": -20, "high": 0, "period": "1/2"}
    write(song, "Tone/db", shape=shape, range="1|3-2|3")
    frames = song.hear()
    levels = [level_db(frames, half / 2 + 0.1, half / 2 + 0.4) - TONE_DB for half in range(8)]
    assert levels == pytest.approx([-3, -3, 0, -20, 0, -20, -3, -3], abs=0.1)


def test_points_read_back_as_written_and_can_be_edited_one_by_one(song):
    song.add("Bass", "Vaporisateur")
    written = write(song, "Bass/cutoff", ("1", 200), ("2", "2 kHz", 0.3), ("3", 500, "step"))
    assert written["points"] == [
        {"at": "1|1", "value": 200},
        {"at": "2|1", "value": 2000, "bend": 0.3},
        {"at": "3|1", "value": 500, "curve": "step"},
    ]
    lane = {"address": "Bass/cutoff", "points": written["points"]}
    assert song.automate(lanes=[lane])["lanes"] == [written]
    added = write(song, "Bass/cutoff", ("2", 900), ("4", 100), mode="add")
    assert [point["value"] for point in added["points"]] == [200, 900, 500, 100]
    cleared = write(song, "Bass/cutoff", range="bars 2-3")
    assert [point["value"] for point in cleared["points"]] == [200, 100]
    assert write(song, "Bass/cutoff", bypassed=True)["bypassed"]
    song.delete(targets=["Bass/cutoff"])
    assert "automation_lanes" not in song.track("Bass")


@pytest.mark.parametrize(
    ("lane", "words"),
    [
        ({"points": [{"at": "1", "value": 1e9}]}, "must be"),
        ({"points": [{"at": "1"}]}, "needs a value"),
        ({"points": [{"at": "1", "value": 99, "label": "99"}]}, "not both"),
        ({}, "points, a shape"),
        ({"shape": {"kind": "sine", "low": 99, "high": 999}}, "range"),
        (
            {"shape": {"kind": "saw", "low": 99, "high": 99, "period": "1p"}, "range": "1-99"},
            "most",
        ),
    ],
)
def test_bad_lanes_say_why(song, lane, words):
    song.add("Bass", "Vaporisateur")
    assert words in song.refused("automate", lanes=[{"address": "Bass/cutoff", **lane}])["message"]


def test_cutting_a_curve_and_joining_it_again_changes_no_value():
    chance = random.Random(7)
    for _ in range(200):
        curve = curves.at_most_two(
            Point(
                chance.randrange(20) * 5, chance.randrange(4) / 3, chance.choice([None, 0.5, 0.2])
            )
            for _ in range(chance.randint(1, 8))
        )
        cut = chance.randrange(1, 100)
        again = curves.joined(curves.excerpt(curve, Span(*x)) for x in [(0, cut), (cut, 101)])
        for at in range(101):
            assert curves.value_at(again, at) == pytest.approx(curves.value_at(curve, at), abs=1e-6)


def test_values_near_zero_read_back_exactly(song):
    song.add("Bass", "Vaporisateur")
    values = [0, -0.1, 0.3, 1]
    for parameter in ("db", "pan", "oscillator1.tune"):
        written = write(song, f"Bass/{parameter}", *zip("1234", values, strict=True))
        assert [point["value"] for point in written["points"]] == values
