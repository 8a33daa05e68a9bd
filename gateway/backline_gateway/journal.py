"""A record of every write: one line before it is sent, and one when its outcome is known.

A write whose gateway died in between has only its first line, and so reads as `unknown`.
"""

import json
import logging
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from backline.rack.v1.rack_pb2 import JournalEntry
from backline_service import logs
from backline_service.contract.model import JsonObject
from backline_service.contract.results import Result
from backline_service.errors import Outcome
from backline_service.jobs import UNFINISHED_STATES

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
MAX_ARGUMENT_CHARACTERS = 4000
ROTATE_AT_BYTES = 16 * 2**20
# Enough for the most entries that rack_status shows, at their largest.
TAIL_BYTES = 2 * 2**20


class Journal:
    """Several gateways may share one: a line is one append."""

    def __init__(self, folder: Path) -> None:
        self._current = folder / "writes.jsonl"
        self._previous = folder / "writes.1.jsonl"

    def begin(self, tool: str, arguments: JsonObject) -> None:
        text = json.dumps(arguments, separators=(",", ":"))
        kept = {"cut": text[:MAX_ARGUMENT_CHARACTERS]}
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        whole = len(text) <= MAX_ARGUMENT_CHARACTERS
        self._append({"time": now, "tool": tool, "arguments": arguments if whole else kept})

    def end(self, result: Result) -> None:
        job = result.content.get("job")
        job = job if isinstance(job, dict) and "id" in job else {}
        line: JsonObject = {"outcome": "ok"}
        if failure := result.failure:
            line = {"outcome": failure.outcome or Outcome.UNKNOWN, "error": failure.message[:300]}
        elif job.get("state") in UNFINISHED_STATES:
            line = {"outcome": "started"}
        self._append({**line, "job": job["id"]} if job else line)

    def newest(self, count: int) -> list[JournalEntry]:
        entries: dict[str, JsonObject] = {}
        for line in (*_tail(self._previous), *_tail(self._current)):
            # The first line of a tail, or one that met a full disk, may be part of a line.
            with suppress(ValueError, TypeError, KeyError):
                fields = json.loads(line)
                entries.setdefault(fields["request_id"], {}).update(fields)
        return [
            JournalEntry(
                time=entry["time"],
                tool=entry["tool"],
                arguments=json.dumps(entry["arguments"]),
                outcome=entry.get("outcome", Outcome.UNKNOWN),
                error=entry.get("error", ""),
                job=entry.get("job", ""),
                request_id=entry["request_id"],
            )
            for entry in [each for each in entries.values() if "tool" in each][: -count - 1 : -1]
        ]

    def _append(self, fields: JsonObject) -> None:
        record = {"version": FORMAT_VERSION, "request_id": logs.request_id.get(), **fields}
        try:
            with self._current.open("ab", buffering=0) as file:
                # The line break comes first, so that a cut line cannot swallow the next one.
                file.write(b"\n" + json.dumps(record, separators=(",", ":")).encode())
                if file.tell() > ROTATE_AT_BYTES:
                    self._current.replace(self._previous)
        except OSError as error:
            # A full disk must not stop a cue on stage.
            log.warning("the journal could not be written: %s", error)


def _tail(path: Path) -> list[bytes]:
    with suppress(FileNotFoundError), path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
        return file.read().splitlines()
    return []
