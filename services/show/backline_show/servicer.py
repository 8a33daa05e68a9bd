"""The show tools."""

import asyncio
from collections.abc import Sequence
from typing import Any

from backline.show.v1 import show_pb2 as pb
from backline_service import wire
from backline_service.errors import NotFound, RackError
from backline_service.handlers import Context
from backline_service.jobs import Progress
from backline_service.serve import Host
from backline_show import messages
from backline_show.backends.desk import Desk
from backline_show.backends.mainstage import MainStage
from backline_show.backends.studio import Studio
from backline_show.backing.maker import BackingTrackSpec, Maker
from backline_show.checks.line_check import LineCheck
from backline_show.checks.resolving import check_setlist, missing_files
from backline_show.cues.caller import Caller
from backline_show.cues.choosing import CueRequest, position_of, upcoming
from backline_show.cues.record import CueRecords
from backline_show.setlist.editing import Edit, SongChange
from backline_show.setlist.files import Setlists
from backline_show.setlist.model import Setlist, Song, index_of
from backline_show.setlist.place import Place

DEFAULT_LUFS = -14.0
# What audio_analyze takes as a hint.
MIN_BPM, MAX_BPM = 30, 300


class ShowServicer:
    def __init__(self, host: Host, desk: Desk, mainstage: MainStage, studio: Studio) -> None:
        self._host, self._desk, self._mainstage = host, desk, mainstage
        self._setlists = Setlists(host.workspace)
        self._records = CueRecords(host.workspace)
        self._caller = Caller(self._records, desk, mainstage)
        self._maker = Maker(host.workspace, studio)

    async def ShowSetlist(
        self, request: pb.ShowSetlistRequest, context: Context
    ) -> pb.ShowSetlistResponse:
        if edit := messages.edit_of(request):
            name, setlist = await asyncio.to_thread(self._setlists.edit, request.setlist, edit)
        else:
            name, setlist = await asyncio.to_thread(self._setlists.open, request.setlist)
        if request.rewind:
            await self._caller.rewind(name)
        last, songs = await self._records.last(name), setlist.songs
        response = pb.ShowSetlistResponse(
            setlist=name,
            position=position_of(last, songs),
            songs=[messages.song(number, song) for number, song in enumerate(songs, 1)],
            mainstage_strips=setlist.mainstage_strips,
            last_cue=messages.last_cue(last),
        )
        if request.check:
            found = await check_setlist(setlist, self._desk, self._mainstage, self._host.workspace)
            response.ok = not found
            response.problems.extend(messages.problems(found))
            desk, mainstage = any(s.moves for s in songs), any(s.patch for s in songs)
            self._name_simulators(response, desk=desk, mainstage=mainstage)
        return response

    async def ShowCue(self, request: pb.ShowCueRequest, context: Context) -> pb.ShowCueResponse:
        name, setlist = await asyncio.to_thread(self._setlists.open, request.setlist)
        order = CueRequest(**wire.given(request, but="setlist"))
        songs = setlist.songs
        result = await self._caller.cue(name, songs, order)
        last = await self._records.last(name)
        following = upcoming(last, songs)
        response = pb.ShowCueResponse(
            setlist=name,
            position=position_of(last, songs),
            next=following.name if following else None,
            steps=messages.steps(result.steps),
            problems=messages.problems(result.problems),
            warnings=result.warnings,
        )
        if result.number:
            song = songs[result.number - 1]
            response.song.CopyFrom(messages.song(result.number, song, with_moves=False))
            if song.backing_track or song.click:
                missing = await asyncio.to_thread(missing_files, song, self._host.workspace)
                response.warnings.extend(missing)
        if result.error:
            response.failure.CopyFrom(wire.failure_of(result.error))
            if result.error.code == "conflict" and (earlier := messages.last_cue(last)):
                response.last_cue.CopyFrom(earlier)
        desk, mainstage = any(s.strip for s in result.steps), any(s.patch for s in result.steps)
        self._name_simulators(response, desk=desk, mainstage=mainstage)
        return response

    async def ShowCheck(
        self, request: pb.ShowCheckRequest, context: Context
    ) -> pb.ShowCheckResponse:
        setlist, warnings = Setlist(), []
        try:
            _, setlist = await asyncio.to_thread(self._setlists.open, request.setlist)
        except RackError as error:
            if request.setlist:
                raise
            # The desk can be checked without a setlist, and with one that has a mistake.
            warnings = [] if isinstance(error, NotFound) else [error.message]
        strip = request.strip.strip()
        check = LineCheck(self._desk, self._mainstage, setlist)
        report = await check.run(strip, request.listen_s, request.to.strip())
        report.warnings += warnings
        response = messages.line_check(report, in_full=bool(strip))
        self._name_simulators(response, desk=True, mainstage=report.asked_mainstage)
        return response

    async def ShowBackingTrack(
        self, request: pb.ShowBackingTrackRequest, context: Context
    ) -> pb.ShowBackingTrackResponse:
        source = await asyncio.to_thread(self._maker.source, request.file)
        song, place = None, None
        if request.song:
            song, place = await asyncio.to_thread(self._song_to_attach_to, request)
        tempo = song.tempo if song and MIN_BPM <= (song.tempo or 0) <= MAX_BPM else None
        brief = BackingTrackSpec(
            source=source,
            remove=list(request.remove),
            mode=request.mode,
            semitones=request.semitones,
            count_in=request.count_in,
            lufs=request.lufs if request.HasField("lufs") else DEFAULT_LUFS,
            bpm=request.bpm or tempo,
            meter=request.meter,
        )

        async def work(progress: Progress) -> pb.ShowBackingTrackResponse:
            made = await self._maker.make(brief, progress)
            response = messages.backing_track(made, self._host.workspace.relative(source))
            if place:
                files = {"backing_track": made.master.path, "click": made.click}
                edit = Edit([SongChange(place.song, files, place=place)])
                try:
                    await asyncio.to_thread(self._setlists.edit, request.setlist, edit)
                    response.song = place.song
                except (RackError, OSError) as error:
                    failure = wire.failure_of(error)
                    failure.message = f"The files are written, but not attached. {failure.message}"
                    failure.outcome = "unknown"
                    response.failure.CopyFrom(failure)
            return response

        return pb.ShowBackingTrackResponse(job=self._host.jobs.start(work))

    def _song_to_attach_to(self, request: pb.ShowBackingTrackRequest) -> tuple[Song, Place]:
        self._setlists.destination(request.setlist)
        songs: Sequence[Song] = self._setlists.open(request.setlist)[1].songs
        index = index_of(songs, request.song)
        return songs[index], Place.of(index + 1, songs)

    def _name_simulators(self, response: Any, *, desk: bool, mainstage: bool) -> None:
        """Of the devices that the call used."""
        if desk and self._desk.simulated:
            response.simulators.append(self._desk.peer.name)
        if mainstage and self._mainstage.simulated:
            response.simulators.append(self._mainstage.peer.name)
        response.simulated = bool(response.simulators)
