"""Play and stop, and what the engine last reported. One take sounds at a time."""

import asyncio
import logging
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from backline_player.helper import Helper, Report
from backline_player.settings import PlayerSettings
from backline_service.errors import InvalidArgument, Outcome, RackError, Unavailable, quoted

log = logging.getLogger(__name__)

ENGINE = "backline_player.engine"
SUBJECT = "The audio device"


@dataclass(frozen=True)
class Feed:
    path: Path
    # Counted from 1.
    outputs: Sequence[int]
    # The audience must not hear it.
    private: bool = False


@dataclass(frozen=True)
class Order:
    tag: str
    device: str
    outputs: int
    feeds: Sequence[Feed]


@dataclass(frozen=True)
class State:
    state: str = "idle"
    take: str = ""
    tag: str = ""
    duration_s: float = 0
    dropouts: int = 0
    fault: str = ""
    device: str = ""
    origin: float = field(default=0, compare=False)
    played_s: float = field(default=0, compare=False)

    @property
    def is_sounding(self) -> bool:
        return self.state in ("playing", "fading")

    @property
    def position_s(self) -> float:
        return (
            min(time.monotonic() - self.origin, self.duration_s)
            if self.is_sounding
            else self.played_s
        )


@dataclass
class _Opened:
    helper: Helper
    # The device's name and the number of outputs, as they were asked for.
    asked: tuple[str, int]
    device: Report
    remixes: bool
    following: asyncio.Task[None] | None = None
    answer: asyncio.Future[Report] | None = None


class Transport:
    def __init__(self, settings: PlayerSettings) -> None:
        recording = settings.player_recording
        self.simulated = settings.simulated
        self._options = {
            "simulated": settings.simulated,
            "api": settings.player_audio_api,
            "recording": str(recording) if recording else None,
        }
        self.now, self.revision = State(), secrets.token_hex(4)
        self._changed = asyncio.Event()
        self._turn = asyncio.Lock()
        self._opened: _Opened | None = None
        self._lost: Helper | None = None
        self._starting = {"take": "", "tag": ""}

    async def play(self, order: Order) -> bool:
        """False if a take was sounding already, which then goes on."""
        async with self._turn:
            if self.now.is_sounding:
                return False
            opened = await self._open(order)
            self._starting = {"take": secrets.token_hex(6), "tag": order.tag}
            feeds = [(str(feed.path), list(feed.outputs)) for feed in order.feeds]
            answer = await _ask(opened, take=self._starting["take"], feeds=feeds)
            if "refused" in answer:
                raise RackError(answer["refused"], code=answer["code"], outcome=Outcome.REFUSED)
            log.info(
                "take %s started: %s", self.now.take, ", ".join(f.path.name for f in order.feeds)
            )
            return True

    async def prepare(self, order: Order) -> None:
        async with self._turn:
            if not self.now.is_sounding:
                await self._open(order)

    async def stop(self, fade_s: float) -> None:
        async with self._turn:
            if self._opened and self.now.is_sounding:
                with suppress(Unavailable):
                    await _ask(self._opened, fade_s=fade_s)
            # A cut is over before the answer, so that the next song can start at once.
            if not fade_s and self.now.is_sounding:
                await self.change_from(self.revision, 1)

    async def change_from(self, revision: str, wait_s: float) -> None:
        if revision == self.revision:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), wait_s)

    async def devices(self) -> list[Report]:
        """By a new process, since PortAudio lists devices only when it starts."""
        helper, report = await Helper.start(ENGINE, SUBJECT, **self._options)
        await helper.close()
        devices: list[Report] = report["devices"]
        # ALSA leaves out a device that is in use.
        if self._opened and all(each["name"] != self.now.device for each in devices):
            devices.append(self._opened.device)
        return devices

    async def close(self) -> None:
        opened, self._opened = self._opened, None
        if opened and opened.following:
            opened.following.cancel()
            await opened.helper.close()

    async def _open(self, order: Order) -> _Opened:
        try:
            if not self._opened or self._opened.asked != (order.device, order.outputs):
                await self.close()
                # While it lives, the process of a lost device may still hold the driver.
                if self._lost:
                    await self._lost.close()
                helper, report = await Helper.start(
                    ENGINE, SUBJECT, **self._options, device=order.device, outputs=order.outputs
                )
                self._opened = _Opened(helper, (order.device, order.outputs), **report)
                self._opened.following = asyncio.create_task(self._follow(self._opened))
            self._check_privacy(order, self._opened)
        except RackError as error:
            device = self._opened.device["name"] if self._opened else ""
            self._become(replace(self.now, fault=error.message, device=device))
            raise
        self._become(replace(self.now, fault="", device=self._opened.device["name"]))
        return self._opened

    def _check_privacy(self, order: Order, opened: _Opened) -> None:
        if self.simulated or not any(feed.private for feed in order.feeds):
            return
        if not order.device or opened.remixes:
            raise InvalidArgument(
                f"{quoted(opened.device['name'])} is only the system's choice or mixer, so the "
                "click could reach the audience. Name the interface in the setlist's `outputs`.",
                outcome=Outcome.NOT_SENT,
            )

    async def _follow(self, opened: _Opened) -> None:
        try:
            while True:
                report = await opened.helper.report()
                answer = report.pop("answer", None)
                is_new = report.get("take") == self._starting["take"] != self.now.take
                if is_new or (report and self.now.is_sounding):
                    tag = self._starting["tag"] if is_new else self.now.tag
                    self._become(State(**report, tag=tag, device=self.now.device))
                if answer is not None and opened.answer and not opened.answer.done():
                    opened.answer.set_result(answer)
        except Unavailable as loss:
            log.warning("%s", loss.message)
            self._opened, self._lost = None, opened.helper
            state = "failed" if self.now.is_sounding else self.now.state
            self._become(replace(self.now, state=state, fault=loss.message, device=""))
            if opened.answer and not opened.answer.done():
                opened.answer.set_exception(Unavailable(loss.message, outcome=Outcome.UNKNOWN))
            await opened.helper.close()

    def _become(self, state: State) -> None:
        is_news, self.now = state != self.now, state
        if is_news:
            self.revision = secrets.token_hex(4)
            self._changed.set()
            self._changed = asyncio.Event()


async def _ask(opened: _Opened, **order: object) -> Report:
    opened.answer = asyncio.get_running_loop().create_future()
    opened.helper.tell(**order)
    return await opened.answer
