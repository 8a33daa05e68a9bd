"""Batches, checkpoints, and random edits that must all come undone."""

import random

import pytest

from tests.opendaw.daw_client import write_tone

BUILD = [
    {"tool": "daw_tracks", "args": {"items": [{"name": "Bass"}, {"name": "Verb", "kind": "bus"}]}},
    {"tool": "daw_route", "args": {"items": [{"from": "Bass", "to": "Verb", "kind": "send"}]}},
    {"tool": "notes_write", "args": {"parts": [{"target": "Bass/Riff", "notes": "C2 1/4 G2"}]}},
]


def test_a_batch_is_one_step_and_a_preview_is_none(song):
    empty = song.state()
    dry = song.batch(ops=BUILD, preview=True)
    assert dry["changes"] == ["added Bass", "added Verb"]
    assert (song.state(), song.history(action="list")["steps"]) == (empty, [])
    assert song.batch(ops=BUILD)["results"] == dry["results"]
    assert song.track("Bass")["notes"] == 2
    assert song.history(action="undo")["steps"] == ["daw_batch"]
    assert song.state() == empty


@pytest.mark.parametrize(
    ("op", "words"),
    [
        ({"tool": "daw_mix", "args": {"items": [{"track": "Bas", "db": 0}]}}, "no track 'Bas'"),
        ({"tool": "daw_mix", "args": {"items": [{"track": "Bass", "db": 60}]}}, "db"),
        ({"tool": "daw_render"}, "takes only"),
        ({"tool": "daw_batch"}, "takes only"),
        ({"tool": "daw_read", "args": {"project": "Another"}}, "one project"),
        ({"tool": "daw_presets", "args": {"action": "save", "name": "x"}}, "cannot be undone"),
    ],
)
def test_one_bad_op_keeps_none(song, op, words):
    message = song.refused("batch", ops=[*BUILD, op])["message"]
    assert "Op 4" in message and words in message


def test_checkpoints_are_compared_and_restored_in_a_step_that_can_be_undone(song):
    song.batch(ops=BUILD)
    song.history(action="checkpoint", name="Rough")
    rough = song.state()
    song.params(set={"Bass/db": -3})
    song.write("Bass/Riff", notes="D2 1/4 G2")
    song.delete(targets=["Verb"])
    song.timeline(tempo=[{"bpm": 92.5}])
    assert song.history(action="checkpoint", name="Dry")["checkpoints"] == ["Rough", "Dry"]
    dry = song.state()
    changes = song.history(action="diff", name="rough")["changes"]
    assert changes == [
        "removed Bass/send:Verb",
        "removed Verb",
        "song: bpm 120 → 92.5",
        "Bass: db 0 → -3",
        "Bass/Riff: content changed",
    ]
    song.history(action="restore", name="Rough")
    assert song.state() == rough
    assert song.history(action="diff", name="Rough", to="Dry")["changes"] == changes
    song.history(action="undo")
    assert song.state() == dry
    song.history(action="forget", name="Rough")
    assert song.refused("history", action="restore", name="Rough")["nearest"] == ["Dry"]


def test_pictures_come_as_image_content(song):
    song.batch(ops=BUILD)
    result = song.rack.result("daw_read", project=song.name, include=["arrangement", "piano_roll"])
    assert [each.mime_type for each in result.content if each.type == "image"] == ["image/png"] * 2


def random_edit(chance, song):
    """A call on things that exist. Whether it makes sense is for the DAW to say."""
    pick, tracks = chance.choice, song.read(include=["regions", "devices", "clips"])["tracks"]
    track = pick(tracks)
    name, other, bar = track["name"], pick(tracks)["name"], str(chance.randint(1, 6))
    at, length = f"{bar}|{chance.randint(1, 4)}", pick(["1/4", "1bar", "3bars"])

    def any_of(kind, among=tracks):
        return pick([each["address"] for x in among for each in x.get(kind, [])] or [name])

    region, device, clip = any_of("regions"), any_of("devices"), any_of("slots")
    owner, _, effect = device.partition("/")
    points = [{"at": "1|2", "value": -1}, {"at": at, "value": 0, "curve": "ease-in"}]
    kinds = ["Compressor", "multiband", "Werkstatt", "Zeitgeist", "Modular", "Delay"]
    return pick(
        [
            ("tracks", {"items": [{"name": f"T{bar}", "kind": pick(["instrument", "bus"])}]}),
            ("tracks", {"items": [{"name": f"{name}'", "copy_of": name, "color": "teal"}]}),
            ("tracks", {"items": [{"name": name, "sound": pick(["Apparat", "808 kit", "pad"])}]}),
            ("notes_write", {"parts": [{"target": name, "at": bar, "chords": "Am | F"}]}),
            ("audio", {"items": [{"file": "random.wav", "track": "Tape", "at": at}]}),
            ("audio", {"items": [{"region": region, "stretch": pick(["beats", "smooth", "off"])}]}),
            ("route", {"items": [{"from": name, "to": "Bus", "kind": pick(["send", "output"])}]}),
            ("route", {"items": [{"from": other, "to": device, "kind": "sidechain", "pre": True}]}),
            (
                "automate",
                {"lanes": [{"address": f"{name}/{pick(['db', 'pan'])}", "points": points}]},
            ),
            ("regions", {"ops": [{"region": region, "op": pick(["move", "split"]), "at": at}]}),
            (
                "regions",
                {"ops": [{"region": region, "op": pick(["loop", "resize"]), "length": length}]},
            ),
            ("regions", {"ops": [{"region": region, "op": "copy", "lane": 2, "linked": True}]}),
            ("devices", {"ops": [{"track": name, "op": "add", "type": pick(kinds)}]}),
            ("devices", {"ops": [{"track": owner, "op": "copy", "name": effect, "to": other}]}),
            (
                "clips",
                {"items": [{"track": region.partition("/")[0], "from": region, "reverse": True}]},
            ),
            ("transport", {"at": at, "launch": [clip], "length": length}),
            ("arrange", {"ops": [{"op": pick(["copy", "cut", "insert"]), "range": f"{at}-7|1"}]}),
            ("timeline", {"tempo": [{"at": at, "bpm": 90 + int(bar), "ramp": True}], "swing": 60}),
            ("timeline", {"markers": [{"at": bar, "name": "Part", "repeats": 2}], "key": "Dm"}),
            ("presets", {"action": "apply", "target": name, "name": "drums"}),
            ("delete", {"targets": [pick([region, device, clip, f"{name}/db", f"T{bar}"])]}),
        ]
    )


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.slow
def test_random_edits_undo_redo_restore_and_reopen_to_the_same_project(song, seed):
    chance = random.Random(seed)
    write_tone(song.rack.workspace / "random.wav", seconds=1.3)
    song.add("Keys", "keys", chords="C | G")
    song.tracks(items=[{"name": "Bus", "kind": "bus"}])
    song.audio(items=[{"file": "random.wav", "track": "Tape"}])
    song.history(action="checkpoint", name="start")
    start, steps_before = song.state(), song.history(action="list")["can_undo"]
    recent = []
    for turn in range(60):
        tool, arguments = random_edit(chance, song)
        if turn == 35:
            before, depth = song.state(), song.history(action="list")["can_undo"]
        result = song.rack.result(f"daw_{tool}", project=song.name, **arguments)
        if result.is_error:
            code = result.structured_content["error"]["code"]
            assert code in ("invalid_argument", "not_found", "conflict"), (tool, arguments)
        elif turn >= 35 and song.history(action="list")["can_undo"] > depth:
            recent.append(before)
            before, depth = song.state(), depth + 1
    end, steps = song.state(), song.history(action="list")["can_undo"] - steps_before
    assert steps > 25 and end != start

    copy = song.reopened().state()
    assert [part | {"project": song.name} for part in copy] == list(end)
    for state in reversed(recent):
        song.history(action="undo")
        assert song.state() == state
    song.history(action="undo", steps=steps - len(recent))
    assert song.state() == start
    assert song.history(action="diff", name="start")["changes"] == ["nothing differs"]
    song.history(action="redo", steps=steps)
    assert song.state() == end
    song.history(action="restore", name="start")
    assert song.state() == start
    song.history(action="undo")
    assert song.state() == end


def test_a_region_on_another_track_is_linked_only_while_its_twin_exists(song):
    song.add("A", "sine", notes="C4")
    song.add("B", "sine")

    def is_linked():
        return song.track("A")["regions"][0].get("linked", False)

    for parting in (lambda: song.delete(targets=["B"]), lambda: song.write("B", notes="E4")):
        song.region_op("A/Part", "copy", track="B", at="1", linked=True)
        assert is_linked()
        parting()
        assert not is_linked()
        song.history(action="undo")
        assert is_linked()
        song.history(action="undo")
        assert not is_linked()
