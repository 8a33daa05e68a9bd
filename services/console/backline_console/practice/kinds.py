"""The practice desk's own kinds of row: stored values and operations."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from backline_console.desk import JsonObject
from backline_console.practice.mixer import Mixer, now
from backline_console.rows.mirroring import followers
from backline_console.rows.model import APPLIED, READ_ONLY, SWITCH, Field, Instance, Refusal, Row
from backline_service.desk_rows import CONFIRM_REQUIRED

PREFERENCES = "/surface/preferences"
ENGINE_STOPPED = {"applied": False, "refusal": {"code": "ENGINE_NOT_STARTED"}}


@dataclass(frozen=True)
class Changing(Collection[Instance]):
    """Instances that come and go."""

    ids: Callable[[], Iterable[str]]

    def __iter__(self) -> Iterator[Instance]:
        return ((each,) for each in self.ids())

    def __contains__(self, instance: object) -> bool:
        return instance in list(iter(self))

    def __len__(self) -> int:
        return len(list(iter(self)))


class Stored(Row):
    """A row of values: writable `controls` with their first values, and `derived` ones."""

    def __init__(
        self,
        mixer: Mixer,
        template: str,
        controls: Mapping[str, tuple[Field, Any]],
        instances: Collection[Instance] = ((),),
        *,
        derived: Mapping[str, tuple[Field, Callable[[JsonObject], Any]]] | None = None,
        journaled: bool = True,
    ) -> None:
        self._derived = derived or {}
        fields = {name: field for name, (field, _) in {**controls, **self._derived}.items()}
        super().__init__(template, fields, instances)
        self.defaults = {name: value for name, (_, value) in controls.items()}
        self._mixer, self._journaled = mixer, journaled
        self._paths = {instance: self.path(instance) for instance in instances}
        mixer.stored.update({path: dict(self.defaults) for path in self._paths.values()})

    async def read(self, instance: Instance) -> JsonObject:
        values = self._mixer.stored[self._paths[instance]]
        return values | {name: derive(values) for name, (_, derive) in self._derived.items()}

    async def write(self, instance: Instance, delta: JsonObject) -> tuple[JsonObject, JsonObject]:
        path = self._paths[instance]
        if self._journaled:
            self._mixer.history.apply(path, self._mixer.stored[path], delta)
        else:
            self._mixer.stored[path].update(delta)
        for follower in followers(self._mixer.state(), path):
            self._mixer.stored.get(follower, {}).update(delta)
        unheard = path.startswith("/channel/") and not self._mixer.engine_running
        return await self.read(instance), ENGINE_STOPPED if unheard else APPLIED


class Operation(Row):
    """An action, fired by `running: true` with its arguments in one delta. It ends at once."""

    def __init__(
        self,
        template: str,
        run: Callable[..., JsonObject | None],
        instances: Collection[Instance] = ((),),
        arguments: Mapping[str, Field] | None = None,
    ) -> None:
        results = dict.fromkeys(("params", "progress", "refusal", "report", "startedAt"), READ_ONLY)
        super().__init__(template, {"running": SWITCH, **(arguments or {}), **results}, instances)
        self._run = run
        self._last: dict[Instance, JsonObject] = {}

    async def read(self, instance: Instance) -> JsonObject:
        return {"running": False} | self._last.get(instance, {})

    async def write(self, instance: Instance, delta: JsonObject) -> tuple[JsonObject, JsonObject]:
        params = {name: value for name, value in delta.items() if name != "running"}
        if delta.get("running"):
            report = self._run(params, *instance) or {}
            last = {"params": params, "progress": 1, "report": report, "startedAt": now()}
            self._last[instance] = last
        elif params:
            raise Refusal("PARAM_WITHOUT_FIRE", "arguments go with running: true")
        return await self.read(instance), APPLIED


def confirm_gate(field: str, setting: str) -> JsonObject:
    transition = {"field": field, "value": True}
    return {"transition": transition, "settingPath": PREFERENCES, "settingField": setting}


def check_confirmed(
    mixer: Mixer, gate: JsonObject, delta: JsonObject, moves: list[JsonObject]
) -> None:
    if moves and mixer.stored[PREFERENCES][gate["settingField"]] and not delta.get("confirm"):
        refused = Refusal(CONFIRM_REQUIRED, "the operator signs this off", status=409)
        refused.extra = {"preview": {"moves": moves}}
        raise refused
