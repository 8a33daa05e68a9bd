"""Music as text: positions, pitches, notes, drum grids and chord charts. Time is in pulses."""

from .chord_chart import Chart, ChordSlot, parse_chart, parse_chords
from .chord_symbols import Chord, parse_chord
from .grid import parse_grid
from .grid_printing import PrintedGrid, format_grid
from .keys import SCALES, Key, Scale, nearest_pitch, parse_key
from .note_text import format_notes, parse_notes
from .notes import MAX_NOTES, Note, Pattern, in_time_order
from .numerals import chord_on, numeral_of, quality_of, read_chord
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
    "SCALES",
    "WHOLE",
    "Chart",
    "Chord",
    "ChordSlot",
    "Key",
    "MeterChange",
    "MeterMap",
    "Note",
    "Pattern",
    "PrintedGrid",
    "Scale",
    "Signature",
    "Span",
    "TempoChange",
    "TempoMap",
    "Topic",
    "chord_on",
    "drum_name",
    "format_grid",
    "format_length",
    "format_notes",
    "format_position",
    "format_range",
    "format_seconds",
    "in_time_order",
    "nearest_pitch",
    "numeral_of",
    "parse_chart",
    "parse_chord",
    "parse_chords",
    "parse_grid",
    "parse_key",
    "parse_length",
    "parse_notes",
    "parse_pitch",
    "parse_position",
    "parse_range",
    "parse_signature",
    "pitch_name",
    "quality_of",
    "read_chord",
    "voice_chords",
]
