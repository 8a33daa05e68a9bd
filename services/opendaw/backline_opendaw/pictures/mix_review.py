"""A review as one picture: each track against the mix through the song, and who fills each band."""

import numpy as np

from backline_audio.metering.loudness import HOPS_PER_SECOND
from backline_audio.problems.frames import THIRDS_HZ, decibels
from backline_audio.problems.problem import TONAL, spoken_hz
from backline_opendaw.pictures.sheet import (
    INK,
    LEFT,
    LINE,
    MARKER,
    MUTED,
    PALETTE,
    RIGHT,
    SHADE,
    TOP,
    Color,
    Sheet,
    paler,
    whole_bars,
)
from backline_opendaw.review.mixdown import Mixdown, Part
from backline_opendaw.review.reviewing import Review

ROW, MAX_ROWS = 40, 24
RANGE_LU = 24
SPECTRUM_LINES, SPECTRUM_DB = 9, 48
MAX_FINDINGS = 8
COLUMN = 3


def draw_review(review: Review, project: str) -> bytes:
    mixdown, findings = review.mixdown, review.findings[:MAX_FINDINGS]
    song, parts = mixdown.song, mixdown.sources[:MAX_ROWS]
    colors = {part: PALETTE[at % len(PALETTE)] for at, part in enumerate(parts)}
    lines = SPECTRUM_LINES + 3 + len(findings)
    sheet = Sheet(
        song, whole_bars(song, mixdown.span.start, mixdown.span.end), ROW * len(parts), lines
    )
    for row in range(0, len(parts), 2):
        sheet.box(0, TOP + row * ROW, RIGHT, TOP + (row + 1) * ROW - 1, SHADE)
    sheet.rule(f"{project}: each track against the mix, from -{RANGE_LU} to 0 LU")
    for row, part in enumerate(parts):
        _track(sheet, mixdown, part, TOP + row * ROW, colors[part])
    if parts:
        _spectrum(sheet, mixdown, colors, sheet.bottom + LINE)
    for line, finding in enumerate(findings, SPECTRUM_LINES + 3):
        sheet.text(8, sheet.bottom + line * LINE + LINE // 2, finding.text, RIGHT - 8, MARKER)
    return sheet.png()


def _track(sheet: Sheet, mixdown: Mixdown, part: Part, top: int, color: Color) -> None:
    second = np.ones(min(HOPS_PER_SECOND, len(part.stem.hop_powers)))
    own, mix = (
        np.convolve(x.stem.hop_powers * x.gain, second, "same") for x in (part, mixdown.mix)
    )
    levels = decibels(own) - decibels(mix + mix.max() * 1e-4)
    for x in range(LEFT, RIGHT - COLUMN + 1, COLUMN):
        hop = mixdown.hop_at(sheet.span.start + sheet.span.length * (x - LEFT) // (RIGHT - LEFT))
        if 0 <= hop < len(levels) and levels[hop] > -RANGE_LU:
            height = round((ROW - 4) * min(1 + levels[hop] / RANGE_LU, 1))
            sheet.box(x, top + ROW - 2 - height, x + COLUMN - 1, top + ROW - 2, paler(color, 0.55))
    sheet.text(8, top + 12, part.name, LEFT - 12, color)
    summary = f"{part.role}, {mixdown.against_mix(part) or 0:+.1f}"
    sheet.text(8, top + 28, summary, LEFT - 12, MUTED)
    for section, level in mixdown.by_section(part).items():
        left, right = sheet.x(section.span.start), sheet.x(section.span.end)
        sheet.text(left + 4, top + ROW - 11, f"{level:+.0f}", right - left - 4)


def _spectrum(sheet: Sheet, mixdown: Mixdown, colors: dict[Part, Color], top: int) -> None:
    """A bar for the mix's level in each third, divided by the tracks' shares of it."""
    height, width = SPECTRUM_LINES * LINE, (RIGHT - LEFT) / len(THIRDS_HZ)
    levels = decibels(mixdown.mix.powers.mean(axis=0))
    powers = np.array([part.powers.mean(axis=0) for part in colors]) + 1e-30
    bars = height * (1 + (levels - levels.max()) / SPECTRUM_DB).clip(0)
    edges = top + height - np.vstack([0 * bars, np.cumsum(powers / powers.sum(axis=0), 0) * bars])
    sheet.text(8, top + 8, "The mix's spectrum,", LEFT - 12)
    sheet.text(8, top + 8 + LINE, f"over {SPECTRUM_DB} dB, by track", LEFT - 12)
    for third, hz in enumerate(THIRDS_HZ):
        left = round(LEFT + third * width)
        for at, color in enumerate(colors.values()):
            upper, lower = round(edges[at + 1, third]), round(edges[at, third])
            if lower > upper:
                sheet.box(left, upper, left + round(width) - 3, lower, paler(color, 0.2))
        if third % 3 == 0 and third < len(THIRDS_HZ) - 1:
            sheet.text(left, top + height + LINE // 2 + 6, spoken_hz(hz), 80, INK)
    for problem in mixdown.mix.stem.examination.problems:
        if problem.kind in (*TONAL, "hum", "noise"):
            places = 3 * np.log2(np.array([problem.low_hz, problem.high_hz]) / THIRDS_HZ[0]) + 0.5
            left, right = (round(LEFT + width * at) for at in places.clip(0, len(THIRDS_HZ)))
            sheet.box(left, top - 4, right, top - 2, MARKER)
            sheet.text(left, top - 11, problem.kind, 100, MARKER)
