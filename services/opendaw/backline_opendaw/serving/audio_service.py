"""The RPCs that measure, master, clean and transcribe audio files."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from google.protobuf.message import Message

from backline.opendaw.v1 import audio_pb2 as pb
from backline.rack.v1.results_pb2 import Job
from backline_audio.transcription.timing import Timing, parse_quantize
from backline_music.notation import (
    MeterChange,
    MeterMap,
    Span,
    TempoChange,
    TempoMap,
    format_position,
    format_range,
    parse_signature,
)
from backline_opendaw.editing.arrangement import timeline
from backline_opendaw.editing.arrangement.parts import Part, write_part
from backline_opendaw.editing.arrangement.playing import playing_of
from backline_opendaw.editing.mixer.tracks import TrackChange, change_track, require_kind
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.names import checked_name, find_named
from backline_opendaw.project.song import TrackKind
from backline_opendaw.serving.side_process import side_processes
from backline_opendaw.serving.tool_set import ToolSet
from backline_service.child_process import ChildModule
from backline_service.errors import InvalidArgument, quoted
from backline_service.handlers import Context
from backline_service.jobs import Progress
from backline_service.workspace import Workspace

if TYPE_CHECKING:
    from backline_opendaw.serving import analyze_tool, clean_tool, master_tool, transcribe_tool
else:
    analyze_tool = ChildModule("backline_opendaw.serving.analyze_tool")
    clean_tool = ChildModule("backline_opendaw.serving.clean_tool")
    master_tool = ChildModule("backline_opendaw.serving.master_tool")
    transcribe_tool = ChildModule("backline_opendaw.serving.transcribe_tool")

Request = TypeVar("Request")

# With to_track the notes are in the song, where daw_notes_read gives any part of them.
MAX_ECHO_CHARACTERS = 2000
FALLBACK_BPM = 120.0


class AudioService(ToolSet):
    async def AudioAnalyze(
        self, request: pb.AudioAnalyzeRequest, context: Context
    ) -> pb.AudioAnalyzeResponse:
        return pb.AudioAnalyzeResponse(job=self._start(analyze_tool.run, request))

    async def AudioMaster(
        self, request: pb.AudioMasterRequest, context: Context
    ) -> pb.AudioMasterResponse:
        return pb.AudioMasterResponse(job=self._start(master_tool.run, request))

    async def AudioClean(
        self, request: pb.AudioCleanRequest, context: Context
    ) -> pb.AudioCleanResponse:
        return pb.AudioCleanResponse(job=self._start(clean_tool.run, request))

    async def AudioTranscribe(
        self, request: pb.AudioTranscribeRequest, context: Context
    ) -> pb.AudioTranscribeResponse:
        path = self.studio.workspace.readable(request.file)
        tempo = TempoMap.constant(request.bpm or FALLBACK_BPM)
        signature = parse_signature(request.meter) if request.meter else None
        meter = MeterMap([MeterChange(1, signature)]) if signature else MeterMap()
        grid = parse_quantize(request.quantize)
        timing = Timing(tempo, meter, 0, grid, not request.bpm, signature)
        project, warnings = None, list[str]()
        if request.to_track:
            checked_name(request.to_track, "track")
            project = await self.library.choose(request.project, create=True)
            async with project.edit() as edit:
                timing, warnings = await _timing_in(edit, request, path, timing)
        elif request.at:
            raise InvalidArgument("`at` is a place on a track. Give to_track too, or leave it out.")

        async def work(progress: Progress) -> pb.AudioTranscribeResponse:
            response, sound = await side_processes().run(
                transcribe_tool.run, path, request.kind, timing, progress=progress
            )
            if project and response.count:
                progress(1, "Writing the notes")
                async with project.edit("audio_transcribe") as edit:
                    await _write(edit, request, timing, response, sound)
                response.warnings.extend(warnings)
            elif project:
                response.warnings.append("Nothing was written to the track.")
            return response

        return pb.AudioTranscribeResponse(job=self.jobs.start(work))

    def _start(
        self, tool: Callable[[Request, Workspace, Progress], Message], request: Request
    ) -> Job:
        pool, workspace = side_processes(), self.studio.workspace
        return self.jobs.start(
            lambda progress: pool.run(tool, request, workspace, progress=progress)
        )


async def _timing_in(
    edit: Edit, request: pb.AudioTranscribeRequest, path: Path, timing: Timing
) -> tuple[Timing, list[str]]:
    """The notes go where the song plays the file, or else where it would if placed at `at`."""
    song, at = edit.song, timeline.position(edit, request.at)
    if track := find_named(request.to_track, song.tracks):
        require_kind(track, TrackKind.INSTRUMENT, "notes")
    if song.end or not timing.signature:
        timing = replace(timing, meter=song.meter, at=at)
    if request.bpm:
        return timing, []
    timing = replace(timing, tempo=song.tempo, detect=not song.end, in_song=True)
    if not (playing := await playing_of(edit, path, at if request.at else None)):
        return timing, []
    at = song.meter.floor_to_bar(playing.markers[0][0])
    placed = tuple((pulse - at, seconds) for pulse, seconds in playing.markers)
    return replace(timing, at=at, placed=placed, played=tuple(playing.spans_s)), playing.warnings


async def _adopt_timing(
    edit: Edit, request: pb.AudioTranscribeRequest, at: int, found: pb.AudioTranscribeResponse
) -> None:
    """An empty song takes the file's tempo and meter, as it does a MIDI file's."""
    detected = found.HasField("bpm_confidence")
    if not edit.song.end and (detected or request.bpm):
        await timeline.set_tempo(edit, [TempoChange(0, found.bpm)])
        if detected or request.meter:
            await timeline.set_meter(edit, MeterMap([MeterChange(1, parse_signature(found.sig))]))
    bpm = edit.song.tempo.bpm_at(at)
    if abs(bpm - found.bpm) > 0.02:
        found.warnings.append(f"The notes play at the song's {bpm:g} BPM, not the file's.")


async def _write(
    edit: Edit,
    request: pb.AudioTranscribeRequest,
    timing: Timing,
    found: pb.AudioTranscribeResponse,
    sound: str,
) -> None:
    await _adopt_timing(edit, request, timing.at, found)
    track = find_named(request.to_track, edit.song.tracks)
    track = track or await change_track(edit, TrackChange(request.to_track, sound=sound))
    start = format_position(timing.at, edit.song.meter) if timing.placed else request.at
    part = Part(track.name, start, notes=found.notes, grid=found.grid, chords=found.chords)
    written = await write_part(edit, part)
    regions = [each for each in written.track.regions if each.id in written.region_ids]
    spans = [edit.song.span_of(region) for region in regions]
    covered = Span(min(span.start for span in spans), max(span.end for span in spans))
    found.project, found.track = edit.project, track.name
    found.range = format_range(covered, edit.song.meter)
    found.warnings.extend(written.warnings)
    if track.is_kit != (request.kind == "drums"):
        plays = "is a kit, and plays pitches as drums" if track.is_kit else "is not a kit"
        found.warnings.append(f"{quoted(track.name)} {plays}. Undo, or give it another sound.")
    if len(found.notes + found.grid + found.chords) > MAX_ECHO_CHARACTERS:
        found.notes = found.grid = found.chords = ""
