"""Reads the desk and MainStage, and follows one strip or all of them to the outputs."""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from backline_service import desk_rows as rows
from backline_service.desk_rows import MAIN, StripRow
from backline_service.desk_state import DeskState, OnDemand, State
from backline_service.errors import RackError
from backline_service.workspace import fold_name
from backline_show.backends.desk import Desk, Strip
from backline_show.backends.mainstage import MainStage
from backline_show.checks import signal_path as path
from backline_show.checks.onward import Onward
from backline_show.checks.signal_path import CLIPPING, DEAD, MainStageStatus, MeterSummary, Point
from backline_show.setlist.model import Setlist

FRAME_S = 0.05

_SOURCES = (rows.INPUT, rows.FX_RETURN)
_KEYBOARD_NAME = re.compile(r"\b(keys?|keyboards?|main ?stage)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Finding:
    strip: Strip
    points: list[Point]

    @property
    def dead(self) -> list[Point]:
        return [point for point in self.points if point.state == DEAD]

    @property
    def faults(self) -> list[Point]:
        return self.dead + [point for point in self.points if point.state == CLIPPING]


@dataclass
class LineCheckReport:
    console: str
    findings: list[Finding] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    metered: bool = True
    asked_mainstage: bool = False
    # The outputs that the strip, or the whole mix, comes out of.
    reaches: str = ""

    @property
    def ok(self) -> bool:
        return self.metered and not any(finding.faults for finding in self.findings)

    @property
    def summary(self) -> str:
        found = [(each.strip.label, each.faults[0]) for each in self.findings if each.faults]
        if len(found) == 1:
            label, point = found[0]
            return f"{label} is {point.state} at the {point.point}. {point.evidence} {point.fix}"
        if found:
            states = " or ".join(dict.fromkeys(point.state for _, point in found))
            named = ", ".join(
                f"{label} ({point.point if point.state == DEAD else point.state})"
                for label, point in found
            )
            fixes = [point.fix for _, point in found if point.point == "routing"]
            shared = f" The routing comes first: {fixes[0]}" if fixes else ""
            return f"{len(found)} of {len(self.findings)} strips are {states}: {named}.{shared}"
        if not self.metered:
            return "No control is shut, but the desk measures nothing, so no signal was seen."
        reaches = f" It reaches {self.reaches}." if self.reaches else ""
        beyond = "Amplifiers and speakers are beyond the desk's sight."
        return f"No dead point was found.{reaches} {beyond}"


class LineCheck:
    """One run of the line check."""

    def __init__(self, desk: Desk, mainstage: MainStage, setlist: Setlist) -> None:
        self._desk, self._mainstage, self._setlist = desk, mainstage, setlist
        self._strips: dict[str, Strip] = {}
        self._heard: dict[str, MeterSummary] = {}
        self._sources: dict[str, list[str]] = {}
        self._keyboard = MainStageStatus()
        self._gates: dict[str, State] = {}
        self._rows = OnDemand(desk.read_rows)
        self._state = DeskState(self._rows.get)

    async def run(self, wanted: str, listen_s: float, to: str = "") -> LineCheckReport:
        """With `to`, the way to that bus instead of the way to the house."""
        bus = await self._desk.bus(to) if to else ""
        end = bus or MAIN
        # The strip is read apart, because only the console knows what a name means.
        overview, named = await asyncio.gather(
            self._desk.overview(), self._desk.overview([wanted]) if wanted else asyncio.sleep(0)
        )
        self._strips = {strip.strip: strip for strip in overview.strips}
        everything = [s for s in overview.strips if s.kind == rows.INPUT or s.strip == end]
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
        for key in (s.strip for s in chosen if self._heard.get(s.strip, MeterSummary()).is_gated):
            self._gates[key] = await self._desk.row(key, StripRow.GATE)
        # In a check of all strips a dead end is reported once, as a strip of its own.
        until = "" if wanted else end
        report.warnings += await self._rows.settle(lambda: self._judge(report, chosen, bus, until))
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

    def _judge(
        self, report: LineCheckReport, chosen: list[Strip], to: str, until: str
    ) -> list[str]:
        """Returns its warnings. It runs again whenever more of the desk has been read."""
        onward, warnings = Onward(self._state, self._strips, self._heard), list[str]()
        report.findings, report.unused = [], []
        for strip in chosen:
            key, heard = strip.strip, self._heard.get(strip.strip, MeterSummary())
            if until and not (strip.name or heard.has_signal or key == until):
                report.unused.append(key)
                continue
            way = onward.way_of(key, to)
            if until and not way.routes and way.end:
                if way.end.point == "send":
                    continue
                way.end = None if way.end.point == "output" and key != until else way.end
            points = onward.controls(key, way)
            if strip.kind in _SOURCES:
                points = self._arrival(strip, heard, warnings) + points
            else:
                points.append(onward.bus_input(key, way))
            is_fed = heard.has_signal and not path.first_dead(points)
            points += onward.points(way, is_fed=is_fed, until=until)
            report.findings.append(Finding(strip, points))
            warnings += way.warnings
            if not until or key == until:
                report.reaches = onward.reached(way)
        return list(dict.fromkeys(warnings))

    def _arrival(self, strip: Strip, heard: MeterSummary, warnings: list[str]) -> list[Point]:
        """The points before its mute."""
        state, key = self._state, strip.strip
        source = state.of(key, StripRow.SOURCE) if strip.kind == rows.INPUT else {}
        routing = None if key in self._sources else path.routing_point(source, heard)
        if routing and routing.state != DEAD and source.get("mode") == "track":
            warnings.append("The desk is in playback routing: these are not the live inputs.")
        preamp = state.row(state.preamp_path(key)) if source.get("hasPreamp") else {}
        points = [
            path.patch_point(self._keyboard, heard) if self._is_keyboard(strip) else None,
            routing,
            path.link_point(self._sources.get(key), heard),
            path.input_point(strip, heard, source.get("socket", ""), preamp),
            path.gate_point(heard, self._gates.get(key, {})),
        ]
        return [point for point in points if point]
