"""Renders a project to measured audio files.

`plan` turns outputs into passes of the engine and cuts of them, `capture` fills a float take for
each cut, and `renderer` masters the takes. `capture` runs the stock single pass, or has `split`
share it among several engines. Only those two know the engine.
"""

from backline_opendaw.render.renderer import bounce, render
from backline_opendaw.render.specs import (
    CLICK,
    MIX,
    CountIn,
    Output,
    Progress,
    Pulses,
    Rendered,
    Seconds,
)
