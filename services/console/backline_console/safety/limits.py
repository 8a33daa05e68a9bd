"""The operator's ceilings and largest step. Their file is where no tool can reach it."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, ValidationError

from backline_console.editing.parts import title_of
from backline_console.editing.survey import directory_of
from backline_console.safety.rises import SLACK_DB, rises
from backline_service.desk_routes import Routes, send_db
from backline_service.desk_rows import BUS_KINDS, ON, bus_in, split_path
from backline_service.desk_state import FLOOR_DB, DeskState
from backline_service.errors import Conflict, NotFound, quoted

FILE_NAME = "console-limits.toml"

_SWITCHES = (ON, "groupOn")


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    max_step_db: NonNegativeFloat | None = None
    max_gain_db: float | None = None
    # By a strip's name or key: its fader with its DCAs.
    ceilings: dict[str, float] = {}
    # By a bus's name or key: each send to it.
    send_ceilings: dict[str, float] = {}
    _mistake: str = ""

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """A file that cannot be understood must not lift its limits, so it allows no rise."""
        try:
            return cls.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
        except FileNotFoundError:
            return None
        except ValidationError as error:
            fault = error.errors()[0]
            mistake = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
        except (OSError, ValueError) as error:
            mistake = str(error)
        strictest = cls(max_step_db=0)
        strictest._mistake = f"{FILE_NAME} has a mistake ({mistake}), so every rise needs confirm"
        return strictest

    @property
    def mistake(self) -> str:
        return self._mistake

    def strays(self, state: DeskState) -> list[str]:
        """The names that no strip has, and that so protect nothing."""
        return [name for name in self.ceilings | self.send_ceilings if not _strips(state, name)]

    def objections(self, before: DeskState, after: DeskState) -> Iterator[str]:
        for rise in rises(before, after):
            if self.max_step_db is not None and rise.exceeds(self.max_step_db):
                largest = f"the largest step is {self.max_step_db:g} dB"
                yield f"{rise}, and {self.mistake or largest}"
            tops = [self.max_gain_db] if rise.kind == "gain" else []
            if rise.kind == "send":
                named = self.send_ceilings.items()
                tops += [top for name, top in named if rise.bus in _strips(before, name)]
            for top in tops:
                if top is not None and rise.now > top + SLACK_DB:
                    yield f"{rise}, over its ceiling of {top:g} dB"
        for name, top in self.ceilings.items():
            for strip in _strips(before, name):
                for was, now in zip(_levels(before, strip), _levels(after, strip), strict=True):
                    if now > max(top, was) + SLACK_DB:
                        label = before.label(strip)
                        yield f"{label} would be at {now:.3g} dB, over its ceiling of {top:g} dB"
                        break
        for name, top in self.send_ceilings.items():
            for path in _sends_opened(before, after, _strips(before, name)):
                if (now := send_db(after.row(path))) > top + SLACK_DB:
                    what = f"{after.label(split_path(path)[0])} {title_of(after, path)}"
                    yield f"{what} would open at {now:.3g} dB, over its ceiling of {top:g} dB"
        for name in self.ceilings | self.send_ceilings:
            if set(_strips(before, name)) - set(_strips(after, name)):
                yield f"a new name would take {quoted(name)} from under its ceiling"


def _strips(state: DeskState, name: str) -> list[str]:
    """A limit on a name that several strips have holds for them all."""
    directory = directory_of(state)
    try:
        return [directory.resolve(name, BUS_KINDS)]
    except Conflict as several:
        return list(several.nearest)
    except NotFound:
        return []


def _sends_opened(before: DeskState, after: DeskState, buses: list[str]) -> list[str]:
    return [
        path
        for path in after.changes
        if bus_in(split_path(path)[1]) in buses
        and any(not before.row(path).get(on, True) and after.row(path)[on] for on in _SWITCHES)
    ]


def _levels(state: DeskState, strip: str) -> list[float]:
    """Its fader, that with its DCAs, and what it puts out. An early tap is at unity."""
    hops = [route.hops[0] for route in Routes(state).ending_at(strip)]
    early = [0.0 for hop in hops if not hop.follows_fader and not hop.is_muted(state)]
    put_out = FLOOR_DB if state.is_muted(strip) else state.gain_db(strip)
    return [state.fader_db(strip), state.gain_db(strip), max([put_out, *early])]
