"""Renders a project both split and in the stock pass, for tests that compare the two."""

import random
import re
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from tests.opendaw.engine_studio import RATE, audio

RANDOM_PROJECTS = Path(__file__).with_name("random_projects.js").read_text()
NULL_DBFS = -90


@dataclass
class Heard:
    files: list
    # Tracks from the cache, and all tracks that were apart. None after a single pass or a copy.
    cached: tuple[int, int] | None
    messages: list[str]

    @property
    def frames(self):
        return np.concatenate([audio(file) for file in self.files])


@contextmanager
def settings(studio, **changes):
    before = studio.bridge.settings
    studio.bridge.settings = before.model_copy(update=changes)
    try:
        yield
    finally:
        studio.bridge.settings = before


async def hear(studio, od, *outputs, split="always", tail_s=0.25):
    """Each output is a dict of options."""
    messages = []
    files = [studio.output(f"{split}-{at}.wav", **x) for at, x in enumerate(outputs or [{}])]
    with settings(studio, render_split=split):
        made = await studio.render(
            od, *files, tail_s=tail_s, progress=lambda _, message: messages.append(message)
        )
    # Lending the page waits until it has stored its tracks.
    async with studio.bridge.render_page():
        pass
    last = [message for message in messages if message.startswith("Rendering")][-1:]
    counts = re.search(r"(\d+) of (\d+) tracks", "".join(last))
    return Heard(made, counts and (int(counts[1]), int(counts[2])), messages)


def difference_dbfs(ours, stock):
    assert ours.shape == stock.shape
    return 20 * np.log10(np.abs(ours - stock).max() + 1e-30)


def octave_levels_db(frames):
    """The ten octaves from 31 Hz to 16 kHz."""
    power = np.square(np.abs(np.fft.rfft(frames, axis=0))).sum(axis=1)
    edges = np.searchsorted(np.fft.rfftfreq(len(frames), 1 / RATE), 22.1 * 2.0 ** np.arange(11))
    return 10 * np.log10(np.add.reduceat(power, edges)[:-1] + 1e-30)


async def nulls(studio, od, *outputs, **options):
    """Renders it split, and checks that against the stock pass."""
    ours = await hear(studio, od, *outputs, **options)
    stock = await hear(studio, od, *outputs, **options | {"split": "never"})
    assert stock.cached is None
    assert difference_dbfs(ours.frames, stock.frames) < NULL_DBFS
    assert [file.warnings for file in ours.files] == [file.warnings for file in stock.files]
    return ours


def noise_sample(studio, seed, seconds=0.4, rate=RATE):
    noise = np.random.default_rng(seed).uniform(-0.3, 0.3, (round(seconds * rate), 2))
    fade = np.linspace(1, 0, len(noise))[:, None] ** 2
    return asdict(studio.samples.add_audio(f"Noise {seed}", (noise * fade).astype("f4"), rate))


class RandomProject:
    def __init__(self, studio, seed):
        self._studio = studio
        self._random = random.Random(seed)
        self._samples = [noise_sample(studio, 0), noise_sample(studio, 1, rate=44_100)]

    async def build(self):
        await self._studio.build("")
        return await self._run("build()")

    async def edit(self, *kinds):
        return await self._run(f"{list(kinds)}.forEach(apply)")

    async def _run(self, call):
        argument = {"seed": self._random.getrandbits(31), "samples": self._samples}
        od, _ = await self._studio.run(f"{RANDOM_PROJECTS}\n;{call}", argument)
        return od
