"""A song as a state: the baseline snapshot, with the song and its parts so far laid over it.

Only controls that some move of the setlist names are ever sent.
"""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from backline_service.errors import NotFound, RackError, quoted
from backline_service.workspace import fold_name
from backline_show.backends.desk import Controls, Desk, MoveReport, Strip
from backline_show.checks.resolving import Problem, is_about_a_move
from backline_show.cues.layers import spelling
from backline_show.setlist.model import Move, Setlist, Song
from backline_show.setlist.reading import FULLY_DOWN_DB

# Nearer than this, a control is where it should be.
_SAME = {"db": 0.05, "pan": 0.005, "mute": 0}
_PROBE: dict[str, dict[str, Any]] = {"db": {"by_db": 0}, "pan": {"pan": 0}, "mute": {"mute": True}}

# A strip's key, and for a send its bus's.
Target = tuple[str | None, str | None]


@dataclass
class _Touched:
    """A strip or a send that the setlist moves."""

    report: MoveReport
    now: Controls = field(default_factory=dict)
    wanted: Controls = field(default_factory=dict)
    # What the song or part being cued names itself, which is sent even if it is so already.
    named: set[str] = field(default_factory=set)
    fade_s: float | None = None
    line: int = 0

    @property
    def label(self) -> str:
        strip, bus = self.report.name or self.report.strip, self.report.to_name or self.report.to
        return quoted(f"{strip} to {bus}" if bus else strip)

    @property
    def gets_louder(self) -> bool:
        unmutes = self.now.get("mute") and self.wanted.get("mute") is False
        return bool(unmutes) or self.wanted.get("db", FULLY_DOWN_DB) > self.now.get("db", 0)


@dataclass
class DeskMoves:
    moves: list[Move] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


async def state_of(
    setlist: Setlist, song: Song, part: int, desk: Desk, fading: Iterable[Target] = ()
) -> DeskMoves:
    """The moves from the desk as it is. What is `fading` is sent wherever it is now."""
    state = DeskMoves()
    try:
        touched, objections = await _touched(setlist, desk)
    except RackError as error:
        return DeskMoves(problems=[Problem("strip", error)])
    distinct = list({id(one): one for one in touched.values()}.values())
    try:
        await _start_at_baseline(distinct, setlist.baseline or "", desk)
    except RackError as error:
        return DeskMoves(problems=[Problem("baseline", error, name=setlist.baseline or "")])
    layers = song.layers_to(part)
    for layer in layers:
        for move in layer.moves or ():
            try:
                if objection := objections.get(spelling(move)):
                    raise objection
                _lay(move, touched[spelling(move)], is_own=not part or layer is layers[-1])
            except RackError as error:
                state.problems.append(Problem("strip", error, song.name, move.line, move.strip))
    state.warnings += [
        f"A move of another song or part is left out. {error.message}"
        for error in objections.values()
    ]
    unsettled = set(fading)
    # What closes goes before what opens, so that two songs' strips never sound together.
    for one in sorted(distinct, key=lambda one: one.gets_louder):
        if lacking := sorted(one.now.keys() - one.wanted.keys()):
            state.warnings.append(f"The baseline has no {lacking[0]} for {one.label}, so it stays.")
        is_fading = (one.report.strip, one.report.to) in unsettled
        sent: dict[str, Any] = {
            control: value
            for control, value in one.wanted.items()
            if is_fading or control in one.named or abs(value - one.now[control]) > _SAME[control]
        }
        if sent:
            fade_s = one.fade_s if sent.keys() - {"mute"} else None
            state.moves.append(
                Move(one.report.strip, to=one.report.to, **sent, fade_s=fade_s, line=one.line)
            )
    return state


async def baseline_problems(setlist: Setlist, desk: Desk) -> list[Problem]:
    """What the snapshot lacks. Moves that the desk objects to are found elsewhere."""
    if not setlist.baseline:
        return []
    try:
        touched = list((await _touched(setlist, desk))[0].values())
        await _start_at_baseline(touched, setlist.baseline, desk)
    except RackError as error:
        return [Problem("baseline", error, name=setlist.baseline)] if is_about_a_move(error) else []
    lacking = dict.fromkeys(one.label for one in touched if one.now.keys() - one.wanted.keys())
    return [Problem("baseline", _lack(label), name=setlist.baseline) for label in lacking]


async def _touched(
    setlist: Setlist, desk: Desk
) -> tuple[dict[tuple[str, str], _Touched], dict[tuple[str, str], RackError]]:
    """By each spelling in the setlist: what it names on the desk, or else the desk's objection."""
    fields: dict[tuple[str, str], dict[str, Any]] = {}
    for move in setlist.moves:
        probe = fields.setdefault(spelling(move), {"strip": move.strip, "to": move.to})
        for control in move.controls:
            probe |= _PROBE[control]
    probes = [Move(**each) for each in fields.values()]
    by_target: dict[Target, _Touched] = {}
    touched, objections = {}, {}
    for probed, answer in zip(probes, await _previews(probes, desk), strict=True):
        if isinstance(answer, RackError):
            objections[spelling(probed)] = answer
        else:
            one = by_target.setdefault((answer.strip, answer.to), _Touched(answer))
            one.now |= answer.before
            touched[spelling(probed)] = one
    return touched, objections


async def _previews(moves: Sequence[Move], desk: Desk) -> Sequence[MoveReport | RackError]:
    """The desk rejects a list whole, so halving it finds the moves that it objects to."""
    try:
        return await desk.preview(moves) if moves else []
    except RackError as error:
        if not is_about_a_move(error):
            raise
        if len(moves) == 1:
            return [error]
    half = len(moves) // 2
    first, second = await asyncio.gather(
        _previews(moves[:half], desk), _previews(moves[half:], desk)
    )
    return [*first, *second]


async def _start_at_baseline(touched: Sequence[_Touched], snapshot: str, desk: Desk) -> None:
    buses = list({None, *(one.report.to for one in touched)})
    mixes = await asyncio.gather(*(desk.saved(snapshot, bus) for bus in buses))
    for one in touched:
        saved = _saved_strip(one.report, mixes[buses.index(one.report.to)])
        values = {control: getattr(saved, control, None) for control in one.now}
        one.wanted = {control: value for control, value in values.items() if value is not None}


def _saved_strip(live: MoveReport, saved: Sequence[Strip]) -> Strip | None:
    """By name, since the snapshot may be another desk's, and by key where the name is no guide."""
    kind = live.strip.partition("/")[0]
    named = [
        each for each in saved if each.kind == kind and fold_name(each.name) == fold_name(live.name)
    ]
    if live.name and len(named) == 1:
        return named[0]
    return next((each for each in saved if each.strip == live.strip), None)


def _lay(move: Move, one: _Touched, *, is_own: bool) -> None:
    for control in move.controls:
        if control != "db" or move.by_db is None:
            one.wanted[control] = getattr(move, control)
        elif "db" in one.wanted:
            one.wanted["db"] = max(FULLY_DOWN_DB, one.wanted["db"] + move.by_db)
        else:
            raise _lack(one.label)
    one.line = move.line
    if is_own:
        one.named.update(move.controls)
        one.fade_s = move.fade_s or one.fade_s


def _lack(label: str) -> NotFound:
    return NotFound(f"The baseline does not hold {label}. Save the snapshot again.")
