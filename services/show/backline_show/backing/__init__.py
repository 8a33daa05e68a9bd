"""Backing tracks and their clicks."""
