"""The vocabulary of a mixing desk's rows, shared by the console service and its callers.

The words are OpenMixer's. Every other desk is presented in them, and may serve only some.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from backline_service.errors import quoted

# A strip's key is its kind and its index, as in input/3.
INPUT, FX_RETURN, DCA = "input", "fxReturn", "dca"
AUX, GROUP, MATRIX, MAIN_BUS = "aux", "group", "matrix", "main"
FX_SEND, MUTE_GROUP = "fxSend", "muteGroup"
BUS_KINDS = (AUX, GROUP, MATRIX, MAIN_BUS, FX_SEND, "mix", "mixMinus")
SOURCE_KINDS = (INPUT, FX_RETURN)
MAIN = f"{MAIN_BUS}/1"
STRIP = "/channel/{kind}/{index}"

ON, LEVEL, THRESHOLD_DB = "on", "level", "thresholdDb"
_DETECTOR = (THRESHOLD_DB, "attackMs", "holdMs", "releaseMs")
PRE_FADER, POST_FADER, GROUP_TAP = "Pre-Fader", "Post-Fader", "Group"

# Rows beside the strips' own. OpenMixer publishes none of them.
SOCKET, OUTPUTS, ROUTING, LINKING, ANALYSER = "/socket", "/outputs", "/routing", "/linking", "/rta"

CONFIRM_REQUIRED = "CONFIRM_REQUIRED"
MISSING_FAULTS = ("no-such-resource", "no-such-instance")


class StripRow(StrEnum):
    """A row of a strip: the end of its path, then its fields, the main one first."""

    NAME = "name", "name"
    FADER = "fader", "position", "db", "audibleDb"
    MUTE = "mute", "individual", "audibleMute", "byGroup", "byPanic", "bySip", "confirm"
    PAN = "pan", "pan"
    TRIM = "trim", "db"
    SOURCE = "source", "mode", "input", "usb", "socket", "hasPreamp", "trimmed"
    HEAD_AMP = "headAmp", "gainDb", "phantom"
    POLARITY = "polarity", "inverted"
    LOW_CUT = "eq/filters/hpf", ON, "freqHz", "slope"
    EQ = "eq", ON, "mode"
    BANDS = "eq/bands", "bands"
    BAND = "eq/bands/{bandId}", ON, "type", "freqHz", "gainDb", "q"
    GATE = "gate", ON, "mode", "rangeDb", *_DETECTOR
    DYNAMICS = "dynamics", ON, "kind", "ratio", "makeupDb", *_DETECTOR
    SEND = "send/{busKind}/{busIndex}", LEVEL, ON, "tap", "db", "groupOn", "sharesTapWith"
    SEND_PAN = "send/{busKind}/{busIndex}/pan", "pan"
    GROUPS = "groups", "dcas", "muteGroups"
    LINK = "link", "linked", "partner"

    fields: tuple[str, ...]

    def __new__(cls, end: str, *fields: str) -> "StripRow":
        row = str.__new__(cls, end)
        row._value_, row.fields = end, fields
        return row

    @property
    def template(self) -> str:
        return f"{STRIP}/{self}"


class Series(StrEnum):
    """One of a strip's meters."""

    LEVEL = "level"
    RIGHT = "right"
    INPUT = "input"
    GATE_REDUCTION = "gateGr"
    COMP_REDUCTION = "compGr"
    # How far the input is above full scale. A frame has it only while some strip is.
    OVER = "over"


@dataclass(frozen=True)
class StripMove:
    """A change to one strip's fader, mute or pan, or with `to`, to those of its send to a bus."""

    strip: str
    db: float | None = None
    by_db: float | None = None
    mute: bool | None = None
    pan: float | None = None
    fade_s: float | None = None
    to: str | None = field(default=None, kw_only=True)

    @property
    def controls(self) -> list[str]:
        level = self.by_db if self.db is None else self.db
        given = {"db": level, "pan": self.pan, "mute": self.mute}
        return [control for control, value in given.items() if value is not None]

    def mistake(self) -> str | None:
        subject = f"The move for {quoted(self.strip)}"
        if self.db is not None and self.by_db is not None:
            return f"{subject} has both db and by_db: give one."
        if not self.controls:
            return f"{subject} needs db, by_db, mute or pan."
        if self.fade_s and self.controls == ["mute"]:
            return f"{subject} has nothing to fade: add db, by_db or pan."
        return None


def strip_path(strip: str, row: str) -> str:
    return f"/channel/{strip}/{row}"


def split_path(path: str) -> tuple[str, str]:
    """The strip and the end of its row. A row that is no strip's gives no strip, and its path."""
    parts = path.split("/", 4)
    is_strips = len(parts) == 5 and parts[1] == "channel"
    return (f"{parts[2]}/{parts[3]}", parts[4]) if is_strips else ("", path)


def bus_in(row: str) -> str:
    """The bus that the end of a send's row names."""
    return "/".join(row.split("/")[1:3]) if row.startswith("send/") else ""


def kind_of(strip: str) -> str:
    return strip.partition("/")[0]


def send_to(bus: str) -> str:
    return StripRow.SEND.replace("{busKind}/{busIndex}", bus)
