"""A strip's gain and 48 V, which belong to whichever socket feeds it."""

from backline_console.desk import JsonObject
from backline_console.rows.model import Absent, Instance, Refusal, Row
from backline_service.desk_rows import INPUT, StripRow


class HeadAmp(Row):
    def __init__(self, sources: Row, sockets: Row) -> None:
        inputs = [strip for strip in sources.instances if strip[0] == INPUT]
        super().__init__(StripRow.HEAD_AMP.template, sockets.fields, inputs)
        self._sources, self._sockets = sources, sockets

    async def read(self, instance: Instance) -> JsonObject:
        return await self._sockets.read(await self._socket(instance))

    async def write(self, instance: Instance, delta: JsonObject) -> tuple[JsonObject, JsonObject]:
        socket = await self._socket(instance)
        fields = self._sockets.fields_of(socket)
        for name, value in delta.items():
            if name not in fields:
                raise Refusal("UNKNOWN_FIELD", f"its socket has no {name}", args={"field": name})
            fields[name].check(name, value)
        return await self._sockets.write(socket, delta)

    async def _socket(self, strip: Instance) -> Instance:
        source = await self._sources.read(strip)
        if not source["hasPreamp"]:
            raise Absent(f"its source, {source['socket']}, has no preamp")
        return tuple(source["socket"].split("/"))
