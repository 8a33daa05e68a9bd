"""daw_review: renders, measures, and tries fixes on a copy before it keeps any."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from backline.opendaw.v1 import project_pb2
from backline.opendaw.v1 import review_pb2 as pb
from backline_audio.problems.examination import MIX as AS_MIX
from backline_audio.problems.examination import PART
from backline_audio.problems.norms import family_of
from backline_music.notation import parse_range
from backline_opendaw.engine.sample_holds import SampleHold
from backline_opendaw.engine.scratch import scratch_folder
from backline_opendaw.pictures.mix_review import draw_review
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.project import Project
from backline_opendaw.project.song import Song, Track, TrackKind
from backline_opendaw.project.studio import Studio
from backline_opendaw.render import Output, Pulses, render
from backline_opendaw.review.fixes import Finding, Op
from backline_opendaw.review.mixdown import Brief
from backline_opendaw.review.reviewing import Key, Review, review
from backline_opendaw.review.stems import Stem
from backline_opendaw.serving.audio_batch import rounded
from backline_opendaw.serving.batch_tool import daw_batch
from backline_opendaw.serving.side_process import SideProcesses, side_processes
from backline_opendaw.serving.tool_set import ToolSet
from backline_service.child_process import ChildModule
from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, Outcome, quoted
from backline_service.handlers import Context
from backline_service.jobs import Progress

if TYPE_CHECKING:
    from backline_opendaw.review import stems as measuring
else:
    measuring = ChildModule("backline_opendaw.review.stems")

MAX_TRACKS = 128
MAX_TRIALS = 8
# A subject is tried this often, so that two fixes cannot chase each other.
MAX_TRIES = 3
# With fewer tracks than this, the sound decides whether it is judged as a mix.
SURELY_A_MIX = 3


class ReviewService(ToolSet):
    async def DawReview(
        self, request: pb.DawReviewRequest, context: Context
    ) -> pb.DawReviewResponse:
        workspace, family = self.studio.workspace, family_of(request.style)
        reference = workspace.readable(request.reference) if request.reference else None
        project = await self.library.choose(request.project)
        async with project.edit() as edit:
            song, od = edit.song, await edit.export()
            hold = SampleHold(od)
        span = parse_range(request.range, song.meter, song.tempo) if request.range else None
        brief = Brief(family, focus={song.track(name).id for name in request.focus}, span=span)
        if song.master.id in brief.focus:
            raise InvalidArgument("master is the whole mix. As focus, name a track or a bus.")
        if not song.end:
            raise Conflict("There is nothing to review: the song has no regions.")
        if span and span.start >= song.end:
            raise InvalidArgument(f"The song ends before {quoted(request.range)}.")
        if len(song.tracks) > MAX_TRACKS:
            raise LimitExceeded(f"A review takes at most {MAX_TRACKS} tracks.")

        async def work(progress: Progress) -> pb.DawReviewResponse:
            pool = side_processes()
            with hold:
                heard = (
                    await pool.run(measuring.measure_reference, reference) if reference else None
                )
                session = _Session(self.studio, project, pool, replace(brief, reference=heard))
                return await session.run(song, od, request.apply, progress)

        return pb.DawReviewResponse(job=self.jobs.start(work))


@dataclass(frozen=True, eq=False)
class _Version:
    """The song with some fixes made, and how it measures."""

    od: bytes
    stems: dict[str, tuple[Stem, float | None]]
    review: Review
    warnings: list[str]
    # Each with how far off it measured afterwards.
    made: tuple[tuple[Finding, float], ...] = ()


class _Session:
    def __init__(self, studio: Studio, project: Project, pool: SideProcesses, brief: Brief) -> None:
        self._studio, self._project, self._pool, self._brief = studio, project, pool, brief

    async def run(
        self, song: Song, od: bytes, apply: bool, progress: Progress
    ) -> pb.DawReviewResponse:
        first = last = await self._heard(song, od, {}, _between(progress, 0, 0.3 if apply else 1))
        dropped: list[tuple[Finding, float]] = []
        if apply:
            last, dropped = await self._mended(first, progress)
            if last.made:
                progress(1, "Making the fixes")
                async with self._project.edit("daw_review") as edit:
                    await _refuse_if_changed(edit, od)
                    await _make(edit, [op for finding, _ in last.made for op in finding.fix])
        response = _response(last, first if apply else None, dropped)
        response.project = self._project.name
        picture = await asyncio.to_thread(draw_review, last.review, self._project.name)
        response.pictures.add(mime_type="image/png", data=picture)
        return response

    async def _mended(
        self, first: _Version, progress: Progress
    ) -> tuple[_Version, list[tuple[Finding, float]]]:
        """The version that measured best, and the fixes that were tried and are not in it."""
        versions, tries = [first], dict[Key, int]()
        dropped: dict[Key, tuple[Finding, float]] = {}
        for trial in range(MAX_TRIALS):
            now = versions[-1]
            worn = {key for key, count in tries.items() if count >= MAX_TRIES}
            if not (wanted := now.review.next_fixes(dropped.keys() | worn)):
                break
            step = _between(progress, 1 - 0.7 ** (trial + 1), 1 - 0.7 ** (trial + 2))
            tried = await self._tried(now, [op for each in wanted for op in each.fix], step)
            results = [(each, tried.review.off(each)) for each in wanted]
            failed = {x.key: (x, off) for x, off in results if not tried.review.improves(x)}
            dropped |= failed
            if not failed:
                tries |= {each.key: tries.get(each.key, 0) + 1 for each in wanted}
                versions.append(replace(tried, made=(*now.made, *results)))
        best = min(reversed(versions), key=lambda each: each.review.score)
        return best, [*dropped.values(), *versions[-1].made[len(best.made) :]]

    async def _tried(self, version: _Version, ops: list[Op], progress: Progress) -> _Version:
        async with self._project.edit() as edit:
            if version.made:
                await edit.restore(version.od)
            else:
                await _refuse_if_changed(edit, version.od)
            await _make(edit, ops)
            song, od = edit.song, await edit.export()
            await edit.take_back()
        changed = {op.track for op in ops}
        same = {
            track.id: version.stems[track.id]
            for track in song.tracks
            if track.id not in changed and _stands_alone(track)
        }
        return await self._heard(song, od, same, progress)

    async def _heard(
        self, song: Song, od: bytes, known: dict[str, tuple[Stem, float | None]], progress: Progress
    ) -> _Version:
        studio, master = self._studio, song.master
        tracks = [master, *(x for x in song.tracks if x is not master and x.id not in known)]
        is_mix = sum(bool(each.audible_regions) and not each.mute for each in song.tracks)
        with scratch_folder(studio.workspace, "rendering") as scratch:
            # From a stated start no section repeats, so times are those of the markers.
            mix = Output(scratch / "mix.wav", bits=32, start=Pulses(0))
            if span := self._brief.span:
                mix = replace(mix, start=Pulses(span.start), end=Pulses(span.end), draft=True)
            outputs = [mix]
            outputs += [
                replace(mix, path=scratch / f"{x.id}.wav", taps=(x.id,)) for x in tracks[1:]
            ]
            files = await render(
                studio.bridge, studio.workspace, od, outputs, progress=_between(progress, 0, 0.7)
            )
            hearing = [AS_MIX if is_mix >= SURELY_A_MIX else "", *[PART] * (len(files) - 1)]
            renders = [(file.path, way) for file, way in zip(files, hearing, strict=True)]
            measured = await self._pool.run(
                measuring.measure_stems,
                renders,
                self._brief.family,
                progress=_between(progress, 0.7, 1),
            )
        stems = known | {
            track.id: (stem, file.true_peak_dbtp)
            for track, stem, file in zip(tracks, measured, files, strict=True)
        }
        warnings = [
            each for each in files[0].warnings if each.startswith(("Missing", "The engine"))
        ]
        return _Version(
            od, stems, await asyncio.to_thread(review, song, stems, self._brief), warnings
        )


def _between(progress: Progress, start: float, end: float) -> Progress:
    return lambda fraction, message: progress(start + fraction * (end - start), message)


def _stands_alone(track: Track) -> bool:
    """Whether no other track's fix can change its sound."""
    keyed = any(each.sidechain for each in (*track.effects, *track.nested))
    return track.kind in (TrackKind.AUDIO, TrackKind.INSTRUMENT) and not keyed


async def _refuse_if_changed(edit: Edit, od: bytes) -> None:
    if await edit.export() != od:
        raise Conflict(
            "The song was edited during the review, so no fix was made. Review it again.",
            outcome=Outcome.REFUSED,
        )


async def _make(edit: Edit, ops: Sequence[Op]) -> None:
    await daw_batch(edit, project_pb2.DawBatchRequest(ops=map(_op, ops)))


def _op(op: Op) -> project_pb2.BatchOp:
    return project_pb2.BatchOp(tool=op.tool, args=json.dumps(op.args))


def _response(
    version: _Version, first: _Version | None, dropped: list[tuple[Finding, float]]
) -> pb.DawReviewResponse:
    found = version.review
    response = pb.DawReviewResponse(
        mix=_mix(found),
        tracks=_tracks(found, first.review if first else None),
        warnings=version.warnings,
    )
    if first:
        response.before.CopyFrom(_mix(first.review))
        response.after.CopyFrom(response.mix)
        response.applied = len(version.made)
    for outcome, tried in (("kept", version.made), ("dropped", dropped)):
        response.findings.extend(_finding(each, outcome, off) for each, off in tried)
    settled = {each.key for each, _ in dropped}
    for each in found.findings:
        if not each.fix:
            response.warnings.append(each.text)
        elif each.key not in settled:
            response.findings.append(_finding(each, "open" if first else "", None))
    if not found.measured:
        response.warnings.append("The mix is silent. Check mutes, solos and the tracks' content.")
    elif not found.mixdown.sections:
        response.warnings.append("It has no markers, so it was reviewed as one section.")
    for each_pair in found.maskings:
        response.masking.add(
            masker=each_pair.masker.name,
            masked=each_pair.masked.name,
            low_hz=round(each_pair.low_hz),
            high_hz=round(each_pair.high_hz),
            share=rounded(each_pair.share),
        )
    return response


def _finding(finding: Finding, outcome: str, off_after: float | None) -> pb.ReviewFinding:
    return pb.ReviewFinding(
        kind=finding.kind,
        tracks=finding.tracks,
        section=finding.section,
        text=finding.text,
        fix=map(_op, finding.fix),
        outcome=outcome,
        off=rounded(finding.off, 1),
        off_after=rounded(off_after, 1),
    )


def _mix(found: Review) -> pb.ReviewedMix:
    mix = found.mixdown.mix
    return pb.ReviewedMix(
        lufs=rounded(mix.lufs(), 1),
        true_peak_dbtp=rounded(mix.peak_dbtp, 1),
        problems=dict.fromkeys(each.kind for each in mix.stem.examination.problems),
        findings=len(found.findings),
        off=rounded(found.score, 1),
    )


def _tracks(found: Review, earlier: Review | None) -> Iterator[pb.ReviewedTrack]:
    mixdown = found.mixdown
    for part in mixdown.parts:
        before = earlier.mixdown.against_mix(earlier.mixdown.part(part.track)) if earlier else None
        yield pb.ReviewedTrack(
            name=part.name,
            role=part.role,
            lu=rounded(mixdown.against_mix(part), 1),
            sections={x.name: round(lu, 1) for x, lu in mixdown.by_section(part).items()},
            true_peak_dbtp=rounded(part.peak_dbtp, 1),
            lu_before=rounded(before, 1),
        )
