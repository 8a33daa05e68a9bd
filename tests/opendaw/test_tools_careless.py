"""Arguments that fit the schema and little else get a result or a clear error."""

import random

import pytest

from tests.opendaw.daw_client import write_tone

pytestmark = pytest.mark.slow

TIMES = [
    "1",
    "2|2.5",
    "3",
    "9999",
    "0.01s",
    "1p",
    "1/4",
    "2bars",
    "0",
    "bars 1-2",
    "2|1-2|2",
    "end",
]
TRACKS = ["Keys", "Kit", "Tape", "Bus", "master", "New"]
DEVICES = ["instrument", "Split", "Split.Low", "Gate", "Modular", "Modular Input", "kick", "Pitch"]
REGIONS = [
    "Keys/Part",
    "Keys/Hook",
    "Keys/Dip",
    "Tape/careless",
    "Tape/Warped",
    "Tape/Loop",
    "Keys/X",
]
PARAMETERS = ["Keys/db", "Keys/mute", "Kit/kick.pitch", "Bus/Split.Low.gain", "Keys/send:Bus.pan"]
ADDRESSES = [*REGIONS, *PARAMETERS, "Bus/Gate", "Bus/Split.Low", "Keys/lane 1", "Kit/instrument"]
WORDS = {
    **dict.fromkeys(
        ["at", "length", "loop", "offset", "range", "fit", "in", "out", "period"], TIMES
    ),
    **dict.fromkeys(["name", "before", "into", "rename"], DEVICES),
    **dict.fromkeys(["address", "target", "targets", "device", "with", "launch"], ADDRESSES),
    **dict.fromkeys(["track", "stop_clips", "copy_of"], TRACKS),
    "region": REGIONS,
    "from": [*TRACKS, *REGIONS],
    "to": [*TRACKS, *TIMES, "Bus/Gate"],
    "type": ["Gate", "parallel", "ModuleGain", "Pitch", "Nano", "Tape", "AuxSend"],
    "file": ["careless.wav"],
    "color": ["red"],
}
TOOLS = [
    "route",
    "automate",
    "regions",
    "audio",
    "clips",
    "arrange",
    "devices",
    "kit",
    "presets",
    "transport",
    "delete",
]
LISTS = ("items", "ops", "lanes", "pads")
TURNS = 540


def careless(chance, name, schema):
    if "enum" in schema:
        return chance.choice(schema["enum"])
    match schema["type"]:
        case "object":
            return {
                key: careless(chance, key, member)
                for key, member in schema.get("properties", {}).items()
                if key in (*schema.get("required", ()), *LISTS, "region", "name")
                or (key not in ("project", "wait_s") and chance.random() < 0.18)
            }
        case "array":
            count = 1 if name in LISTS else chance.randint(1, 2)
            return [careless(chance, name, schema["items"]) for _ in range(count)]
        case "boolean":
            return chance.random() < 0.5
        case "string":
            return chance.choice(WORDS.get(name, ["A", "vocal", " ", "-inf"]))
    low, high = schema.get("minimum", -1), schema.get("maximum", 1)
    return chance.choice([low, high, min(low + 1, high)])


def test_no_call_is_an_internal_error_or_leaves_a_project_that_cannot_reopen(song, daw_rack):
    file = write_tone(daw_rack.workspace / "careless.wav")
    song.add("Keys", "Vaporisateur", chords="C | G")
    song.kit(track="Kit", pads=[{"note": 36, "file": file}])
    song.tracks(items=[{"name": "Bus", "kind": "bus"}])
    song.audio(items=[{"file": file, "track": "Tape", "at": at} for at in "13"])
    song.audio(items=[{"region": "Tape/careless 2", "fit": "1bar"}])
    song.region_op("Tape/careless 2", "set", name="Warped")
    song.device_op("Keys", "add", type="Pitch")
    for kind, name in [("multiband", "Split"), ("Gate", "Gate"), ("Modular", "Modular")]:
        song.device_op("Bus", "add", type=kind, name=name)
    song.route(items=[{"from": "Keys", "to": "Bus", "kind": "send"}])
    sources = [
        ("Keys", "Hook", "Keys/Part"),
        ("Keys", "Dip", "Keys/db"),
        ("Tape", "Loop", "Tape/Warped"),
    ]
    song.clips(items=[dict(zip(("track", "name", "from"), x, strict=True)) for x in sources])
    song.history(action="checkpoint", name="start")
    schemas = {tool.name: tool.input_schema for tool in daw_rack.ask("list_tools").tools}
    chance, accepted = random.Random(1), 0
    for turn in range(TURNS):
        tool = f"daw_{TOOLS[turn % len(TOOLS)]}"
        arguments = careless(chance, tool, schemas[tool])
        if arguments.get("action") == "play":
            continue
        result = daw_rack.result(tool, project=song.name, **arguments)
        accepted += not result.is_error
        if result.is_error:
            assert result.structured_content["error"]["code"] != "internal", (tool, arguments)
        if turn % 50 == 49:
            song.history(action="restore", name="start")
    assert accepted > TURNS // 10
    assert song.reopened().state()[0]["tracks"] == song.state()[0]["tracks"]
