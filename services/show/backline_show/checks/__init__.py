"""Checks that only read: a setlist against the rack, and the path of a signal."""
