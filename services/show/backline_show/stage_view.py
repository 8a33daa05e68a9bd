"""What show_status and show_play say of the show as it stands."""

import asyncio
import hashlib
from dataclasses import asdict

from backline.show.v1 import show_pb2 as pb
from backline_show import messages
from backline_show.backends.player import Transport
from backline_show.cues.choosing import located, position_of
from backline_show.running.devices import Devices
from backline_show.running.foot_switch import Foot
from backline_show.running.show import NO_CLICK_OUTPUTS, Show, TakeTag
from backline_show.running.timed_parts import Follower
from backline_show.setlist.model import Setlist
from backline_show.setlist.timing import start_times

WAIT_S = 1.0
POLL_S = 0.08


class StageView:
    def __init__(self, show: Show, follower: Follower, foot: Foot, devices: Devices) -> None:
        self._show, self._follower, self._foot, self._devices = show, follower, foot, devices

    async def change_from(self, revision: str, setlist: str) -> pb.ShowStatusResponse:
        until = asyncio.get_running_loop().time() + WAIT_S
        while (now := await self._now(setlist)).revision == revision:
            if asyncio.get_running_loop().time() > until:
                break
            await asyncio.sleep(POLL_S)
        return now

    async def _now(self, given: str) -> pb.ShowStatusResponse:
        devices = await self._devices.states()
        name, setlist = await self._show.open(given or self._show.live)
        last = await self._show.records.last(name)
        faults = [*await self._show.faults(name), self._show.play_fault, self._follower.loss]
        now = pb.ShowStatusResponse(
            setlist=name,
            position=position_of(last, setlist.songs),
            songs=len(setlist.songs),
            faults=filter(None, faults),
            devices=[pb.DeviceState(**asdict(device)) for device in devices],
        )
        _add_place(now, setlist, located(last.place, setlist.songs) if last else None)
        if switch := self._foot.switch:
            heard = f"Last heard: {self._foot.last_press}" if self._foot.last_press else switch.port
            fault = self._foot.fault
            now.devices.add(name="Foot switch", ok=not fault, detail=fault or heard)
        transport = self._follower.transport
        mark = (
            now.SerializeToString(deterministic=True)
            + (transport.revision if transport else "").encode()
        )
        now.revision = hashlib.sha256(mark).hexdigest()[:12]
        if transport:
            now.playback.CopyFrom(playback(transport))
        return now


def playback(transport: Transport) -> pb.Playback:
    shown = pb.Playback(
        state=transport.state,
        device=transport.device or None,
        fault=transport.fault or None,
        simulated=transport.simulated,
    )
    if transport.take:
        since_s = asyncio.get_running_loop().time() - transport.heard_at
        elapsed_s = transport.position_s + (since_s if transport.is_sounding else 0)
        shown.take, shown.dropouts = transport.take, transport.dropouts
        shown.song = TakeTag.model_validate_json(transport.tag).place.song
        shown.elapsed_s = round(min(max(elapsed_s, 0), transport.duration_s), 3)
        shown.left_s = round(transport.duration_s - shown.elapsed_s, 3)
    return shown


def _add_place(now: pb.ShowStatusResponse, setlist: Setlist, here: tuple[int, int] | None) -> None:
    songs, (index, part) = setlist.songs, here or (-1, 0)
    if index + 1 < len(songs) and (here or not now.position):
        now.next_song = songs[index + 1].name
    if not here:
        return
    song = songs[index]
    now.song.CopyFrom(messages.song(index + 1, song, with_moves=False))
    if song.click and not setlist.outputs.click:
        now.faults.append(NO_CLICK_OUTPUTS)
    if shown := messages.part(song, part):
        now.part.CopyFrom(shown)
        now.part_number, now.parts = part + 1, song.positions
        # A change of key or tempo holds for the parts after it.
        for earlier in (song.parts or ())[: part + 1]:
            now.part.MergeFrom(pb.Part(key=earlier.key, tempo=earlier.tempo))
    if part + 1 < song.positions:
        now.next_part = song.part_name(part + 1)
        if (start_s := start_times(song)[part + 1]) is not None:
            now.next_part_at_s = start_s
