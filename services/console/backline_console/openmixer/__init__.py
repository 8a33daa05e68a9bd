"""The driver for an OpenMixer console, over its REST rows."""
