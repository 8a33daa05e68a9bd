import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backline_service.errors import Conflict
from backline_show.setlist.editing import Edit, SongChange, edited
from backline_show.setlist.model import Move
from backline_show.setlist.outline import Mistake
from backline_show.setlist.reading import read_setlist
from tests.show.stage import THREE_SONGS, put_setlist

TYPED = """\
# Friday at the Lion
Version: 1

songs:
    # First set
    -   name: No   # count it in slowly
        Patch:   'Café Accordion 🪗'
        tempo: 92.5 BPM
        moves: &quiet
        # the keys sit back
        - {strip: Keys,  db: −6 dB}   # not lower
        - strip: Guitar
          mute: Yes
        notes: |
            capo 2

    # Second set
    - 1999
    -
    - {name: Off, key: F#, moves: [{strip: Bass, db: -inf}]}
# the end
"""


def save(rack, content):
    (rack.workspace / "typed.yaml").write_bytes(content)


def saved(rack):
    return (rack.workspace / "typed.yaml").read_bytes()


def on_windows(text):
    return text.replace("\n", "\r\n").encode("utf-8-sig")


@pytest.mark.parametrize(
    "content",
    [
        TYPED.encode(),
        on_windows(TYPED),
        unicodedata.normalize("NFD", TYPED).rstrip().encode(),
        TYPED.replace(" ", "\xa0").encode(),
    ],
    ids=["clean", "windows", "mac", "pasted"],
)
def test_a_setlist_is_read_as_people_type_it(rack, content):
    save(rack, content)
    answer = rack.call("show_setlist", setlist="Typed", check=True)
    assert answer["ok"] and answer["setlist"] == "typed.yaml"
    first, second, third = answer["songs"]
    assert (first["name"], first["tempo"], first["notes"]) == ("No", 92.5, "capo 2")
    assert first["moves"] == [{"strip": "Keys", "db": -6}, {"strip": "Guitar", "mute": True}]
    assert second == {"number": 2, "name": "1999"}
    assert (third["name"], third["key"], third["moves"][0]["db"]) == ("Off", "F#", -90)


@pytest.mark.parametrize(
    ("right", "wrong", "line", "words"),
    [
        ("tempo: 126", "temp: 126", 5, "no field 'temp'"),
        ("tempo: 126", "tempo: 126,5", 5, "with a point"),
        ("tempo: 126", "tempo: 1e999", 5, "from 10 to 1000"),
        ("    tempo", "\ttempo", 5, "not tabs"),
        ("    key", "   key", 6, "indents"),
        ("Opener", "Opener: Part 1", 3, "quotes"),
        ("Opener", '"Opener', 3, "not valid YAML"),
        ("Opener", "Song #2", 3, "comment"),
        ("Opener", "*NSYNC", 3, "quotes"),
        ("Opener", "!!! live", 3, "quotes"),
        ("Opener", "é\x07", 3, "control character"),
        ("Opener", "[" * 5000, 3, "nest"),
        ("- name: No", "  name: No", 10, "given twice"),
        ("- name: No", "- Nine\n    - Ten\n  - name: No", 11, "indented too far"),
        ("name: No", "key: C", 10, "needs a `name`"),
        ("mute: true", "mute: maybe", 9, "true or false"),
        ("mute: true", "fade_s: 2", 9, "needs db"),
        ("pan: 0.5", "pan: 50", 13, "from -1 to 1"),
        ("pan: 0.5", "db: 1", 13, "both db and by_db"),
        ("{strip: Keys, db: -6}", "Keys -6", 8, "looks like"),
        ("version: 1", "version: 3", 1, "version 2, not '3'"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_mistake_names_its_line_and_no_edit_touches_the_file(stage, right, wrong, line, words):
    rack, content = stage[0], on_windows(THREE_SONGS.replace(right, wrong, 1))
    save(rack, content)
    message = rack.error("show_setlist", setlist="typed", songs=[{"name": "New"}])["message"]
    assert message.startswith(f"typed.yaml, line {line}: ") and words in message
    assert saved(rack) == content


def test_another_encoding_or_a_huge_file_is_refused_by_name(rack):
    save(rack, "songs:\n- One\n- Café\n".encode("cp1252"))
    assert "line 3: It is not UTF-8" in rack.error("show_setlist", setlist="typed")["message"]
    save(rack, b"#" * 2**21)
    assert rack.error("show_setlist", setlist="typed")["code"] == "limit_exceeded"


def test_an_edit_keeps_every_other_byte(rack):
    save(rack, on_windows(TYPED))
    (rack.workspace / "typed.yaml").chmod(0o660)
    moves = [{"strip": "Keys", "db": -6}, {"strip": "Guitar", "mute": False, "pan": -1}]
    songs = [
        {"name": "no", "rename": "Yes", "key": "Bb", "moves": moves, "clear": ["tempo"]},
        {"name": "1999", "patch": "Organ"},
        {"name": "Off", "clear": ["key"], "tempo": 80},
        {"name": "Song #2: Live", "moves": [{"strip": "Keys", "by_db": 1.5}]},
    ]
    rack.call("show_setlist", setlist="typed", songs=songs)
    expected = (
        TYPED.replace("name: No ", "name: 'Yes' ")
        .replace("        tempo: 92.5 BPM\n", "")
        .replace("mute: Yes\n", "mute: false\n          pan: -1\n")
        .replace("capo 2\n", "capo 2\n        key: Bb\n")
        .replace("- 1999\n", "- name: 1999\n      patch: Organ\n")
        .replace(" key: F#,", "")
        .replace("}]}\n", "}], tempo: 80}\n    - name: 'Song #2: Live'\n      moves:\n")
        .replace("# the end", "        - {strip: Keys, by_db: 1.5}\n# the end")
    )
    assert saved(rack).decode() == on_windows(expected).decode()
    assert (rack.workspace / "typed.yaml").stat().st_mode & 0o777 == 0o660


def test_a_song_moves_with_its_comments_and_leaves_its_heading_when_removed(rack):
    save(rack, b"songs:\n  # slow\n  - A  # capo\n    # tune down\n  # second set\n  - B\n  - C\n")
    rack.call("show_setlist", setlist="typed", songs=[{"name": "A", "number": 9}], remove=["2"])
    assert (
        saved(rack) == b"songs:\n  # second set\n  - C\n  # slow\n  - A  # capo\n    # tune down\n"
    )


def test_moves_that_songs_share_are_not_changed_for_one(rack):
    content = b"songs:\n- name: A\n  moves: &m\n  - {strip: Keys, db: 0}\n- name: B\n  moves: *m\n"
    save(rack, content)
    moves = [{"strip": "Keys", "db": -3}]
    refused = rack.error("show_setlist", setlist="typed", songs=[{"name": "A", "moves": moves}])
    assert (refused["code"], saved(rack)) == ("conflict", content)
    answer = rack.call("show_setlist", setlist="typed", songs=[{"name": "B", "moves": moves}])
    assert [song["moves"][0]["db"] for song in answer["songs"]] == [0, -3]


def test_the_first_song_makes_a_versioned_file(rack):
    assert rack.error("show_setlist", setlist="sets/new")["code"] == "not_found"
    songs = [{"name": "No", "tempo": 100}]
    rack.call("show_setlist", setlist="sets/new", songs=songs, mainstage_strips=["Synth"])
    assert (rack.workspace / "sets/new.yaml").read_text() == (
        "version: 1\nsongs:\n  - name: 'No'\n    tempo: 100\nmainstage_strips: [Synth]\n"
    )


@pytest.mark.parametrize(
    "song",
    [
        {"name": " "},
        {"name": "Opener", "moves": [{"strip": "Keys"}]},
        {"name": "Opener", "moves": [{"strip": "", "db": 0}]},
        {"name": "Opener", "moves": [{"strip": "Keys", "db": 1e300}]},
        {"name": "Opener", "key": "C", "clear": ["key"]},
        {"name": "Opnr", "rename": "Closer"},
    ],
)
def test_one_bad_change_saves_none(rack, song):
    refused = rack.error("show_setlist", songs=[{"name": "Good"}, song])
    assert refused["code"] in ("invalid_argument", "not_found")
    assert (rack.workspace / "setlist.yaml").read_text() == THREE_SONGS


def test_the_check_lists_everything_that_does_not_resolve(rack):
    (rack.workspace / "text.wav").write_text("not audio")
    broken = (
        THREE_SONGS.replace("Second Set/Pad", "Pad")
        .replace("Keys", "Kees")
        .replace("Acoustic", "Banjo")
        .replace("db: 2", "db: 20")
        .replace("Synth Lead", "Sketch")
    )
    put_setlist(rack, broken + "    backing_track: gone.wav\n    click: text.wav\n")
    answer = rack.call("show_setlist", check=True)
    assert not answer["ok"]
    assert [(each["line"], each["kind"], each["code"]) for each in answer["problems"]] == [
        (8, "strip", "not_found"),
        (9, "strip", "not_found"),
        (11, "patch", "unassigned"),
        (15, "patch", "ambiguous"),
        (17, "strip", "invalid_argument"),
        (19, "file", "not_found"),
        (20, "file", "unreadable_audio"),
    ]


TEXTS = st.text(min_size=1, max_size=12).map(str.strip).filter(bool)
LEVELS = st.floats(-90, 10)
MOVES = st.lists(st.builds(Move, st.sampled_from(["Keys", "Guitar"]) | TEXTS, LEVELS), max_size=3)
FIELDS = st.fixed_dictionaries(
    {},
    optional={
        "patch": st.none() | TEXTS,
        "notes": st.none() | TEXTS,
        "tempo": st.none() | st.floats(10, 1000),
        "moves": MOVES.map(lambda moves: tuple(moves) or None),
    },
)
NAMES = st.sampled_from(["No", "1999", "Off", "null", "~"]) | TEXTS


@settings(max_examples=40)
@given(st.lists(st.builds(SongChange, NAMES, FIELDS, st.none() | st.integers(1, 4)), max_size=4))
def test_any_edit_is_read_back_as_given_and_keeps_the_comments(changes):
    text = edited(TYPED, read_setlist(TYPED), Edit(changes))
    for comment in ("Friday", "First set", "count it in", "Second set", "the end"):
        assert text.count(comment) == 1
    for change in changes[-1:]:
        assert any(change.fields.items() <= vars(each).items() for each in read_setlist(text).songs)


@given(
    st.integers(0, len(TYPED)), st.integers(0, 9), st.text("-:#&*[]{},'\"|>?! \n\ta1", max_size=4)
)
def test_damaged_text_is_read_or_names_a_line(at, cut, typed):
    text = TYPED[:at] + typed + TYPED[at + cut :]
    try:
        setlist = read_setlist(text)
    except Mistake as mistake:
        assert 1 <= mistake.line <= text.count("\n") + 2
    else:
        with suppress(Conflict):
            changes = [SongChange(song.name, {"key": "C", "patch": None}) for song in setlist.songs]
            assert all(
                song.key == "C" for song in read_setlist(edited(text, setlist, Edit(changes))).songs
            )
