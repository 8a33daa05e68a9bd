"""What notes and chords amount to, and what could be done with them."""
