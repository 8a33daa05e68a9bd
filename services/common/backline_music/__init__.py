"""Notation, MIDI, theory, generators, transforms and styles. It knows no DAW or protobuf."""

import backline_service
