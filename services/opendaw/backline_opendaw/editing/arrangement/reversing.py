"""Audio played backwards. The engine cannot, so the region is given a reversed sample."""

import asyncio
from dataclasses import asdict, replace

import soundfile

from backline_opendaw.editing.arrangement import stretching
from backline_opendaw.engine.samples import Sample, SampleStore
from backline_opendaw.engine.scratch import scratch_folder
from backline_opendaw.project.edit import Edit, step
from backline_opendaw.project.song import Region
from backline_opendaw.project.working_copy import PageStep

# A sample's name says that it is reversed. Reversing it again gives the first sample back.
MARK = " (reversed)"
BLOCK_FRAMES = 2**18


def is_reversed(region: Region) -> bool:
    return region.audio is not None and region.audio.sample.name.endswith(MARK)


async def reverse(edit: Edit, region: Region) -> list[PageStep]:
    """The same part of the file, in the same place in the song. Fades stay where they are."""
    assert region.audio
    old, stretch = region.audio.sample, region.audio.stretch
    stretching.require_stored(edit, old)
    name = old.name.removesuffix(MARK) if is_reversed(region) else old.name + MARK
    new = replace(await asyncio.to_thread(_reversed, edit.samples, old), name=name)
    warp = stretching.warp_of(edit.song, region)
    mirrored = [(warp[-1][0] - at, max(0.0, new.seconds - time)) for at, time in reversed(warp)]
    mode, semitones = (stretch.mode, stretch.semitones) if stretch else (stretching.OFF, 0)
    steps = [
        step("setSample", box=region.id, sample=asdict(new)),
        stretching.set_warp(region, mode, semitones, mirrored),
    ]
    return [*steps, await stretching.mark_transients(edit, new)] if mode == "beats" else steps


def _reversed(store: SampleStore, sample: Sample) -> Sample:
    with scratch_folder(store.workspace, "rendering") as scratch:
        path = scratch / "reversed.wav"
        with (
            soundfile.SoundFile(store.path(sample.id)) as old,
            soundfile.SoundFile(
                path, "w", old.samplerate, old.channels, "FLOAT", format="RF64"
            ) as new,
        ):
            for end in range(old.frames, 0, -BLOCK_FRAMES):
                start = old.seek(max(0, end - BLOCK_FRAMES))
                new.write(old.read(end - start, "float32")[::-1].copy())
        return store.add_file(path)
