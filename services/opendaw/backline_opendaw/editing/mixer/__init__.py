"""Tracks as the mixer sees them: their sounds, strips, lanes and routing."""
