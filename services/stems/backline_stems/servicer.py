"""The stem tools."""

import asyncio
import math
from typing import cast

from backline.stems.v1 import stems_pb2 as pb
from backline_service import wire
from backline_service.errors import InvalidArgument, RackError
from backline_service.handlers import Context
from backline_service.jobs import Progress
from backline_service.serve import Host
from backline_stems import daw
from backline_stems.modes import DEFAULT_MODE, MODES, RESIDUAL, Mode, find_mode
from backline_stems.settings import Precision
from backline_stems.splitter import SplitResult, Splitter


class StemsServicer:
    def __init__(self, host: Host, splitter: Splitter) -> None:
        self._host = host
        self._splitter = splitter

    async def SplitStems(
        self, request: pb.SplitStemsRequest, context: Context
    ) -> pb.SplitStemsResponse:
        mode = find_mode(request.mode)
        stems = mode.chosen_stems(request.stems)
        precision = cast(Precision | None, request.precision or None)
        if request.project and not request.import_to_daw:
            raise InvalidArgument("project is only for an import. Set import_to_daw, or omit it.")
        # A bad file is refused now, and not after the jobs ahead of it.
        await asyncio.to_thread(self._splitter.source, request.file)
        project = request.project.strip()
        if request.import_to_daw and not project:
            # The user may well open another while the split runs.
            project = await daw.default_project(self._host.settings)

        async def work(progress: Progress) -> pb.SplitStemsResponse:
            result = await self._splitter.split(request.file, mode, stems, precision, progress)
            response = _response(mode, result)
            if request.import_to_daw:
                progress(0.99, "Importing into the DAW")
                await self._import(response, project)
            return response

        return pb.SplitStemsResponse(job=self._host.jobs.start(work))

    async def ListSplitModes(
        self, request: pb.ListSplitModesRequest, context: Context
    ) -> pb.ListSplitModesResponse:
        weights = self._splitter.weights
        ready = await asyncio.to_thread(weights.ready_modes)
        modes = [
            pb.SplitMode(
                name=mode.name,
                about=mode.about,
                stems=mode.stems,
                size_mb=sum(file.megabytes for part in mode.parts for file in part.network.files),
                licence=mode.licence,
                weights_here=mode.name in ready,
            )
            for mode in MODES
        ]
        return pb.ListSplitModesResponse(
            modes=modes, default_mode=DEFAULT_MODE, weights_folder=str(weights.folder)
        )

    async def _import(self, response: pb.SplitStemsResponse, project: str) -> None:
        stems = [*response.stems, response.residual]
        try:
            imported = await daw.import_tracks(
                self._host.settings, [stem.path for stem in stems], project
            )
        except RackError as error:
            response.failure.CopyFrom(wire.failure_of(error))
            response.failure.message = (
                "The stems are written, and daw_import takes their paths, but their import "
                f"failed. {response.failure.message}"
            )
            return
        response.project = imported.project
        response.warnings.extend(imported.warnings)
        for stem, track in zip(stems, imported.tracks, strict=True):
            stem.track = track.name


def _response(mode: Mode, result: SplitResult) -> pb.SplitStemsResponse:
    separation = result.split.separation
    stems = {
        name: pb.Stem(
            name=name,
            path=result.split.path_of(name),
            peak_dbfs=_decibels(level.peak),
            rms_dbfs=_decibels(level.rms),
        )
        for name, level in separation.levels.items()
    }
    return pb.SplitStemsResponse(
        mode=mode.name,
        residual=stems.pop(RESIDUAL),
        stems=stems.values(),
        rate=separation.rate,
        channels=separation.channels,
        seconds=round(separation.frames / separation.rate, 3),
        cached=result.cached,
        device=separation.device,
        precision=separation.precision,
        warnings=result.warnings,
    )


def _decibels(level: float) -> float | None:
    return round(20 * math.log10(level), 1) if level else None
