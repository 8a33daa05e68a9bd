"""Tracks as rows, with their regions and a miniature of their notes."""

from collections.abc import Mapping, Sequence

from backline_music.notation import Note, Span
from backline_opendaw.pictures.sheet import (
    INK,
    LEFT,
    LINE,
    MUTED,
    PALETTE,
    RIGHT,
    SHADE,
    TOP,
    Color,
    Sheet,
    paler,
    whole_bars,
)
from backline_opendaw.project.song import Song, Track, TrackKind

MAX_ROW = 56
MIN_ROW = 14
BODY_HEIGHT = 1100
# A shorter row has no room for both a line of text and anything under it.
TWO_LINE_ROW = 34
MIN_PITCH_RANGE = 12


def arrangement(song: Song, notes: Mapping[str, Sequence[Note]], span: Span | None = None) -> bytes:
    """`notes` is by track id. Every track of `song` but the master is drawn."""
    tracks = [track for track in song.tracks if track.kind is not TrackKind.MASTER]
    row = min(MAX_ROW, max(MIN_ROW, BODY_HEIGHT // max(1, len(tracks))))
    sheet = Sheet(song, span or whole_bars(song, 0, song.end), row * max(1, len(tracks)))
    for index in range(0, len(tracks), 2):
        sheet.box(0, TOP + index * row, RIGHT, TOP + (index + 1) * row - 1, SHADE)
    sheet.rule("Arrangement" if tracks else "No tracks")
    for index, track in enumerate(tracks):
        color, top = MUTED if track.mute else PALETTE[index % len(PALETTE)], TOP + index * row
        _header(sheet, track, color, top, row)
        _regions(sheet, song, track, color, top, row)
        caption = LINE if row >= TWO_LINE_ROW else 3
        _miniature(sheet, notes.get(track.id, ()), color, top + caption, row - caption - 5)
    return sheet.png()


def _header(sheet: Sheet, track: Track, color: Color, top: int, row: int) -> None:
    sheet.box(0, top + 1, 3, top + row - 2, color)
    if row < TWO_LINE_ROW:
        sheet.text(8, top + row // 2, track.name, LEFT - 12, MUTED if track.mute else INK)
        return
    level = f"{track.db} dB" if isinstance(track.db, str) else f"{track.db:.3g} dB"
    states = {"bus": track.kind is TrackKind.BUS, "muted": track.mute, "solo": track.solo}
    facts = ", ".join([level, *(word for word, holds in states.items() if holds)])
    sheet.text(8, top + row // 2 - 8, track.name, LEFT - 12)
    sheet.text(8, top + row // 2 + 8, facts, LEFT - 12, MUTED)


def _regions(sheet: Sheet, song: Song, track: Track, color: Color, top: int, row: int) -> None:
    audible = {region.id for region in track.audible_regions}
    for region in track.regions:
        span = song.span_of(region)
        if not sheet.shows(span.start, span.end):
            continue
        left, right = sheet.x(span.start), sheet.x(span.end) - 1
        edge = color if region.id in audible else MUTED
        sheet.box(
            left, top + 1, right, top + row - 2, paler(edge, 0.6 if region.audio else 0.85), edge
        )
        if row >= TWO_LINE_ROW or region.audio:
            states = {"audio": region.audio, "loop": region.loop, "muted": region.id not in audible}
            words = ", ".join(word for word, holds in states.items() if holds)
            caption = f"{region.name} ({words})" if words else region.name
            sheet.text(left + 4, top + min(LINE, row) // 2 + 1, caption, right - left - 6)


def _miniature(sheet: Sheet, notes: Sequence[Note], color: Color, top: int, height: int) -> None:
    shown = [note for note in notes if sheet.shows(note.start, note.end)]
    if not shown:
        return
    low, high = min(note.pitch for note in shown), max(note.pitch for note in shown)
    step = height / max(MIN_PITCH_RANGE, high - low + 1)
    for note in shown:
        y = round(top + height / 2 - (note.pitch - (low + high) / 2) * step)
        sheet.box(sheet.x(note.start), y - 1, sheet.x(note.end) - 2, y, color)
