"""A desk's rows as one picture, and what they say about a strip."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Generic, TypeVar

from backline_service import desk_rows as rows
from backline_service.desk_rows import StripRow, kind_of, strip_path
from backline_service.errors import RackError

State = dict[str, Any]
Value = TypeVar("Value")
Result = TypeVar("Result")

# Stands for minus infinity.
FLOOR_DB = -90
# At this level or under it, a fader or a send counts as shut.
SHUT_DB = -60
# Under an open microphone in a quiet room, and over a converter's own noise.
SILENT_DBFS = -70
# Meters come in steps of 0.4 dB, so the top two stand for full scale.
CLIPPING_DBFS = -0.5

_UNNAMED = {rows.DCA: "DCA", rows.MUTE_GROUP: "mute group"}
_MUTE_CAUSES = {"byGroup": "a group", "byPanic": "panic", "bySip": "solo in place"}


class OnDemand(Generic[Value]):
    """Values that are fetched in batches, as plain code turns out to need them.

    `settle` runs the code, in which a value that is not here yet looks absent. It then fetches all
    that was asked for and runs the code again, until nothing new is asked for.
    """

    def __init__(self, fetch: Callable[[list[str]], Awaitable[Mapping[str, Value]]]) -> None:
        self.known: dict[str, Value | None] = {}
        self._fetch = fetch
        self._wanted: dict[str, None] = {}

    def get(self, key: str) -> Value | None:
        if key not in self.known:
            self._wanted[key] = None
        return self.known.get(key)

    async def settle(self, work: Callable[[], Result]) -> Result:
        while True:
            self._wanted = {}
            try:
                result = work()
                if not self._wanted:
                    return result
            except RackError:
                if not self._wanted:
                    raise
            wanted = list(self._wanted)
            self.known |= dict.fromkeys(wanted) | dict(await self._fetch(wanted))


class DeskState:
    """`read` gives a row's state by its path. `changes` are writes imagined on top of that."""

    def __init__(
        self, read: Callable[[str], State | None], changes: Mapping[str, State] | None = None
    ) -> None:
        self.read, self.changes = read, {} if changes is None else changes

    def row(self, path: str) -> State:
        """Empty if the desk lacks it."""
        state = self.read(path) or {}
        return state | self.changes[path] if path in self.changes else state

    def of(self, strip: str, row: str) -> State:
        return self.row(strip_path(strip, row))

    def strips(self, *kinds: str) -> list[str]:
        listed = self.row("/channel").get("strips", [])
        return [f"{s['kind']}/{s['index']}" for s in listed if not kinds or s["kind"] in kinds]

    def name(self, strip: str) -> str:
        return str(self.of(strip, StripRow.NAME).get("name") or "")

    def label(self, strip: str) -> str:
        name, (kind, _, index) = self.name(strip).strip(), strip.partition("/")
        if kind in _UNNAMED:
            return f"{_UNNAMED[kind]} {name or index}"
        return name or ("the main" if strip == rows.MAIN else strip)

    def dcas(self, strip: str) -> list[str]:
        return [f"{rows.DCA}/{n}" for n in self.of(strip, StripRow.GROUPS).get("dcas", [])]

    def muted_under(self, strip: str) -> list[str]:
        """What mutes the strip besides its own switch, in words."""
        groups, mute = self.of(strip, StripRow.GROUPS), self.of(strip, StripRow.MUTE)
        if not groups:
            return [cause for field, cause in _MUTE_CAUSES.items() if mute.get(field)]
        masters = [f"{rows.MUTE_GROUP}/{n}" for n in groups.get("muteGroups", [])]
        return [self.label(one) for one in self.dcas(strip) + masters if self.is_switched_off(one)]

    def is_switched_off(self, strip: str) -> bool:
        return bool(self.of(strip, StripRow.MUTE).get("individual"))

    def is_muted(self, strip: str) -> bool:
        return bool(self.muted_under(strip)) or self.is_switched_off(strip)

    def fader_db(self, strip: str) -> float:
        return level_db(self.of(strip, StripRow.FADER))

    def gain_db(self, strip: str) -> float:
        """The fader with its DCAs."""
        levels = [self.fader_db(one) for one in (strip, *self.dcas(strip))]
        return FLOOR_DB if min(levels) <= FLOOR_DB else max(FLOOR_DB, sum(levels))

    def partner(self, strip: str) -> str:
        """The other side of its stereo link, if it is linked."""
        link = self.of(strip, StripRow.LINK)
        partner = link.get("partner") if link.get("linked") else None
        if isinstance(partner, dict):
            return f"{partner.get('kind')}/{partner.get('index')}"
        return str(partner or "")

    def preamp_path(self, strip: str) -> str:
        """The row that holds its gain and 48 V. Empty if its source has no preamp."""
        source = self.of(strip, StripRow.SOURCE)
        if "socket" not in source:
            return strip_path(strip, StripRow.HEAD_AMP)
        return f"{rows.SOCKET}/{source['socket']}" if source["hasPreamp"] else ""

    def owners(self, path: str) -> list[str]:
        """The strip whose row this is, or all that its socket feeds."""
        if path.startswith(rows.SOCKET):
            return [strip for strip in self.strips(rows.INPUT) if self.preamp_path(strip) == path]
        return list(filter(None, rows.split_path(path)[:1]))

    def send(self, strip: str, bus: str) -> State:
        return self.of(strip, rows.send_to(bus))

    def outputs(self) -> dict[str, State]:
        """By key, such as main/1. Empty where the desk does not show its output patch."""
        keys = [key for key in self.row(rows.OUTPUTS).get("outputs", []) if isinstance(key, str)]
        return {key: state for key in keys if (state := self.row(f"{rows.OUTPUTS}/{key}"))}

    def buses_after(self, strip: str) -> list[str]:
        """Signal only goes on: from sources to buses, to mains, to matrices."""
        return [bus for bus in self.strips(*rows.BUS_KINDS) if _rank(bus) > _rank(strip)]


def level_db(state: State) -> float:
    """Of a fader or a send. One that has no level passes at unity, and null is minus infinity."""
    db = state.get("db", 0)
    return max(FLOOR_DB, db) if isinstance(db, int | float) else FLOOR_DB


def listed(names: list[str], most: int = 6) -> str:
    """Names as a sentence gives them."""
    names = list(dict.fromkeys(names))
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def _rank(strip: str) -> int:
    kind = kind_of(strip)
    if kind in rows.SOURCE_KINDS:
        return 0
    return {rows.MAIN_BUS: 2, rows.MATRIX: 3}.get(kind, 1 if kind in rows.BUS_KINDS else 4)
