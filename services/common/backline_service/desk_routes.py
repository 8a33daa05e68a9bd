"""The ways that a strip's signal is sent to a desk's outputs, and what shuts them."""

from dataclasses import dataclass

from backline_service import desk_rows as rows
from backline_service.desk_rows import GROUP_TAP, ON, POST_FADER, kind_of
from backline_service.desk_state import FLOOR_DB, SHUT_DB, DeskState, State, level_db

# Personal mixers take every channel as a matter of course, so that shows no intent.
_BUSES_ONLY = "p16"
_ASSUMED_ENDS = (rows.AUX, rows.MAIN_BUS, rows.MATRIX, "mix", "mixMinus")


@dataclass(frozen=True)
class Hop:
    """A strip on a route, and which of its controls act before the route leaves it."""

    strip: str
    follows_fader: bool = True
    follows_mute: bool = True

    def is_muted(self, desk: DeskState) -> bool:
        return self.follows_mute and desk.is_muted(self.strip)

    def is_down(self, desk: DeskState) -> bool:
        return self.follows_fader and desk.gain_db(self.strip) <= SHUT_DB

    def is_open(self, desk: DeskState) -> bool:
        return not (self.is_muted(desk) or self.is_down(desk))


@dataclass(frozen=True)
class Route:
    hops: tuple[Hop, ...]
    # The output's key. Empty where the desk does not show its output patch.
    output: str

    @property
    def end(self) -> str:
        return self.hops[-1].strip

    def passes(self, strip: str) -> bool:
        return any(hop.strip == strip for hop in self.hops)

    def is_open(self, desk: DeskState) -> bool:
        return all(hop.is_open(desk) for hop in self.hops)


class Routes:
    """Routes run over the sends that are up. A mute or a fader on the way does not remove one."""

    def __init__(self, desk: DeskState) -> None:
        self._desk = desk
        self._outputs = desk.outputs()
        self._found: dict[str, list[Route]] = {}

    def of(self, strip: str) -> list[Route]:
        if strip not in self._found:
            self._found[strip] = self.ending_at(strip) + [
                Route((hop, *onward.hops), onward.output)
                for bus in self._desk.buses_after(strip)
                if (hop := self.hop(strip, bus))
                for onward in self.of(bus)
            ]
        return self._found[strip]

    def hop(self, strip: str, bus: str) -> Hop | None:
        send = self._desk.send(strip, bus)
        if not send and bus == rows.MAIN and kind_of(strip) in rows.SOURCE_KINDS:
            return Hop(strip)
        return Hop(strip, follows_fader(send)) if send_db(send) > SHUT_DB else None

    def ending_at(self, strip: str) -> list[Route]:
        if not self._outputs:
            return [Route((Hop(strip),), "")] if kind_of(strip) in _ASSUMED_ENDS else []
        return [
            Route((tapped(strip, output),), key)
            for key, output in self._outputs.items()
            if source_of(output) == strip
            and (kind_of(key) != _BUSES_ONLY or kind_of(strip) in rows.BUS_KINDS)
        ]


def send_db(send: State) -> float:
    """What a send passes. A subgroup's send is believed to ignore its level."""
    if not send or send.get(ON) is False:
        return FLOOR_DB
    if send.get("tap") == GROUP_TAP:
        return 0 if send.get("groupOn", True) else FLOOR_DB
    return level_db(send)


def follows_fader(send: State) -> bool:
    return send.get("tap", POST_FADER) in (POST_FADER, GROUP_TAP)


def source_of(output: State) -> str:
    """The strip, without the side of a stereo one."""
    return str(output.get("source", "")).partition(":")[0]


def output_label(key: str) -> str:
    return key.replace("/", " output ")


def tapped(strip: str, output: State) -> Hop:
    tap = str(output.get("tap", POST_FADER))
    return Hop(strip, tap == POST_FADER, tap == POST_FADER or tap.endswith("+Mute"))
