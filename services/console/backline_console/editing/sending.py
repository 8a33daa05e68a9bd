"""Sends many writes, each once, in an order that is never louder than its start or its end.

What lowers a level goes first, and what raises one last. A step waits for the one before it.
"""

import asyncio
import re
import time
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import groupby

from backline_console.desk import NOT_READ_BACK, Desk, JsonObject
from backline_console.editing.parts import part_of, subject_of, title_of
from backline_console.osc.driver import OscDesk
from backline_console.osc.scene import LINES
from backline_console.rows.mirroring import Changes, pair_of
from backline_console.tools.fanout import each
from backline_console.tools.verdicts import write_fault_in
from backline_service.desk_rows import LINKING, StripRow, bus_in, split_path, strip_path
from backline_service.desk_state import DeskState
from backline_service.errors import Outcome, RackError

SENDING_S = 25
# An X32 overwrites what is written in the first 0.1 s of a new link.
LINK_S = 0.25

_LEVELS = ("position", "level", "gainDb", "db", "makeupDb")
_EFFECT_TYPE = re.compile(rf"{LINES}/fx\.[0-9]")


class Step(IntEnum):
    FIRST_LINKS = auto()
    MUTES = auto()
    DOWN = auto()
    EFFECT_TYPES = auto()
    # A line is sent whole, so no other write to it may be on its way.
    LINES = auto()
    OTHERS = auto()
    UP = auto()
    UNMUTES = auto()
    LAST_LINKS = auto()
    PANS_OF_NEW_LINKS = auto()


@dataclass(eq=False)
class Write:
    path: str
    delta: JsonObject
    step: Step
    # `applied`, or the outcome of a failure.
    outcome: str = Outcome.NOT_SENT
    error: RackError | None = None


def in_order(desk: Desk, before: DeskState, changes: Changes, *, link_last: bool) -> list[Write]:
    """A new link copies one side onto the other. `link_last` waits until both sides are alike."""
    writes: dict[tuple[str, Step], Write] = {}
    taken: set[str] = set()
    for path, delta in changes.items():
        strip, row = split_path(path)
        is_apart = bus_in(row) or row == StripRow.HEAD_AMP or not strip
        for some in [{name: delta[name]} for name in delta] if is_apart else [delta]:
            step = _step(path, some, before.row(path), link_last)
            if (
                link_last
                and "pan" in some
                and changes.get(strip_path(strip, "link"), {}).get("linked")
            ):
                step = Step.PANS_OF_NEW_LINKS
            for name in sorted(some, key=lambda name: _place(name, some[name], step)):
                if (control := _control(desk, path, name)) not in taken:
                    taken.add(control)
                    writes.setdefault((path, step), Write(path, {}, step)).delta[name] = some[name]
    return sorted(writes.values(), key=lambda write: write.step)


async def send(desk: Desk, writes: list[Write], *, confirm: bool) -> None:
    """After a failure nothing is raised, unless all that failed were lost packets of no weight."""
    give_up, is_lost = time.monotonic() + SENDING_S, False

    async def send_one(write: Write) -> None:
        nonlocal is_lost
        if is_lost or time.monotonic() > give_up:
            return
        try:
            delta = await _with_consent(desk, write) if confirm else write.delta
            answer = await desk.request("PATCH", write.path, delta)
            write.error = write_fault_in(answer, write.path, delta)
        except RackError as unanswered:
            write.error, is_lost = unanswered, True
        write.outcome = write.error.outcome if write.error else "applied"

    for step, grouped in groupby(writes, key=lambda write: write.step):
        await each(send_one, batch := list(grouped))
        if any(write.outcome != "applied" and _holds_up_the_rest(write) for write in batch):
            return
        if step in (Step.FIRST_LINKS, Step.LAST_LINKS):
            await asyncio.sleep(LINK_S)


def failure_of(state: DeskState, writes: list[Write]) -> RackError | None:
    done = sum(write.outcome == "applied" for write in writes)
    if done == len(writes):
        return None
    code, cause = "timeout", f"The desk was too slow to take the rest within {SENDING_S} s."
    for write in reversed(writes):
        if write.error:
            what = (
                f"{subject_of(state, write.path)}, {title_of(state, write.path, min(write.delta))}"
            )
            code, cause = write.error.code, f"{what}: {write.error.message}"
    unsent = sum(write.outcome == Outcome.NOT_SENT for write in writes)
    return RackError(
        f"{done} of {len(writes)} writes were applied, and {unsent} not sent. {cause} The same "
        "call again writes only what still differs.",
        code=code,
        outcome=Outcome.overall(write.outcome for write in writes),
    )


def _step(path: str, delta: JsonObject, was: JsonObject, link_last: bool) -> Step:
    if "linked" in delta or path == LINKING:
        return Step.LAST_LINKS if link_last and delta.get("linked") else Step.FIRST_LINKS
    if path.startswith(LINES):
        return Step.EFFECT_TYPES if _EFFECT_TYPE.fullmatch(path) else Step.LINES
    if "individual" in delta:
        return Step.MUTES if delta["individual"] else Step.UNMUTES
    if (
        bus_in(split_path(path)[1])
        and (switch := delta.get("on", delta.get("groupOn"))) is not None
    ):
        return Step.UNMUTES if switch else Step.MUTES
    for name in filter(delta.__contains__, _LEVELS):
        return Step.DOWN if delta[name] < (was.get(name) or 0) else Step.UP
    return Step.OTHERS


def _place(name: str, value: object, step: Step) -> int:
    """Over OSC a row's fields arrive one by one. A processor is set before it is switched in."""
    if name == "on":
        return 2 if value else -2
    return 0 if name not in _LEVELS else -1 if step == Step.DOWN else 1


def _control(desk: Desk, path: str, name: str) -> str:
    """Two rows can show one control: both sides of a link, or two buses that share a tap."""
    if isinstance(desk, OscDesk) and path in desk.model.paths:
        table, instance = desk.model.paths[path]
        return table.controls[instance][name].address
    return f"{pair_of(split_path(path)[0])[0] if name == 'linked' else path} {name}"


def _holds_up_the_rest(write: Write) -> bool:
    if not write.error or write.error.code != NOT_READ_BACK:
        return True
    is_harmless = write.step >= Step.UP or part_of(write.path) in ("name", "pan")
    return not is_harmless


async def _with_consent(desk: Desk, write: Write) -> JsonObject:
    """OpenMixer can gate a mute. A row without a gate would refuse the field as unknown."""
    if "individual" not in write.delta:
        return write.delta
    try:
        fields = (await desk.request("OPTIONS", write.path)).part("fields")
    except RackError as error:
        error.outcome = Outcome.NOT_SENT
        raise
    return write.delta | ({"confirm": True} if "confirm" in fields else {})
