"""An X32 or M32 behind the same rows and envelopes as an OpenMixer console."""

from backline_console.osc.driver import OscDesk
from backline_console.osc.model import Memories, Model
from backline_console.x32 import meters
from backline_console.x32.channel_rows import channel_tables
from backline_console.x32.nodes import nodes
from backline_console.x32.routing import routing_tables

DEFAULT_PORT = 10023

MODEL = Model(
    scheme="x32",
    title="an X32",
    port=DEFAULT_PORT,
    page="Setup, Network",
    tables=[*channel_tables(), *routing_tables()],
    nodes=list(nodes()),
    banks=meters.BANKS,
    analyser=meters.ANALYSER,
    memories=Memories(
        range(100),
        name="/-show/showfile/scene/{:03}/name",
        current="/-show/prepos/current",
        recall=("/load", "scene"),
        acknowledged=True,
    ),
)


class X32(OscDesk):
    def __init__(self, host: str, port: int | None) -> None:
        super().__init__(MODEL, host, port)
