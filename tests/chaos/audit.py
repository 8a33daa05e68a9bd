"""The invariants. Each check compares the ledger with what a device, the disk or the system shows,
and yields a line for each violation."""

import hashlib
import io
import json
import os
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import mido
import soundfile

from tests.chaos.performing import starts_on
from tests.chaos.tidying import imported_takes, only_copies, sample_violations
from tests.chaos.workload import RENDER_S, STEP_DB, TRACK
from tests.mainstage.stagehand import journal_messages

# For the way from the gateway to a client, on a machine that the campaign keeps busy.
SLACK_S = 3
_ARRIVALS = {
    "ok": (1,),
    "unknown": (0, 1),
    "not_sent": (0,),
    "refused": (0,),
    "restarted": (0, 1, 2),
}


def misdelivered(writes, device, arrivals, *, strangers=True):
    """`arrivals` counts the marks on the device. With `strangers`, all must be of our writes."""
    ours = [write for write in writes if write.device == device]
    for write in ours:
        if arrivals[write.mark] not in _ARRIVALS[write.outcome]:
            times = arrivals[write.mark]
            yield f"{device}: {write.mark} was `{write.outcome}`, and arrived {times} times"
    if strangers:
        for mark in arrivals.keys() - {write.mark for write in ours}:
            yield f"{device}: {mark} arrived, and nobody sent it"


def device_violations(venue, writes):
    yield from misdelivered(writes, "desk", Counter(venue.desk.counters["writesByPath"]))
    yield from misdelivered(writes, "midi", Counter(journal_messages(venue.midi_journal)))
    yield from misdelivered(writes, "speakers", starts_on(venue.tape))


def song_violations(venue, writes, projects):
    marks = Counter()
    for project in projects:
        song = venue.rack.call("daw_read", project=project)
        markers = song.get("markers", [])
        marks.update(f"{project}/{marker['name']}" for marker in markers)
        (track,) = [track for track in song["tracks"] if track["name"] == TRACK]
        if (moves := round(track.get("db", 0) / STEP_DB)) != len(markers):
            yield f"song: {project} has {len(markers)} edits' markers, and {moves} edits' moves"
    yield from misdelivered(writes, "song", marks)


def project_violations(venue, writes):
    """A project whose making was cut off either opens or can be made again."""
    listed = Counter(venue.rack.call("daw_project", action="list")["projects"])
    yield from misdelivered(writes, "projects", listed, strangers=False)
    for write in writes:
        if write.device == "projects" and write.outcome != "ok":
            action = "open" if write.mark in listed else "new"
            result = venue.rack.result("daw_project", action=action, name=write.mark)
            if result.is_error:
                yield f"projects: {action} {write.mark} gives {result.content[0].text}"


def copy_violations(venue, projects):
    """Only the engine can tell whether an .od file is whole."""
    for project in projects:
        path = f"projects/{project.lower()}/project.od"
        result = venue.rack.result("daw_project", action="open", path=path)
        if result.is_error:
            yield f"files: {path} is not whole: {result.content[0].text}"


def file_violations(venue, writes):
    present = Counter(
        path.relative_to(venue.workspace).as_posix() for path in _shown(venue.workspace)
    )
    yield from misdelivered(writes, "files", present, strangers=False)


def take_violations(venue, writes):
    yield from misdelivered(writes, "takes", imported_takes(venue.rack))
    yield from misdelivered(writes, "only copies", only_copies(venue.workspace), strangers=False)
    yield from sample_violations(venue)


def call_violations(ledger):
    for call in ledger.calls:
        paused_s = sum(
            max(0, min(end, call.ended) - max(start, call.started))
            for start, end in ledger.gateway_pauses
        )
        if (seconds := call.ended - call.started - paused_s) > call.deadline_s + SLACK_S:
            yield f"calls: {call.tool} took {seconds:.1f} s, past its {call.deadline_s:g} s"
        if call.echo not in call.answer:
            yield f"calls: {call.tool} for {call.echo} got another answer: {call.answer[:300]}"
        if call.code == "internal":
            yield f"calls: {call.tool} met a bug: {call.answer[:300]}"


class FileWatch:
    """Opens every version of every file that a user could see, as soon as it appears."""

    def __init__(self, workspace):
        self._workspace = workspace
        self.versions = set()
        self.violations = []

    @contextmanager
    def running(self):
        stopping = threading.Event()

        def watch():
            while not stopping.wait(0.1):
                self.look()

        thread = threading.Thread(target=watch)
        thread.start()
        try:
            yield self
        finally:
            stopping.set()
            thread.join()
            self.look()

    def look(self):
        for path in _shown(self._workspace):
            if path.suffix not in _IS_WHOLE:
                continue
            with suppress(FileNotFoundError):
                facts = path.stat()
                version = (path, facts.st_size, facts.st_mtime_ns)
                if version not in self.versions:
                    self.versions.add(version)
                    if not _is_whole(path, path.read_bytes()):
                        self.violations.append(f"files: {path.name} was seen half-written")


def _shown(workspace):
    for folder, folders, names in os.walk(workspace):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(folder, name) for name in names if not name.startswith("."))


def _is_whole(path, content):
    try:
        return _IS_WHOLE[path.suffix](path, content)
    except (ValueError, EOFError, OSError, soundfile.LibsndfileError):
        return False


_IS_WHOLE = {
    # Every sound in the campaign has the same length.
    ".wav": lambda _, content: soundfile.info(io.BytesIO(content)).duration == RENDER_S,
    ".mid": lambda _, content: mido.MidiFile(file=io.BytesIO(content)).length > 0,
    ".json": lambda _, content: bool(json.loads(content)),
    ".bin": lambda path, content: hashlib.sha256(content).hexdigest() == path.stem,
}
