"""Job records on disk, one JSON file each."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path

from google.protobuf.json_format import MessageToDict, ParseDict, ParseError

from backline.rack.v1.backend_pb2 import WatchJobResponse
from backline_service.workspace import write_atomically

log = logging.getLogger(__name__)

FORMAT_VERSION = 1


class JobRecords:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self) -> Iterator[WatchJobResponse]:
        for path in self._folder.glob("[!.]*.json"):
            try:
                stored = json.loads(path.read_bytes())
                if stored.pop("version") != FORMAT_VERSION:
                    raise ValueError("it was written by a newer Backline")
                yield ParseDict(stored, WatchJobResponse(), ignore_unknown_fields=True)
            except (ValueError, KeyError, TypeError, AttributeError, ParseError) as error:
                log.warning("skipping the job record %s: %s", path.name, error)

    def save(self, record: WatchJobResponse) -> None:
        fields = MessageToDict(record, preserving_proto_field_name=True)
        content = json.dumps({"version": FORMAT_VERSION, **fields})
        write_atomically(self._path(record.job.id), content.encode())

    def delete(self, job_id: str) -> None:
        self._path(job_id).unlink(missing_ok=True)

    def _path(self, job_id: str) -> Path:
        return self._folder / f"{job_id}.json"
