"""The X32's meter banks. Channels are measured before their faders, and buses after."""

from backline_console.osc.link import Link
from backline_console.osc.meters import Bank, MeterReader, metered, slots
from backline_console.x32.channel_rows import CHANNELS, MONO, OUTPUTS, SOURCES, STEREO
from backline_service.desk_rows import Series

_OUTPUT_LEVELS = [
    *slots([*OUTPUTS][:-1], Series.LEVEL),
    *slots([*STEREO], Series.RIGHT),
    *slots([*MONO], Series.LEVEL),
]
_REDUCTIONS = slots([*CHANNELS], Series.GATE_REDUCTION) + slots([*CHANNELS], Series.COMP_REDUCTION)

BANKS = (
    Bank("/meters/0", slots([*SOURCES], Series.INPUT) + [None] * 22, "f"),
    Bank("/meters/1", [*[None] * 32, *_REDUCTIONS], "f"),
    Bank("/meters/2", _OUTPUT_LEVELS + slots([*OUTPUTS], Series.COMP_REDUCTION), "f"),
)
ANALYSER = Bank("/meters/15", [None] * 100, "h", declared=50)
METERED = metered(BANKS)


class Meters(MeterReader):
    def __init__(self, link: Link) -> None:
        super().__init__(link, BANKS)
