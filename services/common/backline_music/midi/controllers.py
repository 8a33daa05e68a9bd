"""A part's controllers, between MIDI's numbers and the units that a track uses."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from .channels import (
    AT_REST,
    BEND,
    BEND_RANGE,
    DATA,
    DATA_FINE,
    EXPRESSION,
    MODULATION,
    PAN,
    RPN,
    RPN_FINE,
    VOLUME,
    Channels,
    Voice,
)
from .timing import Clock

SILENT_DB = -96.0
MAX_BEND = 48

# By name, places and the value from each on. bend is in semitones, pan runs from -1 to 1, and
# modulation and expression from 0 to 1.
Moves = Mapping[str, Sequence[tuple[int, float]]]


def volume_db(value: int) -> float:
    """General MIDI's curve."""
    return round(40 * math.log10(value / 127), 2) if value else SILENT_DB


def pan_of(value: int) -> float:
    return round(max(-1.0, (value - 64) / 63), 3)


def _semitones(wheel: int, cents: int) -> float:
    bend = wheel / (8191 if wheel > 0 else 8192) * cents / 100
    return round(min(max(bend, -MAX_BEND), MAX_BEND), 4)


def _share(value: int) -> float:
    return round(value / 127, 4)


_READINGS: dict[str, tuple[tuple[int, ...], Callable[..., float]]] = {
    "bend": ((BEND, BEND_RANGE), _semitones),
    "modulation": ((MODULATION,), _share),
    "expression": ((EXPRESSION,), _share),
    "db": ((VOLUME,), volume_db),
    "pan": ((PAN,), pan_of),
}
_WRITINGS: dict[str, tuple[int, Callable[[float], float]]] = {
    "modulation": (MODULATION, lambda share: 127 * share),
    "expression": (EXPRESSION, lambda share: 127 * share),
    "db": (VOLUME, lambda db: 127 * 10 ** (db / 40)),
    "pan": (PAN, lambda pan: 64 + 63 * pan if pan > -1 else 0),
}
CONTROLLER_NAMES = tuple(_READINGS)


def read_moves(channels: Channels, voice: Voice, clock: Clock, start: int, end: int) -> Moves:
    """From the tick of a part's first note to the end of its last. Each lane starts at pulse 0.

    A controller at rest is left out, as are a volume and a pan that hold still.
    """
    moves = {}
    for name, (settings, read) in _READINGS.items():
        ticks = sorted(
            {at for each in settings for at in channels.changes(voice, each, start, end)}
        )
        values = {
            0 if at == start else clock.pulse_at(at): read(
                *(channels.value(voice, each, at, AT_REST[each]) for each in settings)
            )
            for at in (start, *ticks)
        }
        lane = [next(same) for _, same in groupby(values.items(), itemgetter(1))]
        rests = name in ("db", "pan") or lane[0][1] == read(*map(AT_REST.get, settings))
        if len(lane) > 1 or not rests:
            moves[name] = tuple(lane)
    return moves


def messages(moves: Moves) -> Iterator[tuple[int, int, int]]:
    """Pulse, controller or BEND, and value. A bend has the narrowest range that holds it."""
    for name, lane in moves.items():
        if name == "bend":
            reach = max(2, math.ceil(max(abs(value) for _, value in lane) - 0.001))
            setup = (
                (RPN, 0),
                (RPN_FINE, 0),
                (DATA, reach),
                (DATA_FINE, 0),
                (RPN, 127),
                (RPN_FINE, 127),
            )
            yield from ((0, control, value) for control, value in setup)
            wheel = ((at, min(max(value / reach, -1), 1)) for at, value in lane)
            events = [(at, BEND, round(x * (8191 if x > 0 else 8192))) for at, x in wheel]
        else:
            control, write = _WRITINGS[name]
            events = [(at, control, min(max(round(write(x)), 0), 127)) for at, x in lane]
        yield from (next(same) for _, same in groupby(events, itemgetter(2)))
