"""Cues: what one sends, and the record that keeps it from being sent twice."""
