"""A row whose fields are OSC addresses. A write is sent once and then read back."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from backline_console.desk import NOT_READ_BACK, BadAnswer, JsonObject
from backline_console.osc.link import Line, Link, Raw
from backline_console.osc.scales import Scale
from backline_console.rows.model import APPLIED, Absent, Field, Instance, Row
from backline_service.desk_state import OnDemand
from backline_service.errors import Outcome, RackError

# A read can overtake the write before it, so a differing read-back is asked for again.
SETTLE_S = 0.4
MIN_READ_BACKS = 3


@dataclass(frozen=True)
class Control:
    address: str
    scale: Scale


Controls = Mapping[str, Control]
# The raw value at an address, or None if the desk has none there.
RawValues = Callable[[str], Any]
# Gives the read-only fields that follow from a row's own, and may read more to do so.
Derive = Callable[[RawValues, Instance, JsonObject], JsonObject]


class Table(NamedTuple):
    """A row's addresses for each of its instances."""

    template: str
    controls: Mapping[Instance, Controls]
    derived: Mapping[str, Field] | None = None
    derive: Derive | None = None

    def state(self, raw: RawValues, instance: Instance) -> JsonObject | None:
        """None if the desk has none of its addresses."""
        controls = self.controls[instance]
        state = {
            name: control.scale.from_desk(value)
            for name, control in controls.items()
            if (value := raw(control.address)) is not None
        }
        if controls and not state:
            return None
        return state | self.derive(raw, instance, state) if self.derive else state


class OscRow(Row):
    def __init__(
        self,
        link: Link,
        template: str,
        controls: Mapping[Instance, Controls],
        derived: Mapping[str, Field] | None = None,
        derive: Derive | None = None,
    ) -> None:
        self._link, self._table = link, Table(template, controls, derived, derive)
        super().__init__(template, self.fields_of(next(iter(controls))), controls.keys())

    def fields_of(self, instance: Instance) -> Mapping[str, Field]:
        own = {name: one.scale.field for name, one in self._table.controls[instance].items()}
        return {**own, **(self._table.derived or {})}

    async def read(self, instance: Instance) -> JsonObject:
        with closing(await self._link.open()) as line:
            return await self._state(line, instance, {})

    async def write(self, instance: Instance, delta: JsonObject) -> tuple[JsonObject, JsonObject]:
        controls = self._table.controls[instance]
        sent = {controls[name]: controls[name].scale.to_desk(delta[name]) for name in delta}
        with closing(await self._link.open()) as line:
            # Reading first shows that a desk is there, while "not sent" can still be promised.
            with before_sending():
                raw = await read_raw(line, controls.values())
            with after_sending():
                for control, value in sent.items():
                    line.send(control.address, value)
                raw |= await _read_back(line, sent)
                state = await self._state(line, instance, raw)
        unsettled = _unsettled(sent, raw)
        return state, projection([name for name in delta if controls[name] in unsettled])

    async def _state(self, line: Line, instance: Instance, known: dict[Control, Any]) -> JsonObject:
        scales = {one.address: one.scale for one in self._table.controls[instance].values()}
        raw = raw_on_demand(line, scales)
        raw.known = {control.address: value for control, value in known.items()}
        if (state := await raw.settle(lambda: self._table.state(raw.get, instance))) is None:
            raise Absent(f"this model or firmware does not answer {next(iter(scales))}")
        return state


@contextmanager
def before_sending() -> Iterator[None]:
    try:
        yield
    except RackError as error:
        error.outcome = Outcome.NOT_SENT
        raise


@contextmanager
def after_sending() -> Iterator[None]:
    try:
        yield
    except RackError as error:
        message = f"The write was sent, and could not be read back. {error.message}"
        raise RackError(message, code=error.code, outcome=Outcome.UNKNOWN) from None


def projection(lost_fields: list[str]) -> JsonObject:
    refusal = {"code": NOT_READ_BACK, "args": {"fields": ", ".join(lost_fields)}}
    return {"applied": False, "refusal": refusal} if lost_fields else APPLIED


def raw_on_demand(line: Line, scales: Mapping[str, Scale]) -> OnDemand[Any]:
    async def fetch(addresses: list[str]) -> dict[str, Any]:
        values = await line.read_known(addresses)
        for address in values.keys() & scales.keys():
            _check(line, address, scales[address], values[address])
        return values

    return OnDemand(fetch)


def values_of(controls: Controls, raw: Mapping[Control, Any]) -> JsonObject:
    return {name: control.scale.from_desk(raw[control]) for name, control in controls.items()}


async def read_raw(line: Line, controls: Iterable[Control]) -> dict[Control, Any]:
    by_address = {control.address: control for control in controls}
    raw = {}
    for address, (value, *_) in (await line.read(by_address)).items():
        _check(line, address, by_address[address].scale, value)
        raw[by_address[address]] = value
    return raw


def _check(line: Line, address: str, scale: Scale, value: object) -> None:
    is_number = not isinstance(value, float) or math.isfinite(value)
    if not isinstance(value, scale.raw_type) or not is_number:
        model = line.link.model
        raise BadAnswer(f"The desk answered {address} with {value!r:.40}, unlike {model}.")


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
