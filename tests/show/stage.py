"""A rack for a show, with lines to both devices that bypass it."""

from contextlib import contextmanager

from tests.mainstage.stagehand import simulator_midi
from tests.support.rack import running_rack

THREE_SONGS = """\
version: 1
songs:
  - name: Opener
    patch: Organ
    tempo: 126
    key: A minor
    moves:
      - {strip: Keys, db: -6}
      - {strip: Acoustic, mute: true}
  - name: No
    patch: Synth Lead
    moves:
      - {strip: Synth, by_db: -3, pan: 0.5}
  - name: 1999
    patch: Second Set/Pad
    moves:
      - {strip: Lead Vocal, db: 2}
      - {strip: Guitar, db: -10}
"""


def show_rack(workspace, desk, **variables):
    variables |= {"OPENMIXER_CONSOLE": desk.address, "BACKLINE_MAINSTAGE_TIMEOUT_S": 30}
    return running_rack(workspace, "--simulate", services="console,mainstage,show", env=variables)


def put_setlist(rack, text):
    """As the default setlist, from its start."""
    (rack.workspace / "setlist.yaml").write_bytes(text.encode())
    return rack.call("show_setlist", rewind=True)


def failed(rack, tool, **arguments):
    """The whole content of a call that must fail."""
    result = rack.result(tool, **arguments)
    assert result.is_error, result.content[0].text
    return result.structured_content


def outcomes(answer):
    return [step["outcome"] for step in answer["steps"]]


def strip(rack, name):
    return rack.call("console_strips", strips=[name])["strips"][0]


class Traffic:
    midi: list[str]
    writes: dict[str, int]


@contextmanager
def counted(rack, desk):
    """What reached the simulators meanwhile, by their own counts."""

    def received():
        rack.call("mainstage_refresh")
        return simulator_midi(rack.workspace), desk.counters["writesByPath"]

    traffic, (midi, writes) = Traffic(), received()
    yield traffic
    midi_now, writes_now = received()
    traffic.midi = midi_now[len(midi) :]
    traffic.writes = {
        path.removeprefix("/channel/"): count - writes.get(path, 0)
        for path, count in writes_now.items()
        if count != writes.get(path)
    }
