"""A simulated desk's state, and its answer to each OSC message."""

import copy
import itertools
import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from backline_console.desk import JsonObject
from backline_console.osc.model import Model
from backline_console.osc.scales import NAME_BYTES, Linear
from backline_console.osc.scene import Scene
from backline_console.rows import mirroring
from backline_console.rows.model import APPLIED, Instance, Row
from backline_console.rows.signal_flow import (
    BAND,
    FEEDBACK,
    FEEDBACK_PATH,
    PLAYER,
    STAGE,
    SignalFlow,
)
from backline_service import desk_rows as rows
from backline_service.desk_rows import StripRow, split_path, strip_path
from backline_service.desk_state import DeskState

# An address and its arguments.
Message = tuple[str, list[Any]]

SCENE_NAME = "Soundcheck"


class SimulatedDesk:
    """`lines` are laid over a blank desk, and also make its first stored scene."""

    def __init__(self, model: Model, lines: Sequence[str] = ()) -> None:
        self.model = model
        self.scene = Scene.blank(model).including(lines)
        self._first = dict(self.scene.raw), copy.deepcopy(self.scene.tokens)
        memories, (analyser,) = model.memories, model.paths[rows.ANALYSER][0].controls[()].values()
        self.scene.raw |= {memories.name.format(slot): "" for slot in memories.slots}
        self.scene.raw |= {
            memories.name.format(memories.slots[0]): SCENE_NAME,
            memories.current: memories.slots[0],
            analyser.address: analyser.scale.to_desk(rows.MAIN),
        }
        # The players and the room, by the paths of their rows.
        self.stage = {FEEDBACK_PATH: {name: first for name, (_, first) in FEEDBACK.items()}}
        self._flow: SignalFlow | None = None
        self._plug_in()

    def changed(self) -> None:
        self._flow = None

    def answer(self, address: str, arguments: list[Any]) -> Message | None:
        """Like the real desk, it ignores what it does not know, and answers no write."""
        model, raw = self.model, self.scene.raw
        match [address, *arguments]:
            case ["/info"]:
                return address, ["V2.07", "Backline emulator", model.scheme.upper(), "4.06"]
            case ["/meters", str(bank), *_]:
                return self._meters(bank)
            case ["/node", str(name)] if (node := "/" + name.lstrip("/")) in model.node_at:
                return "node", [self.scene.line(node) + "\n"]
            case ["/", str(line)]:
                with suppress(ValueError):
                    self.scene.take("/" + line.lstrip("/"))
                self.changed()
            case [*words, int(slot)] if tuple(words) == model.memories.recall:
                loaded = self._recall(slot)
                return (address, [*words[1:], int(loaded)]) if model.memories.acknowledged else None
            case [_] if address in raw:
                return address, [raw[address]]
            case [_, value] if address in model.scales and type(value) is type(raw[address]):
                self._store(address, value)
        return None

    def _state(self) -> DeskState:
        return DeskState(cache(lambda path: self.stage.get(path) or self.scene.state(path)))

    def _plug_in(self) -> None:
        """Each named input gets a player, whose level suits the gain that the scene gives it."""
        desk = self._state()
        inputs = desk.strips(rows.INPUT)
        playing = [strip for strip in inputs if desk.name(strip)] or inputs[: len(BAND)]
        sockets = [path for path in self.model.paths if path.startswith(rows.SOCKET)]
        players = {path: {name: first for name, (_, first) in PLAYER.items()} for path in sockets}
        for player in players.values():
            player["on"] = False
        for strip, (_, level_db, hz) in zip(playing, itertools.cycle(BAND)):
            if preamp := desk.row(path := desk.preamp_path(strip)):
                players[path].update(on=True, levelDb=level_db - preamp["gainDb"], freqHz=hz)
                players[path]["condenser"] = preamp.get("phantom", False)
        self.stage |= {path.replace(rows.SOCKET, STAGE): one for path, one in players.items()}

    def _recall(self, slot: int) -> bool:
        if slot != self.model.memories.slots[0]:
            return False
        self.scene.raw |= self._first[0]
        self.scene.tokens = copy.deepcopy(self._first[1])
        self.changed()
        return True

    def _store(self, address: str, value: Any) -> None:
        scale, raw = self.model.scales[address], self.scene.raw
        if isinstance(scale, Linear):
            value = scale.on_a_step(min(1.0, max(0.0, value)))
        elif isinstance(value, str):
            value = value[:NAME_BYTES]
        elif str(scale.from_desk(value)).startswith("#"):
            return
        path, field = self.model.fields[address]
        is_new_link = field == "linked" and value and not raw[address]
        raw[address] = value
        for follower in mirroring.followers(self._state(), path):
            self._copy(path, follower, [field])
        if is_new_link:
            self._link(*mirroring.pair_of(split_path(path)[0]))
        self.changed()

    def _link(self, odd: str, even: str) -> None:
        for path, follower in mirroring.copied_by_linking(self._state(), odd):
            self._copy(path, follower, list(self._addresses(path)))
        for strip, side in ((odd, 0.0), (even, 1.0)):
            if pan := self._addresses(strip_path(strip, StripRow.PAN)).get("pan"):
                self.scene.raw[pan] = side

    def _copy(self, path: str, follower: str, fields: list[str]) -> None:
        ours, theirs = self._addresses(path), self._addresses(follower)
        for field in theirs.keys() & fields:
            self.scene.raw[theirs[field]] = self.scene.raw[ours[field]]

    def _addresses(self, path: str) -> dict[str, str]:
        if path not in self.model.paths:
            return {}
        table, instance = self.model.paths[path]
        return {field: control.address for field, control in table.controls[instance].items()}

    def _meters(self, address: str) -> Message | None:
        if self._flow is None:
            desk = self._state()
            self._flow = SignalFlow(desk, lambda strip: [desk.of(strip, StripRow.SOURCE)["socket"]])
        if address == self.model.analyser.address:
            return address, [self.model.analyser.blob(self._flow.spectrum())]
        for bank in self.model.banks:
            if bank.address == address:
                shown = [self._flow.meters(s[0])[s[1]] if s else -math.inf for s in bank.slots]
                return address, [bank.blob(shown)]
        return None


class _StageRow(Row):
    def __init__(self, desk: SimulatedDesk, template: str, instances: list[Instance]) -> None:
        controls = FEEDBACK if template == FEEDBACK_PATH else PLAYER
        super().__init__(template, {name: one for name, (one, _) in controls.items()}, instances)
        self._desk = desk

    async def read(self, instance: Instance) -> JsonObject:
        return dict(self._desk.stage[self.path(instance)])

    async def write(self, instance: Instance, delta: JsonObject) -> tuple[JsonObject, JsonObject]:
        self._desk.stage[self.path(instance)].update(delta)
        self._desk.changed()
        return await self.read(instance), APPLIED


def stage_rows(desk: SimulatedDesk) -> list[Row]:
    """The stage is no part of a desk's protocol, so these rows do not go over OSC."""
    sockets = [tuple(path.split("/")[2:]) for path in desk.stage if path != FEEDBACK_PATH]
    players = _StageRow(desk, f"{STAGE}/{{port}}/{{index}}", sockets)
    return [players, _StageRow(desk, FEEDBACK_PATH, [()])]
