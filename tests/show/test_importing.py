import itertools
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backline_mainstage.concert.model import Node
from backline_mainstage.simulator.demo_concert import write_concert
from backline_service.errors import InvalidArgument
from backline_show.importing.charts import read_charts
from backline_show.importing.spreadsheet import read_spreadsheet
from backline_show.setlist.editing import Edit, edited
from backline_show.setlist.model import Setlist
from backline_show.setlist.reading import read_setlist

SHEET = """\
Friday at the Lion,,,,,,
,,,,,,
#,Song Title,Artist,Key,BPM,Time,Notes
,SET 1,,,,,
1,Jump,Van Halen,C,130,4:01,"count in, then
synth"
2, Café Olé ,Beyoncé,F#m,92.5,6/8,don’t rush
,,,,,,
3,Jump,Van Halen,D,fast,,
"""
SONGS = [
    {"name": "Jump", "key": "C", "tempo": 130, "notes": "count in, then\nsynth"},
    {
        "name": "Café Olé",
        "key": "F#m",
        "tempo": 92.5,
        "time_signature": "6/8",
        "notes": "don’t rush",
    },
    {"name": "Jump", "key": "D"},
]
_names = (f"imported{number}" for number in itertools.count())


def imported(rack, files, setlist=None):
    for name, content in files.items():
        (rack.workspace / name).parent.mkdir(exist_ok=True)
        (rack.workspace / name).write_bytes(content)
    sources = list(dict.fromkeys(name.partition("/")[0] for name in files))
    return rack.call("show_setlist", setlist=setlist or next(_names), **{"import": sources})


def ours(song):
    return {name: value for name, value in song.items() if name not in ("number", "extra")}


def with_semicolons(text):
    return text.replace(",", ";").replace("in; then", "in, then").replace("92.5", "92,5")


@pytest.mark.parametrize(
    "content",
    [
        SHEET.encode(),
        SHEET.replace("\n", "\r\n").encode("utf-8-sig"),
        SHEET.replace("\n", "\r\n").encode("cp1252"),
        f"sep=;\n{with_semicolons(SHEET)}".encode("cp1252"),
        with_semicolons(SHEET).replace(";", "\t").encode("utf-16"),
        SHEET.replace("\n", "\r").rstrip().encode(),
    ],
    ids=["clean", "excel-utf8", "excel", "excel-german", "unicode-text", "old-mac"],
)
def test_a_spreadsheet_as_it_is_saved(stage, content):
    answer = imported(stage[0], {"Friday set.CSV": content})
    assert list(map(ours, answer["songs"])) == SONGS
    assert [song["extra"] for song in answer["songs"]] == [
        {"set": "SET 1", "artist": "Van Halen", "time": "4:01"},
        {"set": "SET 1", "artist": "Beyoncé"},
        {"set": "SET 1", "artist": "Van Halen", "bpm": "fast"},
    ]
    assert answer["warnings"] == [
        "These rows were not taken for songs: 'SET 1'.",
        "The tempo of these is no number, and is kept as text: 'Jump'.",
    ]
    again = imported(stage[0], {"Friday set.CSV": content}, answer["setlist"])
    assert again["songs"] == answer["songs"]


def test_a_title_with_a_comma_and_no_quotes_is_pointed_out():
    _, (warning,) = read_spreadsheet("Song,Key\nSigned, Sealed,F\nShout,E,,\n")
    assert "more cells than headings" in warning and warning.endswith(": 'Signed'.")


def test_a_folder_of_charts_in_their_order(stage):
    chordpro = (
        "# {title: Not this}\n{T:Swing Low}\n{meta: artist Trad}\n{key: G}\n{tempo 84}\n"
        "{time: 4/4}\n{capo: 2}\n{c: Verse}\n[G]Swing low\n{key: A}\n{new_song}\n{title: Second}\n"
    )
    onsong = "Amazing Grace\r\nJohn Newton\r\nKey: [D]\r\nIn: E\r\nTempo: 76\r\n"
    onsong += "\r\nVerse 1:\r\nKey: x\r\n"
    files = {
        "charts/10 last.txt": b"Verse:\n[C]no title here\n",
        "charts/2 grace.onsong": onsong.encode("utf-16"),
        "charts/1 swing.cho": chordpro.encode("utf-8-sig"),
        "charts/cover.jpg": b"\xff\xd8",
    }
    songs = imported(stage[0], files)["songs"]
    assert list(map(ours, songs)) == [
        {"name": "Swing Low", "key": "G", "tempo": 84, "time_signature": "4/4"},
        {"name": "Second"},
        {"name": "Amazing Grace", "key": "E", "tempo": 76},
        {"name": "10 last"},
    ]
    assert songs[0]["extra"] == {"artist": "Trad", "capo": "2"}
    assert songs[2]["extra"] == {"artist": "John Newton", "written_in": "D"}


def test_the_open_concert_becomes_songs_that_can_be_cued_and_keep_their_moves(rack):
    (rack.workspace / "setlist.yaml").unlink()
    answer = rack.call("show_setlist", rewind=True, **{"import": ["MainStage"]})
    shape = [(song["name"], len(song.get("parts", []))) for song in answer["songs"]]
    assert shape == [("First Set", 5), ("Second Set", 5), ("Encore", 0), ("Sketch", 0)]
    assert "'Sketch'" in answer["warnings"][0]
    rack.call("show_cue", song="Second Set", part="Pad")
    assert rack.call("mainstage_get_state")["selection"]["program"] == 6
    parts = answer["songs"][0]["parts"]
    parts[2]["moves"] = [{"strip": "Keys", "db": -2}]
    rack.call("show_setlist", songs=[{"name": "First Set", "parts": parts}])
    assert rack.call("show_setlist", **{"import": ["mainstage"]})["songs"][0]["parts"] == parts


def test_a_concert_file_with_sets_in_sets_and_skipped_patches(stage):
    bars = tuple(Node("patch", f"m{8 * n}", n, skipped=n == 3) for n in range(1, 22))
    song = Node("set", " 1 Footloose", tempo=174, time_signature=(2, 4), children=bars)
    root = Node("concert", "K2", children=(Node("set", "Act 1", children=(song,)),))
    write_concert(stage[0].workspace / "K2.concert", root)
    answer = stage[0].call("show_setlist", setlist="k2", **{"import": ["K2.concert/"]})
    (made,) = answer["songs"]
    assert (made["name"], made["tempo"], made["time_signature"]) == ("1 Footloose", 174, "2/4")
    assert (len(made["parts"]), made["parts"][0]["patch"]) == (20, "Act 1/ 1 Footloose/m8")
    assert "m24" in answer["warnings"][0]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("set.xlsx", b"PK", "as CSV"),
        ("set.csv", b"Jump,C,130\n", "Put headings"),
        ("set.csv", b"Song,Key\n", "holds no song"),
        ("set.csv", b"Song\n" + b"x\n" * 501, "at most 500"),
        ("set.pro", bytes(range(256)), "not text"),
    ],
)
def test_what_cannot_be_imported_says_why_and_saves_nothing(stage, name, content, words):
    (stage[0].workspace / name).write_bytes(content)
    assert words in stage[0].error("show_setlist", setlist="none", **{"import": [name]})["message"]
    assert not (stage[0].workspace / "none.yaml").exists()


CELLS = st.sampled_from(
    ["Song", "Key", "Keys", "Parts", "Click", "Time", "null", "120", "3/4", "é"]
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(CELLS | st.text(max_size=6), max_size=5), max_size=5))
def test_whatever_is_imported_is_read_back(rows):
    with suppress(InvalidArgument):
        songs = read_spreadsheet("Song," + "\n".join(map(",".join, rows)))[0]
        songs += read_charts("\n".join(map(": ".join, rows)), "chart")
        saved = read_setlist(edited("", Setlist(), Edit(songs)))
        assert [song.name for song in saved.songs] == [song.name for song in songs]


def test_a_row_that_adds_up_the_lengths_is_no_song():
    songs, warnings = read_spreadsheet("Song,Length\nTotal Eclipse,4:30\n1999,3:10\nTotal,7:40\n")
    assert [song.name for song in songs] == ["Total Eclipse", "1999"]
    assert "Total" in warnings[0]


@pytest.mark.parametrize(
    "heading",
    ["Wade\n=====\nTrad", "Song: Wade\nArtist: Trad", "Author/Artist: Trad\nTitle: Wade"],
)
def test_the_heading_of_a_chart_from_the_web_is_read(heading):
    (song,) = read_charts(f"{heading}\n\nEm  B7\nWade in the water", "tab")
    assert (song.name, song.extra) == ("Wade", {"artist": "Trad"})
