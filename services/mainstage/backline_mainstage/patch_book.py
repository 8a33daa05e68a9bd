"""Patches by name. MainStage reports no program numbers, so they come from the concert file."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from backline_mainstage.changes import Change, selection_messages
from backline_mainstage.concert.model import Concert
from backline_mainstage.concert.reading import is_current, read_concert
from backline_mainstage.reports import Parameter, Snapshot
from backline_service.errors import Conflict, NotFound, Unavailable, nearest_names, quoted
from backline_service.workspace import fold_name


@dataclass(frozen=True, eq=False)
class Patch:
    sets: tuple[str, ...]
    name: str
    program: int | None
    bank: int | None
    tempo: float | None

    @property
    def path(self) -> str:
        return f"{'/'.join(self.sets)}/{self.name}"


class PatchBook:
    def __init__(self, concert: Concert) -> None:
        self.concert = concert
        self.patches = [
            Patch(sets, node.name, node.program, node.bank, node.tempo)
            for sets, node in concert.root.descendants()
            if node.kind == "patch"
        ]
        self._by_name: dict[str, list[Patch]] = defaultdict(list)
        self._by_path: dict[str, list[Patch]] = defaultdict(list)
        self._topmost: dict[tuple[int | None, int | None], Patch] = {}
        for patch in self.patches:
            self._by_name[fold_name(patch.name)].append(patch)
            self._by_path[_fold_path(patch.path)].append(patch)
            self._topmost.setdefault((patch.bank, patch.program), patch)

    def find(self, name: str, *, suggest: bool = True) -> Patch:
        """The one patch that `name` means, provided that MIDI can reach it.

        Suggesting alternatives compares the name with every patch of the concert.
        """
        found = self._by_name.get(fold_name(name)) or self._by_path.get(_fold_path(name))
        if not found:
            known = map(self.shortest_name, self.patches)
            message = f"{self.concert.path.name} has no patch {quoted(name)}."
            raise NotFound(message, nearest=nearest_names(name, known) if suggest else ())
        exact = [patch for patch in found if name in (patch.name, patch.path)]
        if len(found) > 1 and len(exact) != 1:
            raise Conflict(
                f"{len(found)} patches are called {quoted(name)}. Give one as Set/Patch, or "
                "rename one in MainStage and save.",
                code="ambiguous",
                nearest=[patch.path for patch in found],
            )
        patch = (exact or found)[0]
        self._check_reachable(patch, suggest)
        return patch

    def shortest_name(self, patch: Patch) -> str:
        return patch.path if len(self._by_name[fold_name(patch.name)]) > 1 else patch.name

    def selected_in(self, snapshot: Snapshot) -> Patch | None:
        selection = snapshot.selection
        named = self._by_name.get(fold_name(selection.patch), [])
        found = [patch for patch in named if patch.program == selection.program]
        in_set = [p for p in found if fold_name("".join(p.sets[-1:])) == fold_name(selection.set)]
        return next(iter(in_set or found), None)

    def selecting(self, patch: Patch, channel: int | None) -> Change:
        assert patch.program is not None
        bank = None if patch.bank is None else divmod(patch.bank, 128)
        channel = (self.concert.program_channel or 1) if channel is None else channel
        own_set = {fold_name(name) for name in patch.sets[-1:]}
        other_sets = {fold_name(name) for each in self._namesakes(patch) for name in each.sets[-1:]}

        def is_shown(snapshot: Snapshot, _: Parameter | None) -> bool:
            selection = snapshot.selection
            reported_set = fold_name(selection.set)
            return (
                fold_name(selection.patch) == fold_name(patch.name)
                and selection.program == patch.program
                and (
                    not self._namesakes(patch)
                    or (reported_set in own_set if own_set else reported_set not in other_sets)
                )
            )

        return Change(
            selection_messages(channel, patch.program, bank),
            lambda snapshot: self.check_listed(patch, self.open_patches(snapshot)),
            is_shown,
        )

    def open_patches(self, snapshot: Snapshot) -> set[str]:
        """The folded names in MainStage's list. The numbers of another concert would misfire."""
        listed = [fold_name(item.label) for item in snapshot.items if item.is_patch]
        titles = {fold_name(self.concert.path.stem), fold_name(self.concert.root.name)}
        title = snapshot.selection.concert
        is_same_title = fold_name(title).removesuffix(".concert") in titles
        if not is_same_title and listed != [fold_name(patch.name) for patch in self.patches]:
            raise Conflict(
                f"MainStage has {quoted(title)} open, not {self.concert.path.name}. Open that "
                "concert, or change BACKLINE_MAINSTAGE_CONCERT."
            )
        return set(listed)

    def check_listed(self, patch: Patch, open_patches: set[str]) -> None:
        if fold_name(patch.name) not in open_patches:
            raise Conflict(
                f"{quoted(patch.name)} is in {self.concert.path.name} but not in MainStage's "
                "list. Select any patch in MainStage, and save the concert."
            )

    def _check_reachable(self, patch: Patch, suggest: bool) -> None:
        if patch.program is None:
            usable = (self.shortest_name(each) for each in self.patches if each.program is not None)
            raise Conflict(
                f"{quoted(patch.name)} has no program number, so MIDI cannot select it. Give it "
                "one in MainStage and save.",
                code="unassigned",
                nearest=nearest_names(patch.name, usable) if suggest else (),
            )
        winner = self._topmost[patch.bank, patch.program]
        if winner is not patch:
            raise Conflict(
                f"{quoted(patch.name)} shares program {patch.program} with {quoted(winner.path)}, "
                "which MainStage would select instead. Give it its own number and save.",
                code="ambiguous",
                nearest=[winner.path, patch.path],
            )

    def _namesakes(self, patch: Patch) -> list[Patch]:
        return [each for each in self._by_name[fold_name(patch.name)] if each is not patch]


class ConcertFile:
    """The concert of the settings, read again whenever it has been saved."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._book: PatchBook | None = None

    async def book(self) -> PatchBook:
        if self.path is None:
            raise Unavailable(
                "Selecting by name needs the concert's file. Set BACKLINE_MAINSTAGE_CONCERT to "
                "its path and restart the service, or use mainstage_select_program."
            )
        return await asyncio.to_thread(self._read, self.path)

    def _read(self, path: Path) -> PatchBook:
        if self._book is None or not is_current(self._book.concert):
            self._book = PatchBook(read_concert(path))
        return self._book


def _fold_path(path: str) -> str:
    return "/".join(map(fold_name, path.split("/")))
