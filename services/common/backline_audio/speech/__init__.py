"""Cleans up recorded speech: hum, noise, uneven voices and long pauses."""
