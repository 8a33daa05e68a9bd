"""The engine's devices and their parameters."""
