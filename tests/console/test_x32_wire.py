"""The raw value and address of every X32 control.

A read-back passes through the same scale as its write, so it cannot show a wrong one. The figures
here are from the parameter lists and value tables of Patrick-Gilles Maillot's Unofficial X32/M32
OSC Remote Protocol. None is calculated with the driver's scales.
"""

import pytest
from pytest import approx

KEYS = "/channel/input/11"


def stepped(count, points):
    """A float with `count` values. `points` gives both ends, and between them two neighbours."""
    return [(value, step / (count - 1)) for step, value in points.items()]


def listed(*values):
    return [(value, index) for index, value in enumerate(values)]


ON = listed(False, True)
MUTE = listed(True, False)
FADER = stepped(1024, {0: 0, 767: 0.7498, 768: 0.7507, 1023: 1})
LEVEL = stepped(161, {0: 0, 120: 0.75, 121: 0.7563, 160: 1})
ENVELOPE = {
    "attackMs": ("attack", stepped(121, {0: 0, 36: 36, 37: 37, 120: 120})),
    "holdMs": ("hold", stepped(101, {0: 0.02, 94: 1002, 95: 1124, 100: 2000})),
    "releaseMs": ("release", stepped(101, {0: 5, 80: 1051, 81: 1123, 100: 4000})),
}
# By row and field: the address below the strip, and pairs of our value and the desk's.
CONTROLS = {
    "name": {"name": ("config/name", [("Twelve bytes", "Twelve bytes")])},
    "fader": {"position": ("mix/fader", FADER)},
    "mute": {"individual": ("mix/on", MUTE)},
    "pan": {"pan": ("mix/pan", stepped(101, {0: -1, 24: -0.52, 25: -0.5, 100: 1}))},
    "trim": {"db": ("preamp/trim", stepped(145, {0: -18, 108: 9, 109: 9.25, 144: 18}))},
    "eq": {"on": ("eq/on", ON)},
    "eq/bands/3": {
        "type": (
            "eq/3/type",
            listed("lowCut", "lowShelf", "bell", "vintageBell", "highShelf", "highCut"),
        ),
        "freqHz": ("eq/3/f", stepped(201, {0: 20, 60: 158.9, 61: 164.4, 200: 20000})),
        "gainDb": ("eq/3/g", stepped(121, {0: -15, 44: -4, 45: -3.75, 120: 15})),
        "q": ("eq/3/q", stepped(72, {0: 10, 4: 8.2, 5: 7.8, 71: 0.3})),
    },
    "gate": {
        "on": ("gate/on", ON),
        "mode": ("gate/mode", listed("exp2", "exp3", "exp4", "gate", "duck")),
        "thresholdDb": ("gate/thr", stepped(161, {0: -80, 66: -47, 67: -46.5, 160: 0})),
        # The desk shows a range as a depth of 3 to 60 dB, and the row as a gain.
        "rangeDb": ("gate/range", stepped(58, {0: -3, 24: -27, 25: -28, 57: -60})),
        **{field: (f"gate/{end}", pairs) for field, (end, pairs) in ENVELOPE.items()},
    },
    "dynamics": {
        "on": ("dyn/on", ON),
        "kind": ("dyn/mode", listed("comp", "expander")),
        "thresholdDb": ("dyn/thr", stepped(121, {0: -60, 74: -23, 75: -22.5, 120: 0})),
        "ratio": ("dyn/ratio", listed(1.1, 1.3, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 20, 100)),
        "makeupDb": ("dyn/mgain", stepped(49, {0: 0, 16: 8, 17: 8.5, 48: 24})),
        **{field: (f"dyn/{end}", pairs) for field, (end, pairs) in ENVELOPE.items()},
    },
    "send/aux/4": {
        "on": ("mix/04/on", ON),
        "level": ("mix/04/level", LEVEL),
        "tap": (
            "mix/03/type",
            listed("Post-Trim", "Pre-EQ", "Post-EQ", "Pre-Fader", "Post-Fader", "Group"),
        ),
    },
    "send/main/1": {"on": ("mix/st", ON)},
    "send/main/2": {"on": ("mix/mono", ON), "level": ("mix/mlevel", LEVEL)},
}
EVERY = [(row, field) for row, fields in CONTROLS.items() for field in fields]


@pytest.fixture
def desk_kind():
    return "x32"


def packets(rack, desk, path, delta):
    writes = desk.writes
    rack.call("console_patch", path=path, body=delta)
    return desk.received[writes:]


def test_the_table_has_every_control(rack):
    served = rack.call("console_discover")["body"]["resources"]
    rows = {template.split("/", 4)[4] for template in served if template.startswith("/channel/")}
    examples = {"eq/bands/{bandId}": "eq/bands/3", "send/{busKind}/{busIndex}": "send/aux/4"}
    writable = {
        (row, field)
        for row in {examples.get(row, row) for row in rows} | CONTROLS.keys()
        for field, one in rack.call("console_options", path=f"{KEYS}/{row}")["body"][
            "fields"
        ].items()
        if one["writable"]
    }
    assert writable == set(EVERY)


@pytest.mark.parametrize(("row", "field"), EVERY)
def test_a_write_is_one_packet_with_the_documented_value(rack, desk, row, field):
    address, pairs = CONTROLS[row][field]
    if isinstance(pairs[0][1], float):
        (value, raw), (neighbour, _) = pairs[1:3]
        pairs = [*pairs, (value + 0.35 * (neighbour - value), raw)]
    for value, raw in pairs:
        sent = packets(rack, desk, f"{KEYS}/{row}", {field: value})
        assert sent == [(f"/ch/11/{address}", approx(raw, abs=1e-6))], value
        assert type(sent[0][1]) is type(raw)


@pytest.mark.parametrize(("row", "field"), EVERY)
def test_a_documented_value_is_read_in_the_rows_units(rack, desk, row, field):
    address, pairs = CONTROLS[row][field]
    for value, raw in pairs:
        desk.values[f"/ch/11/{address}"] = raw
        state = rack.call("console_get", path=f"{KEYS}/{row}")["body"]["state"]
        # The tables round their figures, though not at the ends.
        is_rounded = type(raw) is float and 0 < raw < 1
        assert state[field] == (approx(value, rel=0.003) if is_rounded else value)


def test_levels_follow_the_documented_table(rack, desk):
    table = {0.0125: -84, 0.0625: -60, 0.125: -50, 0.25: -30, 0.375: -20, 0.5: -10, 0.75: 0, 1: 10}
    for raw, db in table.items():
        desk.values |= dict.fromkeys(("/ch/11/mix/fader", "/ch/11/mix/04/level"), float(raw))
        for row in ("fader", "send/aux/4"):
            assert rack.call("console_get", path=f"{KEYS}/{row}")["body"]["state"]["db"] == db
        rack.call("console_set", moves=[{"strip": "Bass", "db": db}])
        assert desk.received[-1] == ("/ch/08/mix/fader", approx(raw, abs=0.0005))


@pytest.mark.parametrize(
    ("path", "delta", "address", "raw"),
    [
        ("input/32/fader", {"position": 1}, "/ch/32/mix/fader", 1),
        ("input/33/fader", {"position": 1}, "/auxin/01/mix/fader", 1),
        ("input/40/trim", {"db": 9}, "/auxin/08/preamp/trim", 0.75),
        ("fxReturn/8/send/aux/15", {"tap": "Pre-EQ"}, "/fxrtn/08/mix/15/type", 1),
        ("aux/16/name", {"name": "Wedge"}, "/bus/16/config/name", "Wedge"),
        ("aux/1/send/matrix/6", {"level": 0.5}, "/bus/01/mix/06/level", 0.5),
        ("matrix/6/eq/bands/6", {"gainDb": 15}, "/mtx/06/eq/6/g", 1),
        ("main/1/pan", {"pan": -0.5}, "/main/st/mix/pan", 0.25),
        ("main/2/dynamics", {"on": True}, "/main/m/dyn/on", 1),
        ("dca/2/mute", {"individual": True}, "/dca/2/on", 0),
        ("dca/8/fader", {"position": 0}, "/dca/8/fader", 0),
    ],
)
def test_each_kind_of_strip_has_its_address(rack, desk, path, delta, address, raw):
    assert packets(rack, desk, f"/channel/{path}", delta) == [(address, raw)]


@pytest.mark.parametrize(
    ("bank", "slot", "strip", "series"),
    [
        (0, 31, "input/32", "level"),
        (0, 32, "input/33", "level"),
        (0, 47, "fxReturn/8", "level"),
        (1, 32, "input/1", "gateGr"),
        (1, 95, "input/32", "compGr"),
        (2, 0, "aux/1", "level"),
        (2, 21, "matrix/6", "level"),
        (2, 22, "main/1", "level"),
        (2, 23, "main/1", "right"),
        (2, 24, "main/2", "level"),
        (2, 25, "aux/1", "compGr"),
        (2, 47, "main/1", "compGr"),
        (2, 48, "main/2", "compGr"),
    ],
)
def test_a_meter_is_read_from_its_slot(rack, desk, monkeypatch, bank, slot, strip, series):
    banks = {f"/meters/{number}": [1.0] * size for number, size in enumerate((70, 96, 49))}
    banks[f"/meters/{bank}"][slot] = 0.1
    monkeypatch.setattr(desk, "banks", lambda: banks)
    (meter,) = rack.call("console_meters", strips=[strip])["strips"]
    assert meter["db"][series] == approx(20 if series.endswith("Gr") else -20, abs=0.2)
