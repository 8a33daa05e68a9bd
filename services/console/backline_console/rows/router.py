"""Finds the row for a path, and words its answer."""

import json
import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

from backline_console.desk import Answer, JsonObject
from backline_console.rows.model import VARIABLE, Absent, Field, Instance, Refusal, Row

_READING = ["GET", "OPTIONS"]


class Router:
    def __init__(self, rows: Iterable[Row]) -> None:
        self._rows = {re.compile(VARIABLE.sub(r"(?P<\1>[^/]+)", r.template)): r for r in rows}
        # Rises with every write that is taken.
        self.rev = 0

    def find(self, path: str) -> tuple[Row, Instance] | None:
        for pattern, row in self._rows.items():
            if match := pattern.fullmatch(path):
                return row, tuple(map(unquote, match.groups()))
        return None

    def paths(self) -> list[str]:
        return [row.path(instance) for row in self._rows.values() for instance in row.instances]

    async def answer(self, method: str, path: str, delta: object = None) -> Answer:
        if path == "/":
            if method not in _READING:
                return _fault(405, "method-not-allowed", "the roster is read-only", _READING)
            return _answer(200, _READING, self._roster())
        if not (found := self.find(path)):
            return _fault(404, "no-such-resource", "no row has this path")
        row, instance = found
        if instance not in row.instances:
            return _fault(404, "no-such-instance", f"{row.template} has no such instance")
        fields = row.fields_of(instance)
        writable = any(field.takes for field in fields.values())
        allow = ["GET", "PATCH", "OPTIONS"] if writable else _READING
        if method not in allow:
            return _fault(405, "method-not-allowed", f"this row takes no {method}", allow)
        body: JsonObject = {"ok": True, "path": row.template, "id": _ids(row, [instance])[0]}
        if method == "OPTIONS":
            return _answer(200, allow, body | {"allow": allow} | _declaration(row, fields))
        delta = {} if method == "GET" else delta
        if not isinstance(delta, dict):
            return _fault(400, "malformed-body", "a delta is a small JSON object", allow)
        try:
            return _answer(200, allow, body | await self._patch(row, instance, delta))
        except Absent as why:
            return _fault(404, "no-such-instance", str(why))
        except Refusal as refused:
            more = {"refusal": refused.refusal} | refused.extra
            return _fault(refused.status, "not-writable", refused.reason, allow, more)

    async def _patch(self, row: Row, instance: Instance, delta: JsonObject) -> JsonObject:
        fields = row.fields_of(instance)
        for name, value in delta.items():
            if name not in fields:
                reason = f"the row's fields are {', '.join(fields)}"
                raise Refusal("UNKNOWN_FIELD", reason, args={"field": name[:100]})
            fields[name].check(name, value)
        if not delta:
            return {"state": await row.read(instance), "rev": self.rev}
        state, projection = await row.write(instance, delta)
        self.rev += 1
        return {"state": state, "rev": self.rev, "projection": projection}

    def _roster(self) -> JsonObject:
        rows = {row.template: row for row in self._rows.values()}
        travels = {
            template: {name: field.travel for name, field in row.fields.items() if field.travel}
            for template, row in rows.items()
        }
        return {
            "ok": True,
            "allow": _READING,
            "resources": list(rows),
            "travels": {template: travel for template, travel in travels.items() if travel},
            "defaults": {template: row.defaults for template, row in rows.items() if row.defaults},
            "demand": {template: True for template, row in rows.items() if row.demand},
            "confirms": {template: row.gate for template, row in rows.items() if row.gate},
        }


def _declaration(row: Row, fields: Mapping[str, Field]) -> JsonObject:
    declared = {
        name: {"readable": True, "writable": bool(field.takes)} | field.travel
        for name, field in fields.items()
    }
    demand = {"demand": True} if row.demand else {}
    return {"fields": declared, "instances": _ids(row, row.instances)} | demand | row.declares


def _ids(row: Row, instances: Iterable[Instance]) -> list[JsonObject]:
    names = VARIABLE.findall(row.template)
    return [
        {name: int(part) if part.isdigit() else part for name, part in zip(names, one, strict=True)}
        for one in instances
    ]


def _fault(
    status: int,
    fault: str,
    reason: str,
    allow: list[str] | None = None,
    more: JsonObject | None = None,
) -> Answer:
    return _answer(status, allow, {"ok": False, "fault": fault, "reason": reason} | (more or {}))


def _answer(status: int, allow: list[str] | None, body: JsonObject) -> Answer:
    return Answer(status, ", ".join(allow) if allow else None, json.dumps(body), body)
