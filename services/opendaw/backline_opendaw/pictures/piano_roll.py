"""Notes by pitch and time, a color for each part, paler where they are softer."""

from collections.abc import Mapping, Sequence

from backline_music.notation import Note, Span, drum_name, pitch_name
from backline_opendaw.pictures.sheet import (
    BAR_LINE,
    LEFT,
    LINE,
    PALETTE,
    RIGHT,
    SHADE,
    TOP,
    Sheet,
    paler,
    whole_bars,
)
from backline_opendaw.project.song import Song

BLACK_KEYS = {1, 3, 6, 8, 10}
MIDDLE_C = 60
MAX_ROW = 22
NAMED_ROW = 12
BODY_HEIGHT = 780
LEGEND_COLUMNS = 6
SOFTEST_PALENESS = 0.8


def piano_roll(song: Song, parts: Mapping[str, Sequence[Note]], span: Span | None = None) -> bytes:
    """`parts` is by track name or region address. Kits get a named row for each drum played."""
    every = [note for notes in parts.values() for note in notes]
    first = min((note.start for note in every), default=0)
    span = span or whole_bars(song, first, max((note.end for note in every), default=0))
    played = {note.pitch for note in every if note.start < span.end and span.start < note.end}
    kits = [track.name for track in song.tracks if track.is_kit]
    drums = bool(played) and all(name in kits or name.rpartition("/")[0] in kits for name in parts)
    low, high = min(played, default=MIDDLE_C), max(played, default=MIDDLE_C)
    pitches = sorted(played if drums else range(max(0, low - 2), min(128, high + 3)), reverse=True)
    row = min(MAX_ROW, BODY_HEIGHT // len(pitches))
    tops = {pitch: TOP + index * row for index, pitch in enumerate(pitches)}
    sheet = Sheet(song, span, row * len(pitches), -(-len(parts) // LEGEND_COLUMNS))
    _keys(sheet, tops, row, drums)
    sheet.rule("Piano roll (paler is softer)" if played else "No notes")
    for index, (name, notes) in enumerate(parts.items()):
        color = PALETTE[index % len(PALETTE)]
        for note in notes:
            if sheet.shows(note.start, note.end):
                fill = paler(color, SOFTEST_PALENESS * (1 - note.velocity / 127))
                left, right, top = sheet.x(note.start), sheet.x(note.end) - 1, tops[note.pitch]
                sheet.box(left, top + 1, right, top + row - 2, fill, color)
        line, column = divmod(index, LEGEND_COLUMNS)
        width = (RIGHT - LEFT) // LEGEND_COLUMNS
        left, middle = LEFT + column * width, sheet.bottom + line * LINE + 13
        sheet.box(left, middle - 5, left + 10, middle + 5, color)
        sheet.text(left + 15, middle, name, width - 20)
    return sheet.png()


def _keys(sheet: Sheet, tops: Mapping[int, int], row: int, drums: bool) -> None:
    for index, (pitch, top) in enumerate(tops.items()):
        is_c = pitch % 12 == 0 and not drums
        if index % 2 == 0 if drums else pitch % 12 in BLACK_KEYS:
            sheet.box(0, top, RIGHT, top + row - 1, SHADE)
        if is_c:
            sheet.box(0, top + row - 1, RIGHT, top + row - 1, BAR_LINE)
        if is_c or drums or row >= NAMED_ROW:
            name = drum_name(pitch) if drums else pitch_name(pitch)
            sheet.text(8, top + row // 2, f"{name} ({pitch})", LEFT - 12)
