"""The show tools."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from backline.show.v1 import show_pb2 as pb
from backline_service import wire
from backline_service.errors import NotFound, RackError, quoted
from backline_service.handlers import Context
from backline_service.jobs import Progress
from backline_service.serve import Host
from backline_show import messages
from backline_show.backends.desk import Desk
from backline_show.backends.mainstage import MainStage
from backline_show.backends.peer import Peer
from backline_show.backends.player import Player
from backline_show.backends.studio import Studio
from backline_show.backing.maker import BackingTrack, BackingTrackSpec, Maker
from backline_show.backing.plan import place_clicks
from backline_show.checks.line_check import LineCheck
from backline_show.checks.resolving import check_setlist, missing_files
from backline_show.cues.baseline import baseline_problems
from backline_show.cues.caller import Caller
from backline_show.cues.choosing import CueRequest, position_of, upcoming
from backline_show.cues.layers import NO_BASELINE
from backline_show.cues.record import CueRecords
from backline_show.importing.sources import import_songs
from backline_show.running.devices import Devices
from backline_show.running.foot_switch import Foot
from backline_show.running.show import DEFAULT_FADE_S, NO_CLICK_OUTPUTS, Show, TakeTag
from backline_show.running.timed_parts import Follower
from backline_show.setlist.editing import Edit, SongChange
from backline_show.setlist.files import Setlists
from backline_show.setlist.model import Setlist, Song, index_of
from backline_show.setlist.place import Place
from backline_show.stage_view import StageView, playback

DEFAULT_LUFS = -14.0
# What audio_analyze takes as a hint.
MIN_BPM, MAX_BPM = 30, 300


class ShowServicer:
    def __init__(
        self,
        host: Host,
        desk: Desk,
        mainstage: MainStage,
        studio: Studio,
        player: Player | None = None,
    ) -> None:
        self._host, self._desk, self._mainstage = host, desk, mainstage
        self._setlists = Setlists(host.workspace)
        self._records = CueRecords(host.workspace)
        self._maker = Maker(host.workspace, studio)
        self._player = player or Player(Peer("player", host.settings))
        caller = Caller(self._records, desk, mainstage)
        self._show = show = Show(
            host.workspace, self._setlists, self._records, caller, self._player
        )
        self._follower, self._foot = Follower(show), Foot(show)
        peers = {"Desk": desk.peer, "MainStage": mainstage.peer, "Audio": self._player.peer}
        self._view = StageView(show, self._follower, self._foot, Devices(show, peers))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Meanwhile playback and the foot switch make cues too."""
        if self._player.peer.in_rack:
            self._show.in_background(self._follower.run())
            self._show.in_background(self._foot.run())
        try:
            yield
        finally:
            await self._show.close()

    async def ShowSetlist(
        self, request: pb.ShowSetlistRequest, context: Context
    ) -> pb.ShowSetlistResponse:
        imported, warnings = await import_songs(
            request.sources, self._host.workspace, self._mainstage
        )
        if edit := messages.edit_of(request, imported):
            name, setlist = await asyncio.to_thread(self._setlists.edit, request.setlist, edit)
        else:
            name, setlist = await asyncio.to_thread(self._setlists.open, request.setlist)
        if request.rewind:
            await self._show.rewind(name)
        last, songs = await self._records.last(name), setlist.songs
        response = pb.ShowSetlistResponse(
            setlist=name,
            position=position_of(last, songs),
            songs=[messages.song(number, song) for number, song in enumerate(songs, 1)],
            mainstage_strips=setlist.mainstage_strips,
            last_cue=messages.last_cue(last),
            baseline=setlist.baseline,
            outputs=messages.outputs(setlist.outputs) if setlist.outputs.given() else None,
            foot_switch=pb.FootSwitch(**setlist.foot_switch.given())
            if setlist.foot_switch
            else None,
            warnings=warnings,
        )
        if (edit or request.check) and any(setlist.moves) and not setlist.baseline:
            response.warnings.append(NO_BASELINE)
        if request.check:
            found = await check_setlist(setlist, self._desk, self._mainstage, self._host.workspace)
            found += await baseline_problems(setlist, self._desk)
            found += await self._show.playback_problems(setlist)
            if any(song.click for song in songs) and not setlist.outputs.click:
                response.warnings.append(NO_CLICK_OUTPUTS)
            response.ok = not found
            response.problems.extend(messages.problems(found))
            desk, mainstage = any(setlist.moves), setlist.uses_mainstage
            self._name_simulators(response, desk=desk, mainstage=mainstage)
        return response

    async def ShowCue(self, request: pb.ShowCueRequest, context: Context) -> pb.ShowCueResponse:
        name, setlist = await asyncio.to_thread(self._setlists.open, request.setlist)
        order = CueRequest(**wire.given(request, but="setlist"))
        songs = setlist.songs
        result = await self._show.cue(name, setlist, order)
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
            if part := messages.part(song, result.part):
                response.part.CopyFrom(part)
            if result.part + 1 < song.positions:
                response.next_part = song.part_name(result.part + 1)
            if song.backing_track or song.click:
                missing = await asyncio.to_thread(missing_files, song, self._host.workspace)
                response.warnings.extend(missing)
        if (now := self._follower.transport) and now.state == "playing" and not order.preview:
            sounding = TakeTag.model_validate_json(now.tag).place
            if last and sounding.number_in(songs) != last.place.number_in(songs):
                response.warnings.append(f"{quoted(sounding.song)} plays on. show_play stops it.")
        if result.error:
            response.failure.CopyFrom(wire.failure_of(result.error))
            if result.error.code == "conflict" and (earlier := messages.last_cue(last)):
                response.last_cue.CopyFrom(earlier)
        desk, mainstage = any(s.strip for s in result.steps), any(s.patch for s in result.steps)
        self._name_simulators(response, desk=desk, mainstage=mainstage)
        return response

    async def ShowPlay(self, request: pb.ShowPlayRequest, context: Context) -> pb.ShowPlayResponse:
        show, response = self._show, pb.ShowPlayResponse()
        given = request.setlist or show.live
        if request.action == "play":
            name, setlist = await show.open(given)
            position = request.position if request.HasField("position") else None
            played = await show.play(name, setlist, position)
            transport = played.transport
            response.outputs.CopyFrom(messages.outputs(setlist.outputs))
            response.warnings.extend(played.warnings)
        elif request.action == "stop":
            transport = await show.stop(
                request.fade_s if request.HasField("fade_s") else DEFAULT_FADE_S
            )
        elif request.action == "outputs":
            response.devices.extend(pb.AudioDevice(**each) for each in await self._player.devices())
            with suppress(NotFound):
                response.outputs.CopyFrom(messages.outputs((await show.open(given))[1].outputs))
            transport = await self._player.watch()
        else:
            transport = await self._player.watch()
            response.warnings.extend(
                filter(None, [*await show.faults(show.live), self._follower.loss])
            )
        response.playback.CopyFrom(playback(transport))
        response.simulated = transport.simulated
        return response

    async def ShowStatus(
        self, request: pb.ShowStatusRequest, context: Context
    ) -> pb.ShowStatusResponse:
        return await self._view.change_from(request.revision, request.setlist)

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
                files = {
                    "backing_track": made.master.path,
                    "click": made.click,
                    "bars_s": _bar_starts(made),
                }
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


def _bar_starts(made: BackingTrack) -> tuple[float, ...] | None:
    """Where the click accents, after its count-in."""
    if made.pulse is None:
        return None
    _, clicks = place_clicks(made.pulse, count_in=0)
    return tuple(round(time + made.lead_in_s, 3) for time, accent in clicks if accent) or None
