"""A row: a path template, its instances, its fields, and how it is read and written."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from backline_console.desk import JsonObject
from backline_console.travels import FADER_LAW, Limit, Taper

# The values of a template's variables, in order.
Instance = tuple[str, ...]

VARIABLE = re.compile(r"\{(\w+)\}")
APPLIED = {"applied": True}

_TYPE_NAMES = {bool: "boolean", float: "number", str: "string", list: "list"}


class Refusal(Exception):
    """A rejected request, which changed nothing. `extra` goes into the error envelope."""

    def __init__(
        self, code: str, reason: str, *, status: int = 422, args: JsonObject | None = None
    ) -> None:
        super().__init__(reason)
        self.status, self.reason = status, reason
        self.refusal = {"code": code} | ({"args": args} if args else {})
        self.extra: JsonObject = {}


class Absent(Exception):
    """The row lists this instance, and the desk as it is now has none. The text says why."""


@dataclass(frozen=True)
class Field:
    """One value of a row. It is writable if it takes a type of value."""

    takes: type | None = None
    limit: Limit | None = None
    values: Sequence[str | float] = ()
    taper: Taper | None = None
    max_length: int = 200
    # Where the limit counts bytes of UTF-8.
    max_bytes: int = 0

    @property
    def travel(self) -> JsonObject:
        travel: JsonObject = {"limit": vars(self.limit)} if self.limit else {}
        if self.max_bytes:
            travel["maxBytes"] = self.max_bytes
        if self.taper:
            travel["taper"] = self.taper.declared()
        return travel | ({"values": list(self.values)} if self.values else {})

    def check(self, name: str, value: object) -> None:
        args: JsonObject = {"field": name}
        if self.takes is None:
            raise Refusal("READ_ONLY", f"{name} cannot be written", args=args)
        if (float if type(value) is int else type(value)) is not self.takes:
            raise Refusal("BAD_TYPE", f"{name} takes a {_TYPE_NAMES[self.takes]}", args=args)
        chosen = value if isinstance(value, list) else [value]
        if self.values and any(type(one) is bool or one not in self.values for one in chosen):
            choices = ", ".join(map(str, self.values))
            raise Refusal("UNKNOWN_ENUM", f"{name} takes one of {choices}", args=args)
        if isinstance(value, str) and len(value) > self.max_length:
            raise Refusal("OUT_OF_RANGE", f"{name} takes {self.max_length} characters", args=args)
        limit = self.limit
        if limit and isinstance(value, int | float) and not limit.min <= value <= limit.max:
            args |= {"min": limit.min, "max": limit.max}
            raise Refusal("OUT_OF_RANGE", f"{name} is outside its travel", args=args)


READ_ONLY = Field()
SWITCH = Field(bool)
TEXT = Field(str)
# A fader's or a send's two faces: its travel from 0 to 1, and what that is in dB.
POSITION = Field(float, Limit(0, 1), taper=FADER_LAW)
LEVEL_DB = Field(limit=Limit(-90, 10, 0, "dB"), taper=FADER_LAW)


def members(count: int) -> Field:
    """A list of the groups that a strip is in, by number."""
    return Field(list, values=range(1, count + 1))


class Row:
    # Measured only while watched.
    demand = False

    def __init__(
        self, template: str, fields: Mapping[str, Field], instances: Collection[Instance] = ((),)
    ) -> None:
        self.template, self.fields, self.instances = template, fields, instances
        self.defaults: JsonObject = {}
        # The roster's entry for its confirm gate, and further keys for its OPTIONS.
        self.gate: JsonObject = {}
        self.declares: JsonObject = {}

    def path(self, instance: Instance) -> str:
        return VARIABLE.sub("{}", self.template).format(*instance)

    def fields_of(self, instance: Instance) -> Mapping[str, Field]:
        return self.fields

    async def read(self, instance: Instance) -> JsonObject:
        raise NotImplementedError

    async def write(self, instance: Instance, delta: JsonObject) -> tuple[JsonObject, JsonObject]:
        """The state afterwards, and the projection. The delta has passed its fields' checks."""
        raise NotImplementedError


class View(Row):
    """A read-only row. `names` are its fields, with spaces between them."""

    def __init__(
        self,
        template: str,
        names: str,
        state: Callable[..., JsonObject],
        instances: Collection[Instance] = ((),),
    ) -> None:
        super().__init__(template, dict.fromkeys(names.split(), READ_ONLY), instances)
        self._state = state

    async def read(self, instance: Instance) -> JsonObject:
        return self._state(*instance)


def strip_list(strips: Collection[Instance]) -> Row:
    listed = [{"kind": kind, "index": int(index)} for kind, index in strips]
    return View("/channel", "strips", lambda: {"strips": listed})
