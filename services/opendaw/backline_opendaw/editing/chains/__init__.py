"""Instruments and effects: their chains, parameters, files, scripts and presets."""
