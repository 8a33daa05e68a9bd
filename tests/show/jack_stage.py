"""A rack that plays through PortAudio into JACK, with a recorder and a foot switch there."""

import os
import subprocess
import sys
from contextlib import contextmanager

from tests.show.tracks import playing_rack
from tests.support.waiting import eventually

_PEDAL = """
import sys, rtmidi
port = rtmidi.MidiOut(rtmidi.API_UNIX_JACK, "Pedal Board")
port.open_virtual_port("out")
for line in sys.stdin:
    port.send_message(bytes.fromhex(line))
port.delete()
"""


def jack_rack(jack, workspace, desk, **variables):
    on_jack = {"BACKLINE_PLAYER_AUDIO_API": "jack", "BACKLINE_PLAYER_MIDI_API": "jack"}
    return playing_rack(workspace, desk, **jack.variables, **on_jack, **variables)


@contextmanager
def recording(jack, path, seconds):
    """The player's first three outputs, once it has opened the device. It ends with the time."""
    ports = [f"PortAudio:out_{number}" for number in range(3)]
    command = ["jack_rec", "-f", path, "-d", str(seconds), "-b", "32", "-B", "480000", *ports]
    environment = os.environ | jack.variables
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as recorder:

        def is_connected():
            listing = ["jack_lsp", "-c", ports[-1]]
            return (
                b"jackrec" in subprocess.run(listing, env=environment, capture_output=True).stdout
            )

        eventually(is_connected, "the recorder")
        yield
    assert recorder.returncode == 0


@contextmanager
def pedal_board(jack):
    """Gives a function that sends a MIDI message, in hex."""
    command = [sys.executable, "-c", _PEDAL]
    with subprocess.Popen(
        command, env=os.environ | jack.variables, stdin=subprocess.PIPE, text=True
    ) as board:
        yield lambda *messages: print(*messages, sep="\n", file=board.stdin, flush=True)
