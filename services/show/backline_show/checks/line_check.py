"""Reads the desk and MainStage, and follows one strip or all of them to the main."""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from backline_service import desk_rows as rows
from backline_service.desk_rows import MAIN, StripRow, send_to
from backline_service.errors import RackError, quoted
from backline_service.workspace import fold_name
from backline_show.backends.desk import Desk, Strip
from backline_show.backends.mainstage import MainStage
from backline_show.checks import signal_path as path
from backline_show.checks.signal_path import DEAD, MainStageStatus, MeterSummary, Point
from backline_show.setlist.model import Setlist

FRAME_S = 0.05
# A signal that should reach the main this loud cannot be mistaken there for silence.
CLEARLY_HEARD_DBFS = -45

_SOURCES = (rows.INPUT, rows.FX_RETURN)
_KEYBOARD_NAME = re.compile(r"\b(keys?|keyboards?|main ?stage)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Finding:
    strip: Strip
    points: list[Point]

    @property
    def dead(self) -> list[Point]:
        return [point for point in self.points if point.state == DEAD]


@dataclass
class LineCheckReport:
    console: str
    findings: list[Finding] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    metered: bool = True
    asked_mainstage: bool = False

    @property
    def ok(self) -> bool:
        return self.metered and not any(finding.dead for finding in self.findings)

    @property
    def summary(self) -> str:
        faults = [finding for finding in self.findings if finding.dead]
        if len(faults) == 1:
            strip, point = faults[0].strip, faults[0].dead[0]
            return f"{strip.label} is dead at the {point.point}. {point.evidence} {point.fix}"
        if faults:
            named = ", ".join(f"{each.strip.label} ({each.dead[0].point})" for each in faults)
            return f"{len(faults)} of {len(self.findings)} strips are dead: {named}."
        if not self.metered:
            return "No control is shut, but the desk measures nothing, so no signal was seen."
        return "No dead point was found. Amplifiers and speakers are beyond the desk's sight."


class LineCheck:
    """One run of the line check."""

    def __init__(self, desk: Desk, mainstage: MainStage, setlist: Setlist) -> None:
        self._desk, self._mainstage, self._setlist = desk, mainstage, setlist
        self._strips: dict[str, Strip] = {}
        self._heard: dict[str, MeterSummary] = {}
        self._sources: dict[str, list[str]] = {}
        self._keyboard = MainStageStatus()

    async def run(self, wanted: str, listen_s: float) -> LineCheckReport:
        # The strip is read apart, because only the console knows what a name means.
        overview, named = await asyncio.gather(
            self._desk.overview(), self._desk.overview([wanted]) if wanted else asyncio.sleep(0)
        )
        self._strips = {strip.strip: strip for strip in overview.strips}
        everything = [s for s in overview.strips if s.kind == rows.INPUT or s.strip == MAIN]
        chosen = named.strips if named else everything
        report = LineCheckReport(overview.address, metered=not overview.meters_missing)
        report.asked_mainstage = any(map(self._is_keyboard, chosen))
        await asyncio.gather(
            self._listen(chosen, listen_s) if report.metered else asyncio.sleep(0),
            self._read_links(report),
            self._ask_mainstage(report),
        )
        if overview.meters_missing:
            report.warnings.append(overview.meters_missing)
        for strip in chosen:
            heard = self._heard.get(strip.strip, MeterSummary())
            if not (wanted or strip.name or heard.has_signal or strip.strip == MAIN):
                report.unused.append(strip.strip)
            else:
                points = await self._points(strip, heard, to_the_end=bool(wanted))
                report.findings.append(Finding(strip, points))
        return report

    async def _listen(self, chosen: Sequence[Strip], seconds: float) -> None:
        """Players leave gaps, so one silent frame proves nothing."""
        until = time.monotonic() + seconds
        while True:
            for key, frame in (await self._desk.meters()).items():
                self._heard[key] = self._heard.get(key, MeterSummary()).including(frame)
            awaited = [strip for strip in chosen if strip.name or len(chosen) == 1]
            heard = [self._heard.get(strip.strip, MeterSummary()) for strip in awaited]
            if time.monotonic() >= until or not any(h.is_silent or h.is_gated for h in heard):
                return
            await asyncio.sleep(FRAME_S)

    async def _read_links(self, report: LineCheckReport) -> None:
        try:
            self._sources = await self._desk.sources()
        except RackError as error:
            report.warnings.append(f"The patchbay could not be read. {error.message}")

    async def _ask_mainstage(self, report: LineCheckReport) -> None:
        if not report.asked_mainstage:
            return
        setlist = self._setlist
        expected = bool(setlist.mainstage_strips) or any(song.patch for song in setlist.songs)
        try:
            self._keyboard = MainStageStatus(await self._mainstage.selected())
        except RackError as error:
            self._keyboard = MainStageStatus(trouble=error.message, expected=expected)
            if expected:
                report.warnings.append(f"MainStage does not answer. {error.message}")

    def _is_keyboard(self, strip: Strip) -> bool:
        if declared := self._setlist.mainstage_strips:
            return bool({fold_name(strip.name), strip.strip} & set(map(fold_name, declared)))
        is_named_so = strip.kind == rows.INPUT and bool(_KEYBOARD_NAME.search(strip.name))
        return is_named_so and self._mainstage.peer.in_rack

    async def _points(self, strip: Strip, heard: MeterSummary, *, to_the_end: bool) -> list[Point]:
        """In a check of all strips a dead main is reported once, as a strip of its own."""
        controls = [path.mute_point(strip), path.fader_point(strip)]
        if strip.kind not in _SOURCES:
            # Some desks meter a bus only after its fader, where a mute looks like no input.
            return [*controls, path.input_point(strip, heard)]
        gate = await self._desk.row(strip.strip, StripRow.GATE) if heard.is_gated else {}
        points = [
            *([path.patch_point(self._keyboard, heard)] if self._is_keyboard(strip) else []),
            path.link_point(self._sources.get(strip.strip), heard),
            path.input_point(strip, heard),
            path.gate_point(heard, gate),
            *controls,
        ]
        main = await self._main_of(strip)
        if main is None:
            return [*points, path.unrouted_point(strip)]
        if not to_the_end:
            return points
        if main not in self._strips:
            return [*points, Point("main", path.UNKNOWN, f"The desk has no strip {quoted(main)}.")]
        gains = [heard.input_db, strip.audible_db or strip.db, self._strips[main].db]
        is_fed = (
            heard.has_signal
            and all(point.state != DEAD for point in points)
            and sum(gain or 0 for gain in gains) > CLEARLY_HEARD_DBFS
        )
        at_main = self._heard.get(main, MeterSummary())
        return [*points, path.main_point(self._strips[main], at_main, is_fed=is_fed)]

    async def _main_of(self, strip: Strip) -> str | None:
        """The main that it reaches, directly or through a bus."""
        if (await self._desk.row(strip.strip, send_to(MAIN))).get(rows.ON) is not False:
            return MAIN
        for bus in self._strips.values():
            if bus.kind not in (rows.AUX, rows.GROUP, rows.MAIN_BUS) or bus.strip == MAIN:
                continue
            send = await self._desk.row(strip.strip, send_to(bus.strip))
            if not send.get(rows.ON) or send.get(rows.LEVEL) == 0:
                continue
            if bus.kind == rows.MAIN_BUS:
                return bus.strip
            is_open = DEAD not in (path.mute_point(bus).state, path.fader_point(bus).state)
            if is_open and (await self._desk.row(bus.strip, send_to(MAIN))).get(rows.ON):
                return MAIN
        return None
