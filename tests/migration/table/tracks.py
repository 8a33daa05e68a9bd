"""Tracks, the mixer, routing and automation."""

from tests.migration.rows import (
    Call,
    Family,
    Near,
    automate,
    call,
    delete,
    detail,
    listed,
    mix,
    reply,
    result_of,
    route,
    row,
    song,
    track,
    tracks,
)

READ = call("daw_read")
NAMES = song("tracks", ..., "name")
FREEZE = tracks(name="Keys", frozen=True)
SEND = result_of(call("daw_route"), "routes", "Verb", ("from", "db", "pan", "pre"))
CUTOFF = listed("Bass", "automation", "Bass/cutoff", "points", ..., ("at", "value"))
READ_CUTOFF = automate(address="Bass/cutoff", mode="read")


def send(**settings: object) -> Call:
    return route(from_="Keys", to="Verb", kind="send", **settings)


def points(*pairs: tuple[str, float]) -> list[dict[str, object]]:
    return [{"at": at, "value": value} for at, value in pairs]


def value_at(address: str, at: str) -> Call:
    return automate(address=address, mode="read", points=[{"at": at}])


def add_point(**point: object) -> Call:
    return automate(address="Bass/cutoff", mode="add", points=[point])


TRACKS = (
    row(
        "compact_tracks",
        tracks(name="Keys", compact=True),
        track("Keys", ("lanes", "range")),
        [None, "bars 1-4"],
    ),
    row(
        "create_audio_track",
        tracks(name="Vocal", lanes=[{"lane": 2}]),
        track("Vocal", "lanes"),
        2,
    ),
    row(
        "create_instrument_track",
        tracks(name="Guitar", kind="audio"),
        track("Guitar", "kind"),
        "audio",
    ),
    row("create_note_track", tracks(name="Bass", lanes=[{"lane": 2}]), track("Bass", "lanes"), 2),
    row(
        "create_synth_track",
        tracks(name="Lead", sound="Vaporisateur"),
        track("Lead", "instrument"),
        "Vaporisateur",
        "`sound` also takes named sounds and kits.",
    ),
    row("delete_audio_unit", delete("Keys"), song("tracks", 1, "name"), "Vocal"),
    row(
        "delete_track",
        delete("Keys/lane 2"),
        track("Keys", ("lanes", "range")),
        [None, "bars 1-2"],
    ),
    row(
        "duplicate_audiounit",
        tracks(name="Bass 2", copy_of="Bass"),
        track("Bass 2", ("notes", "effects", "db", "automation_lanes", "clips")),
        [4, ["Compressor"], -4, 1, 1],
    ),
    row("freeze_audiounit", FREEZE, track("Keys", "frozen"), True),
    row(
        "get_track_info",
        detail("Keys", "regions", "clips"),
        reply("tracks", "Keys", "regions", ..., "lane"),
        [1, 1, 2],
    ),
    row("get_unit_freeze_status", [FREEZE, READ], reply("tracks", "Keys", "frozen"), True),
    row(
        "list_tracks",
        READ,
        reply("tracks", ..., "kind"),
        ["instrument", "instrument", "audio", "audio", "bus", "bus", "master"],
    ),
    row(
        "move_audio_unit",
        tracks(name="Bass", after="Vocal"),
        NAMES,
        ["Keys", "Vocal", "Bass", "Loop", "Verb", "Echo", "master"],
    ),
    row(
        "move_track",
        tracks(name="Keys", lanes=[{"lane": 2, "to": 1}]),
        listed("Keys", "regions", "Keys/Spare", "lane"),
        1,
    ),
    row(
        "rename_unit",
        tracks(name="Bass", rename="Sub"),
        song("tracks", 0, ("name", "notes")),
        ["Sub", 4],
        "There are no icons.",
    ),
    row(
        "set_track_enabled",
        tracks(name="Keys", lanes=[{"lane": 1, "mute": True}]),
        track("Keys", ("muted_lanes", "notes")),
        [[1], None],
    ),
    row(
        "transfer_audiounit",
        tracks(name="Double", copy_of="Keys", after="Bass"),
        song("tracks", 1, ("name", "notes", "sends")),
        ["Double", 4, {"Verb": -12}],
    ),
    row(
        "unfreeze_audiounit",
        [FREEZE, tracks(name="Keys", frozen=False), tracks(name="Keys", sound="Neon")],
        track("Keys", ("frozen", "instrument")),
        [None, "Neon"],
        "Once thawed, the track can be changed again.",
    ),
)

MIXER = (
    row(
        "apply_mix_preset",
        call("daw_mix", items=[{"track": "Bass", "db": -3}, {"track": "Keys", "db": -8}]),
        song("tracks", ..., "db"),
        [-3, -8, 0, 0, 0, 0, 0],
        "No mixes are built in. `daw_presets` saves and recalls yours, with the scope `mix`.",
    ),
    row("get_mixer_state", READ, reply("tracks", "Bass", ("db", "pan")), [-4, 0.25]),
    row("set_track_mute", mix(track="Bass", mute=True), track("Bass", "mute"), True),
    row("set_track_panning", mix(track="Bass", pan=-0.5), track("Bass", "pan"), -0.5),
    row("set_track_solo", mix(track="Bass", solo=True), track("Bass", "solo"), True),
    row("set_track_volume", mix(track="Bass", db=-9), track("Bass", "db"), -9),
)

ROUTING = (
    row(
        "connect_sidechain",
        route(from_="Loop", to="Bass/Compressor", kind="sidechain"),
        listed("Bass", "devices", "Bass/Compressor", "sidechain"),
        "Loop",
    ),
    row("create_audio_bus", tracks(name="Group", kind="bus"), track("Group", "kind"), "bus"),
    row(
        "create_send",
        route(from_="Bass", to="Echo", kind="send", db=-6),
        track("Bass", "sends"),
        {"Echo": -6},
        "Make the bus first.",
    ),
    row("list_audio_buses", READ, reply("tracks", "Verb", "kind"), "bus"),
    row("list_sends", call("daw_route"), reply("routes", "Verb", ("from", "db")), ["Keys", -12]),
    row(
        "remove_audio_bus",
        delete("Verb"),
        NAMES,
        ["Bass", "Keys", "Vocal", "Loop", "Echo", "master"],
    ),
    row("remove_send", send(remove=True), track("Keys", ("name", "sends")), ["Keys", None]),
    row("set_bus_color", tracks(name="Verb", color="blue"), track("Verb", "color"), "blue"),
    row("set_bus_enabled", mix(track="Verb", mute=True), track("Verb", "mute"), True),
    row("set_bus_label", tracks(name="Verb", rename="Hall"), track("Keys", "sends"), {"Hall": -12}),
    row("set_send_level", send(db=-20), track("Keys", "sends"), {"Verb": -20}),
    row("set_send_pan", send(pan=0.5), SEND, ["Keys", -12, 0.5, None]),
    row("set_send_routing", send(pre=True), SEND, ["Keys", -12, None, True]),
)

AUTOMATION = (
    row(
        "add_automation",
        automate(address="Bass/Compressor.threshold", points=points(("1|1", -10), ("3|1", -30))),
        result_of(value_at("Bass/Compressor.threshold", "2|1"), "lanes", 0, "points", 0, "value"),
        Near(-20, 0.01),
    ),
    row(
        "add_instrument_automation",
        automate(address="Keys/sustain", points=points(("1|1", 0.2), ("3|1", 0.8))),
        listed("Keys", "automation", "Keys/sustain", "points", ..., "value"),
        [0.2, 0.8],
    ),
    row(
        "automation_sweep",
        automate(address="Keys/cutoff", points=points(("1|1", 100), ("5|1", 6400))),
        result_of(value_at("Keys/cutoff", "3|1"), "lanes", 0, "points", 0, "value"),
        Near(800, 1),
        "Two points make a sweep. The second takes a `curve`.",
    ),
    row(
        "create_automation_event",
        add_point(at="4|1", value=500),
        CUTOFF,
        [["1|1", 200], ["2|1", 800], ["3|1", 3200], ["4|1", 500]],
    ),
    row(
        "delete_automation_event",
        automate(address="Bass/cutoff", range="bar 2"),
        CUTOFF,
        [["1|1", 200], ["3|1", 3200]],
    ),
    row(
        "duplicate_automation_event",
        add_point(at="2|3", value=800),
        CUTOFF,
        [["1|1", 200], ["2|1", 800], ["2|3", 800], ["3|1", 3200]],
        "Write the value again.",
    ),
    row(
        "get_automation_value",
        value_at("Bass/cutoff", "1|3"),
        reply("lanes", 0, "points", 0, "value"),
        Near(400, 0.1),
    ),
    row(
        "list_automatable_fields",
        call("daw_catalog", kind="device", query="Waveshaper"),
        reply("entries", "Waveshaper", "params", ..., "fixed"),
        [None, None, None, True],
        "All but those marked `fixed`.",
    ),
    row(
        "list_automation_events",
        detail("Bass", "automation"),
        reply("tracks", "Bass", "automation", 0, "points", ..., "value"),
        [200, 800, 3200],
    ),
    row(
        "list_automation_events_detail",
        READ_CUTOFF,
        reply("lanes", 0, "points", ..., "at"),
        ["1|1", "2|1", "3|1"],
    ),
    row(
        "list_value_regions",
        detail("Bass", "automation"),
        reply("tracks", "Bass", "automation", ..., ("address", "count")),
        [["Bass/cutoff", 3]],
        "A parameter has one curve, not regions.",
    ),
    row(
        "move_automation_event",
        automate(address="Bass/cutoff", range="bar 2", points=points(("2|3", 800))),
        CUTOFF,
        [["1|1", 200], ["2|3", 800], ["3|1", 3200]],
    ),
    row(
        "set_automation_interpolation",
        add_point(at="2|1", value=800, curve="step"),
        result_of(value_at("Bass/cutoff", "1|3"), "lanes", 0, "points", 0, "value"),
        Near(200, 0.1),
        "`curve` says how the value arrives at a point, so it goes on the next one.",
    ),
    row(
        "update_automation_event",
        add_point(at="2|1", value=1500),
        CUTOFF,
        [["1|1", 200], ["2|1", 1500], ["3|1", 3200]],
    ),
)

FAMILIES = (
    Family("Tracks", "Band", TRACKS),
    Family("Mixer", "Band", MIXER),
    Family("Buses and sends", "Band", ROUTING),
    Family("Automation", "Band", AUTOMATION),
)
