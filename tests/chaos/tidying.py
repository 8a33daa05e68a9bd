"""Imports, the trash and sweeps in the campaign, and the check that they lost nothing."""

import hashlib
import io
import itertools
import random
from collections import Counter

import numpy as np
import soundfile

from backline_opendaw.engine.samples import SampleStore
from backline_service.workspace import Workspace
from tests.chaos.surroundings import RATE

# Every sound in the campaign has the same length.
TAKE_S = 2
KEPT = "Takes"
MOST_KEPT = 200
DISCARDED = "session"
MOVE = {"action": "move", "to": "kept/"}


class Tidying:
    """The workload's base. Every take is audio of its own, and so a sample of its own."""

    def __init__(self):
        self._kept = itertools.count(1)

    def prepare(self, rack):
        rack.call("daw_project", action="new", name=KEPT)

    def import_take(self, client):
        if next(self._kept) <= MOST_KEPT and (path := self._uploaded_take(client)):
            name = path.removeprefix("takes/").removesuffix(".wav")
            answer = client.call("daw_import", project=KEPT, files=[path], echo=name)
            client.wrote("takes", name, answer.outcome)

    def discard_session(self, client):
        """Leaves a sample for a sweep to find."""
        name, path = self._unique(DISCARDED), self._uploaded_take(client)
        if path and client.call("daw_project", action="new", name=name, echo=name):
            client.call("daw_import", project=name, files=[path], echo=name)
            if client.call("rack_tidy", action="trash", project=name, echo=name):
                client.call("rack_tidy", action="empty", project=name, echo=name)

    def sweep(self, client):
        client.call("rack_tidy", action="sweep", echo="freed_bytes")

    def shuffle_take(self, client):
        """A take is trashed, restored and moved, or rendered over. It must never be gone."""
        if not (path := self._uploaded_take(client)):
            return
        client.wrote("only copies", path.removeprefix("takes/").removesuffix(".wav"), "ok")
        if random.Random(path).random() < 0.3:
            outputs = [{"name": path, "range": "bars 1-1", "rate": RATE}]
            client.call("daw_render", project=self.projects[0], outputs=outputs, echo="the trash")
        else:
            for step in ({"action": "trash"}, {"action": "restore"}, MOVE):
                if not client.call("rack_tidy", **step, paths=[path], echo=path):
                    break

    def _uploaded_take(self, client):
        noise = np.random.default_rng(next(self._numbers)).uniform(-0.01, 0.01, TAKE_S * RATE)
        soundfile.write(file := io.BytesIO(), noise, RATE, format="WAV")
        path = f"takes/{_name_of(file.getvalue())}.wav"
        return path if client.upload(path, file.getvalue()) else None


def _name_of(content):
    return hashlib.sha256(content).hexdigest()[:16]


def only_copies(workspace):
    """How many times each take is in the workspace or its trash."""
    files = [*workspace.glob("takes/[!.]*"), *workspace.glob("kept/[!.]*")]
    files += filter(lambda path: path.is_file(), workspace.glob(".backline/trash/*/content"))
    return Counter(_name_of(path.read_bytes()) for path in files)


def imported_takes(rack):
    tracks = rack.call("daw_read", project=KEPT, include=[])["tracks"]
    return Counter(track["name"][:16] for track in tracks if track["kind"] == "audio")


def discard_what_faults_left(rack):
    for name in rack.call("daw_project", action="list")["projects"]:
        if name.startswith(DISCARDED):
            rack.call("rack_tidy", action="trash", project=name)
    for entry in rack.call("rack_tidy", action="usage").get("trash", []):
        if "project" in entry:
            rack.call("rack_tidy", action="empty", paths=[entry["id"]])
    rack.call("rack_tidy", action="sweep")


def sample_violations(venue):
    """After a sweep the store holds the audio of every take that was imported, and of no other."""
    store = SampleStore(Workspace(venue.workspace))
    expected = SampleStore(Workspace(venue.workspace.with_name("expected")))
    imported = imported_takes(venue.rack)
    for take in venue.workspace.glob("takes/[!.]*"):
        sample = expected.add_file(take).id
        if take.stem not in imported:
            if store.has(sample):
                yield f"samples: nothing needs {take.stem}, and a sweep left it"
        elif not store.is_whole(sample):
            yield f"samples: {take.stem} is in a project, and its audio is gone or cut short"
        elif not np.array_equal(store.read(sample)[0], expected.read(sample)[0]):
            yield f"samples: the stored audio of {take.stem} is not its own"
