"""MainStage as it is documented to behave toward a device profile, quirks included."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import mido

from backline_mainstage.concert.model import Concert, Node
from backline_mainstage.profile.source import ProfileOptions
from backline_mainstage.simulator.script import Script
from backline_service.errors import NotFound

# CoreMIDI may put several frames in one packet.
PACKET_BYTES = 1024
CLOCK = b"\xf8"
_SYSEX = re.compile(rb"\xf0[^\xf7]*\xf7")


@dataclass(frozen=True)
class Quirks:
    """The behaviours that only some hosts or concerts have."""

    load_ms: float = 0
    # A callback's whole result is lost if it is longer than this.
    max_return_bytes: int | None = None
    clock: bool = False
    copies: int = 1
    silent_controls: bool = False


class Row(NamedTuple):
    node: Node
    parent: str
    set_index: int
    patch_index: int


class Host:
    def __init__(
        self,
        concert: Concert,
        source: bytes,
        options: ProfileOptions,
        quirks: Quirks,
        send: Callable[[bytes], None],
    ) -> None:
        self._concert, self._options, self._quirks, self._send = concert, options, quirks, send
        self._rows = _rows(concert.root)
        self._scripts = [Script(source) for _ in range(quirks.copies)]
        listed = [
            {
                "IsPatch": row.node.kind == "patch",
                "SetIndex": row.set_index,
                "PatchIndex": row.patch_index,
                "Label": row.node.name,
            }
            for row in self._rows
        ]
        self._lists = {script: script.to_lua(listed) for script in self._scripts}
        self._controls = {
            (item[b"midi"][1], item[b"midi"][2]): item
            for item in self._scripts[0].call("info")[b"items"].values()
            if item[b"inport"] == options.input_bus.encode()
        }
        self._due: dict[object, tuple[float, Callable[[], None]]] = {}
        self._bank: dict[int, dict[int, int]] = {}
        self._top = Row(concert.root, "", -1, -1)
        self.selected = next((row for row in self._rows if row.node.kind == "patch"), self._top)
        self.actions: list[str] = []

    def launch(self) -> None:
        """MainStage loads a profile, unloads it and loads it again within seconds."""
        self._call_all("initialize", "MainStage", True)
        self.reload()

    def reload(self) -> None:
        self._call_all("finalize")
        self._call_all("initialize", "MainStage", False)
        self._report_selection(with_list=False)
        self._report_selection()

    def quit(self) -> None:
        self._call_all("finalize")

    def click(self, name: str) -> None:
        """Select a patch, a set or the concert by hand."""
        rows = [*self._rows, self._top]
        row = next((row for row in rows if row.node.name == name), None)
        if row is None:
            raise NotFound.among("patch or set", name, (row.node.name for row in rows))
        self._select(row)

    def receive(self, message: mido.Message) -> None:
        if self._offer(bytes(message.bytes()), self._options.input_bus):
            return
        if message.type == "program_change":
            self._change_program(message.channel, message.program)
        elif message.type == "control_change" and message.control in (0, 32):
            self._bank.setdefault(message.channel, {})[message.control] = message.value
        elif message.type == "control_change":
            self._move_control(bytes(message.bytes()))

    def seconds_to_next(self) -> float | None:
        soonest = min((at for at, _ in self._due.values()), default=None)
        return None if soonest is None else max(0.0, soonest - time.monotonic())

    def run_due(self, now: float) -> None:
        """In the order of their arming, so that copies of a profile always answer in one order."""
        for key in [key for key, (at, _) in self._due.items() if at <= now]:
            self._due.pop(key)[1]()

    def _change_program(self, channel: int, program: int) -> None:
        given = self._bank.pop(channel, None)
        if self._concert.program_channel not in (None, channel + 1):
            return
        bank = None if given is None else given.get(0, 0) * 128 + given.get(32, 0)
        numbered = [
            row for row in self._rows if row.node.kind == "patch" and row.node.program == program
        ]
        matching = [row for wanted in (bank, None) for row in numbered if row.node.bank == wanted]
        if matching and self._quirks.load_ms:
            self._after("load", self._quirks.load_ms, partial(self._select, matching[0]))
        elif matching:
            self._select(matching[0])

    def _move_control(self, message: bytes) -> None:
        control = self._controls.get((message[0], message[1]))
        if control is None:
            return
        if action := control[b"action_mainstage"]:
            if message[2]:
                self.actions.append(action.decode())
        elif not self._quirks.silent_controls:
            display, colour = f"{message[2] / 127:.0%}", {"r": 1, "g": 1, "b": 1}
            for script in self._scripts:
                self._call(script, "midi_out", script.event(message), "Cutoff", display, colour)

    def _select(self, row: Row) -> None:
        self.selected = row
        self._report_selection()

    def _report_selection(self, with_list: bool = True) -> None:
        """A set reports itself as the patch, and the concert as its set."""
        node, parent, *indices = self.selected
        program = -1 if node.program is None or node.kind != "patch" else node.program
        names = node.name, parent, self._concert.root.name
        for script in self._scripts:
            rows = self._lists[script] if with_list else []
            self._call(script, "select_patch", program, *names, rows, *indices)
            self._call(script, "select_patch_done", program, *names)

    def _offer(self, message: bytes, port: str) -> bool:
        """Whether a profile swallowed the message."""
        results = [
            self._call(script, "midi_in", script.event(message), port) for script in self._scripts
        ]
        return any(result is not None for result in results)

    def _call_all(self, callback: str, *arguments: Any) -> None:
        for script in self._scripts:
            self._call(script, callback, *arguments)

    def _call(self, script: Script, callback: str, *arguments: Any) -> Any:
        returned = script.call(callback, *arguments)
        if script.timer_ms is not None:
            self._after(script, script.timer_ms, partial(self._call, script, "timer_trigger"))
            script.timer_ms = None
        midi = script.midi_of(returned, self._options.output_bus)
        if midi and len(midi) <= (self._quirks.max_return_bytes or len(midi)):
            self._transmit(_SYSEX.findall(midi))
        return returned

    def _transmit(self, frames: list[bytes]) -> None:
        packet = b""
        for frame in frames:
            if packet and len(packet) + len(frame) > PACKET_BYTES:
                self._send(packet)
                packet = b""
            packet += frame[:9] + CLOCK + frame[9:] if self._quirks.clock else frame
        if packet:
            self._send(packet)
        # An IAC bus returns whatever is sent on it.
        for frame in frames:
            self._offer(frame, self._options.output_bus)

    def _after(self, key: object, milliseconds: float, action: Callable[[], Any]) -> None:
        self._due.pop(key, None)
        self._due[key] = time.monotonic() + milliseconds / 1000, action


def _rows(root: Node) -> list[Row]:
    rows: list[Row] = []
    sets: list[Node] = []

    def add(parent: Node, set_index: int) -> None:
        for position, node in enumerate(parent.children):
            if node.kind == "patch":
                rows.append(Row(node, parent.name, set_index, position))
            else:
                rows.append(Row(node, parent.name, len(sets), -1))
                sets.append(node)
                add(node, len(sets) - 1)

    add(root, -1)
    return rows
