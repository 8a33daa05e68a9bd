"""Serves rows in OpenMixer's envelopes, for the practice desk and the X32 driver."""
