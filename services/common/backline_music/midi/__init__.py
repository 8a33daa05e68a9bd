"""Standard MIDI files as notes, tempo and meter that the engine plays in time."""

from .parts import MidiPart
from .reading import Marker, MidiSong, read_midi
from .writing import write_midi
