"""Audio to notes: drums, one melodic line, several notes at once, or chords."""
