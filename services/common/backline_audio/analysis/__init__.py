"""What audio sounds like, in figures: tempo, key, chords, form, masking and faults."""
