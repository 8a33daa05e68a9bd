"""The follower, started by hand beside a rack's player, so that it can be late."""

import asyncio

import pytest

from backline_service.settings import RackSettings
from backline_show.backends.desk import Desk
from backline_show.backends.mainstage import MainStage
from backline_show.backends.peer import Peer
from backline_show.backends.player import Player
from backline_show.cues.caller import Caller
from backline_show.cues.record import CueRecords
from backline_show.running.show import Show
from backline_show.running.timed_parts import LOST_PLAYER, Follower
from backline_show.setlist.files import Setlists
from tests.show.stage import put_setlist
from tests.show.tracks import write_song
from tests.support.rack import running_rack
from tests.support.waiting import eventually


def show_like(rack):
    """Another show, with the same workspace and backends as the rack's own."""
    variables = rack.child("show").environ()
    settings = RackSettings(
        workspace=rack.workspace,
        backends=variables["BACKLINE_BACKENDS"],
    )
    workspace = settings.open_workspace()
    desk, mainstage, player = (Peer(name, settings) for name in ("console", "mainstage", "player"))
    records = CueRecords(workspace)
    caller = Caller(records, Desk(desk), MainStage(mainstage))
    return Show(workspace, Setlists(workspace), records, caller, Player(player))


@pytest.mark.anyio
async def test_a_player_that_dies_before_the_follower_hears_its_take_is_reported(tmp_path):
    with running_rack(tmp_path / "workspace", "--simulate", services="player,show") as rack:
        write_song(rack.workspace, "one", 60)
        put_setlist(rack, "songs:\n- {name: One, backing_track: one.wav}\n")
        rack.call("show_cue", song="One")
        show = show_like(rack)
        assert (await show.play(*await show.open(""))).transport.state == "playing"
        rack.child("player").kill()

        follower = Follower(show)
        show.in_background(follower.run())
        await asyncio.to_thread(eventually, lambda: follower.transport)
        await show.close()
        await show.player.peer.close()

    assert (follower.transport.state, follower.loss) == ("idle", LOST_PLAYER)
