"""The rows that are no single addresses: the desk's own scenes, and a scene's remaining text."""

import asyncio
from contextlib import closing, suppress

from backline_console.desk import JsonObject
from backline_console.osc.link import Line, Link
from backline_console.osc.model import Model, Node
from backline_console.osc.row import MIN_READ_BACKS, after_sending, before_sending, projection
from backline_console.osc.scene import LINES, line_id, same_tokens, split_line, uncovered
from backline_console.rows.model import READ_ONLY, SWITCH, Absent, Field, Instance, Refusal, Row

# How long a desk may take over a recall.
RECALL_S = 3
_PAUSE_S = 0.1


class SceneList(Row):
    def __init__(self, link: Link, model: Model) -> None:
        super().__init__("/scenes", {"items": READ_ONLY})
        self._link, self._memories = link, model.memories

    async def read(self, instance: Instance) -> JsonObject:
        slots = {self._memories.name.format(slot): slot for slot in self._memories.slots}
        with closing(await self._link.open()) as line:
            names = await line.read_known(slots)
        stored = [{"id": str(n), "name": names[at]} for at, n in slots.items() if names.get(at)]
        return {"items": stored}


class Recall(Row):
    def __init__(self, link: Link, model: Model) -> None:
        slots: list[Instance] = [(str(slot),) for slot in model.memories.slots]
        super().__init__("/scenes/{id}/recall", {"running": SWITCH}, slots)
        self._link, self._memories = link, model.memories

    async def read(self, instance: Instance) -> JsonObject:
        return {"running": False}

    async def write(self, instance: Instance, delta: JsonObject) -> tuple[JsonObject, JsonObject]:
        slot, state = int(instance[0]), await self.read(instance)
        if not delta["running"]:
            return state, projection([])
        with closing(await self._link.open()) as line:
            name = self._memories.name.format(slot)
            with before_sending():
                if not (await line.read([name]))[name][0]:
                    raise Absent("the desk has no scene in that slot")
            with after_sending():
                line.send(*self._memories.recall, slot)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._loaded(line, slot), RECALL_S)
                    return state, projection([])
        return state, projection(["running"])

    async def _loaded(self, line: Line, slot: int) -> None:
        memories = self._memories
        if memories.acknowledged:
            if not (await line.wait_for(memories.recall[0]))[-1]:
                raise Refusal("NOT_LOADED", "the desk answered that it could not load the scene")
            return
        while (await line.read([memories.current]))[memories.current][0] != slot:
            await asyncio.sleep(_PAUSE_S)


class LineRow(Row):
    """Effects, inserts, delays, colours and the like, in the words of a scene file."""

    def __init__(self, link: Link, model: Model) -> None:
        self._nodes: dict[Instance, Node] = {
            (line_id(node.address),): node
            for node in model.nodes
            if uncovered(node, split_line(f"{node.address} {node.blank}")[1])
        }
        super().__init__(f"{LINES}/{{node}}", {"text": Field(str, max_length=600)}, self._nodes)
        self._link = link

    async def read(self, instance: Instance) -> JsonObject:
        with closing(await self._link.open()) as line:
            return _state(self._nodes[instance], await _tokens(line, self._nodes[instance]))

    async def write(self, instance: Instance, delta: JsonObject) -> tuple[JsonObject, JsonObject]:
        node, text = self._nodes[instance], delta["text"]
        if not text.isprintable():
            raise Refusal("OUT_OF_RANGE", "a line is printable text", args={"field": "text"})
        with closing(await self._link.open()) as line:
            with before_sending():
                tokens = await _tokens(line, node)
            for at, token in zip(uncovered(node, tokens), split_line(f"/ {text}")[1], strict=False):
                tokens[at] = token
            with after_sending():
                line.send("/", " ".join([node.address[1:], *tokens]))
                for _ in range(MIN_READ_BACKS):
                    state = _state(node, await _tokens(line, node))
                    if same_tokens(state["text"], text):
                        return state, projection([])
                    await asyncio.sleep(_PAUSE_S)
        return state, projection(["text"])


async def _tokens(line: Line, node: Node) -> list[str]:
    if not (found := await line.read_lines([node.address])):
        raise Absent(f"this model or firmware does not answer {node.address}")
    return split_line(found[node.address])[1]


def _state(node: Node, tokens: list[str]) -> JsonObject:
    return {"text": " ".join(uncovered(node, tokens).values())}
