"""Long work that outlives its call, with records that outlive the process."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, MutableSequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from google.protobuf.message import Message

from backline.rack.v1.backend_pb2 import WatchJobResponse
from backline.rack.v1.results_pb2 import Failure, Job
from backline_service.errors import LimitExceeded, NotFound, Outcome
from backline_service.job_records import JobRecords
from backline_service.wire import failure_in, failure_of

log = logging.getLogger(__name__)

MAX_UNFINISHED = 32
MAX_RECORDS = 200
UNFINISHED_STATES = ("queued", "running")
STOP_WAIT_S = 5

# Takes the fraction done and what is happening. It may be called from any thread, and raises
# CancelledError once the job is cancelled, which is how work in a thread comes to a stop.
Progress = Callable[[float, str], None]
Work = Callable[[Progress], Awaitable[Message]]

current_tool: ContextVar[str] = ContextVar("current_tool")
current_request: ContextVar[Message | None] = ContextVar("current_request", default=None)

# By preference, the arguments that say what a job is about.
_SUBJECT_FIELDS = ("file", "files", "song", "name", "outputs", "project")

_CANCELLED = Failure(code="cancelled", message="The job was cancelled.", outcome=Outcome.UNKNOWN)
_INTERRUPTED = Failure(
    code="interrupted",
    message="The job was cut off when its backend stopped. Start it again.",
    outcome=Outcome.UNKNOWN,
)


@dataclass
class _Entry:
    record: WatchJobResponse
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[Message] | None = None
    stop_reason: Failure | None = None

    @property
    def unfinished(self) -> bool:
        return self.record.job.state in UNFINISHED_STATES

    def announce(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()


class Jobs:
    def __init__(self, folder: Path, slots: int) -> None:
        self._records = JobRecords(folder)
        self._slots = asyncio.Semaphore(slots)
        stored = sorted(self._records.load(), key=lambda record: record.job.created_at)
        self._entries = {record.job.id: _Entry(record) for record in stored}
        for entry in self._entries.values():
            if entry.unfinished:
                self._fail(entry, _INTERRUPTED, "interrupted")

    def start(self, work: Work) -> Job:
        """Queue `work` for the tool that is being called. It returns that tool's response."""
        if sum(entry.unfinished for entry in self._entries.values()) >= MAX_UNFINISHED:
            raise LimitExceeded(
                f"{MAX_UNFINISHED} jobs are already waiting or running, which is the limit. "
                "Wait for one or cancel one with rack_job."
            )
        tool = current_tool.get()
        # The id starts with the tool's name so that any gateway can tell whose job it is.
        job_id = f"{tool}-{secrets.token_hex(4)}"
        job = Job(id=job_id, tool=tool, state="queued", created_at=_now())
        job.subject = _subject_of(current_request.get())
        entry = _Entry(WatchJobResponse(job=job))
        self._save(entry)
        self._entries[job_id] = entry
        entry.task = asyncio.create_task(self._run(entry, work))
        entry.task.add_done_callback(lambda task: self._settle(entry, task))
        self._forget_oldest()
        return job

    def newest_first(self) -> list[Job]:
        return [entry.record.job for entry in reversed(self._entries.values())]

    async def watch(self, job_id: str) -> AsyncIterator[WatchJobResponse]:
        entry = self._find(job_id)
        while entry.unfinished:
            changed = entry.changed
            yield WatchJobResponse(job=entry.record.job)
            await changed.wait()
        yield entry.record

    async def cancel(self, job_id: str) -> Job:
        entry = self._find(job_id)
        await self._stop([entry], _CANCELLED)
        return entry.record.job

    async def close(self) -> None:
        await self._stop(list(self._entries.values()), _INTERRUPTED)

    async def _stop(self, entries: list[_Entry], reason: Failure) -> None:
        tasks = []
        for entry in entries:
            if entry.task is None:
                continue
            tasks.append(entry.task)
            # A second cancel would cut the work's own clean-up short.
            if entry.stop_reason is None:
                entry.stop_reason = reason
                entry.task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=STOP_WAIT_S)

    async def _run(self, entry: _Entry, work: Work) -> Message:
        loop = asyncio.get_running_loop()

        def record_progress(fraction: float, message: str) -> None:
            if entry.unfinished:
                job = entry.record.job
                job.progress = max(job.progress, min(round(fraction, 3), 1.0))
                job.message = message
                entry.announce()

        def progress(fraction: float, message: str) -> None:
            if entry.stop_reason is not None:
                raise asyncio.CancelledError
            loop.call_soon_threadsafe(record_progress, fraction, message)

        async with self._slots:
            entry.record.job.state = "running"
            entry.announce()
            return await work(progress)

    def _settle(self, entry: _Entry, task: asyncio.Task[Message]) -> None:
        entry.task = None
        try:
            response = task.result()
            entry.record.result = response.SerializeToString()
        except asyncio.CancelledError:
            reason = entry.stop_reason or _INTERRUPTED
            self._fail(entry, reason, reason.code)
        except Exception as error:
            self._fail(entry, failure_of(error), "failed")
        else:
            if failure := failure_in(response):
                self._fail(entry, failure, "failed")
            else:
                entry.record.job.progress = 1.0
                self._end(entry, "done", "")

    def _fail(self, entry: _Entry, failure: Failure, state: str) -> None:
        entry.record.failure.CopyFrom(failure)
        self._end(entry, state, failure.message)

    def _end(self, entry: _Entry, state: str, message: str) -> None:
        job = entry.record.job
        job.state, job.message, job.ended_at = state, message, _now()
        log.info("job %s %s", job.id, state)
        self._save(entry)
        entry.announce()

    def _save(self, entry: _Entry) -> None:
        """A job goes on without its record, which matters only after a restart."""
        try:
            self._records.save(entry.record)
        except OSError as error:
            log.warning("the record of job %s could not be saved: %s", entry.record.job.id, error)

    def _find(self, job_id: str) -> _Entry:
        if job_id not in self._entries:
            raise NotFound.among("job", job_id, self._entries)
        return self._entries[job_id]

    def _forget_oldest(self) -> None:
        ended = [job_id for job_id, entry in self._entries.items() if not entry.unfinished]
        for job_id in ended[:-MAX_RECORDS]:
            del self._entries[job_id]
            self._records.delete(job_id)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def _subject_of(request: Message | None) -> str:
    for field_name in _SUBJECT_FIELDS:
        value = getattr(request, field_name, "")
        entries = value if isinstance(value, MutableSequence) else [value]
        names = [each if isinstance(each, str) else _subject_of(each) for each in entries]
        if any(names):
            first = next(filter(None, names))
            return f"{first} and {len(names) - 1} more" if len(names) > 1 else first
    return ""
