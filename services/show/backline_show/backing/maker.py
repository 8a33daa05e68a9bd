"""One backing track, from the recording to two files in the workspace."""

import asyncio
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from backline_music.notation import parse_signature
from backline_service.child_process import ChildModule, ChildProcesses
from backline_service.errors import InvalidArgument, Outcome, RackError, quoted
from backline_service.jobs import Progress
from backline_service.workspace import Workspace, file_stem
from backline_show.backends.peer import portion
from backline_show.backends.studio import Master, Pulse, Split, Studio
from backline_show.backing.plan import RenderSpec, place_clicks

if TYPE_CHECKING:
    from backline_show.backing import render
else:
    render = ChildModule("backline_show.backing.render")

FOLDER = "backing"
# Hidden from listings. It cannot be in the rack's own folder, which the DAW's tools do not read.
SCRATCH = ".backing-partial"
SURE_OF_TEMPO, SURE_OF_BARS = 0.5, 0.4


@dataclass(frozen=True)
class BackingTrackSpec:
    source: Path
    remove: Sequence[str]
    mode: str
    semitones: float
    count_in: int
    lufs: float
    bpm: float | None
    meter: str = ""


@dataclass(frozen=True)
class BackingTrack:
    master: Master
    click: str | None
    pulse: Pulse | None
    lead_in_s: float
    removed: list[str]
    warnings: list[str]


class Maker:
    """It makes one at a time, since the service has one slot for jobs."""

    def __init__(self, workspace: Workspace, studio: Studio) -> None:
        self._workspace, self._studio = workspace, studio
        self._renderer = ChildProcesses("show", _crashed, outcome=Outcome.REFUSED)
        self._scratch = workspace.root / SCRATCH
        self._clear_scratch()

    def source(self, file: str) -> Path:
        """The file, if its header shows that it will do. This blocks."""
        # numpy and the codecs stay out of an idle service.
        from backline_audio.files import probe

        path = self._workspace.readable(file)
        if (channels := probe(path).channels) > 2:
            raise InvalidArgument(
                f"{quoted(path.name)} has {channels} channels. Give a mono or stereo file."
            )
        self._workspace.writable(f"{FOLDER}/track.wav")
        return path

    async def make(self, brief: BackingTrackSpec, progress: Progress) -> BackingTrack:
        # Known now, and not after minutes of separation.
        if brief.meter:
            parse_signature(brief.meter)
        await self._studio.daw.link.status()
        source = self._workspace.relative(brief.source)
        split = Split(source, {}, [])
        if brief.remove:
            step = portion(progress, 0, 0.7, "Separating")
            split = await self._studio.split(source, brief.mode, brief.remove, step)
        # The whole recording, since the drums may be what is taken out.
        step = portion(progress, 0.7, 0.8, "Finding the beats")
        pulse = await self._studio.pulse(source, brief.bpm, step, brief.meter)
        track, click = await asyncio.to_thread(self._free_paths, brief, list(split.paths))
        plan = RenderSpec(
            source=self._workspace.root / split.rest,
            track=self._scratch / track.name,
            click=self._scratch / click.name,
            semitones=brief.semitones,
        )
        if pulse:
            plan.lead_in_s, plan.clicks = place_clicks(pulse, brief.count_in)
        try:
            step = portion(progress, 0.8, 0.9, "Rendering")
            await self._renderer.run(render.render, plan, progress=step)
            step = portion(progress, 0.9, 1, "Setting the loudness")
            rendered = self._workspace.relative(plan.track)
            master = await self._studio.master(rendered, FOLDER, brief.lufs, step)
            if master.lufs is None:
                raise InvalidArgument(
                    f"What is left of {quoted(brief.source.name)} is silent, or too short to "
                    "measure, so no track was kept. Check the file and `remove`."
                )
            if pulse:
                plan.click.replace(click)
        except BaseException:
            track.unlink(missing_ok=True)
            raise
        finally:
            await asyncio.to_thread(self._clear_scratch)
        return BackingTrack(
            master,
            self._workspace.relative(click) if pulse else None,
            pulse,
            plan.lead_in_s,
            list(split.paths.values()),
            [*split.warnings, *_doubts(pulse), *master.warnings],
        )

    def _free_paths(self, brief: BackingTrackSpec, removed: Sequence[str]) -> tuple[Path, Path]:
        """Never those of an earlier track, which a setlist may be using."""
        words = [file_stem(brief.source.stem), *(f"no {stem}" for stem in removed)]
        name = " ".join([*words, f"{brief.semitones:+g}"] if brief.semitones else words).strip()
        for number in count(1):
            stem = f"{FOLDER}/{name}" if number == 1 else f"{FOLDER}/{name} ({number})"
            track, click = (self._workspace.writable(stem + end) for end in (".wav", " click.wav"))
            if not (track.exists() or click.exists()):
                break
        return track, click

    def _clear_scratch(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)


def _crashed(status: int) -> RackError:
    message = f"The rendering process ended with status {status}. The rack's log says why."
    return RackError(message, code="interrupted")


def _doubts(pulse: Pulse | None) -> list[str]:
    if pulse is None:
        return ["No beat was found, so there is no click and no count-in."]
    if pulse.confidence < SURE_OF_TEMPO:
        return [f"The tempo of {pulse.bpm:g} is uncertain. Listen to the click, or give `bpm`."]
    if pulse.downbeat_confidence < SURE_OF_BARS:
        return [f"The bars of {pulse.meter} are uncertain. Listen to the accents, or give `meter`."]
    return []
