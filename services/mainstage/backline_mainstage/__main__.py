"""Serves the MainStage backend: `python -m backline_mainstage`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from backline.mainstage.v1 import mainstage_pb2
from backline_mainstage.rig import Rig, open_rig
from backline_mainstage.servicer import MainstageServicer
from backline_mainstage.settings import MainstageSettings, read_settings
from backline_service.errors import RackError
from backline_service.serve import Backend, Host, Status, serve

CONCERT_CHECK_S = 1.0
DOCTOR = "Run `backline mainstage doctor` on the machine that runs MainStage."


async def status(rig: Rig) -> Status:
    connection, problems, details = rig.stage.connection, [], {}
    if trouble := connection.loss or rig.stage.silence:
        problems.append((trouble.message, DOCTOR))
    if buses := connection.pinned:
        details["midi"] = buses.system
        if not rig.simulated:
            details["input"], details["output"] = str(buses.input), str(buses.output)
            details["pinned_by"] = buses.pinned_by
    if snapshot := rig.stage.mirror.snapshot:
        details["last_selection"] = snapshot.selection.patch
    if rig.concert.path:
        details["concert"] = rig.concert.path.name
        try:
            book = await asyncio.wait_for(rig.concert.book(), CONCERT_CHECK_S)
            if book.concert.warnings:
                details["concert_warnings"] = " ".join(book.concert.warnings)
        except TimeoutError:
            details["concert"] += " (being read)"
        except RackError as error:
            problems.append((error.message, "Check BACKLINE_MAINSTAGE_CONCERT."))
    return Status(rig.source, rig.simulated, problems, details)


@asynccontextmanager
async def build(settings: MainstageSettings, host: Host) -> AsyncIterator[Backend]:
    async with open_rig(settings, host.workspace.state("mainstage")) as rig:
        yield Backend(MainstageServicer(rig, host.workspace), partial(status, rig))


if __name__ == "__main__":
    try:
        serve("mainstage", mainstage_pb2, partial(build, read_settings()))
    except RackError as error:
        raise SystemExit(error.message) from None
