"""Song forms: which sections come in what order, and who plays in each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import cycle

from backline_service.errors import InvalidArgument, NotFound, quoted

MAX_BARS = 512


class Energy(IntEnum):
    QUIET = 0
    STEADY = 1
    FULL = 2


@dataclass(frozen=True)
class Section:
    """Sections with one `theme` share their chords, groove and tune."""

    name: str
    theme: int
    energy: Energy
    roles: tuple[str, ...]
    bars: int = 8


_BAND = ("drums", "bass", "chords")
_ALL = (*_BAND, "pad", "arp", "melody")
SECTIONS = {
    section.name: section
    for section in (
        Section("intro", 1, Energy.QUIET, ("drums", "chords"), 4),
        Section("verse", 0, Energy.STEADY, (*_BAND, "melody")),
        Section("groove", 0, Energy.STEADY, _BAND),
        Section("prechorus", 2, Energy.STEADY, (*_BAND, "pad"), 4),
        Section("build", 1, Energy.STEADY, ("drums", "chords", "pad", "arp"), 4),
        Section("chorus", 1, Energy.FULL, _ALL),
        Section("drop", 1, Energy.FULL, _ALL, 16),
        Section("bridge", 2, Energy.QUIET, ("drums", "bass", "pad", "melody")),
        Section("breakdown", 2, Energy.QUIET, ("pad", "arp", "melody")),
        Section("head", 0, Energy.STEADY, (*_BAND, "melody")),
        Section("solo", 0, Energy.FULL, (*_BAND, "melody")),
        Section("outro", 1, Energy.QUIET, (*_BAND, "pad"), 4),
        Section("end", 0, Energy.STEADY, (*_BAND, "pad"), 1),
    )
}
FORMS = {
    "verse-chorus": "intro, verse, prechorus, chorus, verse, chorus, bridge, chorus, outro, end",
    "club": "intro 8, groove, build, drop, breakdown, build, drop, outro 8, end",
    "beat": "intro, verse 16, chorus, bridge 4, verse, chorus, outro, end",
    "head": "intro, head 16, bridge, head, solo 16, head, end",
    "twelve-bar": "intro, head 12, head 12, solo 12, head 12, end",
}
_ALIASES = {"hook": "chorus", "break": "breakdown", "buildup": "build", "ending": "end"}
_ENTRY = re.compile(r"([^\d:]+)[\s:]*(\d{1,4})?")
_FRAMING = ("intro", "outro", "end")


def parse_form(text: str) -> list[Section]:
    """A form's name, or sections with their bars: `intro 4, verse, chorus 16`."""
    sections = []
    for entry in FORMS.get(text.strip().lower(), text).split(","):
        match = _ENTRY.fullmatch(entry.strip())
        if not match or int(match[2] or 1) < 1:
            raise InvalidArgument(
                f"{quoted(entry)} is not a section. List names and bars: 'intro 4, verse 8'."
            )
        name = re.sub(r"[\s_-]", "", match[1].lower())
        section = SECTIONS.get(_ALIASES.get(name, name))
        if not section:
            raise NotFound.among("section or form", match[1].strip(), [*SECTIONS, *FORMS])
        sections.append(replace(section, bars=int(match[2] or section.bars)))
    return sections


def fitted(form: Sequence[Section], bars: int) -> list[Section]:
    """The form shortened, or with its middle repeated, to last exactly so many bars."""
    if bars == sum(section.bars for section in form):
        return list(form)
    body = [section for section in form if section.name not in _FRAMING] or list(form)
    frame = 4 if bars >= 32 else 2 if bars >= 12 else 0
    opening = [replace(SECTIONS["intro"], bars=frame)] if frame else []
    closing = [replace(SECTIONS["outro"], bars=frame - 1), SECTIONS["end"]] if frame else []
    room = bars - 2 * frame
    if room < sum(section.bars for section in body):
        # With little room, what matters is to reach the loudest section.
        longest = 8 if room >= 16 else max(1, room // 2)
        main = [each for each in body if each.name not in ("prechorus", "build")] or body
        body = [each if each.bars == 12 <= room else replace(each, bars=longest) for each in main]
    middle: list[Section] = []
    for section in cycle(body):
        if room < min(4, section.bars) and middle:
            middle[-1] = replace(middle[-1], bars=middle[-1].bars + room)
            break
        middle.append(replace(section, bars=min(room, section.bars)))
        room -= middle[-1].bars
    return [*opening, *middle, *closing]
