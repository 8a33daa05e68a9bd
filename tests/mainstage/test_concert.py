import json
import os
import plistlib
import shutil
import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backline_mainstage.concert.model import Node, Strip
from backline_mainstage.concert.printing import as_json, as_tree
from backline_mainstage.concert.reading import is_current, read_concert
from backline_mainstage.patch_book import PatchBook
from backline_mainstage.reports import Item, Selection, Snapshot
from backline_mainstage.simulator.demo_concert import DEMO_CONCERT, write_concert
from backline_service.errors import RackError
from tests.support.rack import backline

ENGINE = {
    "name": "Café",
    "hasProgramChange": True,
    "patchChangeNum": 5,
    "hasBankSelect": True,
    "bankSelectNumber": 132,
    "hasTempo": True,
    "tempo": 92.5,
    "hasTimeSignature": True,
    "TimeSignatureNumerator": 6,
    "TimeSignatureDenominator": 3,
    "globalTranspose": -2,
}
CHANNELS = [
    {"Channel_name": "Keys", "Channel_chaStrName": "EP", "volume": 1509949440, "Channel_pan": -0.5},
    {"Channel_name": "Sub", "volume": 754974720, "Channel_isMuted": True, "isAlias": True},
    {"Channel_name": "Off", "volume": 0},
]
FOLDER = " 1__#$!@%!#__Café.patch"


def put(folder, plist):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "data.plist").write_bytes(plistlib.dumps(plist, fmt=plistlib.FMT_BINARY))


def node(engine, **more):
    return {"VersionPatches": 40014, "patch": {"engineNode": engine}, **more}


def make_gig(path):
    """Written key by key, so that the reader is not only checked against our own writer."""
    put(path, {"Version": 57057})
    top = path / "Concert.patch"
    put(top, node({"name": "Gig"}, nodes=["Z.patch", "A.patch"]))
    put(top / "Z.patch", node({"name": "Set 1"}, nodes=[FOLDER]))
    put(top / "Z.patch" / FOLDER, node(ENGINE, channels=CHANNELS))
    flags_off = {key: False for key in ENGINE if key.startswith("has")}
    put(top / "A.patch", node(ENGINE | flags_off | {"name": "Spare", "globalTranspose": 0}))
    return path


@pytest.fixture
def gig(tmp_path):
    return make_gig(tmp_path / "My Gig.concert")


def failure(path):
    with pytest.raises(RackError) as caught:
        read_concert(path)
    return caught.value


def test_the_command_prints_a_tree_and_json_and_writes_nothing(gig, tmp_path):
    files = {path: path.stat().st_mtime_ns for path in gig.rglob("*")}
    tree = backline("inspect-concert", gig, workspace=tmp_path / "w")
    assert (tree.returncode, tree.stderr) == (0, "")
    assert tree.stdout.splitlines() == [
        "concert Gig",
        "├─ set Set 1",
        "│  └─ patch Café  (bank 132, program 5, 92.5 BPM, 6/8, transpose -2)",
        "│     ├─ strip Keys  (EP, 0 dB, pan -0.50)",
        "│     ├─ strip Sub  (-12 dB, muted, alias)",
        "│     └─ strip Off  (-inf dB)",
        "└─ patch Spare  (no program)",
    ]
    assert files == {path: path.stat().st_mtime_ns for path in gig.rglob("*")}

    put(gig, {"Version": 55057})
    printed = backline("inspect-concert", gig, "--json", workspace=tmp_path / "w")
    assert "warning: Version is 55057" in printed.stderr
    document = json.loads(printed.stdout)
    patch = document["concert"]["children"][0]["children"][0]
    assert patch["program_change"] == {"program": 5, "bank": 132, "bank_enabled": True}
    assert [strip["volume_db"] for strip in patch["channels"]] == [0, -12, None]
    assert (document["concert_version"], len(document["warnings"])) == (55057, 1)


def test_the_demo_concert_reads_back(tmp_path):
    assert read_concert(write_concert(tmp_path)).root == DEMO_CONCERT


def test_decomposed_accents_in_a_folder_name_and_xml_plists_read_the_same(gig):
    expected = read_concert(gig).root
    folder = gig / "Concert.patch" / "Z.patch" / FOLDER
    (folder / "data.plist").write_bytes(plistlib.dumps(node(ENGINE, channels=CHANNELS)))
    folder.rename(folder.with_name(unicodedata.normalize("NFD", FOLDER)))
    assert read_concert(gig).root == expected


def listing(*names):
    return lambda spare: put(spare.parent, node({"name": "Gig"}, nodes=list(names)))


def replaced(make, name):
    def damage(spare):
        target = spare / name
        shutil.rmtree(target) if target.is_dir() else target.unlink()
        make(target)

    return damage


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda spare: (spare / "data.plist").write_bytes(b""), "not a property list"),
        (lambda spare: (spare / "data.plist").write_bytes(b"bplist00\xd1"), "not a property list"),
        (lambda spare: (spare / "data.plist").unlink(), "cannot be read"),
        (lambda spare: put(spare, {"patch": []}), "`patch`"),
        (lambda spare: put(spare, node(ENGINE | {"patchChangeNum": 128})), "from 0 to 127"),
        (lambda spare: put(spare, node(ENGINE | {"tempo": float("nan")})), "`tempo`"),
        (lambda spare: put(spare, node(ENGINE | {"name": "x" * 1025})), "1,024"),
        (replaced(os.mkfifo, "data.plist"), "not a file"),
        (replaced(lambda at: at.symlink_to("../data.plist"), "data.plist"), "link"),
        (replaced(lambda at: at.symlink_to("Z.patch"), ""), "link"),
        (listing("A.patch", "A.patch"), "twice"),
        (listing(".."), "not in its folder"),
        (listing(f"Z.patch/{FOLDER}"), "not in its folder"),
    ],
)
def test_damage_is_named_with_its_file(gig, damage, cause):
    damage(gig / "Concert.patch" / "A.patch")
    error = failure(gig)
    assert error.code == "damaged_concert"
    assert cause in error.message
    assert "'Concert.patch/" in error.message


def test_what_is_no_concert_is_said_to_be_none(gig):
    assert failure(gig / "missing").code == "not_found"
    assert "not a MainStage concert" in failure(gig / "data.plist").message


def test_limits(gig, tmp_path):
    spare = gig / "Concert.patch" / "A.patch"
    put(spare, node(ENGINE, padding=bytes(2 * 2**20)))
    assert "2,097,152 bytes" in failure(gig).message
    put(spare, node(ENGINE, channels=[{}] * 16_384))
    assert "16,384 channel strips" in failure(gig).message
    deep = Node("patch", "Deep")
    for _ in range(33):
        deep = Node("set", "Set", children=(deep,))
    assert "32 levels" in failure(write_concert(tmp_path / "deep", deep)).message


@pytest.fixture(scope="module")
def scratch_gig(tmp_path_factory):
    return make_gig(tmp_path_factory.mktemp("fuzz"))


odd_values = st.integers(-(2**63), 2**64 - 1) | st.floats() | st.text() | st.sampled_from([[], {}])


@settings(max_examples=60)
@given(
    st.dictionaries(st.sampled_from(sorted(ENGINE)), odd_values, max_size=1),
    st.dictionaries(st.sampled_from(sorted(CHANNELS[0])), odd_values, max_size=2),
    st.lists(st.tuples(st.integers(0), st.integers(0, 255)), max_size=2),
)
def test_any_plist_is_read_or_refused(scratch_gig, engine, channel, flips):
    plist = node(ENGINE | engine, channels=[channel])
    content = bytearray(plistlib.dumps(plist, fmt=plistlib.FMT_BINARY))
    for at, byte in flips:
        content[at % len(content)] = byte
    (scratch_gig / "Concert.patch" / "A.patch" / "data.plist").write_bytes(content)
    with suppress(RackError):
        concert = read_concert(scratch_gig)
        assert json.loads(as_json(concert), parse_constant=pytest.fail)["concert"]["name"] == "Gig"
        assert "\x1b" not in as_tree(concert)


def test_a_name_cannot_command_the_terminal(tmp_path):
    root = Node("concert", "a\x1b[2J\nb", strips=(Strip("[red]x"),))
    tree = as_tree(read_concert(write_concert(tmp_path, root)))
    assert tree == "concert a\\x1b[2J\\nb\n└─ strip [red]x  (0 dB)"


def test_the_concerts_own_channel_is_used_unless_one_is_given(gig):
    put(gig / "Concert.patch", node({"name": "Gig", "programChangeChannel": 3}, nodes=["Z.patch"]))
    book = PatchBook(read_concert(gig))
    sent = [b"".join(book.selecting(book.find("Café"), n).messages).hex(" ") for n in (None, 1)]
    assert sent == ["b2 00 01 b2 20 04 c2 05", "b0 00 01 b0 20 04 c0 05"]


def test_a_saved_change_is_noticed(gig):
    concert = read_concert(gig)
    assert is_current(concert)
    put(gig / "Concert.patch" / "A.patch", node(ENGINE))
    assert not is_current(concert)


@pytest.fixture
def book(tmp_path):
    def patches(*numbered):
        return tuple(Node("patch", *each) for each in numbered)

    inside = patches(
        ("Pad", 1, 1), ("AC/DC", 2), ("Café", 3), ("Twin", 3), ("LEAD", 4), ("Lead", 5)
    )
    children = Node("set", "One", children=inside), *patches(("Pad", 1, 2))
    root = Node("concert", "Gig", children=children)
    return PatchBook(read_concert(write_concert(tmp_path / "Gig.concert", root)))


@pytest.mark.parametrize(
    ("name", "path"),
    [
        (" CAFE\u0301 ", "One/Café"),
        ("ac/dc", "One/AC/DC"),
        ("one / pad", "One/Pad"),
        ("/Pad", "/Pad"),
        ("Lead", "One/Lead"),
    ],
)
def test_names_are_found_as_people_type_them(book, name, path):
    assert book.find(name).path == path


@pytest.mark.parametrize(
    ("name", "candidates"),
    [
        ("Pad", ("One/Pad", "/Pad")),
        ("lead", ("One/LEAD", "One/Lead")),
        ("Twin", ("One/Café", "One/Twin")),
    ],
)
def test_a_shared_name_or_number_is_refused_with_the_candidates(book, name, candidates):
    with pytest.raises(RackError) as caught:
        book.find(name)
    assert (caught.value.code, caught.value.nearest) == ("ambiguous", candidates)


def report(concert, set_name, patch, program=1):
    selection = Selection(program, 0, 0, concert, set_name, patch)
    return Snapshot("s", 1, selection, (Item(True, 0, 0, patch),), (), 0)


def test_only_the_very_patch_confirms_a_selection(book):
    inside, outside = (book.selecting(book.find(name), None) for name in ("One/Pad", "/Pad"))
    reports = [report("Gig", "One", "Pad"), report("Gig", "Gig", "Pad")]
    reports += [report("Gig", "One", "Other"), report("Gig", "Gig", "Pad", program=-1)]
    assert [inside.is_shown(each, None) for each in reports] == [True, False, False, False]
    assert [outside.is_shown(each, None) for each in reports] == [False, True, False, False]


def test_numbers_from_a_file_that_is_not_the_open_concert_are_not_sent(book):
    change = book.selecting(book.find("One/Pad"), None)
    change.check(report("gig.concert", "One", "Pad"))
    with pytest.raises(RackError, match="has 'Wedding' open"):
        change.check(report("Wedding", "One", "Pad"))
    with pytest.raises(RackError, match="not in MainStage's list"):
        change.check(report("Gig", "One", "Renamed"))
