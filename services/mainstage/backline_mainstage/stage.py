"""Talks to MainStage: one caller at a time, under one deadline, sending each change once."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from backline_mainstage import msp2
from backline_mainstage.changes import Change, Expectation
from backline_mainstage.midi.bridge import Launch, SendResult
from backline_mainstage.midi.connection import Connection
from backline_mainstage.mirror import Mirror, PendingRefresh
from backline_mainstage.reports import Snapshot
from backline_service.errors import Outcome, RackError, Timeout, Unavailable

POLL_S = 0.05
FIRST_ANSWER_S = 5.0
# A profile that answers every waiting request does so without a pause this long.
QUIET_S = 0.03


@dataclass
class ChangeResult:
    """What became of a change that was at least attempted."""

    delivery: SendResult
    observed: bool = False
    context_changed: bool = False
    timed_out: bool = False
    error: str | None = None
    before: Snapshot | None = None

    @property
    def sent(self) -> bool:
        return self.delivery.error is None


class Stage:
    def __init__(self, prepare: Callable[[], Awaitable[Launch]], timeout_s: float) -> None:
        self.mirror = Mirror()
        self.connection = Connection(prepare, self._hear, self._lose)
        # Why the latest refresh failed, if it did.
        self.silence: RackError | None = None
        self._timeout_s = timeout_s
        self._lock = asyncio.Lock()
        self._news = asyncio.Event()
        self._request_prefix, self._request_numbers = secrets.token_hex(4), count(1)
        self._owed_release: bytes | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._starting = self._spawn(self._reconnect())

    async def started(self) -> None:
        """Give the first connection a moment, so that the first call finds a session."""
        if not self._starting.done():
            await asyncio.wait([self._starting], timeout=FIRST_ANSWER_S)

    async def first_attempt(self) -> None:
        """Wait until the first connection has answered or failed."""
        await asyncio.wait([self._starting])

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        async with self._lock:
            await self.connection.close()

    async def refresh(self) -> None:
        async def refresh_in_turn() -> None:
            async with self._turn() as deadline:
                await self._refresh(deadline)

        await self.started()
        # Shielded, so that a caller who leaves does not put a second request in flight.
        await asyncio.shield(self._spawn(refresh_in_turn()))

    async def reconnect(self) -> None:
        await asyncio.shield(self._spawn(self._reconnect()))

    async def apply(
        self,
        change: Change,
        expected: Expectation,
        patience_s: float | None = None,
        send_at: float = 0,
    ) -> ChangeResult:
        """If this raises, no MIDI was sent. `patience_s` is how long the caller will wait, and
        `send_at` is the earliest moment, on the event loop's clock."""
        give_up_at = None if patience_s is None else _now() + patience_s
        await self.started()
        try:
            async with self._turn(give_up_at) as deadline:
                answer = await self._refresh(deadline)
                if (early_s := send_at - _now()) > 0:
                    await asyncio.sleep(early_s)
                    deadline += early_s
                # The player may have changed patch right behind that answer.
                await self._wait(lambda: not self.mirror.is_receiving, deadline)
                before = self.mirror.snapshot or answer
                if self.mirror.is_receiving:
                    raise Timeout("MainStage was still reporting another selection.")
                try:
                    expected.check(before)
                except RackError:
                    self.mirror.doubt("A change was refused for an old session or revision.")
                    raise
                change.check(before)
                return await self._send(change, before, deadline)
        except RackError as error:
            outcome = error.outcome if error.outcome == Outcome.REFUSED else Outcome.NOT_SENT
            message = f"No MIDI was sent. {error}"
            raise RackError(
                message, code=error.code, outcome=outcome, nearest=error.nearest
            ) from None

    async def _send(self, change: Change, before: Snapshot, deadline: float) -> ChangeResult:
        earlier = self.mirror.parameter
        self.mirror.doubt("MIDI was sent since the last report. Call mainstage_refresh.")
        delivery = await self.connection.bridge.send(change.messages, to_the_end=change.is_press)
        result = ChangeResult(
            delivery, timed_out=delivery.timed_out, error=delivery.error, before=before
        )
        # A helper that dies just after the press never reports it, so the press need not be known.
        if change.is_press and delivery.taken[1:] != [True]:
            self._owed_release = change.messages[-1]
        if not result.sent or change.is_shown is None:
            return result
        is_shown = change.is_shown

        def settles(snapshot: Snapshot) -> bool:
            parameter = self.mirror.parameter
            result.context_changed = change.left_context(before, snapshot)
            result.observed = not result.context_changed and is_shown(
                snapshot, None if parameter is earlier else parameter
            )
            return result.observed or result.context_changed

        try:
            await self._watch(settles, before, deadline, announced=not is_shown(before, None))
        except RackError as error:
            result.timed_out, result.error = isinstance(error, Timeout), error.message
        if result.context_changed:
            result.error = "The concert, selection or session changed while waiting."
        if result.error:
            self.mirror.doubt(result.error)
        return result

    async def _watch(
        self,
        settles: Callable[[Snapshot], bool],
        before: Snapshot,
        deadline: float,
        *,
        announced: bool,
    ) -> None:
        """Read reports until one settles the matter. Only reads are repeated.

        The profile announces a new selection unasked, which saves a refresh.
        """
        latest, trouble = before, ""

        def is_announced() -> bool:
            return self.mirror.snapshot is not latest or not self.connection.connected

        while True:
            if announced:
                await self._wait(is_announced, min(deadline, _now() + POLL_S))
                await self._wait(lambda: not self.mirror.is_receiving, deadline)
                if self.mirror.snapshot and self.mirror.snapshot is not latest:
                    latest = self.mirror.snapshot
                    if settles(latest):
                        return
            announced = True
            try:
                if _now() + POLL_S > deadline:
                    break
                latest, trouble = await self._refresh(deadline), ""
            except RackError as error:
                if not self.connection.connected:
                    raise
                trouble = f" {error}"
            else:
                if settles(latest):
                    return
        raise Timeout(
            f"MainStage did not report the change in time; it last had {latest.selection.patch!r} "
            f"selected.{trouble} The change may still happen: refresh before sending it again."
        )

    async def _reconnect(self) -> None:
        async with self._lock:
            self.mirror.disconnect(Unavailable("The MIDI ports are opening."))
            await self.connection.open()
            await self._release_what_is_held()
            await self._refresh(_now() + self._timeout_s)

    async def _release_what_is_held(self) -> None:
        if self._owed_release:
            delivery = await self.connection.bridge.send([self._owed_release])
            if delivery.error is None:
                self._owed_release = None

    @asynccontextmanager
    async def _turn(self, give_up_at: float | None = None) -> AsyncIterator[float]:
        """Hold the lock and yield the deadline, which includes the wait for it."""
        deadline = min(_now() + self._timeout_s, give_up_at or float("inf"))
        try:
            async with asyncio.timeout_at(deadline):
                await self._lock.acquire()
        except TimeoutError:
            raise Timeout("Another MainStage call held the buses too long. Try again.") from None
        try:
            # Until buses have been found once, there is no session that a new try could break.
            if self.connection.pinned is None:
                await self.connection.open()
            yield deadline
        finally:
            self._lock.release()

    async def _refresh(self, deadline: float) -> Snapshot:
        bridge = self.connection.bridge
        request = self.mirror.ask(f"{self._request_prefix}_{next(self._request_numbers)}")
        try:
            bridge.post(msp2.encode("refresh", request.id))
            while await self._is_left_behind(request, deadline):
                bridge.post(msp2.encode("refresh", request.id))
            was_cut_off = self.mirror.is_receiving
        finally:
            self.mirror.stop_asking()
        if isinstance(request.answer, Snapshot):
            self.silence = None
            return request.answer
        self.silence = request.answer or _no_answer(request.suspect, was_cut_off)
        self.mirror.doubt(self.silence.message)
        raise self.silence

    async def _is_left_behind(self, request: PendingRefresh, deadline: float) -> bool:
        """Waits for the answer, and is true if an older request was answered in its place.

        The MainStage MCP project's profile answers only the oldest waiting request each time that
        it is asked. Once it is behind, only asking again brings this request's turn.
        """
        await self._wait(lambda: request.answer is not None or request.overtaken, deadline)
        while request.answer is None and _now() < deadline:
            self._news.clear()
            await self._wait(self._news.is_set, min(deadline, _now() + QUIET_S))
            if request.overtaken and not self._news.is_set():
                request.overtaken = False
                return True
        return False

    async def _wait(self, is_over: Callable[[], bool], deadline: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                while not is_over():
                    self._news.clear()
                    await self._news.wait()

    def _hear(self, heard: msp2.Received) -> None:
        self.mirror.hear(heard)
        self._news.set()

    def _lose(self, why: Unavailable) -> None:
        self.mirror.disconnect(why)
        self._news.set()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def forget(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            # The state says why. Any other exception is a bug, which asyncio then logs.
            with suppress(RackError, asyncio.CancelledError):
                task.result()

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(forget)
        return task


def _no_answer(suspect: str | None, was_cut_off: bool) -> Timeout:
    if suspect:
        return Timeout(f"No whole answer came from MainStage. {suspect}")
    if was_cut_off:
        return Timeout(
            "MainStage's answer did not end in time. Raise BACKLINE_MAINSTAGE_TIMEOUT_S."
        )
    return Timeout(
        "MainStage did not answer in time. Check that it runs with a concert open, then call "
        "mainstage_reconnect. If only a small concert answers, MainStage is dropping long replies. "
        "If it has the MainStage MCP project's profile, replace that: `backline mainstage install`."
    )


def _now() -> float:
    return asyncio.get_running_loop().time()
