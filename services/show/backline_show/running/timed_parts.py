"""Follows the player, and cues each timed part as playback reaches it."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from datetime import datetime

from backline_service.errors import RackError
from backline_show.backends.player import Transport
from backline_show.cues.choosing import CueRequest, located, position_of
from backline_show.running.show import Show, TakeTag
from backline_show.setlist.timing import start_times

# A cue is resolved and recorded this long before its time, so that only the sending is left.
LEAD_S = 0.5
PLAYING_POLL_S = 0.1
IDLE_POLL_S = 2.0
RETRY_S = 0.3
# Answers are only ever late, so the earliest of the last few tells the time best.
CLOCK_READINGS = 8
LOST_PLAYER = "The player stopped during the song."


class Follower:
    def __init__(self, show: Show) -> None:
        self._show = show
        # None while the player does not answer.
        self.transport: Transport | None = None
        # Until the next take: the player died, and so cannot say it.
        self.loss = ""
        self._take, self._was_sounding = "", False
        self._origins: deque[float] = deque(maxlen=CLOCK_READINGS)
        # The last part of this take that has had its one chance. None before the first look.
        self._handled: int | None = None

    async def run(self) -> None:
        while True:
            # Read before asking, so that the answer is the later of the two.
            seen, started = self.transport, self._show.last_take
            wait_s = PLAYING_POLL_S if seen and seen.is_sounding else IDLE_POLL_S
            try:
                now = await self._show.player.watch(seen.revision if seen else "", wait_s)
            except RackError:
                self.transport = None
                await asyncio.sleep(RETRY_S)
                continue
            self._hear(now, started)
            if now.state == "playing":
                # A setlist that is being edited may not open. The sound goes on.
                with suppress(RackError, OSError):
                    await self._cue_what_is_due(TakeTag.model_validate_json(now.tag))

    def _hear(self, now: Transport, started: str) -> None:
        if not now.take:
            # It may have died before we heard of the take that the show started.
            if self._was_sounding or started not in ("", self._take):
                self.loss = LOST_PLAYER
        elif now.take != self._take:
            self.loss, self._take, self._handled = "", now.take, None
            self._origins.clear()
        self._origins.append(now.heard_at - now.position_s)
        self.transport, self._was_sounding = now, now.is_sounding

    async def _cue_what_is_due(self, tag: TakeTag) -> None:
        name, setlist = await self._show.open(tag.setlist)
        last, songs = await self._show.records.last(name), setlist.songs
        here = located(last.place, songs) if last else None
        if not last or not here or here[0] + 1 != tag.place.number_in(songs):
            return
        starts = {at: s for at, s in enumerate(start_times(songs[here[0]])) if s is not None}
        if not starts:
            return
        origin, now = min(self._origins), asyncio.get_running_loop().time()
        # When the last cue was made, in the song's time.
        cued_s = datetime.fromisoformat(last.time).timestamp() - time.time() + now - origin
        reached = [at for at, start_s in starts.items() if start_s - LEAD_S <= now - origin]
        # Played again from the top, a song goes back to where its timed parts begin.
        part = reached[-1] if reached else min(starts) - 1
        if part < 0 or (self._handled is not None and part <= self._handled):
            return
        self._handled, start_s = part, starts.get(part, 0)
        is_left_over = here[1] > part and cued_s < 0
        # A cue by hand, ahead of the clock or since this part began, stands.
        if is_left_over or (reached and here[1] < part and cued_s < start_s):
            order = CueRequest(part=part + 1, position=position_of(last, songs))
            self._show.in_background(self._show.cue(name, setlist, order, origin + start_s))
