"""`python -m tests.released.record FOLDER` records a workspace that the installed Backline writes.

A new stored format gets a few lines in a `write_` function, and a call in `openings`.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from tests.opendaw.daw_client import EVERYTHING, Song
from tests.opendaw.soundfont_file import write_soundfont
from tests.released import stored_workspace as stored
from tests.show.stage import THREE_SONGS
from tests.support.rack import is_running
from tests.support.waiting import eventually

SONG, INTERRUPTED = "Café song", "Interrupted"
SPLIT = {"file": "sources/loop.wav", "mode": "hpss"}
PRESETS = {"device": "Keys/Delay", "chain": "Keys", "track": "Bass", "mix": ""}
# Secrets, a run's own files, and caches. Without its cache, the song has to be rendered anew.
LEFT_OUT = ("token", "read-token", "run", "tools", "mainstage", "corpus", "render-cache")
# Where the rack ran, and prose that a later release may word better.
UNCOMPARED = ("workspace", "tree", "backends", "version", "message", "warnings", "note")
CORPUS = {
    ".backline-corpus.toml": 'version = 1\nspec_map = "map.txt"\ndocuments = ["pages"]\n'
    'exclude = ["pages/drafts"]\n',
    "map.txt": "desk/ | pages/desk.md | A fader moves once.\n",
    "pages/desk.md": "# The desk\n\nA fader moves once for each cue.\n",
    "pages/drafts/desk.md": "# A draft\n\nA fader moves twice for each cue.\n",
}


def write_sources(workspace):
    folder = workspace / "sources"
    folder.mkdir(parents=True)
    for name, rate, hz in (("loop", 8000, [330, 495]), ("blip", 11_025, [880])):
        seconds = np.arange(rate // 4)[:, None] / rate
        tone = 0.3 * np.sin(2 * np.pi * seconds * hz) * np.exp(-6 * seconds)
        soundfile.write(folder / f"{name}.wav", tone, rate)
    write_soundfont(folder / "Sines.sf2")
    (workspace / "setlist.yaml").write_text(THREE_SONGS)
    for name, text in CORPUS.items():
        path = workspace / stored.CORPUS_TREE / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def write_song(rack):
    """Two bars, with steps to undo, one to redo, and a checkpoint that differs from the end."""
    song = Song(rack, SONG)
    song.timeline(
        tempo=[{"bpm": 240}, {"at": "2|1", "bpm": 280}],
        meter=[{"sig": "3/4"}, {"at": "2", "sig": "5/8"}],
        markers=[{"at": "2|1", "name": "Turn"}],
        key="A minor",
    )
    song.add("Bass", "bass", notes="1|1 A2 1/4 v110; 2|1 E2 1/4 v80")
    song.add("Keys", "keys", notes="1|2 A3+C4+E4 1/4")
    pads = [
        {"name": "rim", "sound": "808 kit/rim"},
        {"note": 36, "file": "sources/blip.wav", "semitones": -5, "gain_db": -6},
    ]
    song.kit(track="Kit", pads=pads)
    song.write("Kit", notes="1|1 36 1/8; 1|3 37 1/8; 2|4 37 1/8 v60")
    song.kit(track="Font", soundfont="sources/Sines.sf2", program="Octave")
    song.write("Font", notes="2|1 E4 1/4 v70")
    song.audio(
        items=[{"file": "sources/loop.wav", "track": "Tape", "at": "1|3", "fades": {"in": "1/32"}}]
    )
    song.clips(items=[{"track": "Tape", "name": "Spare", "file": "sources/blip.wav"}])
    song.audio(
        items=[{"file": "sources/blip.wav", "track": "Frozen", "at": "2|2", "length": "1/32"}]
    )
    song.history(action="checkpoint", name="Dry")
    song.tracks(items=[{"name": "Verb", "kind": "bus"}, {"name": "Frozen", "frozen": True}])
    song.device_op("Verb", "add", type="Reverb", params={"dry": "-inf"})
    song.device_op("Keys", "add", type="Delay", params={"wet": -9})
    song.device_op("Bass", "add", type="Compressor", params={"threshold": -30})
    song.route(items=[{"from": "Keys", "to": "Verb", "kind": "send", "db": -12}])
    points = [{"at": "1|1", "value": 0}, {"at": "2|3", "value": -12, "curve": "ease-in"}]
    song.automate(lanes=[{"address": "Bass/db", "points": points}])
    song.params(set={"Keys/pan": -0.5, "Font/db": -9})
    for scope, target in PRESETS.items():
        song.presets(action="save", scope=scope, target=target, name=f"My {scope}")
    song.params(set={"Kit/db": -20})
    song.history(action="undo")
    assert not succeeded(rack, *render(stored.RENDER))["outputs"][0].get("silent")


def write_interrupted_project(rack):
    """As a crash leaves one, with edits in its journal that its .od file lacks."""
    Song(rack, INTERRUPTED).add("Lead", "lead", notes="1|1 C5 1/4")
    service = rack.child("opendaw")
    service.kill()
    eventually(lambda: not is_running(service))
    rack.wait_until("up")


def write_workspace(workspace):
    """Gives its jobs' ids, and what must not be found in the record."""
    write_sources(workspace)
    with stored.whole_rack(workspace) as rack:
        write_song(rack)
        assert not succeeded(rack, "split_stems", SPLIT).get("cached")
        rack.call("show_cue", song="next", position=0)
        rack.call("show_cue", song="next", position=1)
        rack.error("daw_delete", targets=["No such track"])
        jobs = [job["id"] for job in rack.call("rack_job", action="list")["jobs"]]
        write_interrupted_project(rack)
        return jobs, [rack.token, rack.read_token]


def render(name):
    return "daw_render", {"project": SONG, "outputs": [{"name": name}], "tail_s": 0.1}


def openings(jobs):
    def daw(tool, **arguments):
        return f"daw_{tool}", {"project": SONG, **arguments}

    notes = daw("notes_read", targets=["Bass", "Keys", "Kit", "Font"], format="text")
    read, history = daw("read", include=EVERYTHING), daw("history", action="list")
    return {
        # These two come first, since the calls below add to them.
        "journal": [("rack_status", {"writes": 200})],
        "jobs": [
            ("rack_job", {"action": "list"}),
            *(("rack_job", {"action": "status", "id": job}) for job in jobs),
        ],
        "interrupted project": [
            ("daw_notes_read", {"targets": ["Lead"], "format": "text"}),
            ("daw_project", {"action": "list"}),
        ],
        "project": [read, notes, history, daw("project", action="validate")],
        "sound": [render("renders/anew.flac")],
        "undo": [
            daw("history", action="redo"),
            daw("params", get=["Kit/db"]),
            daw("history", action="undo", steps=8),
            daw("read", include=["devices", "automation"]),
        ],
        "checkpoint": [
            daw("params", set={"Bass/db": -40}),
            daw("history", action="restore", name="Dry"),
            read,
            notes,
        ],
        "presets": [
            daw("presets", action="apply", scope="device", name="My device", target="Tape"),
            daw("presets", action="apply", scope="chain", name="My chain", target="Kit"),
            daw("presets", action="apply", scope="track", name="My track", target="Font"),
            daw("presets", action="apply", scope="mix", name="My mix"),
            daw("read", select=["Tape", "Kit", "Font", "Keys"], include=["params"]),
        ],
        "setlist": [("show_setlist", {})],
        "split": [("split_stems", SPLIT)],
        "corpus": [
            ("law_governs", {"paths": ["desk/fader.py"]}),
            ("rulings_search", {"query": "fader"}),
        ],
    }


def succeeded(rack, tool, arguments):
    answer = stored.finished(rack, tool, arguments)
    assert "error" not in answer, (tool, answer)
    return answer


def lasting(answer):
    if isinstance(answer, dict):
        return {key: lasting(value) for key, value in answer.items() if key not in UNCOMPARED}
    return list(map(lasting, answer)) if isinstance(answer, list) else answer


def recorded_call(rack, tool, arguments):
    answer = lasting(succeeded(rack, tool, arguments))
    if tool != "rack_job":
        answer.pop("job", None)
    if tool == "rack_status":
        answer = {"writes": answer["writes"]}
    if tool == "rulings_search":
        answer = {"documents": answer["documents"]}
    if tool == "split_stems":
        assert answer["cached"]
    return {"tool": tool, "arguments": arguments, "answer": answer}


def record(folder, scratch):
    workspace, archive = scratch / "written", scratch / stored.ARCHIVE
    jobs, tokens = write_workspace(workspace)
    left_out = [workspace / ".backline" / name for name in LEFT_OUT]
    files = [
        path
        for path in sorted(workspace.rglob("*"))
        if path.is_file() and not any(map(path.is_relative_to, left_out))
    ]
    stored.pack(workspace, files, archive)
    with stored.whole_rack(stored.unpack(archive, scratch / "opened")) as rack:
        topics = {
            topic: [recorded_call(rack, *call) for call in calls]
            for topic, calls in openings(jobs).items()
        }
    answers = json.dumps(topics, indent=1, ensure_ascii=False).encode() + b"\n"
    contents = {path: path.read_bytes() for path in files} | {stored.ANSWERS: answers}
    for private in (*tokens, scratch.name, f"{Path.home()}/", f"{Path.cwd()}/", f"{sys.prefix}/"):
        leaks = [name for name, content in contents.items() if private.encode() in content]
        assert not leaks, f"a token or a path of this machine is in {leaks}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / stored.ARCHIVE).write_bytes(archive.read_bytes())
    (folder / stored.ANSWERS).write_bytes(answers)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: python -m tests.released.record FOLDER")
    destination = Path(sys.argv[1])
    if (destination / stored.ARCHIVE).exists():
        sys.exit(f"{destination} has its workspace already, and a release is recorded once.")
    with tempfile.TemporaryDirectory() as temporary:
        record(destination, Path(temporary).resolve())
