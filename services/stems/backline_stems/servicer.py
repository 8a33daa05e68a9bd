"""The stem tools."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, cast

from backline.stems.v1 import stems_pb2 as pb
from backline_service import wire
from backline_service.audio_lists import entries, failure_of_all, failure_of_file
from backline_service.errors import InvalidArgument, Outcome, RackError
from backline_service.handlers import Context
from backline_service.jobs import Progress
from backline_service.serve import Host
from backline_stems import daw
from backline_stems.modes import DEFAULT_MODE, MODES, RESIDUAL, find_mode
from backline_stems.settings import Precision, Quality
from backline_stems.splitter import SplitResult, SplitSpec, Splitter

Work = Callable[[Progress], Awaitable[pb.SplitStemsResponse]]


class StemsServicer:
    def __init__(self, host: Host, splitter: Splitter) -> None:
        self._host = host
        self._splitter = splitter

    async def SplitStems(
        self, request: pb.SplitStemsRequest, context: Context
    ) -> pb.SplitStemsResponse:
        mode = find_mode(request.mode)
        spec = SplitSpec(
            mode,
            mode.chosen_stems(request.stems),
            cast(Precision | None, request.precision or None),
            cast(Quality | None, request.quality or None),
        )
        if bool(request.file) == bool(request.files):
            raise InvalidArgument("Give either file, or files for several.")
        if request.project and not request.import_to_daw:
            raise InvalidArgument("project is only for an import. Set import_to_daw, or omit it.")
        if request.files or self._host.workspace.existing(request.file).is_dir():
            work = await self._album_job(request, spec)
        else:
            work = await self._song_job(request, spec)
        return pb.SplitStemsResponse(job=self._host.jobs.start(work))

    async def _song_job(self, request: pb.SplitStemsRequest, spec: SplitSpec) -> Work:
        # A bad file is refused now, and not after the jobs ahead of it.
        await asyncio.to_thread(self._splitter.source, request.file)
        project = request.project.strip()
        if request.import_to_daw and not project:
            # The user may well open another while the split runs.
            project = await daw.default_project(self._host.settings)

        async def work(progress: Progress) -> pb.SplitStemsResponse:
            result = await self._splitter.split(
                request.file, spec.mode, spec.stems, spec.precision, progress, spec.quality
            )
            response = pb.SplitStemsResponse(**_of_file(result), **_of_all(spec, [result]))
            if request.import_to_daw:
                progress(0.99, "Importing into the DAW")
                await self._import(response, project)
            return response

        return work

    async def _album_job(self, request: pb.SplitStemsRequest, spec: SplitSpec) -> Work:
        if request.import_to_daw:
            raise InvalidArgument(
                "import_to_daw takes one file: several songs would all start at bar 1. "
                "Split them first, then give each song's stems to daw_import."
            )
        given = request.files or [request.file]
        found = dict(await asyncio.to_thread(entries, self._host.workspace, given))
        sources = [name for name, path in found.items() if not isinstance(path, RackError)]

        async def work(progress: Progress) -> pb.SplitStemsResponse:
            made = await self._splitter.split_all(sources, spec, progress) if sources else []
            splits = [each for each in made if isinstance(each, SplitResult)]
            response = pb.SplitStemsResponse(**_of_all(spec, splits))
            for name, result in (found | dict(zip(sources, made, strict=True))).items():
                if isinstance(result, SplitResult):
                    response.files.add(path=name, **_of_file(result))
                elif isinstance(result, RackError):
                    response.files.add(path=name, error=failure_of_file(result))
            if not splits:
                errors = [each.error for each in response.files]
                response.failure.CopyFrom(failure_of_all(errors, Outcome.REFUSED))
            elif failed := len(found) - len(splits):
                response.warnings.append(f"{failed} of {len(found)} files failed: see each error.")
            return response

        return work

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


def _of_file(result: SplitResult) -> dict[str, Any]:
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
    return {
        "residual": stems.pop(RESIDUAL),
        "stems": stems.values(),
        "rate": separation.rate,
        "channels": separation.channels,
        "seconds": round(separation.frames / separation.rate, 3),
        "cached": result.cached,
    }


def _of_all(spec: SplitSpec, results: Sequence[SplitResult]) -> dict[str, Any]:
    separations = [each.split.separation for each in results]
    precisions = {name for each in separations for name in each.precision.split("+")}
    return {
        "mode": spec.mode.name,
        "device": "+".join(sorted({each.device for each in separations})),
        "precision": "+".join(sorted(precisions)),
        "warnings": list(dict.fromkeys(line for each in results for line in each.warnings)),
    }


def _decibels(level: float) -> float | None:
    return round(20 * math.log10(level), 1) if level else None
