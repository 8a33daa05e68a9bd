"""An X32 or an X Air on loopback, which speaks OSC and starts from a scene file."""
