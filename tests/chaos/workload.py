"""What the clients do. Each write leaves a mark of its own on its device, and each read that can
asks for something that no other call does."""

import hashlib
import itertools
import random
from collections import defaultdict
from dataclasses import dataclass

from tests.chaos.performing import Performer
from tests.chaos.surroundings import RATE, SOURCE
from tests.chaos.tidying import Tidying
from tests.chaos.venue import DESK_INPUTS

# Every edit adds a marker and lowers a fader by this much. A marker shows that an edit arrived, and
# the fader how many did, since only a relative move shows being made twice.
STEP_DB = -0.25
MOST_EDITS = 380
TRACK = "Keys"
RENDER_S = 2
_MOVES = {"fader": {"db": -6}, "mute": {"mute": True}, "pan": {"pan": 0.5}}
_SETUPS = {"polarity": {"polarity": True}, "eq/filters/hpf": {"hpf_hz": 100}}
_ROWS = {
    "trim": {"db": 3},
    "eq": {"on": False},
    "gate": {"holdMs": 60},
    "dynamics": {"ratio": 4},
    **{f"eq/bands/{band}": {"gainDb": 2} for band in range(1, 5)},
    **{f"send/aux/{bus}": {"level": 0.5} for bus in range(1, 4)},
}
# The last inputs' faders are left to the setlist, a song for each, and their pans to parts.
_CUED_INPUTS = range(41, DESK_INPUTS + 1)
_PROGRAMS = {"Grand Piano": 0, "Electric Piano": 1, "Organ": 2, "Strings": 3, "Clavinet": 5}
# Not 16, on which the profile has its buttons.
_CHANNELS = range(1, 16)
_UNDEFINED_CONTROLS = range(102, 120)


@dataclass(frozen=True)
class Action:
    name: str
    # The backend that it keeps busy.
    area: str
    weight: float


ACTIONS = (
    Action("move_strip", "console", 3),
    Action("move_send", "console", 0.5),
    Action("set_up_channel", "console", 0.7),
    Action("patch_row", "console", 13),
    Action("read_row", "console", 14),
    Action("read_meters", "console", 2),
    Action("send_control", "mainstage", 6),
    Action("select_patch", "mainstage", 1),
    Action("edit_song", "opendaw", 16),
    Action("read_song", "opendaw", 10),
    Action("new_project", "opendaw", 1),
    Action("export_midi", "opendaw", 2),
    Action("render", "opendaw", 1),
    Action("import_take", "opendaw", 1.5),
    Action("discard_session", "opendaw", 0.5),
    Action("shuffle_take", "opendaw", 1.5),
    Action("sweep", "opendaw", 1),
    Action("master", "opendaw", 0.4),
    Action("split", "stems", 0.4),
    Action("list_modes", "stems", 3),
    Action("ask_law", "corpus", 6),
    Action("cue_song", "show", 0.7),
    Action("step_parts", "show", 0.5),
    Action("play_song", "player", 0.7),
    Action("read_setlist", "show", 1),
    Action("upload", "gateway", 3),
    Action("list_files", "gateway", 3),
    Action("list_jobs", "gateway", 1),
)


class Workload(Tidying):
    """A method for each action. Many clients run them at once."""

    def __init__(self, seed, projects):
        super().__init__()
        self.projects = [f"Song {number}" for number in range(projects)]
        shuffle = random.Random(seed).shuffle

        def each_once(*choices):
            combinations = list(itertools.product(*choices))
            shuffle(combinations)
            return iter(combinations)

        inputs = range(1, DESK_INPUTS + 1)
        self._rows, self._cues = each_once(inputs, _ROWS), each_once(_CUED_INPUTS)
        self._moves = filter(_is_not_cued, each_once(inputs, _MOVES))
        self._sends, self._setups = each_once(inputs), each_once(inputs, _SETUPS)
        self._selections = each_once(_CHANNELS, _PROGRAMS)
        self._controls = each_once(_CHANNELS, _UNDEFINED_CONTROLS, range(128))
        self._edits = defaultdict(lambda: itertools.count(1))
        self._numbers = itertools.count(1)
        self._performer = Performer()
        self.step_parts, self.play_song = self._performer.step_parts, self._performer.play_song

    def prepare(self, rack):
        super().prepare(rack)
        songs = [
            {"name": f"Cue {number}", "moves": [{"strip": f"input/{number}", "by_db": -3}]}
            for number in _CUED_INPUTS
        ]
        rack.call("show_setlist", songs=songs)
        self._performer.prepare(rack)
        for project in self.projects:
            rack.call("daw_project", action="new", name=project)
            rack.call("daw_tracks", project=project, items=[{"name": TRACK, "sound": "keys"}])
            rack.call("daw_mix", project=project, items=[{"track": TRACK, "db": 0}])
            rack.call("daw_notes_write", project=project, parts=[{"target": TRACK, "chords": "Am"}])

    def move_strip(self, client):
        for number, control in itertools.islice(self._moves, 1):
            strip = f"input/{number}"
            moves = [{"strip": strip, **_MOVES[control]}]
            answer = client.call("console_set", moves=moves, echo=f'"{strip}"')
            client.wrote("desk", f"/channel/{strip}/{control}", answer.outcome)

    def move_send(self, client):
        for (number,) in itertools.islice(self._sends, 1):
            strip = f"input/{number}"
            moves = [{"strip": strip, "to": "aux/4", "by_db": 3}]
            answer = client.call("console_set", moves=moves, echo=f'"{strip}"')
            client.wrote("desk", f"/channel/{strip}/send/aux/4", answer.outcome)

    def set_up_channel(self, client):
        for number, row in itertools.islice(self._setups, 1):
            channels = [{"strip": f"input/{number}", **_SETUPS[row]}]
            answer = client.call("console_setup", channels=channels, echo="1 write")
            client.wrote("desk", f"/channel/input/{number}/{row}", answer.outcome)

    def patch_row(self, client):
        for number, row in itertools.islice(self._rows, 1):
            path = f"/channel/input/{number}/{row}"
            answer = client.call("console_patch", path=path, body=_ROWS[row], echo=f'"{path}"')
            client.wrote("desk", path, answer.outcome)

    def read_row(self, client):
        number = next(self._numbers) % (DESK_INPUTS - 16) + 17
        # The name is the desk's own word, so this follows the answer all the way from there.
        client.call("console_get", path=f"/channel/input/{number}/name", echo=f'"Input {number}"')

    def read_meters(self, client):
        strip = f"input/{next(self._numbers) % DESK_INPUTS + 1}"
        client.call("console_meters", strips=[strip], echo=f'"{strip}"')

    def send_control(self, client):
        if not (state := client.call("mainstage_refresh")):
            return
        channel, control, value = next(self._controls)
        session = state.content["session"]
        answer = client.call(
            "mainstage_send_cc",
            channel=channel,
            control=control,
            value=value,
            expected_session=session,
            expected_revision=state.content["revision"],
        )
        # `sent` means only that it left, and the simulator dies with its service. A later answer
        # in the same session shows that it lived to take the message.
        outcome = answer.outcome
        if answer:
            later = client.call("mainstage_refresh").content
            outcome = (
                "ok" if answer.content["sent"] and later.get("session") == session else "unknown"
            )
        client.wrote("midi", f"{0xAF + channel:02X} {control:02X} {value:02X}", outcome)

    def select_patch(self, client):
        for channel, name in itertools.islice(self._selections, 1):
            answer = client.call("mainstage_select_patch", name=name, channel=channel, echo=name)
            unseen = answer and not answer.content["observed"]
            mark = f"{0xBF + channel:02X} {_PROGRAMS[name]:02X}"
            client.wrote("midi", mark, "unknown" if unseen else answer.outcome)

    def edit_song(self, client):
        project = self._some_project()
        if (bar := next(self._edits[project])) > MOST_EDITS:
            return
        marker = self._unique("edit")
        ops = [
            {"tool": "daw_mix", "args": {"items": [{"track": TRACK, "by_db": STEP_DB}]}},
            {"tool": "daw_timeline", "args": {"markers": [{"at": f"{bar}|1", "name": marker}]}},
        ]
        answer = client.call("daw_batch", project=project, ops=ops, echo=marker)
        client.wrote("song", f"{project}/{marker}", answer.outcome)

    def read_song(self, client):
        position = f"{next(self._numbers) % 900 + 1}|3"
        client.call("daw_read", project=self._some_project(), at=[position], echo=f'"{position}"')

    def new_project(self, client):
        name = self._unique("sketch")
        answer = client.call("daw_project", action="new", name=name, echo=name)
        client.wrote("projects", name, answer.outcome)

    def export_midi(self, client):
        path = f"exports/{self._unique('part')}.mid"
        answer = client.call("daw_export", project=self._some_project(), path=path, echo=path)
        client.wrote("files", path, answer.outcome)

    def render(self, client):
        path = f"renders/{self._unique('take')}.wav"
        # The second is overwritten each time, so a reader must find the old one or the new one.
        outputs = [{"name": name, "range": "bars 1-1", "rate": RATE} for name in (path, "last.wav")]
        answer = client.call("daw_render", project=self._some_project(), outputs=outputs, echo=path)
        client.wrote("files", path, answer.outcome)

    def master(self, client):
        folder = "masters"
        client.call("audio_master", files=[SOURCE], folder=folder, echo=folder)

    def split(self, client):
        # Audio of its own, since a repeat would come from the cache.
        outputs = [{"name": f"{self._unique('mix')}.wav", "range": "bars 1-1", "rate": RATE}]
        outputs[0]["lufs"] = -20 - next(self._numbers) / 1000
        if rendered := client.call("daw_render", project=self.projects[0], outputs=outputs):
            file = rendered.content["outputs"][0]["path"]
            answer = client.call("split_stems", file=file, mode="hpss", echo="harmonic")
            for stem in answer.content.get("stems", []):
                client.wrote("files", stem["path"], answer.outcome)

    def list_modes(self, client):
        client.call("list_split_modes", echo="hpss")

    def ask_law(self, client):
        path = f"src/{self._unique('module')}.py"
        client.call("law_governs", paths=[path], echo=path)

    def cue_song(self, client):
        for (number,) in itertools.islice(self._cues, 1):
            # As an operator must, once a cue has gone unrecorded on a full disk.
            cue = {"song": f"Cue {number}", "again": True}
            answer = client.call("show_cue", **cue, echo=f'"input/{number}"')
            client.wrote("desk", f"/channel/input/{number}/fader", answer.outcome)

    def read_setlist(self, client):
        client.call("show_setlist", echo='"songs"')

    def upload(self, client):
        content = random.Random(next(self._numbers)).randbytes(300_000)
        path = f"uploads/{hashlib.sha256(content).hexdigest()}.bin"
        client.wrote("files", path, client.upload(path, content).outcome)

    def list_files(self, client):
        client.call("rack_files", query=SOURCE, echo=SOURCE)

    def list_jobs(self, client):
        client.call("rack_job", action="list", echo='"jobs"')

    def _some_project(self):
        return random.Random(next(self._numbers)).choice(self.projects)

    def _unique(self, word):
        return f"{word}-{next(self._numbers):06}"


def _is_not_cued(move):
    number, control = move
    return control == "mute" or number not in _CUED_INPUTS
