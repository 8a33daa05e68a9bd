"""The fog machine's servicer. It journals each step to a file, which outlives a kill -9."""

import asyncio
import errno
import math
import os
from collections import defaultdict
from contextlib import asynccontextmanager
from pathlib import Path

from fog.v1 import fog_pb2 as pb

from backline.rack.v1.results_pb2 import Failure, Image
from backline_service.errors import NotFound
from backline_service.serve import Backend, Status, serve


def journal(line):
    with Path(os.environ["FOG_JOURNAL"]).open("a") as file:
        print(line, file=file)


class FogServicer:
    def __init__(self, jobs):
        self._jobs = jobs
        self._released = defaultdict(asyncio.Event)

    async def step(self, request, context):
        journal(f"began {request.label}")
        try:
            if request.hold:
                await self._released[request.label].wait()
        except asyncio.CancelledError:
            journal(f"cancelled {request.label}")
            raise
        match request.fault:
            case "missing":
                raise NotFound.among("nozzle", "lfet", ["right", "left"])
            case "bug":
                raise KeyError("a secret detail")
            case "disk":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        journal(f"ended {request.label}")
        return pb.Done(label="x" * 2**25 if request.fault == "huge" else request.label)

    FogBurst = FogPuff = FogWatch = FogWithAVeryLongNameThatNoClientWouldEverTakeIt = step

    async def FogEcho(self, request, context):
        return request

    async def FogRelease(self, request, context):
        self._released[request.label].set()
        return pb.Done()

    async def FogFill(self, request, context):
        async def work(progress):
            await asyncio.to_thread(progress, 0.5, "half full")
            return await self.step(request, context)

        return pb.Done(job=self._jobs.start(work))

    async def FogReport(self, request, context):
        return pb.Report(
            failure=Failure(code="CONFIRM_REQUIRED", message="Confirm it.", outcome="refused"),
            status=409,
            body='{"preview": [{"id": 9007199254740993, "gain": 3}]}',
            level_db=-math.inf,
            log="logs/fog é.txt",
            picture=Image(mime_type="image/png", data=b"\x89PNG"),
        )


@asynccontextmanager
async def build(host):
    async def status():
        return Status("a fog machine", simulated=True)

    yield Backend(FogServicer(host.jobs), status)


serve("fog", pb, build)
