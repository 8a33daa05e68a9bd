"""Audio to notes: drums, one melodic line, or chords."""
