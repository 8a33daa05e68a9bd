"""The MainStage backend."""

from collections.abc import Sequence

from backline.mainstage.v1 import mainstage_pb2 as pb
from backline_service import wire
from backline_service.errors import RackError, Unavailable
from backline_show.backends.peer import Peer

# The backend's own deadline.
SELECT_S = 35

_SERVICE = "/backline.mainstage.v1.MainstageService/"


class MainStage:
    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.simulated = False

    async def unresolved(self, patches: Sequence[str]) -> dict[str, RackError]:
        """Those that cannot be selected, and why. It sends no MIDI."""
        request = pb.ResolvePatchesRequest(names=patches)
        response = await self.peer.read(
            _SERVICE + "ResolvePatches", request, pb.ResolvePatchesResponse
        )
        self.simulated = response.simulated
        failed = [each for each in response.resolutions if each.HasField("failure")]
        return {each.name: wire.error_of(each.failure) for each in failed}

    async def select(self, patch: str) -> str | None:
        """None if MainStage then reported the patch, and otherwise why it was only sent."""
        response = await self.peer.link.call(
            _SERVICE + "MainstageSelectPatch",
            pb.MainstageSelectPatchRequest(name=patch),
            pb.MainstageSelectPatchResponse,
            SELECT_S,
            write=True,
        )
        self.simulated = response.simulated
        return None if response.observed else response.error or "MainStage did not report it."

    async def selected(self) -> str | None:
        """Asks now. None if a set or the concert is selected, and no patch."""
        request = pb.MainstageRefreshRequest()
        state = await self.peer.read(_SERVICE + "MainstageRefresh", request, pb.State)
        self.simulated = state.simulated
        if not state.host_responsive:
            raise Unavailable(state.reason)
        return (state.selection.patch or None) if state.selection.patch_index >= 0 else None
