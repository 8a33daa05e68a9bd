"""The actions of console_snapshot."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from backline_console.desk import JsonObject
from backline_console.editing import sending
from backline_console.editing.fitting import fit
from backline_console.editing.parts import MAX_IN_FULL, differences, differing, in_words
from backline_console.editing.survey import Survey
from backline_console.rows.mirroring import Changes
from backline_console.safety.guard import confirm_needed, first_few
from backline_console.scene_files import MODELS, read_scene, scene_text
from backline_console.soundcheck.applying import Hands, Report, checking, counted, grouped, planning
from backline_console.soundcheck.matching import match
from backline_console.soundcheck.snapshots import Snapshot, SnapshotStore
from backline_console.tools.reading import state_if_served
from backline_console.tools.verdicts import write_fault_in
from backline_service.desk_rows import StripRow, split_path, strip_path
from backline_service.desk_state import DeskState, listed
from backline_service.errors import Conflict, InvalidArgument, NotFound, RackError, quoted
from backline_service.trash import Replacements
from backline_service.workspace import Workspace, file_stem, fold_name

# A desk goes on changing for a moment after it has answered a recall.
RECALL_SETTLES_S = 0.3


@dataclass(frozen=True)
class Order:
    name: str = ""
    path: str = ""
    strips: Sequence[str] = ()
    parts: Sequence[str] = ()
    match: str = ""
    preview: bool = False
    confirm: bool = False


@dataclass
class SnapshotReport(Report):
    name: str = ""
    path: str = ""
    saved_first: str = ""
    matched_by: str = ""
    did_not_fit: list[str] = field(default_factory=list)
    still_differs: list[str] = field(default_factory=list)
    snapshots: list[JsonObject] = field(default_factory=list)
    scenes: list[JsonObject] = field(default_factory=list)


class SnapshotAction:
    """One call."""

    def __init__(self, hands: Hands, workspace: Workspace, order: Order) -> None:
        self._hands, self._workspace, self._order = hands, workspace, order
        self._snapshots = SnapshotStore(workspace)
        self.report = SnapshotReport()

    async def run(self, action: str) -> None:
        order = self._order
        if action not in ("diff", "restore") and (order.strips or order.parts or order.match):
            raise InvalidArgument(f"`strips`, `parts` and `match` do not go with {action}.")
        if action in ("save", "restore", "recall") and not order.name.strip():
            raise InvalidArgument(f"{action} needs a `name`. The action list shows those in use.")
        if action == "restore":
            await self._restore()
        elif action == "recall":
            await self._recall()
        else:
            reading = {"save": self._save, "list": self._list, "diff": self._diff}
            async with planning():
                await (reading | {"import": self._import, "export": self._export})[action]()

    async def _save(self) -> None:
        await self._keep(await Snapshot.take(self._hands.desk), self._order.name)

    async def _import(self) -> None:
        if not self._order.path:
            raise InvalidArgument("import needs the `path` of a .scn file.")
        path = self._workspace.readable(self._order.path)
        scene = await asyncio.to_thread(read_scene, path)
        await self._keep(Snapshot.of_scene(scene), self._order.name or path.stem)
        self.report.summary += f" It is the scene of {scene.model.title}. The desk is unchanged."
        if unknown := [one for one in scene.tokens if one not in scene.model.node_at]:
            self.report.warnings.append(f"Kept for export, but never restored: {listed(unknown)}.")

    async def _keep(self, snapshot: Snapshot, name: str) -> None:
        report, state = self.report, snapshot.state
        report.name, named = name.strip(), sum(bool(state.name(one)) for one in state.strips())
        verb = "Would save" if self._order.preview else "Saved"
        report.summary = f"{verb} {len(state.strips())} strips, of which {named} have names."
        if not self._order.preview:
            saved = replace(snapshot, name=report.name)
            report.path, kept = await asyncio.to_thread(self._snapshots.save, saved)
            if kept:
                report.warnings.append(f"The earlier one of that name is now {quoted(kept)}.")

    async def _export(self) -> None:
        order, report = self._order, self.report
        snapshot = await self._open() if order.name else await Snapshot.take(self._hands.desk)
        if snapshot.desk not in MODELS:
            raise InvalidArgument(
                "Only an X32's or an X Air's settings make a .scn file. Restore this snapshot on "
                "one, real or simulated (x32-sim:), and export that."
            )
        given = order.path or f"scenes/{file_stem(snapshot.name or 'desk')}.scn"
        if Path(given).suffix.lower() != ".scn":
            raise InvalidArgument(f"{quoted(given)} must end in .scn.")
        path = self._workspace.writable(given)
        report.summary = f"{len(snapshot.scene)} lines, for {MODELS[snapshot.desk].title}."
        if not order.preview:
            text = scene_text(snapshot.as_scene(), snapshot.name or path.stem)
            report.warnings += await asyncio.to_thread(self._write, path, text)
            report.path = self._workspace.relative(path)

    def _write(self, path: Path, text: str) -> list[str]:
        replacements = Replacements(self._workspace, "console_snapshot")
        with replacements.writing(path) as draft:
            draft.write_bytes(text.encode())
        return list(replacements.notices.values())

    async def _list(self) -> None:
        report = self.report
        found, report.warnings = await asyncio.to_thread(self._snapshots.all)
        report.snapshots = [{"name": s.name, "saved_at": s.saved_at, "desk": s.desk} for s in found]
        try:
            report.scenes = await self._scenes()
        except RackError as error:
            report.warnings.append(f"The desk's own scenes could not be read. {error.message}")
        report.summary = f"{len(found)} snapshots, and {len(report.scenes)} scenes on the desk."

    async def _diff(self) -> None:
        snapshot, present = await self._open(), await Snapshot.take(self._hands.desk)
        changes = await self._to_change(snapshot, present)
        now = present.state
        found = differences(DeskState(now.row, changes), now, changes)
        self.report.changes = in_words(now, found)
        count = f"{len(found)} settings have" if len(found) > 1 else "1 setting has"
        since = f"changed since {quoted(snapshot.name)}"
        self.report.summary = f"{count if found else 'Nothing has'} {since}."
        if len(found) > MAX_IN_FULL:
            self.report.summary += " Narrow it with `strips` or `parts` for all the values."

    async def _restore(self) -> None:
        hands, order, report = self._hands, self._order, self.report
        async with planning():
            snapshot, present = await self._open(), await Snapshot.take(hands.desk)
            changes, before = await self._to_change(snapshot, present), present.state
            survey = Survey(hands.desk)
            survey.known |= present.all_rows
            review = await hands.guard.review([changes], survey, quietly=len(changes) > MAX_IN_FULL)
        writes = sending.in_order(hands.desk, before, changes, link_last=True)
        if not writes:
            report.summary = f"Nothing differs from {quoted(snapshot.name)}."
            return
        after = DeskState(before.row, changes)
        report.changes = in_words(after, differences(before, after, changes))
        report.warnings += review.warnings
        objections = [f"a restore sends {counted(writes)}", *review.objections[0]]
        if order.preview:
            report.summary = f"It would send {counted(writes)}. None was sent."
            report.needs_confirm = first_few(objections)
            return
        if not order.confirm:
            raise confirm_needed(objections)
        report.saved_first = await asyncio.to_thread(
            self._snapshots.save_before, "restore", present
        )
        await hands.send(writes, report, confirm=True)
        async with checking(report):
            result = await self._changes_since(present)
            left = await self._to_change(snapshot, result)
            missed = differences(result.state, DeskState(result.state.row, left), left)
            report.still_differs = in_words(result.state, missed)
        if failure := sending.failure_of(before, writes):
            raise failure
        report.summary = f"Restored {quoted(snapshot.name)} in {counted(writes)}."
        if report.still_differs:
            report.summary += " The desk would not hold all of it: see `still_differs`."

    async def _recall(self) -> None:
        desk, order, report = self._hands.desk, self._order, self.report
        async with planning():
            scene = _scene_named(await self._scenes(), order.name)
            report.name = scene["name"]
            objections = [f"recalling {quoted(scene['name'])} can change any level at once"]
            if order.preview:
                report.summary = "The desk does not show what a scene holds. Nothing was sent."
                report.needs_confirm = objections
                return
            if not order.confirm:
                raise confirm_needed(objections)
            present = await Snapshot.take(desk)
        report.saved_first = await asyncio.to_thread(self._snapshots.save_before, "recall", present)
        self._hands.give_way(present.all_rows)
        path, delta = f"/scenes/{scene['id']}/recall", {"running": True}
        if fault := write_fault_in(await desk.request("PATCH", path, delta), path, delta):
            raise fault
        report.writes, report.summary = 1, f"Recalled {quoted(scene['name'])}."
        await asyncio.sleep(RECALL_SETTLES_S)
        async with checking(report):
            await self._changes_since(present)
            report.summary += "" if report.changes else " No setting changed."

    async def _open(self) -> Snapshot:
        """With no name, the newest that somebody saved."""
        if self._order.name.strip():
            snapshot = await asyncio.to_thread(self._snapshots.open, self._order.name)
        else:
            found, _ = await asyncio.to_thread(self._snapshots.all)
            if not (saved := [one for one in found if not one.automatic]):
                raise NotFound("There is no snapshot yet. The action save makes one.")
            snapshot = saved[0]
        self.report.name = snapshot.name
        return snapshot

    async def _to_change(self, snapshot: Snapshot, present: Snapshot) -> Changes:
        order, report, now = self._order, self.report, present.state
        matched = match(
            snapshot, present, order.strips, order.parts, order.match or report.matched_by
        )
        is_foreign = snapshot.desk != present.desk
        changes = differing(now, matched.wanted, roughly=is_foreign)
        report.matched_by, report.did_not_fit = (
            "name" if matched.by_name else "position",
            matched.unplaced,
        )
        if is_foreign or matched.by_name:
            fitted = await fit(self._hands.desk, changes)
            report.did_not_fit += grouped(now, fitted.misfits)
            # The rest of a band or a send would mean something else without its type or tap.
            spoilt = {path for path, name, _ in fitted.misfits if name in ("type", "kind", "tap")}
            kept = {path: one for path, one in fitted.changes.items() if path not in spoilt}
            changes = differing(now, kept, roughly=is_foreign)
        return changes | _upset_by(changes, matched.wanted)

    async def _changes_since(self, before: Snapshot) -> Snapshot:
        result = await Snapshot.take(self._hands.desk)
        found = differences(before.state, result.state, result.all_rows)
        self.report.changes = in_words(result.state, found)
        return result

    async def _scenes(self) -> list[JsonObject]:
        items = (await state_if_served(self._hands.desk, "/scenes") or {}).get("items", [])
        scenes = [one for one in items if isinstance(one, dict) and "id" in one]
        return [{"id": str(one["id"]), "name": str(one.get("name", ""))} for one in scenes]


def _upset_by(changes: Changes, wanted: Changes) -> Changes:
    """What the desk would alter by itself: the pans of a new link, the settings of a new effect."""
    paths = []
    for path, delta in changes.items():
        if delta.get("linked"):
            paths.append(strip_path(split_path(path)[0], StripRow.PAN))
        elif re.search(r"/fx\.[0-9]$", path):
            paths.append(f"{path}.par")
    return {path: wanted[path] for path in paths if path in wanted}


def _scene_named(scenes: list[JsonObject], text: str) -> JsonObject:
    found = [one for one in scenes if fold_name(one["name"]) == fold_name(text)]
    found = found or [one for one in scenes if one["id"].lstrip("0") == text.strip().lstrip("0")]
    if len(found) > 1:
        message = f"{len(found)} scenes are called {quoted(text)}. Give its id instead."
        raise Conflict(message, nearest=[one["id"] for one in found])
    if not found:
        raise NotFound.among("scene on the desk called", text, [one["name"] for one in scenes])
    return found[0]
