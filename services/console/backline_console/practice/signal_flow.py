"""The practice desk's meters."""

from backline_console.practice.mixer import Mixer
from backline_console.rows.signal_flow import SignalFlow

BANDS = ("1", "2", "3", "4")


def flow_of(mixer: Mixer) -> SignalFlow:
    return SignalFlow(mixer.state(), mixer.sockets)


def measure(mixer: Mixer) -> dict[str, dict[str, float]]:
    flow = flow_of(mixer)
    return {strip: flow.meters(strip) for strip in mixer.strips}
