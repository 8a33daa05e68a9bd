"""Loudness, peaks and spectra, measured block by block in flat memory."""
