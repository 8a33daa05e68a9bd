"""Writes parts in a style. Every random choice comes from the seed."""
