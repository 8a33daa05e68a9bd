"""Renders a project to measured audio files."""

from backline_opendaw.render.renderer import render
from backline_opendaw.render.specs import Output, Progress, Pulses, Rendered, Seconds

__all__ = ["Output", "Progress", "Pulses", "Rendered", "Seconds", "render"]
