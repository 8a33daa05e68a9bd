"""Everything that is particular to one family of desks, as data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from backline_console.desk import JsonObject
from backline_console.osc.meters import Bank
from backline_console.osc.row import RawValues, Table
from backline_console.osc.scales import Scale
from backline_console.rows.model import VARIABLE, Instance
from backline_service.desk_rows import split_path


class Node(NamedTuple):
    """One line of a scene file."""

    address: str
    # The address behind each of its tokens, or empty for one that no row covers.
    leaves: tuple[str, ...]
    # The tokens on a desk that is fresh from the factory.
    blank: str


class Memories(NamedTuple):
    """The desk's own scenes."""

    slots: range
    # The address of a slot's name, with a place for its number.
    name: str
    current: str
    # The message that recalls one, before its number.
    recall: tuple[str, ...]
    # Whether the desk answers that message.
    acknowledged: bool


@dataclass(frozen=True, eq=False)
class Model:
    # As in OPENMIXER_CONSOLE.
    scheme: str
    title: str
    port: int
    # Where it shows its IP address.
    page: str
    tables: Sequence[Table]
    nodes: Sequence[Node]
    banks: Sequence[Bank]
    analyser: Bank
    memories: Memories

    @cached_property
    def paths(self) -> Mapping[str, tuple[Table, Instance]]:
        return {
            pattern.format(*instance): (table, instance)
            for table in self.tables
            for pattern in [VARIABLE.sub("{}", table.template)]
            for instance in table.controls
        }

    @cached_property
    def scales(self) -> Mapping[str, Scale]:
        return {address: scale for address, scale, _, _ in self._controls()}

    @cached_property
    def fields(self) -> Mapping[str, tuple[str, str]]:
        """For each address, the first row that has it, and its field there."""
        controls = reversed(list(self._controls()))
        return {address: (path, field) for address, _, path, field in controls}

    @cached_property
    def node_at(self) -> Mapping[str, Node]:
        return {node.address: node for node in self.nodes}

    def strip_at(self, address: str) -> str:
        """The strip that a node belongs to, if any."""
        roots = ("/".join(address.split("/")[:depth]) for depth in (3, 2))
        names = filter(None, (self.fields.get(f"{root}/config/name") for root in roots))
        return next((split_path(path)[0] for path, _ in names), "")

    def state(self, raw: RawValues, path: str) -> JsonObject | None:
        if path not in self.paths:
            return None
        table, instance = self.paths[path]
        return table.state(raw, instance)

    def _controls(self) -> Iterator[tuple[str, Scale, str, str]]:
        for path, (table, instance) in self.paths.items():
            for field, control in table.controls[instance].items():
                yield control.address, control.scale, path, field


def node(address: str, leaves: str, blank: str) -> Node:
    """`leaves` are the ends of the tokens' addresses, with `-` for one that no row covers."""
    ends = ("" if leaf == "-" else f"{address}/{leaf}" for leaf in leaves.split())
    return Node(address, tuple(ends), blank)
