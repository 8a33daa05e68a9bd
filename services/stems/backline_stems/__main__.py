"""Serves the stems backend: `python -m backline_stems`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.util import find_spec

from pydantic import ValidationError

from backline.stems.v1 import stems_pb2
from backline_service.serve import Backend, Host, Status, serve
from backline_stems.servicer import StemsServicer
from backline_stems.settings import StemsSettings
from backline_stems.splitter import Splitter


@asynccontextmanager
async def build(host: Host) -> AsyncIterator[Backend]:
    settings = _read_settings()
    splitter = Splitter(host.workspace, settings)

    def status() -> Status:
        problems = []
        if settings.weights and not splitter.weights.folder.is_dir():
            missing = f"The weights folder {splitter.weights.folder} does not exist."
            problems.append((missing, "Make it, or correct BACKLINE_STEMS_WEIGHTS."))
        if settings.cluster and not find_spec("ray"):
            problems.append(("A cluster is set, but Ray is missing.", 'pip install ".[cluster]"'))
        details = {
            "model_process": "running" if splitter.process.running else "starts on first use",
            "weights_here": ", ".join(splitter.weights.ready_modes()),
        }
        where = f"the Ray cluster at {settings.cluster}" if settings.cluster else "this machine"
        return Status(f"separation on {where}", problems=problems, details=details)

    try:
        yield Backend(StemsServicer(host, splitter), lambda: asyncio.to_thread(status))
    finally:
        await splitter.process.stop()


def _read_settings() -> StemsSettings:
    try:
        return StemsSettings()
    except ValidationError as error:
        faults = (f"BACKLINE_STEMS_{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors())
        raise SystemExit(" ".join(faults)) from None


if __name__ == "__main__":
    serve("stems", stems_pb2, build)
