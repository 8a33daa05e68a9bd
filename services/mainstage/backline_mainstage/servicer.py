"""The contract's RPCs: requests into changes, and accounts into results."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import count
from typing import Any

from backline.mainstage.v1 import mainstage_pb2 as pb
from backline_mainstage import changes, controls
from backline_mainstage.changes import Change, Expectation
from backline_mainstage.concert.model import Node
from backline_mainstage.concert.reading import read_concert
from backline_mainstage.patch_book import Patch, PatchBook
from backline_mainstage.reports import PARAMETER_SOURCE, PARAMETER_UNIT, Snapshot
from backline_mainstage.rig import Rig
from backline_mainstage.stage import ChangeResult
from backline_service import wire
from backline_service.errors import (
    InvalidArgument,
    LimitExceeded,
    NotFound,
    Outcome,
    RackError,
    Unavailable,
)
from backline_service.handlers import Context
from backline_service.workspace import Workspace

# Left of a caller's own deadline, for the answer to reach it.
REPLY_S = 0.1
MAX_NAMES = 4096
MAX_AFTER_S = 2
MAX_FAILURES_WITH_SUGGESTIONS = 20
NO_REPEAT = "Read the state before sending it again."


class MainstageServicer:
    def __init__(self, rig: Rig, workspace: Workspace | None = None) -> None:
        self._workspace = workspace
        self._rig, self._stage, self._simulated = rig, rig.stage, rig.simulated

    async def MainstageGetState(self, request: object, context: Context) -> pb.State:
        await self._stage.started()
        return self._state()

    MainstageListPatches = MainstageGetState

    async def MainstageRefresh(self, request: object, context: Context) -> pb.State:
        await self._stage.refresh()
        return self._state()

    async def MainstageReconnect(self, request: object, context: Context) -> pb.State:
        await self._stage.reconnect()
        return self._state()

    async def MainstageSelectPatch(
        self, request: pb.MainstageSelectPatchRequest, context: Context
    ) -> pb.MainstageSelectPatchResponse:
        send_at = asyncio.get_running_loop().time() + min(request.after_s, MAX_AFTER_S)
        book = await self._rig.concert.book()
        patch = await asyncio.to_thread(book.find, request.name)
        expected = Expectation(
            _given(request, "expected_session"), _given(request, "expected_revision")
        )
        change = book.selecting(patch, _given(request, "channel"))
        result = await self._stage.apply(change, expected, _patience(context), send_at)
        previous = book.selected_in(result.before) if result.before else None
        return pb.MainstageSelectPatchResponse(
            **self._result_fields(_require_sent(result)),
            patch=_patch(patch),
            previous=previous.path if previous else None,
            state=self._state(with_items=False),
        )

    async def MainstageSelectProgram(
        self, request: pb.MainstageSelectProgramRequest, context: Context
    ) -> pb.MainstageSelectProgramResponse:
        change = changes.select_program(_channel(request), _required(request, "program"))
        result = _require_sent(await self._apply(change, request, context))
        return pb.MainstageSelectProgramResponse(**self._result_fields(result), state=self._state())

    async def MainstageSelectBankProgram(
        self, request: pb.MainstageSelectBankProgramRequest, context: Context
    ) -> pb.MainstageSelectBankProgramResponse:
        bank = _required(request, "bank_msb"), _required(request, "bank_lsb")
        change = changes.select_program(_channel(request), _required(request, "program"), bank)
        result = await self._apply(change, request, context)
        taken = result.delivery.taken
        response = pb.MainstageSelectBankProgramResponse(
            **self._result_fields(result),
            program_observed=result.observed,
            messages_attempted=len(taken),
            messages_confirmed=sum(taken),
            midi_statuses=[0] * sum(taken),
            state=self._state(),
            note="MainStage does not report the bank. The selection's name shows the patch.",
        )
        response.observed = False
        if result.error:
            response.may_have_changed_bank = True
            response.may_have_selected = len(taken) == len(change.messages)
            response.note = f"The selection may be partial. {NO_REPEAT}"
        return response

    async def MainstageSendCc(
        self, request: pb.MainstageSendCcRequest, context: Context
    ) -> pb.MainstageSendCcResponse:
        control, value = _required(request, "control"), _required(request, "value")
        change = changes.send_control(_channel(request), control, value)
        _require_sent(await self._apply(change, request, context))
        note = "The concert's mappings decide the effect, which MainStage does not report."
        return pb.MainstageSendCcResponse(sent=True, note=note, simulated=self._simulated)

    async def MainstageToggleMetronome(
        self, request: pb.MainstageToggleMetronomeRequest, context: Context
    ) -> pb.ActionResponse:
        action = controls.ACTIONS["metronome"]
        return await self._press(action, controls.METRONOME_TOGGLE, request, context)

    async def MainstageTriggerAction(
        self, request: pb.MainstageTriggerActionRequest, context: Context
    ) -> pb.ActionResponse:
        action = controls.ACTIONS.get(request.action)
        if action is None:
            raise NotFound.among("action", request.action, controls.ACTIONS)
        return await self._press(action, action.capability, request, context)

    async def MainstageSetMappedParameter1(
        self, request: pb.MainstageSetMappedParameter1Request, context: Context
    ) -> pb.MainstageSetMappedParameter1Response:
        change = changes.set_parameter(_required(request, "value"))
        result = _require_sent(await self._apply(change, request, context))
        return pb.MainstageSetMappedParameter1Response(
            **self._result_fields(result),
            feedback="mapped_screen_control",
            state=self._state(),
            note="Only the screen control reports back, not the plug-in behind it.",
        )

    async def ResolvePatches(
        self, request: pb.ResolvePatchesRequest, context: Context
    ) -> pb.ResolvePatchesResponse:
        if len(request.names) > MAX_NAMES:
            raise LimitExceeded(f"Give at most {MAX_NAMES} names.")
        book = await self._rig.concert.book()
        resolutions = _resolutions(book, request.names, self._stage.mirror.snapshot)
        return pb.ResolvePatchesResponse(
            concert=book.concert.root.name,
            resolutions=await asyncio.to_thread(list, resolutions),
            simulated=self._simulated,
        )

    async def ReadConcert(
        self, request: pb.ReadConcertRequest, context: Context
    ) -> pb.ReadConcertResponse:
        if request.path and self._workspace:
            concert = await asyncio.to_thread(read_concert, self._workspace.existing(request.path))
        else:
            concert = (await self._rig.concert.book()).concert
        patches = _concert_patches(concert.root, pb.ConcertPatch(), count(1))
        return pb.ReadConcertResponse(patches=patches, warnings=concert.warnings)

    async def _apply(self, change: Change, request: Any, context: Context) -> ChangeResult:
        expected = Expectation(
            _required(request, "expected_session"), _required(request, "expected_revision")
        )
        return await self._stage.apply(change, expected, _patience(context))

    async def _press(
        self, action: controls.Action, capability: str, request: Any, context: Context
    ) -> pb.ActionResponse:
        result = await self._apply(changes.press(action, capability), request, context)
        response = pb.ActionResponse(
            action=action.name,
            experimental=action.experimental,
            sent=result.sent,
            messages_confirmed=sum(result.delivery.taken),
            note="Pressed and released. MainStage does not report the effect.",
            simulated=self._simulated,
        )
        if result.error:
            response.may_have_triggered, response.error = True, result.error
            response.note = "The press may have triggered. Check MainStage before pressing again."
        return response

    def _result_fields(self, result: ChangeResult) -> dict[str, Any]:
        return {
            "sent": result.sent,
            "observed": result.observed,
            "context_changed": result.context_changed,
            "timed_out": result.timed_out if result.error else None,
            "error": result.error,
            "simulated": self._simulated,
        }

    def _state(self, *, with_items: bool = True) -> pb.State:
        mirror, connection = self._stage.mirror, self._stage.connection
        snapshot, reason = mirror.snapshot, mirror.stale_reason
        state = pb.State(
            bridge_running=connection.helper_running,
            transport_connected=connection.connected,
            profile_seen=bool(mirror.capabilities),
            host_responsive=reason is None,
            stale=reason is not None,
            reason=reason,
            application="MainStage" if snapshot or mirror.capabilities else None,
            capabilities=mirror.capabilities,
            source=self._rig.source,
            simulated=self._simulated,
        )
        if with_items:
            state.items = snapshot.items_json if snapshot else "null"
        if snapshot:
            state.session, state.revision = snapshot.session, snapshot.revision
            state.selection.CopyFrom(pb.Selection(**snapshot.selection._asdict()))
            state.observed_at = state.responsive_at = snapshot.observed_at
        if parameter := mirror.parameter:
            why = mirror.parameter_stale_reason
            shown = pb.MappedParameter(
                **asdict(parameter),
                id=controls.PARAMETER,
                maximum=127,
                raw_unit=PARAMETER_UNIT,
                source=PARAMETER_SOURCE,
                stale=why is not None,
                reason=why,
            )
            state.mapped_parameter.CopyFrom(shown)
        return state


def _resolutions(
    book: PatchBook, names: Sequence[str], snapshot: Snapshot | None
) -> Iterator[pb.Resolution]:
    open_patches = book.open_patches(snapshot) if snapshot else None
    failures = 0
    for name in names or map(book.shortest_name, book.patches):
        try:
            patch = book.find(name, suggest=failures < MAX_FAILURES_WITH_SUGGESTIONS)
            if open_patches is not None:
                book.check_listed(patch, open_patches)
            yield pb.Resolution(name=name, patch=_patch(patch))
        except RackError as error:
            failures += 1
            yield pb.Resolution(name=name, failure=wire.failure_of(error))


def _concert_patches(
    parent: Node, inherited: pb.ConcertPatch, set_numbers: Iterator[int]
) -> Iterator[pb.ConcertPatch]:
    for node in parent.children:
        entry = pb.ConcertPatch()
        entry.CopyFrom(inherited)
        entry.skipped |= node.skipped
        if node.tempo:
            entry.tempo = node.tempo
        if node.time_signature:
            entry.time_signature = "{}/{}".format(*node.time_signature)
        if node.kind == "patch":
            entry.name, entry.has_program = node.name, node.program is not None
            yield entry
        else:
            entry.sets.append(node.name)
            entry.set_number = next(set_numbers)
            yield from _concert_patches(node, entry, set_numbers)


def _patch(patch: Patch) -> pb.Patch:
    return pb.Patch(
        name=patch.name, path=patch.path, program=patch.program, bank=patch.bank, tempo=patch.tempo
    )


def _require_sent(result: ChangeResult) -> ChangeResult:
    if not result.sent:
        message = f"MIDI may have been sent. {result.error} {NO_REPEAT}"
        raise Unavailable(message, outcome=Outcome.UNKNOWN)
    return result


def _patience(context: Context) -> float | None:
    remaining = context.time_remaining()
    return None if remaining is None else remaining - REPLY_S


def _given(request: Any, name: str) -> Any:
    return getattr(request, name) if request.HasField(name) else None


def _required(request: Any, name: str) -> Any:
    """Other services call without the gateway's checks, and a missing program is not program 0."""
    value = _given(request, name)
    if value in (None, ""):
        message = f"No MIDI was sent. `{name}` must be given."
        raise InvalidArgument(message, outcome=Outcome.NOT_SENT)
    return value


def _channel(request: Any) -> int:
    return int(request.channel) if request.HasField("channel") else 1
