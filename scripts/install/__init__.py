"""Installs a clone into its .venv. It runs before any dependency is there, so it imports none."""
