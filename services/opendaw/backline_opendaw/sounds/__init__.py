"""The sounds that a fresh install can play: drum kits and named instruments."""
