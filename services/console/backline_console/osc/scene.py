"""A desk's settings as the lines of a .scn file, which are also its answers to /node."""

import re
from collections.abc import Iterable
from typing import Any, Self

from backline_console.desk import JsonObject
from backline_console.osc.model import Model, Node
from backline_service.errors import InvalidArgument, quoted

# The rows that hold, as text, whatever a line has that no other row covers.
LINES = "/lines"

_TOKEN = re.compile(r'"[^"]*"|\S+')
# A strip's name may itself hold a quote, as in 12" Tom.
_CONFIG_TOKEN = re.compile(r'".*"|\S+')


class Scene:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.raw: dict[str, Any] = {}
        # By node, in the file's order. The nodes that the model lacks are kept too.
        self.tokens: dict[str, list[str]] = {}

    @classmethod
    def blank(cls, model: Model) -> Self:
        return cls(model).including(f"{node.address} {node.blank}" for node in model.nodes)

    def including(self, lines: Iterable[str]) -> Self:
        for number, line in enumerate(lines, 1):
            try:
                self.take(line)
            except ValueError as mistake:
                raise InvalidArgument(
                    f"Line {number}, {quoted(line.strip())}, has {mistake} where "
                    f"{self.model.title} cannot."
                ) from None
        return self

    def take(self, line: str) -> list[str]:
        """Returns the addresses that it set. Older firmware writes shorter lines."""
        address, tokens = split_line(line)
        if not address.startswith("/") or not tokens:
            return []
        known = self.model.node_at.get(address)
        parsed = {}
        for leaf, token in zip(known.leaves if known else (), tokens, strict=False):
            try:
                if leaf:
                    parsed[leaf] = self.model.scales[leaf].parse(token)
            except ValueError:
                raise ValueError(quoted(token)) from None
        self.raw |= parsed
        self.tokens[address] = tokens + self.tokens.get(address, [])[len(tokens) :]
        return list(parsed)

    def line(self, address: str) -> str:
        tokens, known = list(self.tokens[address]), self.model.node_at.get(address)
        for at, leaf in enumerate(known.leaves[: len(tokens)] if known else ()):
            # A file's own spelling stands until the value changes.
            if leaf and (scale := self.model.scales[leaf]).parse(tokens[at]) != self.raw[leaf]:
                tokens[at] = scale.token(self.raw[leaf])
        return " ".join([address, *tokens])

    def lines(self) -> list[str]:
        return [self.line(address) for address in self.tokens]

    def state(self, path: str) -> JsonObject | None:
        return self.model.state(self.raw.get, path)

    def rows(self) -> dict[str, JsonObject]:
        found = {path: state for path in self.model.paths if (state := self.state(path))}
        for address, tokens in self.tokens.items():
            if (known := self.model.node_at.get(address)) and (rest := uncovered(known, tokens)):
                found[f"{LINES}/{line_id(address)}"] = {
                    "text": " ".join(rest.values()),
                    "strip": self.model.strip_at(address),
                }
        return found


def split_line(line: str) -> tuple[str, list[str]]:
    address, rest, *_ = [*line.split(None, 1), "", ""]
    return address, (_CONFIG_TOKEN if address.endswith("/config") else _TOKEN).findall(rest)


def uncovered(node: Node, tokens: list[str]) -> dict[int, str]:
    """The tokens that no row covers, by their place in the line."""
    return {
        at: one for at, one in enumerate(tokens) if at >= len(node.leaves) or not node.leaves[at]
    }


def line_id(address: str) -> str:
    return address[1:].replace("/", ".")


def same_tokens(one: str, other: str) -> bool:
    """As far as both go, since firmwares add to the ends of lines. 4 is the same as +4.0."""
    pairs = zip(_TOKEN.findall(one), _TOKEN.findall(other), strict=False)
    return all(_meaning(first) == _meaning(second) for first, second in pairs)


def _meaning(token: str) -> float | str:
    return float(token) if re.fullmatch(r"[-+]?[0-9]+(\.[0-9]*)?", token) else token
