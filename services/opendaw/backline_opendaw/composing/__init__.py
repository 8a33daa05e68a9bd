"""Reads what the music code needs from a project, and writes its results back."""
