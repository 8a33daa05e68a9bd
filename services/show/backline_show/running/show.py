"""The four things that run a show, whoever asks: an agent, the page, the foot or the clock."""

import asyncio
import logging
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from pydantic import BaseModel

from backline_service.errors import Conflict, Outcome, RackError, quoted
from backline_service.workspace import Workspace, fold_name, write_atomically
from backline_show.backends.player import Player, Transport
from backline_show.checks.resolving import Problem
from backline_show.cues.caller import Caller, CueResult
from backline_show.cues.choosing import CueRequest, located, position_of
from backline_show.cues.record import OBSERVED, CueRecords, Step
from backline_show.setlist.files import Setlists
from backline_show.setlist.model import Outputs, Setlist, Song
from backline_show.setlist.place import Place

log = logging.getLogger(__name__)

DEFAULT_FADE_S = 1.0
NO_CLICK_OUTPUTS = (
    "The click is not played, because the setlist's `outputs` gives it none of its own."
)
_OUTCOMES = {
    "sent": "was sent, and has not been reported back",
    Outcome.REFUSED: "was refused",
    Outcome.NOT_SENT: "was not sent",
    Outcome.UNKNOWN: "may not have arrived",
}


class TakeTag(BaseModel):
    """What the player is playing. The player keeps it, so it outlives this service."""

    setlist: str
    place: Place


@dataclass
class Played:
    transport: Transport
    warnings: list[str] = field(default_factory=list)


class Show:
    def __init__(
        self,
        workspace: Workspace,
        setlists: Setlists,
        records: CueRecords,
        caller: Caller,
        player: Player,
    ) -> None:
        self.records, self.player = records, player
        self._setlists, self._caller = setlists, caller
        self._live_path = workspace.state("show") / "live-setlist"
        # The setlist that was last cued or rewound, which the page and the foot switch run.
        self.live = self._live_path.read_text("utf-8") if self._live_path.is_file() else ""
        # The one that the last cue took the stage from, and to which a restore gives it back.
        self._displaced: str | None = None
        # What went wrong with the latest cue of a setlist, in words for the stage.
        self._faults: dict[str, tuple[int, list[str]]] = {}
        self._turns = count(1)
        # Why Play did nothing, until the next cue, play or stop.
        self.play_fault = ""
        self.last_take = ""
        self._tasks: set[asyncio.Task[Any]] = set()

    async def open(self, given: str) -> tuple[str, Setlist]:
        return await asyncio.to_thread(self._setlists.open, given)

    async def cue(
        self, name: str, setlist: Setlist, order: CueRequest, send_at: float = 0
    ) -> CueResult:
        turn = next(self._turns)
        if not order.preview:
            # From here on the record may show steps that are only on their way.
            self._faults.setdefault(fold_name(name), (0, await self.faults(name)))
        result = await self._caller.cue(
            name, setlist.songs, order, baseline=setlist.baseline, send_at=send_at
        )
        # A repeat, or a call that meant nothing, has touched no device.
        if order.preview or (result.error and not (result.steps or result.problems)):
            return result
        self._note(name, turn, _faults_of(result, setlist.songs))
        if not order.restore:
            self._displaced = await self._go_live(name)
        elif name == self.live and self._displaced is not None:
            await self._go_live(self._displaced)
        if result.number and self.player.peer.in_rack:
            self.in_background(self._prepare(setlist.songs[result.number - 1], setlist.outputs))
        return result

    async def rewind(self, name: str) -> None:
        await self._caller.rewind(name)
        self._note(name, next(self._turns), [])
        await self._go_live(name)

    async def play(self, name: str, setlist: Setlist, position: int | None = None) -> Played:
        self.play_fault = ""
        try:
            return await self._play(name, setlist, position)
        except RackError as error:
            self.play_fault = error.message
            raise

    async def stop(self, fade_s: float = DEFAULT_FADE_S) -> Transport:
        self.play_fault = ""
        return await self.player.stop(fade_s)

    async def playback_problems(self, setlist: Setlist) -> list[Problem]:
        """Whether the device opens with the setlist's outputs. Files are checked elsewhere."""
        songs = [song for song in setlist.songs if _is_playable(song, setlist.outputs)]
        if not songs or not self.player.peer.in_rack:
            return []
        try:
            await self.player.prepare(
                max(songs, key=lambda song: bool(song.click)), setlist.outputs
            )
        except RackError as error:
            return [] if error.code == "not_found" else [Problem("outputs", error)]
        return []

    async def faults(self, name: str) -> list[str]:
        """After a restart, those that the last cue's record shows."""
        last = await self.records.last(name)
        if noted := self._faults.get(fold_name(name)):
            return noted[1]
        if last and last.lost:
            return ["The position was lost. Have the song cued by name."]
        return _step_faults(last.steps) if last else []

    def in_background(self, work: Coroutine[Any, Any, Any]) -> None:
        """For what nobody waits on. Its failure shows in the faults or the player's state."""

        def forget(task: asyncio.Task[Any]) -> None:
            self._tasks.discard(task)
            try:
                task.result()
            except RackError as error:
                log.info("%s", error.message)
            except asyncio.CancelledError:
                pass

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(forget)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _play(self, name: str, setlist: Setlist, position: int | None) -> Played:
        last, songs = await self.records.last(name), setlist.songs
        if position not in (None, now := position_of(last, songs)):
            raise _not_played(f"The position is {now}, and not {position}, so nothing was played.")
        if not (here := last and located(last.place, songs)):
            raise _not_played("No song is cued. Cue one first.")
        song = songs[here[0]]
        if not _is_playable(song, setlist.outputs):
            lacks = f"{quoted(song.name)} has no backing track."
            raise _not_played(f"{lacks} {NO_CLICK_OUTPUTS}" if song.click else lacks)
        tag = TakeTag(setlist=name, place=Place.of(here[0] + 1, songs))
        started, transport = await self.player.play(song, setlist.outputs, tag.model_dump_json())
        if started:
            self.last_take = transport.take
            return Played(
                transport, [NO_CLICK_OUTPUTS] if song.click and not setlist.outputs.click else []
            )
        sounding = TakeTag.model_validate_json(transport.tag)
        is_same = sounding.setlist == name and sounding.place.number_in(songs) == here[0] + 1
        if is_same and transport.state == "playing":
            return Played(transport, [f"{quoted(song.name)} was playing already, and goes on."])
        advice = "Stop it first." if transport.state == "playing" else "Play when it has ended."
        raise _not_played(f"{quoted(sounding.place.song)} is still {transport.state}. {advice}")

    async def _prepare(self, song: Song, outputs: Outputs) -> None:
        if _is_playable(song, outputs):
            await self.player.prepare(song, outputs)

    def _note(self, name: str, turn: int, faults: list[str]) -> None:
        """A fade may end long after a later cue has."""
        self.play_fault = ""
        if turn > self._faults.get(fold_name(name), (0, []))[0]:
            self._faults[fold_name(name)] = turn, faults

    async def _go_live(self, name: str) -> str | None:
        """Gives the setlist that was live, if it was another."""
        earlier, self.live, self._displaced = self.live, name, None
        if name == earlier:
            return None
        with suppress(OSError):
            await asyncio.to_thread(write_atomically, self._live_path, name.encode())
        return earlier


def _is_playable(song: Song, outputs: Outputs) -> bool:
    return bool(song.backing_track or (song.click and outputs.click))


def _not_played(message: str) -> Conflict:
    return Conflict(message, outcome=Outcome.NOT_SENT)


def _faults_of(result: CueResult, songs: Sequence[Song]) -> list[str]:
    if result.problems and result.number:
        label = quoted(songs[result.number - 1].label(result.part))
        return [f"{label} was not cued. {each.error.message}" for each in result.problems]
    return _step_faults(result.steps)


def _step_faults(steps: Sequence[Step]) -> list[str]:
    """Steps that went wrong in one way share a sentence."""
    alike: dict[tuple[str, str], list[str]] = {}
    for step in steps:
        if step.outcome != OBSERVED and step.code != "superseded":
            strip = " to ".join(filter(None, (step.name or step.strip, step.to_name or step.to)))
            subject = f"the patch {step.patch}" if step.patch else strip
            why = "The desk asks for confirmation." if step.awaits_confirmation else step.message
            alike.setdefault((_OUTCOMES[step.outcome], why or ""), []).append(subject)
    return [
        f"The change to {', '.join(subjects)} {what}. {why}".strip()
        for (what, why), subjects in alike.items()
    ]
