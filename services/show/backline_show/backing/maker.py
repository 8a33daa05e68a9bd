"""One backing track, from the recording to two files in the workspace."""

import asyncio
import json
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from backline_service.errors import InvalidArgument, RackError, quoted
from backline_service.jobs import Progress
from backline_service.workspace import Workspace, file_stem
from backline_show.backends.peer import portion
from backline_show.backends.studio import Master, Pulse, Split, Studio
from backline_show.backing.plan import Plan, place_clicks

FOLDER = "backing"
# Hidden from listings. It cannot be in the rack's own folder, which the DAW's tools do not read.
SCRATCH = ".backing-partial"
SURE_OF_TEMPO = 0.5


@dataclass(frozen=True)
class Brief:
    source: Path
    remove: Sequence[str]
    mode: str
    semitones: float
    count_in: int
    lufs: float
    bpm: float | None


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

    async def make(self, brief: Brief, progress: Progress) -> BackingTrack:
        # Known now, and not after minutes of separation.
        await self._studio.daw.link.status()
        source = self._workspace.relative(brief.source)
        split = Split(source, {}, [])
        if brief.remove:
            step = portion(progress, 0, 0.7, "Separating")
            split = await self._studio.split(source, brief.mode, brief.remove, step)
        # The whole recording, since the drums may be what is taken out.
        step = portion(progress, 0.7, 0.8, "Finding the beats")
        pulse = await self._studio.pulse(source, brief.bpm, step)
        track, click = await asyncio.to_thread(self._free_paths, brief, list(split.paths))
        plan = Plan(
            source=self._workspace.root / split.rest,
            track=self._scratch / track.name,
            click=self._scratch / click.name,
            semitones=brief.semitones,
        )
        if pulse:
            plan.lead_in_s, plan.clicks = place_clicks(pulse, brief.count_in)
        try:
            await _render(plan, portion(progress, 0.8, 0.9, "Rendering"))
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

    def _free_paths(self, brief: Brief, removed: Sequence[str]) -> tuple[Path, Path]:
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


async def _render(plan: Plan, progress: Progress) -> None:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", f"{__package__}.render", stdin=pipe, stdout=pipe
    )
    assert process.stdin and process.stdout
    try:
        process.stdin.write(plan.model_dump_json().encode())
        process.stdin.close()
        async for line in process.stdout:
            said = json.loads(line)
            if "progress" not in said:
                raise RackError(said["message"], code=said["code"])
            progress(said["progress"], "")
        if status := await process.wait():
            message = f"The rendering process ended with status {status}. The rack's log says why."
            raise RackError(message, code="interrupted")
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


def _doubts(pulse: Pulse | None) -> list[str]:
    if pulse is None:
        return ["No beat was found, so there is no click and no count-in."]
    if pulse.confidence < SURE_OF_TEMPO:
        return [f"The tempo of {pulse.bpm:g} is uncertain. Listen to the click, or give `bpm`."]
    return []
