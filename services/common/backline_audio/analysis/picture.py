"""Draws a file's waveform, spectrogram and loudness over one time axis."""

import io
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from scipy.fft import rfft

from backline_audio.analysis.listening import Analysis
from backline_audio.files import AudioReader, Samples
from backline_audio.metering.framing import Framer
from backline_audio.metering.loudness import (
    HOPS_PER_SECOND,
    HOPS_PER_SHORT_TERM,
    HOPS_PER_WINDOW,
    Levels,
    sliding_lufs,
)
from backline_audio.metering.meter import FULL_SCALE
from backline_audio.metering.progress import Progress, reported_blocks

WIDTH, HEIGHT = 1100, 660
LEFT, COLUMNS = 56, 1024
RIGHT = LEFT + COLUMNS
# The top and bottom of each panel.
WAVEFORM, SPECTROGRAM, LOUDNESS = (48, 168), (192, 462), (486, 632)
LOWEST_HZ, HIGHEST_HZ = 25, 20_000
WINDOW_S = 0.085
SHOWN_DB, SHOWN_LU = 70, 36
HEAT = ((14, 14, 20), (50, 20, 100), (160, 40, 110), (240, 120, 50), (255, 245, 180))
PAPER, PANEL, RULE, INK = "#1c1c24", "#0e0e14", "#34343f", "#dcdce4"
PEAK, BODY, ALARM, ACCENT = "#3b74b0", "#8cc2f5", "#ff4545", "#ffc94d"
TIME_STEPS_S = (0.001, 0.01, 0.05, 0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)


def draw(analysis: Analysis, progress: Progress | None = None) -> bytes:
    """A PNG. It reads the file once more, in flat memory."""
    measured = analysis.measured
    columns = _Columns(measured.frames, measured.rate, measured.channels)
    with AudioReader(analysis.path) as reader:
        for block in reported_blocks(reader, progress, "Drawing"):
            columns.add(block)
    columns.finish()
    canvas = _Canvas(measured.seconds)
    canvas.text(LEFT, 16, _title(analysis), "lm")
    canvas.waveform(columns)
    canvas.spectrogram(columns)
    canvas.loudness(measured.hop_powers, measured.lufs)
    canvas.time_axis()
    for section in analysis.sections:
        canvas.marker(section.start_s, section.label)
    encoded = io.BytesIO()
    canvas.image.quantize(256, Image.Quantize.FASTOCTREE).save(encoded, "PNG")
    return encoded.getvalue()


class _Columns:
    """The extremes, power and spectrum of the audio under each column of pixels."""

    def __init__(self, frames: int, rate: int, channels: int) -> None:
        self.lows, self.highs, self.squares, self.counts = np.zeros((4, COLUMNS))
        self.rows_hz = np.geomspace(LOWEST_HZ, min(HIGHEST_HZ, rate / 2), _height(SPECTROGRAM))
        size = 2 ** round(np.log2(WINDOW_S * rate))
        self._hz = np.fft.rfftfreq(size, 1 / rate)
        self._powers, self._windows = np.zeros((COLUMNS, len(self._hz))), np.zeros(COLUMNS)
        self._hop = int(np.clip(frames // COLUMNS, size // 64, size // 2))
        self._framer = Framer(size, self._hop, channels)
        self._window = np.hanning(size).astype(np.float32)
        self._frames, self._frame, self._window_count = frames, 0, 0

    def add(self, block: Samples) -> None:
        columns = self._column_of(self._frame + np.arange(len(block)))
        self._frame += len(block)
        used, starts, counts = np.unique(columns, return_index=True, return_counts=True)
        self.lows[used] = np.minimum(
            self.lows[used], np.minimum.reduceat(block, starts).min(axis=1)
        )
        self.highs[used] = np.maximum(
            self.highs[used], np.maximum.reduceat(block, starts).max(axis=1)
        )
        self.squares[used] += np.add.reduceat(block**2, starts).mean(axis=1)
        self.counts[used] += counts
        self._add_windows(self._framer.add(block))

    def finish(self) -> None:
        self._add_windows(self._framer.finish())

    def decibels(self) -> Levels:
        """Power per octave, so that pink noise looks even. Shaped (rows, columns), lows first."""
        filled = np.flatnonzero(self._windows)
        nearest = filled[np.searchsorted(filled, np.arange(COLUMNS), "right") - 1]
        sums = (self._powers[nearest] / self._windows[nearest, np.newaxis]).cumsum(axis=1)
        half_row = (self.rows_hz[1] / self.rows_hz[0]) ** 0.5
        edges = np.append(self.rows_hz / half_row, self.rows_hz[-1] * half_row)
        tops = self._hz + self._hz[1] / 2
        powers = np.diff([np.interp(edges, tops, column) for column in sums])
        return np.asarray(10 * np.log10(np.maximum(powers.T, 1e-30)))

    def _add_windows(self, windows: Samples) -> None:
        for window in windows:
            column = self._column_of(np.array(self._window_count * self._hop))
            self._powers[column] += (np.abs(rfft(window * self._window)) ** 2).sum(axis=0)
            self._windows[column] += 1
            self._window_count += 1

    def _column_of(self, frames: NDArray[np.integer]) -> NDArray[np.integer]:
        return np.asarray(np.minimum(frames * COLUMNS // self._frames, COLUMNS - 1))


class _Canvas:
    def __init__(self, seconds: float) -> None:
        self.image = Image.new("RGB", (WIDTH, HEIGHT), PAPER)
        self._pen = ImageDraw.Draw(self.image)
        self._font = ImageFont.load_default(13)
        self._seconds = seconds

    def text(self, x: float, y: float, words: str, anchor: str, colour: str = INK) -> None:
        self._pen.text((x, y), words, colour, self._font, anchor)

    def waveform(self, columns: _Columns) -> None:
        top, bottom = self._panel(WAVEFORM, "Waveform: peak and RMS; red reaches full scale")
        middle, scale = (top + bottom) / 2, (bottom - top) / 2
        for level in (-1, 0, 1):
            self._rule(middle - level * scale, str(level))
        for x in np.flatnonzero(columns.counts).tolist():
            low, high = max(columns.lows[x], -1), min(columns.highs[x], 1)
            rms = min(np.sqrt(columns.squares[x] / columns.counts[x]), 1)
            outer = ALARM if max(high, -low) >= FULL_SCALE else PEAK
            for start, end, colour in ((low, high, outer), (max(low, -rms), min(high, rms), BODY)):
                ends = LEFT + x, middle - start * scale, LEFT + x, middle - end * scale
                self._pen.line(ends, colour)

    def spectrogram(self, columns: _Columns) -> None:
        top, bottom = self._panel(SPECTROGRAM, f"Spectrogram: Hz, the top {SHOWN_DB} dB")
        decibels = columns.decibels()[::-1]
        heat = (decibels - max(decibels.max(), -40)) / SHOWN_DB + 1
        stops = np.linspace(0, 1, len(HEAT))
        colours = np.stack([np.interp(heat, stops, part) for part in zip(*HEAT, strict=True)], -1)
        self.image.paste(Image.fromarray(colours.astype(np.uint8)), (LEFT, top))
        for hz in (50, 100, 200, 500, 1000, 2000, 5000, 10_000):
            if hz < columns.rows_hz[-1]:
                y = bottom - int(np.searchsorted(columns.rows_hz, hz))
                self.text(LEFT - 6, y, f"{hz // 1000}k" if hz >= 1000 else str(hz), "rm")

    def loudness(self, hop_powers: Levels, lufs: float | None) -> None:
        title = "Loudness: LUFS over 400 ms (blue), 3 s (yellow) and all of it (white)"
        top, bottom = self._panel(LOUDNESS, title)
        loudest = 6 * np.ceil(sliding_lufs(hop_powers, HOPS_PER_WINDOW).max(initial=-36) / 6)

        def y_of(levels: Levels | Sequence[float]) -> Levels:
            return np.interp(levels, (loudest - SHOWN_LU, loudest), (bottom, top))

        marks = loudest - np.arange(0, SHOWN_LU + 1, 6)
        for level, y in zip(marks, y_of(marks), strict=True):
            self._rule(y, f"{level + 0:.0f}")
        for hops, colour, width in ((HOPS_PER_WINDOW, PEAK, 1), (HOPS_PER_SHORT_TERM, ACCENT, 2)):
            levels = sliding_lufs(hop_powers, hops)
            xs = (
                LEFT
                + (np.arange(len(levels)) + hops / 2) / HOPS_PER_SECOND / self._seconds * COLUMNS
            )
            self._pen.line(np.column_stack([xs, y_of(levels)]).ravel().tolist(), colour, width)
        if lufs is not None:
            self._pen.line((LEFT, y_of([lufs])[0], RIGHT, y_of([lufs])[0]), INK)

    def time_axis(self) -> None:
        step = next((each for each in TIME_STEPS_S if self._seconds / each <= 14), TIME_STEPS_S[-1])
        for at in np.arange(0, self._seconds, step):
            x = LEFT + at / self._seconds * COLUMNS
            self._pen.line((x, LOUDNESS[1], x, LOUDNESS[1] + 5), INK)
            label = f"{at // 60:.0f}:{at % 60:02.0f}" if step >= 1 else f"{at:g} s"
            self.text(x, LOUDNESS[1] + 15, label, "mm")

    def marker(self, at_s: float, label: str) -> None:
        x = LEFT + at_s / self._seconds * COLUMNS
        for top, bottom in (WAVEFORM, LOUDNESS):
            self._pen.line((x, top, x, bottom), INK)
        self._pen.rectangle((x, WAVEFORM[0], x + 6 + 10 * len(label), WAVEFORM[0] + 16), INK)
        self.text(x + 4, WAVEFORM[0] + 8, label, "lm", PANEL)

    def _panel(self, panel: tuple[int, int], title: str) -> tuple[int, int]:
        self._pen.rectangle((LEFT, panel[0], RIGHT, panel[1]), PANEL)
        self.text(LEFT, panel[0] - 10, title, "lm", "#9a9aa8")
        return panel

    def _rule(self, y: float, label: str) -> None:
        self._pen.line((LEFT, y, RIGHT, y), RULE)
        self.text(LEFT - 6, y, label, "rm")


def _title(analysis: Analysis) -> str:
    measured = analysis.measured
    # The built-in font has only ASCII.
    name = unicodedata.normalize("NFKD", analysis.path.name).encode("ascii", "ignore").decode()
    parts = [" ".join(name.split())[:70]]
    if measured.lufs is not None:
        parts.append(f"{measured.lufs:.1f} LUFS")
    parts.append("silent" if measured.silent else f"{measured.true_peak_dbtp:.1f} dBTP")
    if analysis.pulse:
        parts.append(f"{analysis.pulse.bpm:.1f} BPM")
    if analysis.key:
        parts.append(analysis.key.name)
    return "   |   ".join(parts)


def _height(panel: tuple[int, int]) -> int:
    return panel[1] - panel[0]
