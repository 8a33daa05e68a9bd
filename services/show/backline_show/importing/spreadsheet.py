"""A setlist saved from a spreadsheet: a row for each song, under a row of headings."""

import csv
import io
import re
from dataclasses import replace

from backline_service.errors import InvalidArgument
from backline_show.importing.tags import field_of, song_of, tag_name, warning
from backline_show.setlist.editing import SongChange

# A sheet may have its title, the venue and the date above its headings.
MAX_ROWS_ABOVE = 20
_DELIMITERS = ",;\t"
_RUNNING_NUMBERS = ("no", "nr", "number", "order", "pos", "position")
_DIVIDER = re.compile(
    r"\W*(set\s*(\d+|i+|one|two|three)|(1st|2nd|3rd|first|second|third) set|set break|break"
    r"|interval|encores?|total)\W*",
    re.IGNORECASE,
)
# As under a column of lengths.
_TOTAL = re.compile(r"(total|sum):? [\d\s:.,]+", re.IGNORECASE)


def read_spreadsheet(text: str) -> tuple[list[SongChange], list[str]]:
    """The songs, and warnings."""
    headings, rows = _table(text)
    # In a sheet with both, Name may be the singer's.
    titles = [at for at, heading in enumerate(headings) if field_of(heading) == "name"]
    title = min(titles, key=lambda at: tag_name(headings[at]) == "name")
    others = [
        at
        for at, heading in enumerate(headings)
        if at != title and tag_name(heading) not in _RUNNING_NUMBERS
    ]
    songs, passed_over, too_long, section = [], [], [], ""
    for row in rows:
        filled = [cell.strip() for cell in row if cell.strip()]
        cells = row + [""] * (len(headings) - len(row))
        song = song_of((headings[at], cells[at]) for at in (title, *others))
        if len(filled) == 1 and _DIVIDER.fullmatch(filled[0]):
            section = filled[0]
            passed_over.append(section)
        elif _TOTAL.fullmatch(" ".join(filled)):
            passed_over.append(filled[0])
        elif song and cells[title].strip() and cells[: len(headings)] != headings:
            songs.append(replace(song, extra={"set": section, **song.extra}) if section else song)
            if any(map(str.strip, row[len(headings) :])):
                too_long.append(song.name)
        elif words := [cell for cell in filled if not cell.isdecimal()]:
            passed_over.append(" ".join(words))
    return songs, [
        *warning("These rows were not taken for songs", passed_over),
        *warning("These rows have more cells than headings, so a comma may lack quotes", too_long),
    ]


def _table(text: str) -> tuple[list[str], list[list[str]]]:
    """The delimiter is the one under which a row near the top has the most known headings."""
    found = []
    for delimiter in _DELIMITERS:
        try:
            rows = list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            continue
        for at, row in enumerate(rows[:MAX_ROWS_ABOVE]):
            if "name" in (fields := set(map(field_of, row)) - {None}):
                found.append(((len(fields), len(row), -at), row, rows[at + 1 :]))
    if not found:
        raise InvalidArgument(
            "No row near its top has the heading Song, Title or Name. Put headings above the "
            "columns, such as Song, Key and Tempo."
        )
    _, headings, rows = max(found, key=lambda each: each[0])
    return headings, rows
