"""Writes the track and its click. It is a process of its own, so that cues never wait for it.

It reads a plan on standard input, and prints JSON lines: its progress, and at last any failure.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator

import numpy as np

from backline_audio.files import AudioReader, Encoding, Samples, open_writer
from backline_audio.files.source import BLOCK_FRAMES
from backline_service import wire
from backline_service.errors import RackError
from backline_show.backing.plan import Plan
from backline_show.backing.transposing import transposed

CLICK_S = 0.03
# Hertz and peak level, by whether the click starts a bar.
CLICK_TONES = {True: (1500, 0.7), False: (1000, 0.45)}


def render(plan: Plan) -> None:
    with AudioReader(plan.source) as reader:
        rate, channels = reader.rate, reader.channels
        blocks = _reported(reader.blocks(), reader.info.frames)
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


def _reported(blocks: Iterable[Samples], frames: int) -> Iterator[Samples]:
    """Printing also ends this process if the service has gone."""
    for number, block in enumerate(blocks):
        print(json.dumps({"progress": min(1, number * BLOCK_FRAMES / max(1, frames))}), flush=True)
        yield block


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


if __name__ == "__main__":
    os.nice(10)
    try:
        render(Plan.model_validate_json(sys.stdin.buffer.read()))
    except (RackError, OSError) as error:
        failure = wire.failure_of(error)
        print(json.dumps({"code": failure.code, "message": failure.message}))
