"""The process that holds the foot switch's MIDI port. It reports each press."""

import time
from contextlib import suppress
from queue import Empty
from typing import Any

from backline_player.helper import Line, run_helper
from backline_player.naming import index_called
from backline_service.errors import Unavailable, quoted

POLL_S = 0.005
LOOK_S = 0.5
NOTE_ON, CONTROL_CHANGE, PROGRAM_CHANGE = 0x90, 0xB0, 0xC0


def press_of(message: list[int]) -> str | None:
    """On any channel. A release is no press."""
    match [message[0] & 0xF0, *message[1:]]:
        case [kind, number, value] if kind == NOTE_ON and value > 0:
            return f"note {number}"
        case [kind, number, value] if kind == CONTROL_CHANGE and value >= 64:
            return f"cc {number}"
        case [kind, number] if kind == PROGRAM_CHANGE:
            return f"program {number}"
    return None


def work(line: Line, api: str, port: str) -> None:
    try:
        import rtmidi
    except ImportError:
        raise Unavailable("A foot switch needs the python-rtmidi package.") from None
    apis = {
        "coremidi": rtmidi.API_MACOSX_CORE,
        "alsa": rtmidi.API_LINUX_ALSA,
        "jack": rtmidi.API_UNIX_JACK,
    }
    try:
        midi = rtmidi.MidiIn(apis[api], "Backline foot switch")
        try:
            _listen(line, midi, port)
        finally:
            midi.delete()
    except rtmidi.RtMidiError as error:
        raise Unavailable(f"The MIDI system ({api}) cannot be used: {error}") from None


def _listen(line: Line, midi: Any, port: str) -> None:
    names = midi.get_ports()
    index = index_called(port, names, "MIDI input")
    midi.open_port(index)
    while names[index] in midi.get_ports():
        line.say()
        until = time.monotonic() + LOOK_S
        while time.monotonic() < until:
            # Polled, because a Python callback can deadlock rtmidi.
            for message, _ in iter(midi.get_message, None):
                if press := press_of(message):
                    line.say(press=press, stamp=time.monotonic_ns())
            with suppress(Empty):
                line.orders.get(timeout=POLL_S)
                return
    raise Unavailable(f"The foot switch {quoted(names[index])} was lost. Check its cable.")


if __name__ == "__main__":
    run_helper(work)
