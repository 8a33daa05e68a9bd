"""The changes that tools make: their bytes, what must hold first, and what would show them."""

from collections.abc import Callable
from dataclasses import dataclass

import mido

from backline_mainstage import controls
from backline_mainstage.reports import Parameter, Snapshot
from backline_service.errors import Conflict, InvalidArgument, Outcome, quoted

BANK_MSB, BANK_LSB = 0, 32


@dataclass(frozen=True)
class Expectation:
    """The state that the caller last saw. What is None is not checked."""

    session: str | None = None
    revision: int | None = None

    def check(self, snapshot: Snapshot) -> None:
        if self.session not in (None, snapshot.session):
            change = "The session has changed"
        elif self.revision not in (None, snapshot.revision):
            change = f"The revision is now {snapshot.revision}, not {self.revision}"
        else:
            return
        raise Conflict(
            f"{change}, and {quoted(snapshot.selection.patch)} is selected. "
            "Read mainstage_get_state and choose again."
        )


@dataclass(frozen=True)
class Change:
    messages: tuple[bytes, ...]
    # Raises if the change must not be sent in this state.
    check: Callable[[Snapshot], None] = lambda snapshot: None
    # Given a later snapshot and any newer parameter report. None if MainStage reports nothing.
    is_shown: Callable[[Snapshot, Parameter | None], bool] | None = None
    # The last message is a release, which must go whatever became of the press.
    is_press: bool = False
    # It is meant for the selected patch, so another selection ends the wait.
    is_for_selection: bool = False

    def left_context(self, before: Snapshot, after: Snapshot) -> bool:
        return (
            after.session != before.session
            or after.selection.concert != before.selection.concert
            or (self.is_for_selection and after.revision != before.revision)
        )


def select_program(channel: int, program: int, bank: tuple[int, int] | None = None) -> Change:
    return Change(
        selection_messages(channel, program, bank),
        is_shown=lambda snapshot, _: snapshot.selection.program == program,
    )


def selection_messages(
    channel: int, program: int, bank: tuple[int, int] | None
) -> tuple[bytes, ...]:
    change = _message("program_change", channel, program=program)
    if bank is None:
        return (change,)
    return _control(channel, BANK_MSB, bank[0]), _control(channel, BANK_LSB, bank[1]), change


def send_control(channel: int, control: int, value: int) -> Change:
    return Change((_control(channel, control, value),))


def press(action: controls.Action, capability: str) -> Change:
    down, up = (_control(controls.CONTROL_CHANNEL, action.control, value) for value in (127, 0))
    option = " --experimental-actions" if action.experimental else ""
    return Change((down, up), _needs(capability, option), is_press=True)


def set_parameter(value: int) -> Change:
    def is_shown(snapshot: Snapshot, newer: Parameter | None) -> bool:
        wanted = (snapshot.revision, value)
        return newer is not None and (newer.selection_revision, newer.raw_value) == wanted

    return Change(
        (_control(controls.CONTROL_CHANNEL, controls.PARAMETER_CONTROL, value),),
        _needs(controls.PARAMETER, " --experimental-parameter"),
        is_shown,
        is_for_selection=True,
    )


def _needs(capability: str, option: str) -> Callable[[Snapshot], None]:
    def check(snapshot: Snapshot) -> None:
        if capability not in snapshot.capabilities:
            raise Conflict(
                f"The profile does not offer {capability}. To turn it on, run "
                f"`backline mainstage install{option}` and relaunch MainStage. The simulator "
                "takes the same option in BACKLINE_MAINSTAGE_SIMULATOR.",
                code="capability_missing",
            )

    return check


def _control(channel: int, control: int, value: int) -> bytes:
    return _message("control_change", channel, control=control, value=value)


def _message(kind: str, channel: int, **values: int) -> bytes:
    try:
        return bytes(mido.Message(kind, channel=channel - 1, **values).bytes())
    except ValueError:
        message = "No MIDI was sent. MIDI values run from 0 to 127, and channels from 1 to 16."
        raise InvalidArgument(message, outcome=Outcome.NOT_SENT) from None
