"""Watches the meters for a while: how loud each strip is, and what rings. It only reads."""

import asyncio
import math
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from backline_console.desk import Desk, JsonObject, number_in
from backline_console.editing.survey import Survey, band_paths, directory_of
from backline_console.rows.metering import SPECTRUM
from backline_console.soundcheck.ringing import cuts_for, find_rings
from backline_console.tools.meters import Frame, watch_frames
from backline_console.tools.reading import state_if_served
from backline_service import desk_rows as rows
from backline_service.desk_rows import Series, StripRow, kind_of
from backline_service.desk_state import CLIPPING_DBFS, SILENT_DBFS, DeskState, listed

# Players are louder in the show than at the soundcheck.
TARGET_PEAK_DBFS = -12
FRAME_S = 0.05


@dataclass
class Hearing:
    frames: int = 0
    strips: list[JsonObject] = field(default_factory=list)
    silent: list[str] = field(default_factory=list)
    analysed: str = ""
    rings: list[JsonObject] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


async def listen(desk: Desk, wanted: Sequence[str], seconds: float, *, spectrum: bool) -> Hearing:
    survey, hearing = Survey(desk), Hearing()
    state = survey.state
    named = await survey.settle(lambda: list(directory_of(state).resolve_all(wanted).values()))
    analysing = asyncio.create_task(_spectra(desk, seconds) if spectrum else asyncio.sleep(0, []))
    try:
        frames = await watch_frames(desk, seconds)
        spectra = await analysing
    finally:
        analysing.cancel()
    hearing.frames = len(frames)

    def report() -> None:
        hearing.strips, hearing.silent, hearing.warnings = [], [], []
        for strip in dict.fromkeys(named) or state.strips(rows.INPUT):
            levels = [_level(strip, frame) for frame in frames if strip in frame.levels]
            if not levels:
                hearing.warnings.append(f"The desk has no meter for {state.label(strip)}.")
            elif max(levels) > SILENT_DBFS:
                hearing.strips.append(_heard(state, strip, levels, hearing.warnings))
            elif named or state.name(strip):
                hearing.silent.append(state.label(strip))
        if spectrum:
            _add_rings(state, named, spectra, hearing)

    await survey.settle(report)
    hearing.warnings = list(dict.fromkeys(hearing.warnings))
    return hearing


async def _spectra(desk: Desk, seconds: float) -> list[JsonObject]:
    until, spectra = time.monotonic() + seconds, []
    while state := await state_if_served(desk, SPECTRUM):
        spectra.append(state)
        if time.monotonic() > until and len(spectra) >= 3:
            break
        await asyncio.sleep(FRAME_S)
    return spectra


def _level(strip: str, frame: Frame) -> float:
    """A source is judged at its input, and a bus at its output."""
    meters = frame.levels[strip]
    if kind_of(strip) in rows.SOURCE_KINDS:
        return meters.get(Series.INPUT, meters[Series.LEVEL]) + meters.get(Series.OVER, 0)
    return max(meters[Series.LEVEL], meters.get(Series.RIGHT, -math.inf))


def _heard(state: DeskState, strip: str, levels: list[float], warnings: list[str]) -> JsonObject:
    peak, label = max(levels), state.label(strip)
    playing = [10 ** (level / 10) for level in levels if level > SILENT_DBFS]
    heard = {
        "strip": strip,
        "name": state.name(strip),
        "peak_db": round(peak, 1),
        "average_db": round(10 * math.log10(statistics.fmean(playing)), 1),
        "clipping": peak >= CLIPPING_DBFS,
    }
    if kind_of(strip) != rows.INPUT:
        return heard
    heard["gain_change_db"] = change = round(TARGET_PEAK_DBFS - peak)
    if CLIPPING_DBFS <= peak <= 0:
        warnings.append(
            f"{label} is at the top of its meter, and may need less still. Listen again."
        )
    path = state.preamp_path(strip)
    if (gain := number_in(state.row(path) if path else {}, "gainDb")) is None:
        warnings.append(f"{label} has no preamp: change its trim, or its source's level.")
        return heard
    # The travel of every desk's preamps lies within this.
    heard["suggested_gain_db"] = min(60, max(-12, gain + change))
    if heard["suggested_gain_db"] != gain + change:
        warnings.append(f"The preamp of {label} cannot go that far: change its source's level.")
    if len(sharing := state.owners(path)) > 1:
        warnings.append(f"{listed([state.label(one) for one in sharing])} share one preamp.")
    return heard


def _add_rings(
    state: DeskState, named: list[str], spectra: list[JsonObject], hearing: Hearing
) -> None:
    if not spectra:
        hearing.warnings.append("This desk gives no spectrum that can be read without a write.")
        return
    source = str(state.row(rows.ANALYSER).get("source"))
    strip = source if source in state.strips() else rows.MAIN
    hearing.analysed = state.label(strip) if strip == source else source
    if named and source not in named:
        hearing.warnings.append(
            f"The desk's one analyser is on {hearing.analysed}. To move it, console_patch "
            f'{rows.ANALYSER} with {{"source": "{named[0]}"}}.'
        )
    rings = find_rings(spectra[0]["bandsHz"], [one["db"] for one in spectra])
    bands = [state.row(path) for path in band_paths(state, strip)]
    hearing.rings = []
    for ring, cut in zip(rings, cuts_for(rings, bands), strict=True):
        hearing.rings.append(vars(ring) | {"cut": cut and {"strip": strip, "eq": [cut]}})
        if not cut:
            hearing.warnings.append(f"No EQ band is left for {ring.freq_hz:g} Hz: turn it down.")
    if rings:
        hearing.warnings.append("A held, pure note looks like a ring. Cut only if none was played.")
        if state.of(strip, StripRow.EQ).get(rows.ON) is False:
            hearing.warnings.append(f"The EQ of {state.label(strip)} is bypassed: set eq_on too.")
