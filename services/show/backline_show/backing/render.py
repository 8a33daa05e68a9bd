"""Writes the track and its click. It runs in a child process, so that cues never wait for it."""

from collections.abc import Iterator

import numpy as np

from backline_audio.files import AudioReader, Encoding, Samples, open_writer
from backline_audio.files.source import BLOCK_FRAMES
from backline_audio.metering.progress import Progress, reported_blocks
from backline_show.backing.plan import RenderSpec
from backline_show.backing.transposing import transposed

CLICK_S = 0.03
# Hertz and peak level, by whether the click starts a bar.
CLICK_TONES = {True: (1500, 0.7), False: (1000, 0.45)}


def render(plan: RenderSpec, progress: Progress | None = None) -> None:
    with AudioReader(plan.source) as reader:
        rate, channels = reader.rate, reader.channels
        blocks = reported_blocks(reader, progress, "")
        if plan.semitones:
            blocks = transposed(blocks, rate, channels, plan.semitones)
        encoding = Encoding(bits=32)
        with open_writer(plan.track, rate=rate, channels=channels, encoding=encoding) as track:
            track.write(np.zeros((round(plan.lead_in_s * rate), channels), np.float32))
            for block in blocks:
                track.write(block)
    if plan.clicks:
        with open_writer(plan.click, rate=rate, channels=1, encoding=Encoding()) as click:
            for block in _click_blocks(plan.clicks, rate, track.frames):
                click.write(block)


def _click_blocks(clicks: list[tuple[float, bool]], rate: int, frames: int) -> Iterator[Samples]:
    time = np.arange(round(CLICK_S * rate)) / rate
    sounds = {
        accent: level * np.sin(2 * np.pi * hz * time) * (1 - time / CLICK_S) ** 3
        for accent, (hz, level) in CLICK_TONES.items()
    }
    starts = np.rint([seconds * rate for seconds, _ in clicks]).astype(int)
    for first in range(0, frames, BLOCK_FRAMES):
        # With room at each end for a click that crosses it.
        block = np.zeros(BLOCK_FRAMES + 2 * len(time), np.float32)
        for at in range(*np.searchsorted(starts, [first - len(time), first + BLOCK_FRAMES])):
            offset = starts[at] - first + len(time)
            block[offset : offset + len(time)] += sounds[clicks[at][1]]
        yield block[len(time) :][: min(BLOCK_FRAMES, frames - first)]
