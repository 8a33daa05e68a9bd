"""The X Air and MR desks. All have the same strips, and differ in their sockets."""

from backline_console.osc.meters import Bank, slots
from backline_console.osc.model import Memories, Model
from backline_console.xair.nodes import nodes
from backline_console.xair.tables import (
    AUX_INPUT,
    BUSES,
    CHANNELS,
    FX_RETURNS,
    FX_SENDS,
    STEREO,
    all_tables,
)
from backline_service.desk_rows import Series

# Only the main is measured after its fader.
_LEVELS = [
    *slots([*CHANNELS], Series.INPUT),
    *(
        slot
        for stereo in AUX_INPUT | FX_RETURNS
        for slot in slots([stereo], Series.INPUT) + slots([stereo], Series.RIGHT)
    ),
    *slots([*BUSES, *FX_SENDS], Series.INPUT),
    *slots([*STEREO], Series.LEVEL),
    *slots([*STEREO], Series.RIGHT),
    None,
    None,
]
_REDUCTIONS = [
    *slots([*CHANNELS], Series.GATE_REDUCTION),
    *slots([*CHANNELS, *BUSES, *STEREO], Series.COMP_REDUCTION),
]

MODEL = Model(
    scheme="xair",
    title="an X Air",
    port=10024,
    page="app's Setup",
    tables=all_tables(),
    nodes=list(nodes()),
    banks=(Bank("/meters/1", _LEVELS, "h"), Bank("/meters/6", _REDUCTIONS, "h")),
    analyser=Bank("/meters/4", [None] * 100, "h"),
    memories=Memories(
        range(1, 65),
        name="/-snap/{:02}/name",
        current="/-snap/index",
        recall=("/-snap/load",),
        acknowledged=False,
    ),
)
