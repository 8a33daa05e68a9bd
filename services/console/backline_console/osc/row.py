"""A row whose fields are OSC addresses. A write is sent once and then read back."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from backline_console.desk import NOT_READ_BACK, BadAnswer, JsonObject
from backline_console.osc.link import Line, Link, Raw
from backline_console.osc.scales import Scale
from backline_console.rows.model import APPLIED, Field, Instance, Row
from backline_service.errors import Outcome, RackError

# A read can overtake the write before it, so a differing read-back is asked for again.
SETTLE_S = 0.4
MIN_READ_BACKS = 3


@dataclass(frozen=True)
class Control:
    address: str
    scale: Scale


Controls = Mapping[str, Control]
# Gives the read-only fields that follow from a row's own, and may read more to do so.
Derive = Callable[[Line, Instance, JsonObject], Awaitable[JsonObject]]


class OscRow(Row):
    def __init__(
        self,
        link: Link,
        template: str,
        controls: Mapping[Instance, Controls],
        derived: Mapping[str, Field] | None = None,
        derive: Derive | None = None,
    ) -> None:
        self._link, self._controls = link, controls
        self._derived, self._derive = derived or {}, derive
        super().__init__(template, self.fields_of(next(iter(controls))), controls.keys())

    def fields_of(self, instance: Instance) -> Mapping[str, Field]:
        own = {name: control.scale.field for name, control in self._controls[instance].items()}
        return {**own, **self._derived}

    async def read(self, instance: Instance) -> JsonObject:
        with closing(await self._link.open()) as line:
            raw = await read_raw(line, self._controls[instance].values())
            return await self._state(line, instance, raw)

    async def write(self, instance: Instance, delta: JsonObject) -> tuple[JsonObject, JsonObject]:
        controls = self._controls[instance]
        sent = {controls[name]: controls[name].scale.to_desk(delta[name]) for name in delta}
        with closing(await self._link.open()) as line:
            # Reading first shows that a desk is there, while "not sent" can still be promised.
            try:
                raw = await read_raw(line, controls.values())
            except RackError as error:
                error.outcome = Outcome.NOT_SENT
                raise
            try:
                for control, value in sent.items():
                    line.send(control.address, value)
                raw |= await _read_back(line, sent)
                state = await self._state(line, instance, raw)
            except RackError as error:
                message = f"The write was sent, and could not be read back. {error.message}"
                raise RackError(message, code=error.code, outcome=Outcome.UNKNOWN) from None
        unsettled = _unsettled(sent, raw)
        if lost := [name for name in delta if controls[name] in unsettled]:
            refusal = {"code": NOT_READ_BACK, "args": {"fields": ", ".join(lost)}}
            return state, {"applied": False, "refusal": refusal}
        return state, APPLIED

    async def _state(self, line: Line, instance: Instance, raw: dict[Control, Any]) -> JsonObject:
        state = values_of(self._controls[instance], raw)
        return state | (await self._derive(line, instance, state) if self._derive else {})


def values_of(controls: Controls, raw: Mapping[Control, Any]) -> JsonObject:
    return {name: control.scale.from_desk(raw[control]) for name, control in controls.items()}


async def read_raw(line: Line, controls: Iterable[Control]) -> dict[Control, Any]:
    by_address = {control.address: control for control in controls}
    raw = {}
    for address, (value, *_) in (await line.read(by_address)).items():
        control = by_address[address]
        is_number = not isinstance(value, float) or math.isfinite(value)
        if not isinstance(value, control.scale.raw_type) or not is_number:
            model = line.link.model
            raise BadAnswer(f"The desk answered {address} with {value!r:.40}, unlike {model}.")
        raw[control] = value
    return raw


async def _read_back(line: Line, sent: Mapping[Control, Raw]) -> dict[Control, Any]:
    settle_by, reads = time.monotonic() + SETTLE_S, 1
    raw = await read_raw(line, sent)
    while unsettled := _unsettled(sent, raw):
        if reads >= MIN_READ_BACKS and time.monotonic() > settle_by:
            break
        await asyncio.sleep(0.005 * reads)
        raw |= await read_raw(line, unsettled)
        reads += 1
    return raw


def _unsettled(sent: Mapping[Control, Raw], raw: Mapping[Control, Any]) -> list[Control]:
    return [one for one, value in sent.items() if not one.scale.agrees(value, raw[one])]
