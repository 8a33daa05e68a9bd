"""The raw value and address of every X Air control.

The figures are from Behringer's parameter list, and none is calculated with the driver's scales.
Where that list gives the X32's law, they are the X32's.
"""

import pytest
from pytest import approx

from tests.console.simulated import rack_on, tapped_desk
from tests.console.test_x32_wire import CONTROLS as X32
from tests.console.test_x32_wire import KEYS, LEVEL, MUTE, ON, listed, of_keys

ALIKE = ("name", "fader", "mute", "pan", "polarity", "link", "eq", "eq/bands/3", "dynamics")
CONTROLS = {row: X32[row] for row in (*ALIKE, "send/aux/4/pan")} | {
    "trim": {"db": ("preamp/rtntrim", X32["trim"]["db"][1])},
    "headAmp": {
        "gainDb": ("/headamp/11/gain", X32["headAmp"]["gainDb"][1]),
        "phantom": ("/headamp/11/phantom", ON),
    },
    "eq/filters/hpf": {field: X32["eq/filters/hpf"][field] for field in ("on", "freqHz")},
    "groups": {
        "dcas": ("grp/dca", [([1], 1), ([2, 4], 10), ([], 0)]),
        "muteGroups": ("grp/mute", [([3], 4), ([], 0)]),
    },
    "gate": X32["gate"] | {"mode": ("gate/mode", listed("gate", "exp2", "exp3", "exp4", "duck"))},
    "send/aux/4": {
        "level": ("mix/04/level", LEVEL),
        "groupOn": ("mix/04/grpon", ON),
        "tap": ("mix/04/tap", X32["send/aux/4"]["tap"][1]),
    },
    "send/fxSend/2": {"level": ("mix/08/level", LEVEL)},
    "send/main/1": {"on": ("mix/lr", ON)},
    "source": {
        "input": ("config/insrc", [("local/1", 0), ("local/16", 15), ("local/11", 10)]),
        "usb": ("preamp/rtnsw", [(True, 1), (False, 0)]),
    },
}
SOURCES = [("input/1", 0), ("aux/1", 26), ("fxSend/1", 32), ("main/1:L", 36), ("usb/1", 38)]
TAPS = [("Socket", 0), ("Pre-Fader", 8), ("Pre-Fader+Mute", 9), ("Post-Fader", 10)]
EVERY = [
    *(
        (f"{KEYS}/{row}", field, of_keys(address), pairs)
        for row, fields in CONTROLS.items()
        for field, (address, pairs) in fields.items()
    ),
    ("/channel/aux/6/mute", "individual", "/bus/6/mix/on", MUTE),
    ("/channel/main/1/mute", "individual", "/lr/mix/on", MUTE),
    ("/channel/input/17/mute", "individual", "/rtn/aux/mix/on", MUTE),
    ("/channel/fxReturn/4/mute", "individual", "/rtn/4/mix/on", MUTE),
    ("/channel/fxSend/4/mute", "individual", "/fxsend/4/mix/on", MUTE),
    ("/channel/dca/4/mute", "individual", "/dca/4/on", MUTE),
    ("/channel/muteGroup/4/mute", "individual", "/config/mute/4", ON),
    ("/channel/aux/1/eq", "mode", "/bus/1/eq/mode", listed("parametric", "graphic", "trueGraphic")),
    ("/outputs/aux/1", "source", "/routing/aux/01/src", SOURCES),
    ("/outputs/aux/1", "tap", "/routing/aux/01/pos", TAPS),
]


@pytest.fixture(scope="module")
def xair(tmp_path_factory):
    with tapped_desk("xair") as desk, rack_on(tmp_path_factory, desk.address) as rack:
        yield rack, desk


@pytest.mark.parametrize(("path", "field", "address", "pairs"), EVERY)
def test_a_write_is_one_packet_with_the_documented_value(xair, path, field, address, pairs):
    rack, desk = xair
    for value, raw in pairs:
        desk.received.clear()
        rack.call("console_patch", path=path, body={field: value})
        assert desk.received == [(address, approx(raw, abs=1e-6))], value
        assert type(desk.received[0][1]) is type(raw)
