"""MSP2, the profile's wire format: tab-separated, percent-escaped text inside SysEx."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

PREFIX = b"\xf0\x7dMSP2\t"
END = b"\xf7"
MAX_FRAME_BYTES = 65_536
MAX_ITEMS = 4096
MAX_SNAPSHOT_BYTES = 4 * 2**20

_UNESCAPED = "".join(map(chr, range(0x20, 0x7F))).replace("%", "")
_MALFORMED = re.compile(rb"[^\t\x20-\x7e]|%(?![0-9A-Fa-f]{2})")
_REAL_TIME = bytes(range(0xF8, 0x100))
_STATUS = re.compile(rb"([\x80-\xf7])")


class Frame(NamedTuple):
    kind: str
    fields: tuple[str, ...]


class LostFrame(NamedTuple):
    """One of our frames was lost."""

    reason: str


class OtherSysex(NamedTuple):
    """Somebody else's SysEx. Nothing of ours was lost."""

    reason: str


Received = Frame | LostFrame | OtherSysex


def encode(kind: str, *fields: object) -> bytes:
    text = "\t".join([kind, *(quote(str(field), safe=_UNESCAPED) for field in fields)])
    return PREFIX + text.encode() + END


class FrameParser:
    """Finds frames in MIDI bytes, however they are split or joined.

    mido's parser would buffer an endless SysEx, and it drops a cut one without a word.
    """

    def __init__(self) -> None:
        self._open: bytearray | None = None

    def feed(self, data: bytes) -> list[Received]:
        heard: list[Received] = []
        for piece in _STATUS.split(data.translate(None, _REAL_TIME)):
            is_status = piece >= b"\x80"
            if self._open is not None:
                if not is_status:
                    self._open += piece
                if len(self._open) >= MAX_FRAME_BYTES:
                    heard.append(_lost(self._open, f"was over {MAX_FRAME_BYTES:,} bytes"))
                    self._open = None
                elif is_status:
                    whole = piece == END
                    heard.append(_decode(self._open) if whole else _lost(self._open, "was cut off"))
                    self._open = None
            if piece == PREFIX[:1]:
                self._open = bytearray(piece)
        return heard


def _decode(message: bytearray) -> Received:
    text = message[len(PREFIX) :]
    if not message.startswith(PREFIX) or _MALFORMED.search(text):
        return _lost(message, "was badly escaped")
    try:
        kind, *fields = (unquote(part, errors="strict") for part in text.decode().split("\t"))
    except UnicodeDecodeError:
        return _lost(message, "was not UTF-8")
    return Frame(kind, tuple(fields))


def _lost(message: bytearray, how: str) -> LostFrame | OtherSysex:
    if message.startswith(PREFIX):
        return LostFrame(f"A frame from the profile {how}.")
    return OtherSysex("Foreign SysEx arrived on the output bus. Keep other programs off that bus.")
