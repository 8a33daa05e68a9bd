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
    "source": {
        "input": (
            "config/source",
            [
                ("off", 0),
                ("in/32", 32),
                ("auxIn/1", 33),
                ("usb/2", 40),
                ("fxReturn/1", 41),
                ("aux/16", 64),
            ],
        )
    },
    # Channel 11 has the eleventh local socket, and they count from 0.
    "headAmp": {
        "gainDb": ("/headamp/010/gain", stepped(145, {0: -12, 69: 22.5, 70: 23, 144: 60})),
        "phantom": ("/headamp/010/phantom", ON),
    },
    "polarity": {"inverted": ("preamp/invert", ON)},
    "eq/filters/hpf": {
        "on": ("preamp/hpon", ON),
        "freqHz": ("preamp/hpf", stepped(101, {0: 20, 50: 89.4, 51: 92.2, 100: 400})),
        "slope": ("preamp/hpslope", listed(12, 18, 24)),
    },
    "groups": {
        "dcas": ("grp/dca", [([], 0), ([1], 1), ([2, 8], 130)]),
        "muteGroups": ("grp/mute", [([], 0), ([1], 1), ([3, 6], 36)]),
    },
    "link": {"linked": ("/config/chlink/11-12", ON)},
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
    "send/aux/4/pan": {"pan": ("mix/03/pan", stepped(101, {0: -1, 24: -0.52, 25: -0.5, 100: 1}))},
    "send/main/1": {"on": ("mix/st", ON)},
    "send/main/2": {"on": ("mix/mono", ON), "level": ("mix/mlevel", LEVEL)},
}
EVERY = [(row, field) for row, fields in CONTROLS.items() for field in fields]


@pytest.fixture
def desk_kind():
    return "x32"


def of_keys(address):
    return address if address.startswith("/") else f"/ch/11/{address}"


def packets(rack, desk, path, delta):
    writes = desk.writes
    rack.call("console_patch", path=path, body=delta)
    return desk.received[writes:]


def test_the_table_has_every_control(rack):
    served = rack.call("console_discover")["body"]["resources"]
    rows = {template.split("/", 4)[4] for template in served if template.startswith("/channel/")}
    examples = {"eq/bands/{bandId}": "eq/bands/3", "send/{busKind}/{busIndex}": "send/aux/4"}
    examples["send/{busKind}/{busIndex}/pan"] = "send/aux/4/pan"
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
        assert sent == [(of_keys(address), approx(raw, abs=1e-6))], value
        assert type(sent[0][1]) is type(raw)


@pytest.mark.parametrize(("row", "field"), EVERY)
def test_a_documented_value_is_read_in_the_rows_units(rack, desk, row, field):
    address, pairs = CONTROLS[row][field]
    for value, raw in pairs:
        desk.values[of_keys(address)] = raw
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
        ("muteGroup/6/mute", {"individual": True}, "/config/mute/6", 1),
        ("aux/16/link", {"linked": True}, "/config/buslink/15-16", 1),
        ("fxReturn/4/source", {"input": "aux/16"}, "/fx/2/source/r", 16),
        ("dca/8/fader", {"position": 0}, "/dca/8/fader", 0),
    ],
)
def test_each_kind_of_strip_has_its_address(rack, desk, path, delta, address, raw):
    assert packets(rack, desk, f"/channel/{path}", delta) == [(address, raw)]


DESK_WIDE = [
    ("/socket/local/32", "phantom", "/headamp/031/phantom", ON),
    ("/socket/aes50a/1", "phantom", "/headamp/032/phantom", ON),
    ("/socket/aes50b/48", "phantom", "/headamp/127/phantom", ON),
    ("/routing", "playback", "/config/routing/routswitch", ON),
    ("/linking", "preamp", "/config/linkcfg/hadly", ON),
    ("/linking", "eq", "/config/linkcfg/eq", ON),
    ("/linking", "dynamics", "/config/linkcfg/dyn", ON),
    ("/linking", "faderMute", "/config/linkcfg/fdrmute", ON),
    (
        "/routing/blocks/live",
        "9-16",
        "/config/routing/IN/9-16",
        [("AN25-32", 3), ("A1-8", 4), ("B1-8", 10), ("CARD1-8", 16), ("UIN25-32", 23)],
    ),
    (
        "/routing/blocks/playback",
        "aux",
        "/config/routing/PLAY/AUX",
        [("AN1-2", 1), ("CARD1-6", 12)],
    ),
    (
        "/routing/user/5",
        "source",
        "/config/userrout/in/05",
        [("local/1", 1), ("aes50a/1", 33), ("aes50b/1", 81), ("card/1", 129), ("auxIn/6", 166)],
    ),
    (
        "/outputs/main/9",
        "source",
        "/outputs/main/09/src",
        [
            ("main/1:R", 2),
            ("main/2", 3),
            ("aux/1", 4),
            ("matrix/1", 20),
            ("input/1", 26),
            ("talkback", 76),
        ],
    ),
    (
        "/outputs/aux/2",
        "tap",
        "/outputs/aux/02/pos",
        [("Post-Trim", 0), ("Pre-EQ+Mute", 3), ("Post-EQ", 4), ("Pre-Fader", 6), ("Post-Fader", 8)],
    ),
    ("/rta", "source", "/-prefs/rta/source", [("input/1", 2), ("aux/1", 50), ("main/1", 72)]),
]


@pytest.mark.parametrize(("path", "field", "address", "pairs"), DESK_WIDE)
def test_the_patch_has_its_documented_values(rack, desk, path, field, address, pairs):
    for value, raw in pairs:
        assert packets(rack, desk, path, {field: value}) == [(address, raw)]
        assert rack.call("console_get", path=path)["body"]["state"][field] == value


@pytest.mark.parametrize(
    ("values", "preamp"),
    [
        ({"/config/routing/IN/9-16": 5}, "042"),
        ({"/ch/11/config/source": 25, "/config/routing/IN/25-32": 10}, "080"),
        ({"/config/routing/IN/9-16": 20, "/config/userrout/in/03": 80}, "079"),
        ({"/config/routing/routswitch": 1, "/config/routing/PLAY/9-16": 0}, "002"),
        ({"/ch/11/config/source": 34, "/config/routing/IN/AUX": 4}, "033"),
        ({"/ch/11/config/source": 35, "/config/routing/IN/AUX": 4}, None),
        ({"/config/routing/routswitch": 1}, None),
    ],
)
def test_gain_finds_its_socket_through_the_routing(rack, desk, values, preamp):
    desk.values |= values
    if preamp:
        sent = packets(rack, desk, f"{KEYS}/headAmp", {"gainDb": 6})
        assert sent == [(f"/headamp/{preamp}/gain", 0.25)]
    else:
        error = rack.error("console_patch", path=f"{KEYS}/headAmp", body={"gainDb": 6})
        assert "has no preamp" in error["message"]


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
