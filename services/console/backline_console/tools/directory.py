"""Which strips the desk has, and which one a name means. Nothing is cached: people rename."""

import re
import unicodedata
from collections.abc import Sequence

from backline_console.desk import BadAnswer, Desk
from backline_console.tools.fanout import each
from backline_console.tools.reading import state_if_served
from backline_console.tools.verdicts import checked
from backline_service.desk_rows import AUX, BUS_KINDS, INPUT, MAIN, StripRow, kind_of, strip_path
from backline_service.errors import Conflict, LimitExceeded, NotFound, nearest_names, quoted

MAX_STRIPS = 1024

_KEY = re.compile(r"[A-Za-z][A-Za-z0-9_-]*/[0-9]+")
_NUMBERED = re.compile(r"([a-z ]*?) ?([0-9]{1,4})")
_KIND_WORDS = {"ch": INPUT, "channel": INPUT, "bus": AUX}


async def strip_keys(desk: Desk) -> list[str]:
    listed = checked(await desk.request("GET", "/channel"), "/channel").part("state").get("strips")
    if not isinstance(listed, list) or not all(isinstance(strip, dict) for strip in listed):
        raise BadAnswer("The desk's /channel row holds no list of strips.")
    if len(listed) > MAX_STRIPS:
        raise LimitExceeded(f"The desk lists {len(listed)} strips, and the limit is {MAX_STRIPS}.")
    keys = [f"{strip.get('kind')}/{strip.get('index')}" for strip in listed]
    if odd := [key for key in keys if not _KEY.fullmatch(key)]:
        raise BadAnswer(f"The desk's /channel row lists {quoted(odd[0])}, which is no strip.")
    return keys


async def check_unchanged(desk: Desk, keys: Sequence[str]) -> None:
    if await strip_keys(desk) != keys:
        raise roster_changed()


def roster_changed() -> Conflict:
    return Conflict("The desk's strips or rows changed while they were being read. Ask again.")


class Directory:
    def __init__(self, keys: Sequence[str], names: dict[str, str]) -> None:
        self.names = names
        self._keys = {_folded(key): key for key in keys}

    @classmethod
    async def read(cls, desk: Desk, keys: Sequence[str], wanted: Sequence[str]) -> "Directory":
        """Reads every name, unless all that is wanted is given by key."""
        known = {_folded(key): key for key in keys}
        by_key = [known[folded] for folded in map(_folded, wanted) if folded in known]
        named = by_key if wanted and len(by_key) == len(wanted) else keys

        async def name_of(key: str) -> str:
            name = (await state_if_served(desk, strip_path(key, StripRow.NAME)) or {}).get("name")
            return name if isinstance(name, str) else ""

        return cls(keys, dict(zip(named, await each(name_of, named), strict=True)))

    def resolve_all(self, wanted: Sequence[str], prefer: Sequence[str] = ()) -> dict[str, str]:
        """`prefer` names the kinds that win a shared name. A bare number counts the first."""
        found = {text: self._matches(text, prefer) for text in wanted}
        if missing := [text for text, keys in found.items() if not keys]:
            raise NotFound(
                f"There is no strip {', '.join(map(quoted, missing[:20]))}. "
                "console_strips lists them.",
                nearest=nearest_names(
                    missing[0], [*filter(None, self.names.values()), *self._keys.values()]
                ),
            )
        for text, keys in found.items():
            if len(keys) > 1:
                message = f"{len(keys)} strips are called {quoted(text)}. Use a key instead."
                raise Conflict(message, nearest=keys)
        return {text: keys[0] for text, keys in found.items()}

    def resolve(self, text: str, prefer: Sequence[str] = ()) -> str:
        return self.resolve_all([text], prefer)[text]

    def bus(self, text: str) -> str:
        if kind_of(key := self.resolve(text, BUS_KINDS)) not in BUS_KINDS:
            buses = [self.names.get(k) or k for k in self._keys.values() if kind_of(k) in BUS_KINDS]
            raise NotFound(f"{quoted(text)} is no bus, so nothing is sent to it.", nearest=buses)
        return key

    def _matches(self, text: str, prefer: Sequence[str]) -> list[str]:
        """A key, a name as spelt, a bare number, a name in any case, or a desk's usual words."""
        folded = _folded(text)
        if folded in self._keys:
            return [self._keys[folded]]
        if not folded:
            return []
        exact = [key for key, name in self.names.items() if name == text]
        alike = [key for key, name in self.names.items() if _folded(name) == folded]
        counted = self._counted(folded, prefer[0] if prefer else INPUT)
        ranked = (exact, counted, alike) if folded.isdecimal() else (exact, alike, counted)
        preferred = ([key for key in keys if kind_of(key) in prefer] for keys in ranked)
        return next(filter(None, (*preferred, *ranked)), [])

    def _counted(self, folded: str, bare_kind: str) -> list[str]:
        key = MAIN if folded in ("main", "master", "lr") else ""
        if match := _NUMBERED.fullmatch(folded):
            kind = _KIND_WORDS.get(match[1], match[1]) or bare_kind
            key = _folded(f"{kind.replace(' ', '')}/{int(match[2])}")
        return [self._keys[key]] if key in self._keys else []


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
