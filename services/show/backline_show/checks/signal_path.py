"""Judges each point of a strip's path from what was read. It reads nothing itself."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from backline_service import desk_state
from backline_service.desk_rows import (
    INPUT,
    MAIN,
    ON,
    ROUTING,
    THRESHOLD_DB,
    Series,
    send_to,
    strip_path,
)
from backline_service.errors import quoted
from backline_show.backends.desk import Strip

SILENT_DBFS = desk_state.SILENT_DBFS
FADER_DOWN_DB = desk_state.SHUT_DB
GATE_SHUT_DB = 20

OK, DEAD, UNKNOWN, CLIPPING = "ok", "dead", "unknown", "clipping"


@dataclass(frozen=True)
class Point:
    point: str
    state: str
    evidence: str
    fix: str = ""


@dataclass(frozen=True)
class MeterSummary:
    """A strip's meters over the time of listening."""

    input_db: float | None = None
    level_db: float | None = None
    # The least, which is the gate at its most open.
    gate_db: float | None = None

    def including(self, frame: Mapping[str, float]) -> "MeterSummary":
        sides = frame.get(Series.LEVEL), frame.get(Series.RIGHT)
        arriving = [db + frame.get(Series.OVER, 0) for db in _known(frame.get(Series.INPUT))]
        return MeterSummary(
            max(_known(self.input_db, *arriving), default=None),
            max(_known(self.level_db, *sides), default=None),
            min(_known(self.gate_db, frame.get(Series.GATE_REDUCTION)), default=None),
        )

    @property
    def has_signal(self) -> bool:
        return self.input_db is not None and self.input_db > SILENT_DBFS

    @property
    def is_silent(self) -> bool:
        return self.input_db is not None and not self.has_signal

    @property
    def is_gated(self) -> bool:
        return self.gate_db is not None and self.gate_db >= GATE_SHUT_DB


@dataclass(frozen=True)
class MainStageStatus:
    """What MainStage said: its patch, or why it said nothing."""

    patch: str | None = None
    trouble: str | None = None
    # The setlist shows that the band does use MainStage.
    expected: bool = False


def patch_point(keyboard: MainStageStatus, heard: MeterSummary) -> Point:
    """A signal at the desk outweighs whatever is said about the points before it."""
    if keyboard.patch:
        return Point("patch", OK, f"MainStage has {quoted(keyboard.patch)} selected.")
    state = (
        DEAD if not heard.has_signal and (keyboard.expected or not keyboard.trouble) else UNKNOWN
    )
    if keyboard.trouble:
        evidence = f"MainStage does not answer. {keyboard.trouble}"
        return Point("patch", state, evidence, "Open the concert, then call mainstage_reconnect.")
    evidence = "MainStage has a set or the concert selected, and no patch."
    return Point("patch", state, evidence, "Select a patch, or cue a song.")


def link_point(sources: Sequence[str] | None, heard: MeterSummary) -> Point:
    if sources is None:
        return Point("link", UNKNOWN, "The desk does not show what is linked to it.")
    if sources:
        return Point("link", OK, f"The patchbay links {', '.join(sources)} to it.")
    state = UNKNOWN if heard.has_signal else DEAD
    return Point("link", state, "The patchbay links nothing to it.", "Link its source to it.")


def routing_point(source: Mapping[str, object], heard: MeterSummary) -> Point | None:
    """Only where the desk's routing gives the strip something else than its live socket."""
    socket = source.get("socket")
    if source.get("mode") == "track":
        evidence = f"The desk is in playback routing, and gives it {socket or 'a recording'}."
        fix = (
            f'console_patch {ROUTING} with {{"playback": false}}.' if socket else "Set it to live."
        )
    elif socket == "off":
        evidence, fix = "Its source is off.", "Choose its input in its `source` row."
    else:
        return None
    return Point("routing", OK if heard.has_signal else DEAD, evidence, fix)


def input_point(
    strip: Strip, heard: MeterSummary, socket: str = "", preamp: Mapping[str, object] | None = None
) -> Point:
    if heard.input_db is None:
        return Point("input", UNKNOWN, "The desk gives no input meter for it.")
    evidence = f"Its input meter peaks at {heard.input_db:.0f} dBFS"
    evidence += f" from {socket}" if socket else ""
    if heard.input_db >= desk_state.CLIPPING_DBFS:
        fix = "Lower its gain: console_listen says how far."
        fix = fix if strip.kind == INPUT else "Lower what is sent to it."
        return Point("input", CLIPPING, f"{evidence}.", fix)
    if heard.has_signal:
        return Point("input", OK, f"{evidence}.")
    fix = "Check what is sent to it."
    if strip.kind == INPUT:
        fix = "Have the player play, and check the instrument, the cable and the gain."
    if preamp and preamp.get("phantom") is False:
        fix += " Its 48 V is off, which a condenser or an active DI needs."
    return Point("input", DEAD, f"{evidence}, which is silence.", fix)


def gate_point(heard: MeterSummary, gate: Mapping[str, object]) -> Point:
    if heard.gate_db is None:
        return Point("gate", UNKNOWN, "The desk gives no gate meter for it.")
    if not heard.is_gated or gate.get(ON) is False:
        return Point("gate", OK, "No gate holds it shut.")
    if not heard.has_signal:
        return Point("gate", UNKNOWN, "Its gate is shut, with no signal to open it.")
    threshold = gate.get(THRESHOLD_DB)
    against = (
        f" against a threshold of {threshold:g} dB" if isinstance(threshold, int | float) else ""
    )
    evidence = (
        f"Its gate never opened, and takes off {heard.gate_db:.0f} dB: the input peaks at "
        f"{heard.input_db:.0f} dBFS{against}."
    )
    return Point("gate", DEAD, evidence, "Lower the gate's threshold, or switch the gate off.")


def mute_point(strip: Strip) -> Point:
    if strip.mute:
        return Point("mute", DEAD, f"{strip.label} is muted.", "Unmute it with console_set.")
    if strip.muted_by:
        evidence = f"{strip.label} is muted by: {', '.join(strip.muted_by)}."
        return Point("mute", DEAD, evidence, "Release that mute group, DCA or solo on the desk.")
    if strip.mute is None:
        return Point("mute", UNKNOWN, "The desk gives no mute for it.")
    return Point("mute", OK, f"{strip.label} is not muted.")


def fader_point(strip: Strip) -> Point:
    if strip.db is None:
        return Point("fader", UNKNOWN, "The desk gives no fader for it.")
    evidence = f"The fader of {strip.label} is at {strip.db:g} dB"
    if strip.db <= FADER_DOWN_DB:
        return Point("fader", DEAD, f"{evidence}.", "Raise it with console_set.")
    if strip.audible_db is not None and strip.audible_db <= FADER_DOWN_DB:
        evidence += f", and its DCAs bring it to {strip.audible_db:g} dB."
        return Point("fader", DEAD, evidence, "Raise the DCA.")
    return Point("fader", OK, f"{evidence}.")


def main_point(main: Strip, heard: MeterSummary, *, is_fed: bool) -> Point:
    """`is_fed` says that a signal is known to be on its way to the main."""
    for point in (mute_point(main), fader_point(main)):
        if point.state == DEAD:
            return Point("main", DEAD, point.evidence, point.fix)
    evidence = f"{main.label} is open"
    if heard.level_db is None:
        return Point("main", OK, f"{evidence}.")
    evidence += f", and its meter peaks at {heard.level_db:.0f} dBFS."
    if is_fed and heard.level_db <= SILENT_DBFS:
        return Point("main", DEAD, evidence, "Check pans, inserts, EQ and dynamics on the way.")
    return Point("main", OK, evidence)


def unrouted_point(strip: Strip) -> Point:
    evidence = f"{strip.label} is sent neither to the main nor to an open bus that feeds it."
    fix = f'console_patch {strip_path(strip.strip, send_to(MAIN))} with {{"{ON}": true}}.'
    return Point("main", DEAD, evidence, fix)


def bypassed(point: Point) -> Point:
    """A mute or a fader that comes after the tap."""
    if point.state != DEAD:
        return point
    note = f"The signal is tapped before the {point.point}, so it is still sounding."
    return Point(point.point, OK, f"{point.evidence} {note}")


def first_dead(points: Iterable[Point]) -> Point | None:
    return next((point for point in points if point.state == DEAD), None)


def _known(*values: float | None) -> list[float]:
    return [value for value in values if value is not None]
