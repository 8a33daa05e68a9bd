"""Music as text: positions, pitches, notes, drum grids and chord charts. Time is in pulses."""

from .chord_chart import Chart, ChordSlot, parse_chart, parse_chords
from .chord_symbols import Chord, parse_chord
from .grid import parse_grid
from .grid_printing import PrintedGrid, format_grid
from .note_text import format_notes, parse_notes
from .notes import MAX_NOTES, Note, Pattern, in_time_order
from .pitch import drum_name, parse_pitch, pitch_name
from .positions import (
    Span,
    format_length,
    format_position,
    format_range,
    format_seconds,
    parse_length,
    parse_position,
    parse_range,
    parse_signature,
)
from .reference import REFERENCE, Topic
from .timeline import (
    MAX_BPM,
    MAX_PULSE,
    MIN_BPM,
    QUARTER,
    WHOLE,
    MeterChange,
    MeterMap,
    Signature,
    TempoChange,
    TempoMap,
)
from .voicing import voice_chords

__all__ = [
    "MAX_BPM",
    "MAX_NOTES",
    "MAX_PULSE",
    "MIN_BPM",
    "QUARTER",
    "REFERENCE",
    "WHOLE",
    "Chart",
    "Chord",
    "ChordSlot",
    "MeterChange",
    "MeterMap",
    "Note",
    "Pattern",
    "PrintedGrid",
    "Signature",
    "Span",
    "TempoChange",
    "TempoMap",
    "Topic",
    "drum_name",
    "format_grid",
    "format_length",
    "format_notes",
    "format_position",
    "format_range",
    "format_seconds",
    "in_time_order",
    "parse_chart",
    "parse_chord",
    "parse_chords",
    "parse_grid",
    "parse_length",
    "parse_notes",
    "parse_pitch",
    "parse_position",
    "parse_range",
    "parse_signature",
    "pitch_name",
    "voice_chords",
]
