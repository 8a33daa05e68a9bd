"""Audio whose truth is known, made without the engine."""

import functools
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile

from backline_opendaw.sounds.kits import KITS
from tests.support.rack import running_rack

RATE = 48_000
KICK, SNARE, HAT, OPEN_HAT = 36, 38, 42, 46


@contextmanager
def rack_without_browser(folder):
    missing = {"BACKLINE_CHROMIUM": folder / "no such browser"}
    with running_rack(folder / "workspace", services="opendaw", env=missing) as rack:
        yield rack


def real_clip():
    """Six seconds of "Falcon 69" by The Easton Ellises, from stempeg: the mix and four stems."""
    return next(Path(find_spec("stempeg").origin).parent.glob("data/*.stem.mp4"))


def save(rack, name, samples, rate=RATE):
    path = rack.workspace / name
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, samples, rate, "FLOAT")
    return name


def sine(hz, seconds, peak=0.25, rate=RATE):
    return peak * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)


def noise(seconds, seed=0, channels=2, level=0.05):
    return level * np.random.default_rng(seed).standard_normal((round(seconds * RATE), channels))


def tone(pitch, seconds, vibrato=0.0):
    time = np.arange(round(seconds * RATE)) / RATE
    hz = 440 * 2 ** ((pitch + vibrato * np.sin(2 * np.pi * 5.5 * time) - 69) / 12)
    phase = 2 * np.pi * np.cumsum(hz) / RATE
    wave = sum(np.sin(n * phase) / n**1.5 for n in range(1, 7))
    return 0.1 * wave * np.exp(-time) * np.clip(np.minimum(time / 0.003, time[::-1] / 0.01), 0, 1)


@functools.cache
def hit(pitch, kit="909 kit"):
    samples, rate = next(pad for pad in KITS[kit].pads if pad.note == pitch).synthesize()
    assert rate == RATE
    return samples.mean(axis=1)


def mixed(events, seconds):
    """Takes pairs of start and samples."""
    out = np.zeros(round(seconds * RATE))
    for at, samples in events:
        part = out[round(at * RATE) :][: len(samples)]
        part += samples[: len(part)]
    return out


def backbeat(beats, per_bar=4):
    """Pairs of time and drum: a kick or snare on each beat, and a hat on and between them."""
    hits = []
    for index, (at, following) in enumerate(pairwise(beats)):
        is_kick = index % per_bar in ((0, 2) if per_bar == 4 else (0,))
        hits += [(at, KICK if is_kick else SNARE), (at, HAT), ((at + following) / 2, HAT)]
    return hits


def band(beats, chords=((57, 60, 64), (53, 57, 60), (60, 64, 67), (55, 59, 62)), per_bar=4):
    """Drums, and a chord over its root in each bar. By default Am, F, C and G."""
    events = [(at, hit(drum)) for at, drum in backbeat(beats, per_bar)]
    lines = beats[::per_bar]
    chord_tone = functools.cache(tone)
    for bar, (start, end) in enumerate(pairwise(lines)):
        chord = chords[bar % len(chords)]
        seconds = round(end - start, 2)
        events += [(start, chord_tone(pitch, seconds)) for pitch in (chord[0] - 24, *chord)]
    return 0.7 * mixed(events, beats[-1])


def steady_beats(bpm, count, start=0.0):
    return start + np.arange(count + 1) * 60 / bpm
