"""The parts that drum voices are built from. Every decay is the time to fall by 60 dB."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Signal = NDArray[np.float64]

RATE = 48_000
TAU = 2 * np.pi


def clock(seconds: float) -> Signal:
    return np.arange(round(seconds * RATE), dtype=np.float64) / RATE


def fall(time: Signal, decay: float, *, attack: float = 0.0, delay: float = 0.0) -> Signal:
    """An envelope that starts at `delay`, rises over about `attack`, and dies away."""
    since = np.maximum(time - delay, 0)
    envelope: Signal = np.exp(since * (np.log(1e-3) / decay))
    envelope *= -np.expm1(-3 * since / max(attack, 1e-4))
    return envelope


def tone(time: Signal, hz: float, *, bend: float = 0.0, settle: float = 0.02) -> Signal:
    """A sine that starts `bend` times `hz` sharp, as a struck skin does."""
    return np.sin(TAU * hz * (time - bend * settle * np.expm1(-time / settle)))


def modes(
    time: Signal, hz: float, partials: Iterable[tuple[float, float, float]], bend: float = 0.0
) -> Signal:
    """A struck body. Each partial is a ratio to `hz`, a level and a decay."""
    total = np.zeros_like(time)
    for ratio, level, decay in partials:
        ringing = time[: round(1.4 * decay * RATE)]
        total[: len(ringing)] += level * tone(ringing, hz * ratio, bend=bend) * fall(ringing, decay)
    return total


def saturate(signal: Signal, drive: float) -> Signal:
    return np.tanh(signal * (drive / float(np.abs(signal).max()))) / float(np.tanh(drive))


def band(signal: Signal, low: float, high: float, *, steepness: int = 1) -> Signal:
    """Causal high-pass and low-pass filters, of 12 dB an octave for each step of steepness."""
    size = fast_size(len(signal) + round(4 * RATE / low))
    s = 1j * np.fft.rfftfreq(size, 1 / RATE)
    over, under = s / low, s / high
    response = over * over / ((over * (over + 2**0.5) + 1) * (under * (under + 2**0.5) + 1))
    return np.fft.irfft(np.fft.rfft(signal, size) * response**steepness, size)[: len(signal)]


def noise(time: Signal, low: float, high: float, *, steepness: int = 1) -> Signal:
    """A band of noise with an RMS of 1, the same on every call."""
    white = seeded(len(time), low, high).standard_normal(len(time))
    return unit_rms(band(white, low, high, steepness=steepness))


def burst(time: Signal, low: float, high: float, decay: float) -> Signal:
    """The short noise of a stick, beater or hand."""
    brief = time[: round(1.5 * decay * RATE)]
    return np.pad(noise(brief, low, high) * fall(brief, decay), (0, len(time) - len(brief)))


def partials(time: Signal, frequencies: Signal, levels: Signal) -> Signal:
    """Many steady sines in random phase with an RMS of 1, made in one inverse transform."""
    size = fast_size(max(len(time), RATE // 2))
    phases = seeded(len(frequencies), frequencies[0]).uniform(0, TAU, len(frequencies))
    spectrum = np.zeros(size // 2 + 1, np.complex128)
    spectrum[np.rint(frequencies * size / RATE).astype(int)] = levels * np.exp(1j * phases)
    return unit_rms(np.fft.irfft(spectrum, size)[: len(time)])


def squares(time: Signal, pitches: Iterable[float]) -> Signal:
    """The spectrum of a bank of square waves, without aliasing."""
    harmonics = [(hz * n, 1 / n) for hz in pitches for n in range(1, int(20_000 / hz), 2)]
    frequencies, levels = np.array(harmonics).T
    return partials(time, frequencies, levels)


def bronze(time: Signal, low: float, high: float, count: int) -> Signal:
    """The crowded, unrelated modes of a metal plate, fading out beyond `low` and `high`."""
    random = seeded(low, high, count)
    frequencies = random.uniform(0.8 * low, min(1.5 * high, 20_000), count)
    slopes = ((1 + (low / frequencies) ** 12) * (1 + (frequencies / high) ** 12)) ** -0.5
    return partials(time, frequencies, slopes * random.rayleigh(size=count))


def seeded(*settings: float) -> np.random.Generator:
    return np.random.default_rng([round(setting) for setting in settings])


def unit_rms(signal: Signal) -> Signal:
    return signal / float(np.sqrt(np.mean(signal * signal)))


def fast_size(frames: int) -> int:
    """A length of at least `frames` that the FFT handles quickly."""
    return min(odd << ((frames - 1) // odd).bit_length() for odd in (1, 3, 5, 9, 15))
