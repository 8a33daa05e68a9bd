"""MIDI ports, and the child process that holds them."""
