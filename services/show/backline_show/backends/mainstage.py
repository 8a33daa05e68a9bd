"""The MainStage backend."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from backline.mainstage.v1 import mainstage_pb2 as pb
from backline_service import wire
from backline_service.errors import RackError, Unavailable
from backline_show.backends.peer import Peer

# The backend's own deadline.
SELECT_S = 35

_SERVICE = "/backline.mainstage.v1.MainstageService/"


@dataclass(frozen=True)
class ConcertPatch:
    name: str
    sets: Sequence[str] = ()
    # Tells sets of one name apart. 0 outside any set.
    set_number: int = 0
    has_program: bool = False
    skipped: bool = False
    tempo: float | None = None
    time_signature: str | None = None

    @property
    def path(self) -> str:
        return f"{'/'.join(self.sets)}/{self.name}"


class MainStage:
    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.simulated = False
        # The patch that the last selection replaced, if that is known.
        self.previous: str | None = None

    async def unresolved(self, patches: Sequence[str]) -> dict[str, RackError]:
        """Those that cannot be selected, and why. It sends no MIDI."""
        request = pb.ResolvePatchesRequest(names=patches)
        response = await self.peer.read(
            _SERVICE + "ResolvePatches", request, pb.ResolvePatchesResponse
        )
        self.simulated = response.simulated
        failed = [each for each in response.resolutions if each.HasField("failure")]
        return {each.name: wire.error_of(each.failure) for each in failed}

    async def select(self, patch: str, send_at: float = 0) -> str | None:
        """None if MainStage then reported the patch, and otherwise why it was only sent.

        It leaves no earlier than `send_at`, on the event loop's clock.
        """
        after_s = max(0, send_at - asyncio.get_running_loop().time())
        response = await self.peer.link.call(
            _SERVICE + "MainstageSelectPatch",
            pb.MainstageSelectPatchRequest(name=patch, after_s=after_s),
            pb.MainstageSelectPatchResponse,
            SELECT_S,
            write=True,
        )
        self.simulated, self.previous = response.simulated, response.previous or None
        return None if response.observed else response.error or "MainStage did not report it."

    async def concert(self, path: str) -> tuple[list[ConcertPatch], list[str]]:
        """Its patches, and the reader's warnings. With no path, the service's own concert."""
        request = pb.ReadConcertRequest(path=path)
        response = await self.peer.read(_SERVICE + "ReadConcert", request, pb.ReadConcertResponse)
        patches = [ConcertPatch(**{"name": "", **wire.given(each)}) for each in response.patches]
        return patches, list(response.warnings)

    async def selected(self) -> str | None:
        """Asks now. None if a set or the concert is selected, and no patch."""
        request = pb.MainstageRefreshRequest()
        state = await self.peer.read(_SERVICE + "MainstageRefresh", request, pb.State)
        self.simulated = state.simulated
        if not state.host_responsive:
            raise Unavailable(state.reason)
        return (state.selection.patch or None) if state.selection.patch_index >= 0 else None
