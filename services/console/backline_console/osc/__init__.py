"""Rows over OSC, for any desk that answers a bare address with its value."""
