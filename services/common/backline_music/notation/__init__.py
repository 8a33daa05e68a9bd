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
from .spelling import note_names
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
