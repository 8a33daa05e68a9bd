"""Judges a strip's way from its fader on: sends, buses, the main, matrices and output taps."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from backline_service import desk_rows as rows
from backline_service.desk_routes import Hop, Route, Routes, follows_fader, output_label
from backline_service.desk_rows import MAIN, StripRow, kind_of
from backline_service.desk_state import SHUT_DB, DeskState, level_db, listed
from backline_show.backends.desk import Strip
from backline_show.checks import signal_path as path
from backline_show.checks.signal_path import DEAD, OK, UNKNOWN, MeterSummary, Point

# A signal that should reach the main this loud cannot be mistaken there for silence.
CLEARLY_HEARD_DBFS = -45

# Only names tell what a bus or a channel is for.
_SUB = re.compile(r"\b(subs?|sub ?woofers?|lfe)\b(?! ?gr)", re.IGNORECASE)
_EFFECT = re.compile(r"\b(fx|effects?|reverb|verb)\b", re.IGNORECASE)
_FOR_THE_BAND = re.compile(r"\b(click|cues?|guide|talk ?back|tb|md|amb\w*)\b", re.IGNORECASE)


@dataclass
class Way:
    """The routes on which a strip is meant to be heard. With none, `end` says why."""

    routes: list[Route]
    end: Point | None = None
    warnings: list[str] = field(default_factory=list)
    # With no route: how the strip would leave, if its send were up.
    leaving: Hop | None = None


class Onward:
    def __init__(
        self, desk: DeskState, strips: Mapping[str, Strip], heard: Mapping[str, MeterSummary]
    ) -> None:
        self._desk, self._strips, self._heard = desk, strips, heard
        self._routes = Routes(desk)

    def way_of(self, key: str, to: str) -> Way:
        routes = self._routes.of(key)
        if to and to != key:
            if through := [route for route in routes if route.passes(to)]:
                return Way(through)
            leaving = Hop(key, follows_fader(self._desk.send(key, to)))
            return Way([], self._not_sent(key, to), leaving=leaving)
        if kind_of(key) in rows.SOURCE_KINDS:
            return self._way_of_source(key, [route for route in routes if route.hops[1:]])
        return Way(routes, None if routes or kind_of(key) not in rows.BUS_KINDS else self._end(key))

    def controls(self, key: str, way: Way) -> list[Point]:
        """Its mute and its fader, each a fault only if it comes before the tap."""
        return self._controls(self._best(way).hops[0] if way.routes else way.leaving or Hop(key))

    def bus_input(self, key: str, way: Way) -> Point:
        """Some desks meter a bus only after its fader, so a shut one is judged by its sends."""
        strip, heard = self._strip(key), self._heard.get(key, MeterSummary())
        is_bypassed = self._shut(Hop(key)) and not path.first_dead(self.controls(key, way))
        if not (heard.is_silent and is_bypassed):
            return path.input_point(strip, heard)
        if feeding := [self._desk.label(one) for one in self._strips if self._feeds(one, key)]:
            return Point("input", OK, f"It has a signal from {listed(feeding)}.")
        return Point("input", DEAD, "No signal is sent to it.", "Check what is sent to it.")

    def points(self, way: Way, *, is_fed: bool, until: str = "") -> list[Point]:
        """Along the route with the fewest faults. `until` is a strip that is checked on its own."""
        if not way.routes:
            return [way.end] if way.end else []
        best, points = self._best(way), list[Point]()
        for place, hop in enumerate(best.hops[1:], 1):
            if hop.strip == until:
                return points
            beside = self._beside(way.routes, best, place)
            point = self._hop_point(best, hop, beside)
            if hop.strip == MAIN and not self._shut(Hop(MAIN)):
                is_due = is_fed and not path.first_dead(points) and self._is_loud(best)
                at_main = self._heard.get(MAIN, MeterSummary())
                point = path.main_point(self._strip(MAIN), at_main, is_fed=is_due)
            if self._desk.send(best.hops[place - 1].strip, hop.strip).get("tap") == rows.GROUP_TAP:
                note = "It is a subgroup send, whose level is believed to be ignored."
                point = replace(point, evidence=f"{point.evidence} {note}")
            points.append(point)
            if kind_of(hop.strip) == rows.MATRIX and point.state != DEAD:
                way.warnings += [shut.evidence for one in beside if (shut := self._shut(one))]
        return points

    def reached(self, way: Way) -> str:
        """Where it is heard, in words. Empty where the desk does not show its output patch."""
        ends: dict[str, list[str]] = {}
        for route in way.routes:
            if route.output and not self._faults(route):
                ends.setdefault(self._desk.label(route.end), []).append(output_label(route.output))
        return listed([f"{name} ({listed(outputs)})" for name, outputs in ends.items()])

    def _way_of_source(self, key: str, routes: list[Route]) -> Way:
        """A source belongs in the house, unless its sends show another purpose."""
        desk = self._desk
        speakers = {MAIN, *(route.end for route in self._routes.of(MAIN))}
        subs = [route for route in routes if self._is_named(route, _SUB)]
        house = [
            route
            for route in routes
            if route.passes(MAIN) or (route.end in speakers and route not in subs)
        ]
        if house:
            return Way(house)
        if self._routes.hop(key, MAIN):
            return Way([], self._end(MAIN))
        others = [route for route in routes if not self._is_named(route, _EFFECT)]
        is_for_the_band = _FOR_THE_BAND.search(desk.name(key))
        meant = [route for route in others if route.hops[0].follows_fader or is_for_the_band]
        names = listed([desk.label(route.end) for route in subs + others])
        if meant and not subs:
            return Way(meant, None, [f"{desk.label(key)} is off the main, and feeds {names}."])
        unrouted = path.unrouted_point(self._strip(key))
        only = f" It reaches only {names}. If that is meant, check it with `to`." * bool(names)
        return Way([], replace(unrouted, evidence=unrouted.evidence + only))

    def _not_sent(self, key: str, to: str) -> Point:
        desk = self._desk
        if not self._routes.of(to) and self._routes.hop(key, to):
            return self._end(to)
        send, what = desk.send(key, to), f"The send of {desk.label(key)} to {desk.label(to)}"
        if not send:
            evidence = f"Nothing carries {desk.label(key)} to {desk.label(to)}."
            return Point("send", DEAD, evidence, "Send it to a bus that feeds that.")
        if send.get(rows.ON) is False or send.get("groupOn") is False:
            return Point("send", DEAD, f"{what} is muted.", "Unmute it: console_set with `to`.")
        evidence = f"{what} is at {level_db(send):.0f} dB."
        return Point("send", DEAD, evidence, "Raise it: console_set with `to`.")

    def _end(self, bus: str) -> Point:
        desk, label = self._desk, self._strip(bus).label
        returned = [desk.of(one, StripRow.SOURCE).get("socket") for one in desk.strips()]
        if kind_of(bus) == rows.FX_SEND or bus in returned:
            return Point("output", OK, f"{label} feeds an effect or a channel: check that strip.")
        if not desk.outputs():
            return Point("output", UNKNOWN, f"The desk does not show where {label} goes.")
        evidence = f"{label} is patched to no output, and feeds no bus that is."
        fix = f"Give an output this source: see console_get {rows.OUTPUTS}."
        return Point("output", DEAD, evidence, fix)

    def _hop_point(self, route: Route, hop: Hop, beside: list[Hop]) -> Point:
        name = {rows.MATRIX: "matrix", rows.MAIN_BUS: "main"}.get(kind_of(hop.strip), "bus")
        if shut := self._shut(hop):
            evidence = " ".join(point.evidence for point in filter(None, map(self._shut, beside)))
            # A shut subgroup is what keeps the strip from the main.
            name = "main" if name == "bus" and route.passes(MAIN) else name
            return Point(name, DEAD, evidence, shut.fix)
        if shut := self._shut(Hop(hop.strip)):
            controls = self._controls(hop)
            return Point(name, OK, next(p.evidence for p in controls if p.point == shut.point))
        names = [self._strip(one.strip).label for one in beside if not self._shut(one)]
        return Point(name, OK, f"It passes {listed(names)}.")

    def _beside(self, routes: list[Route], best: Route, place: int) -> list[Hop]:
        """The hops that are fed as this one is, such as the four matrices of one main."""
        before, kind = [hop.strip for hop in best.hops[:place]], kind_of(best.hops[place].strip)
        found = {
            route.hops[place].strip: route.hops[place]
            for route in sorted(routes, key=self._faults, reverse=True)
            if route.hops[place:]
            and [hop.strip for hop in route.hops[:place]] == before
            and kind_of(route.hops[place].strip) == kind
        }
        return [found[key] for key in self._strips if key in found]

    def _controls(self, hop: Hop) -> list[Point]:
        strip = self._strip(hop.strip)
        fader = path.fader_point(strip)
        if fader.state == DEAD and (strip.db or 0) > SHUT_DB:
            dcas = sorted(self._desk.dcas(hop.strip), key=self._desk.fader_db)
            fader = replace(fader, fix=f"Raise {self._desk.label(dcas[0])}.") if dcas else fader
        points = ((path.mute_point(strip), hop.follows_mute), (fader, hop.follows_fader))
        return [point if counts else path.bypassed(point) for point, counts in points]

    def _shut(self, hop: Hop) -> Point | None:
        return path.first_dead(self._controls(hop))

    def _best(self, way: Way) -> Route:
        return min(way.routes, key=lambda route: (self._faults(route), not route.passes(MAIN)))

    def _faults(self, route: Route) -> int:
        return sum(bool(self._shut(hop)) for hop in route.hops)

    def _feeds(self, key: str, bus: str) -> bool:
        if not self._heard.get(key, MeterSummary()).has_signal:
            return False
        hop = bus in self._desk.buses_after(key) and self._routes.hop(key, bus)
        return bool(hop and not self._shut(hop))

    def _is_loud(self, route: Route) -> bool:
        """Whether its source must show on the main's meter."""
        return sum(self._gains(route)) > CLEARLY_HEARD_DBFS

    def _gains(self, route: Route) -> Iterator[float]:
        yield self._heard.get(route.hops[0].strip, MeterSummary()).input_db or 0
        for hop, after in zip(route.hops, route.hops[1:], strict=False):
            send = self._desk.send(hop.strip, after.strip)
            yield self._desk.gain_db(hop.strip) if hop.follows_fader else 0
            yield 0 if send.get("tap") == rows.GROUP_TAP else level_db(send)
            if after.strip == MAIN:
                break
        yield self._desk.gain_db(MAIN)

    def _is_named(self, route: Route, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(self._desk.name(hop.strip)) for hop in route.hops[1:])

    def _strip(self, key: str) -> Strip:
        strip = self._strips.get(key, Strip(key))
        if not strip.muted_by:
            return strip
        return replace(strip, muted_by=self._desk.muted_under(key) or strip.muted_by)
