"""A render from start to finish: plan, capture, master, and only then put the files in place."""

import asyncio
import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from backline_audio.files import Samples, read_audio
from backline_audio.mastering import DeliveredFile, deliver
from backline_audio.mastering.plain import MeteredWriter
from backline_opendaw.engine.bridge import HeadlessDawBridge
from backline_opendaw.engine.scratch import scratch_folder
from backline_opendaw.render import plan
from backline_opendaw.render.background import in_background
from backline_opendaw.render.capture import STALL_DEADLINE_S, Capture
from backline_opendaw.render.finished import FinishedRenders, remember
from backline_opendaw.render.report import describe, ends_audibly
from backline_opendaw.render.specs import Output, Progress, Pulses, Rendered
from backline_opendaw.render.takes import Take
from backline_opendaw.render.track_cache import TrackCache
from backline_service.errors import LimitExceeded
from backline_service.trash import Replacements
from backline_service.workspace import Workspace

T = TypeVar("T")

ENGINE_SHARE = 0.8


async def render(
    bridge: HeadlessDawBridge,
    workspace: Workspace,
    project: bytes,
    outputs: Sequence[Output],
    *,
    tail_s: float | None = None,
    progress: Progress = lambda fraction, message: None,
    stall_s: float = STALL_DEADLINE_S,
) -> list[Rendered]:
    """Renders the .od bytes to each output. If it fails or is cancelled, it writes none of them.

    Without `tail_s` a song rings out for two seconds, and a range with an end stops exactly there.
    """
    plan.check(outputs, tail_s)
    progress(0, "Starting the engine")
    settings = bridge.settings
    cache = TrackCache(workspace, settings.render_cache_mb * 2**20)
    with scratch_folder(workspace, "rendering") as scratch:
        drafts = [scratch / f"draft-{index}" for index in range(len(outputs))]
        earlier = None
        if settings.render_split != "never":
            earlier = await in_background(partial(FinishedRenders, workspace, project, tail_s))
            if copies := await in_background(partial(earlier.copy, outputs, drafts)):
                copies = _put_in_place(workspace, copies, drafts)
                progress(1, "Done: nothing has changed since an earlier render")
                return copies
        async with bridge.render_page() as page:
            capture = Capture(page, cache, settings.render_split, stall_s)
            song, findings = await capture.open(project, plan.positions(outputs))
            cuts = [plan.cut_for(output, song, tail_s) for output in outputs]
            await in_background(partial(_make_room, scratch, cuts, cache))
            plain = _plain_delivery(outputs, drafts)
            takes = {cut: Take(scratch / f"take-{at}.wav", plain) for at, cut in enumerate(cuts)}
            await _capture_all(capture, takes, progress)
            messages = capture.engine_messages()
        files = [takes[cut].path for cut in cuts]
        master = partial(_master_all, outputs, files, drafts)
        deliveries = [plain.delivery] if plain else await _in_thread(master, progress)
        results = [
            describe(output, made, findings, messages, cut.rings_out and ends_audibly(file))
            for output, made, cut, file in zip(outputs, deliveries, cuts, files, strict=True)
        ]
        records = {}
        if earlier and capture.repeatable:
            records = await in_background(partial(earlier.records, outputs, results, drafts))
        results = _put_in_place(workspace, results, drafts)
        remember(records)
    progress(1, "Done")
    return results


async def bounce(
    bridge: HeadlessDawBridge, workspace: Workspace, project: bytes, unit: str
) -> tuple[Samples, int]:
    """One track after its effects and before its fader, along the timeline, and its rate."""
    with scratch_folder(workspace, "rendering") as scratch:
        path = scratch / "bounce.wav"
        output = Output(path, bits=32, start=Pulses(0), taps=(unit,), point="before_fader")
        await render(bridge, workspace, project, [output])
        audio = await asyncio.to_thread(read_audio, path)
    return audio.samples, audio.rate


def _plain_delivery(outputs: Sequence[Output], drafts: Sequence[Path]) -> MeteredWriter | None:
    """Only for a single file, since each would hold files open for the whole pass."""
    output, *others = outputs
    mastered = output.lufs is not None or output.ceiling_dbtp is not None
    if others or mastered or not output.encoding.predictable:
        return None
    return MeteredWriter(drafts[0], output.encoding, output.rate)


def _put_in_place(
    workspace: Workspace, files: Sequence[Rendered], drafts: Sequence[Path]
) -> list[Rendered]:
    """It never awaits, so a cancellation cannot leave only some files replaced."""
    replacements = Replacements(workspace, "daw_render")
    with ExitStack() as writing:
        for file, draft in zip(files, drafts, strict=True):
            shutil.move(draft, writing.enter_context(replacements.writing(file.path)))
    return [
        replace(file, warnings=(*file.warnings, notice))
        if (notice := replacements.notices.get(file.path))
        else file
        for file in files
    ]


async def _capture_all(capture: Capture, takes: dict[plan.Cut, Take], progress: Progress) -> None:
    passes = plan.by_pass(list(takes))
    lengths = [max(cut.end for cut in cuts) for cuts in passes.values()]
    done = 0.0

    def report(index: int, fraction: float, note: str) -> None:
        # A pass that starts again does not take the progress back.
        nonlocal done
        done = max(done, (sum(lengths[:index]) + fraction * lengths[index]) / sum(lengths))
        progress(ENGINE_SHARE * done, f"Rendering pass {index + 1} of {len(passes)}{note}")

    for index, (source, cuts) in enumerate(passes.items()):
        await capture.run(source, {cut: takes[cut] for cut in cuts}, partial(report, index))


def _master_all(
    outputs: Sequence[Output], takes: Sequence[Path], drafts: Sequence[Path], progress: Progress
) -> list[DeliveredFile]:
    def report(index: int, fraction: float, message: str) -> None:
        share = (index + fraction) / len(outputs)
        progress(
            ENGINE_SHARE + (1 - ENGINE_SHARE) * share, f"{message}: {outputs[index].path.name}"
        )

    return [
        deliver(
            takes[index],
            drafts[index],
            format=output.format,
            bits=output.bits,
            lufs=output.lufs,
            ceiling_dbtp=output.ceiling_dbtp,
            progress=partial(report, index),
        )
        for index, output in enumerate(outputs)
    ]


async def _in_thread(work: Callable[[Progress], T], progress: Progress) -> T:
    """Progress is reported on the event loop, and cancelling stops the work at its next report."""
    loop, cancelled = asyncio.get_running_loop(), threading.Event()

    def report(fraction: float, message: str) -> None:
        if cancelled.is_set():
            raise asyncio.CancelledError
        loop.call_soon_threadsafe(progress, fraction, message)

    return await in_background(partial(work, report), stop=cancelled.set)


def _make_room(scratch: Path, cuts: Sequence[plan.Cut], cache: TrackCache) -> None:
    # A take for each distinct cut, and at most as much again for each finished file.
    needed = plan.FRAME_BYTES * sum(cut.frames for cut in [*set(cuts), *cuts])
    cache.spare(needed)
    free = shutil.disk_usage(scratch).free
    if needed > free:
        raise LimitExceeded(
            f"This render needs {needed // 10**6} MB on the workspace's disk, which has "
            f"{free // 10**6} MB free. Make room, or render less at once."
        )
