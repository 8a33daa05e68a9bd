"""daw_transport. The engine has no speakers, so to play is to render a preview."""

from backline.opendaw.v1 import regions_pb2 as pb
from backline_music.notation import Span, format_position, format_range, parse_length, parse_range
from backline_opendaw.editing.arrangement import clips, timeline
from backline_opendaw.inspection import validation
from backline_opendaw.project.edit import ROOT, TIMELINE, Edit, tag
from backline_opendaw.project.project import Project
from backline_opendaw.render import plan, render
from backline_opendaw.render.requests import OutputRequest, resolve_outputs
from backline_opendaw.serving.region_messages import region_messages
from backline_service.errors import Conflict, InvalidArgument
from backline_service.jobs import Jobs, Progress
from backline_service.workspace import file_stem, fold_name


async def daw_transport(edit: Edit, request: pb.DawTransportRequest) -> pb.DawTransportResponse:
    """All that is stored in the project."""
    song = edit.song
    if request.action == "locate" and not request.at:
        raise InvalidArgument("The action locate needs `at`.")
    at = timeline.position(edit, request.at) if request.at else song.timeline.playhead
    click = request.click if request.HasField("click") else song.timeline.click
    if (at, click) != (song.timeline.playhead, song.timeline.click):
        await edit.apply([tag(ROOT, playhead=at, click=click)], TIMELINE)
    if request.loop:
        is_off = fold_name(request.loop) == "off"
        await timeline.set_loop(
            edit, None if is_off else parse_range(request.loop, song.meter, song.tempo)
        )
    ids = [each for name in request.stop_clips for each in await clips.stop(edit, name, at)]
    for address in request.launch:
        ids += filter(None, [await clips.launch(edit, address, at, _length(edit, request, at))])
    loop = edit.song.timeline.loop
    return pb.DawTransportResponse(
        project=edit.project,
        at=format_position(at, song.meter),
        seconds=round(song.tempo.seconds_at(at), 3),
        loop=format_range(loop, song.meter) if loop else "",
        click=click,
        regions=region_messages(edit.song, ids),
        warnings=validation.silences(edit, validation.missing_samples(edit)),
    )


class Previews:
    """The job that is rendering each project's preview."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._latest: dict[str, str] = {}

    async def run(
        self, project: Project, request: pb.DawTransportRequest
    ) -> pb.DawTransportResponse:
        async with project.edit("daw_transport") as edit:
            response = await daw_transport(edit, request)
            if request.action in ("play", "stop", "panic") and self._is_playing(project):
                await self._jobs.cancel(self._latest[project.name])
            if request.action == "play":
                return await self._play(edit, request, response)
        response.playing = self._is_playing(project)
        return response

    def _is_playing(self, project: Project) -> bool:
        running = (
            job.id for job in self._jobs.newest_first() if job.state in ("queued", "running")
        )
        return self._latest.get(project.name, "") in running

    async def _play(
        self, edit: Edit, request: pb.DawTransportRequest, response: pb.DawTransportResponse
    ) -> pb.DawTransportResponse:
        response.range = format_range(_span_to_play(edit, request), edit.song.meter)
        name = f"{file_stem(edit.project)} preview.wav"
        wanted = OutputRequest(name=name, range=response.range, click=response.click, draft=True)
        outputs, _ = resolve_outputs(edit, wanted, 0)
        plan.check(outputs, None)
        od = await edit.export()

        async def work(progress: Progress) -> pb.DawTransportResponse:
            (made,) = await render(edit.bridge, edit.workspace, od, outputs, progress=progress)
            response.path = edit.workspace.relative(made.path)
            response.warnings[:] = made.warnings
            return response

        job = self._jobs.start(work)
        self._latest[edit.project] = job.id
        return pb.DawTransportResponse(job=job)


def _length(edit: Edit, request: pb.DawTransportRequest, at: int) -> int | None:
    song = edit.song
    return parse_length(request.length, song.meter, song.tempo, at) if request.length else None


def _span_to_play(edit: Edit, request: pb.DawTransportRequest) -> Span:
    song, at = edit.song, edit.song.timeline.playhead
    if length := _length(edit, request, at):
        return Span(at, at + length)
    if song.timeline.loop and not request.at:
        return song.timeline.loop
    if at >= song.end:
        raise Conflict("Nothing plays after the playhead. Give an earlier `at`, or a length.")
    return Span(at, song.end)
