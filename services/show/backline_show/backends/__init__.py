"""Drivers for the other backends. Their protobuf stays in here."""
