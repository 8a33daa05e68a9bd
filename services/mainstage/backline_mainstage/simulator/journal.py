"""The simulator's record of the MIDI that it received: JSON lines, only ever appended to."""

import json
import re
import time
from pathlib import Path

from backline_mainstage import msp2

JOURNAL_NAME = "simulator-midi.jsonl"
FORMAT_VERSION = 1
_REFRESH = re.compile(re.escape(msp2.PREFIX) + rb"refresh\t[A-Za-z0-9_-]{1,64}" + msp2.END)


def record(journal: Path, message: bytes) -> None:
    """Refresh requests are left out: they change nothing, and their number varies."""
    if not _REFRESH.fullmatch(message):
        entry = {"version": FORMAT_VERSION, "at": time.time(), "bytes": message.hex(" ").upper()}
        with journal.open("a") as file:
            file.write(json.dumps(entry) + "\n")
