"""Turns presses of the live setlist's foot switch into Next, Back, Play and Stop."""

import asyncio
from contextlib import suppress

from backline_service.errors import NotFound, RackError
from backline_show.cues.choosing import NEXT, PREVIOUS, CueRequest, position_of
from backline_show.running.show import Show
from backline_show.setlist.model import FootSwitch

WAIT_S = 1.0
UNUSED_POLL_S = 2.0
# A foot bounces, and some switches send a press twice.
BOUNCE_NS = 400_000_000


class Foot:
    def __init__(self, show: Show) -> None:
        self._show = show
        self.switch: FootSwitch | None = None
        self.fault = ""
        # Shown on the stage page, for finding out what a pedal sends.
        self.last_press = ""
        self._acted: dict[str, int] = {}

    async def run(self) -> None:
        stamp, loop = 0, asyncio.get_running_loop()
        while True:
            await self._read_switch()
            if not (switch := self.switch):
                stamp, self.fault = 0, "The foot switch's port is opening."
                await asyncio.sleep(UNUSED_POLL_S)
                continue
            asked_at = loop.time()
            try:
                stamp, press, self.fault = await self._show.player.press(switch.port, stamp, WAIT_S)
            except RackError as error:
                stamp, self.fault = 0, error.message
                await asyncio.sleep(WAIT_S)
                continue
            # If this service was held up, the moment for the press has passed.
            if press and loop.time() - asked_at < 2 * WAIT_S:
                self.last_press, action = press, switch.action_of(press)
                if action and stamp - self._acted.get(action, 0) > BOUNCE_NS:
                    self._acted[action] = stamp
                    self._show.in_background(self._act(action))

    async def _read_switch(self) -> None:
        """While the file has a mistake, the switch that it last named can still stop the sound."""
        with suppress(RackError, OSError):
            try:
                self.switch = (await self._show.open(self._show.live))[1].foot_switch
            except NotFound:
                self.switch = None

    async def _act(self, action: str) -> None:
        show = self._show
        if action == "stop":
            await show.stop()
            return
        name, setlist = await show.open(show.live)
        if action == "play":
            await show.play(name, setlist)
            return
        position = position_of(await show.records.last(name), setlist.songs)
        part = NEXT if action == "next" else PREVIOUS
        await show.cue(name, setlist, CueRequest(part=part, position=position))
