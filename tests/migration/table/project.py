"""Projects, the transport and the timeline."""

from tests.migration.rows import (
    Call,
    Family,
    Near,
    batch,
    call,
    delete,
    devices,
    file,
    mix,
    not_offered,
    reply,
    result_of,
    row,
    song,
    track,
)

READ = call("daw_read")
STATUS = call("daw_transport")
UNDO = call("daw_history", action="undo")
QUIETER = mix(track="Bass", db=-9)
TEMPO = song("tempo", ..., ("at", "bpm"))
METER = song("meter", ..., ("at", "sig"))
MARKERS = song("markers", ..., ("at", "name"))
TRACKS = ["Bass", "Keys", "Vocal", "Loop", "Verb", "Echo", "master"]
PREVIEW = "renders/Tones preview.wav"
NOT_LIVE = "Nothing plays live, so an idle engine does no audio work to pause."
NO_INTERFACE = "A setting of the openDAW app's interface, which Backline does not show."


def timeline(**arguments: object) -> Call:
    return call("daw_timeline", **arguments)


def moment(at: str) -> Call:
    return call("daw_read", at=[at])


def project(action: str, **arguments: str) -> Call:
    return call("daw_project", action=action, **arguments)


PROJECTS = (
    row(
        "get_full_project_state",
        call("daw_read", include=["regions", "params", "pads", "automation", "clips"]),
        reply("tracks", "Bass", "devices", "Bass/Compressor", "params", "ratio"),
        4,
    ),
    row("get_project_duration", READ, reply(("bars", "seconds")), [4, 8]),
    row("get_project_info", READ, reply("tracks", ..., "notes"), [4, 4, *[None] * 5]),
    row(
        "get_project_metadata",
        READ,
        reply(("project", "bars")),
        ["Band", 4],
        "It gives no creation date.",
    ),
    row("get_project_state", READ, reply("tracks", "Bass", "effects"), ["Compressor"]),
    row(
        "load_project",
        project("open", path="tones.odaw", name="Old song"),
        song("tracks", ..., "name"),
        ["Vocal", "Bass", "master"],
        "It is copied into a new project. See [Old files](#old-files).",
    ),
    row("redo", [QUIETER, UNDO, call("daw_history", action="redo")], track("Bass", "db"), -9),
    row(
        "reset_project",
        project("new", name="Fresh"),
        song("tracks", ..., "name"),
        ["master"],
        "The last project is kept.",
    ),
    row(
        "save_project",
        project("save", path="backup.od"),
        result_of(project("open", path="backup.od"), "tracks"),
        TRACKS,
        "Only for a copy: every edit is saved as it is made.",
    ),
    row(
        "serialize",
        call("daw_export", path="band.od"),
        result_of(project("open", path="exports/band.od"), "tracks"),
        TRACKS,
        "For JSON, use `daw_read`.",
    ),
    row("undo", [QUIETER, mix(track="Bass", db=-20), UNDO], track("Bass", "db"), -9),
    row(
        "validate_project",
        [devices(track="Keys", op="add", type="Convolver"), project("validate")],
        reply("warnings", 0),
        "'Keys/Convolver' needs an impulse response file. daw_devices loads one, with the op set.",
        "Here it finds an effect that lacks its file.",
    ),
)

TRANSPORT = (
    row(
        "engine_panic",
        [call("daw_transport", action="play", wait_s=0), call("daw_transport", action="panic")],
        result_of(call("rack_job", action="list"), "jobs", 0, "state"),
        "cancelled",
        "It cancels the preview.",
    ),
    not_offered("engine_sleep", NOT_LIVE),
    not_offered("engine_wake", "The engine never sleeps."),
    row(
        "get_engine_status",
        [call("daw_transport", at="1|3"), STATUS],
        reply(("at", "seconds", "playing")),
        ["1|3", 1, False],
    ),
    row(
        "query_loading_complete",
        call("daw_read", include=["samples"]),
        reply("samples", ..., ("name", "missing")),
        [["vocal", None], ["hum", None]],
        "A call returns once its samples are loaded. One that is absent is marked `missing`.",
    ),
    row(
        "set_loop_region",
        call("daw_transport", loop="bars 2-3"),
        result_of(STATUS, "loop"),
        "bars 2-3",
    ),
    row(
        "set_metronome",
        call("daw_transport", click=True),
        result_of(STATUS, "click"),
        True,
        "It clicks on beats, at one level. `daw_render` can write it as a stem.",
    ),
    row("set_position", call("daw_transport", at="3|2"), result_of(STATUS, "seconds"), 4.5),
    row(
        "start_engine",
        STATUS,
        reply(("project", "at")),
        ["Tones", "1|1"],
        "Never needed: the first call starts it.",
    ),
    row(
        "transport",
        call("daw_transport", action="play", at="1|2"),
        file(PREVIEW, ("seconds", "hum")),
        Near([1.5, 0], 0.1),
        "It renders a preview file, since nothing plays live.",
    ),
)

TIME = (
    row(
        "add_signature_change",
        timeline(meter=[{"at": "3", "sig": "5/4"}]),
        song("meter", 1, ("at", "sig")),
        ["3|1", "5/4"],
    ),
    row(
        "add_tempo_change",
        timeline(tempo=[{"at": "7|1", "bpm": 140, "ramp": True}]),
        song("tempo", 2),
        {"at": "7|1", "bpm": 140, "ramp": True},
        "`ramp` belongs to the change that the glide arrives at.",
    ),
    row(
        "change_base_signature",
        timeline(meter=[{"sig": "6/8"}]),
        METER,
        [["1|1", "6/8"], ["5|1", "3/4"], ["9|1", "7/8"]],
        "Later changes keep their bar numbers.",
    ),
    row(
        "delete_signature_change",
        timeline(meter=[{"at": "9", "sig": "7/8"}], mode="replace"),
        METER,
        [["1|1", "4/4"], ["9|1", "7/8"]],
        "List the changes that stay.",
    ),
    row(
        "get_bar_interval",
        call("daw_read", at=["6", "7"]),
        reply("moments", ..., "pulses"),
        [18240, 21120],
        "Ask for the bar and the next one.",
    ),
    row("get_signature_events", READ, reply("meter", ..., "sig"), ["4/4", "3/4", "7/8"]),
    row("get_tempo_at", moment("6|1"), reply("moments", 0, "bpm"), 60),
    row("list_signature_changes", READ, reply("meter", ..., "at"), ["1|1", "5|1", "9|1"]),
    row("list_tempo_changes", READ, reply("tempo", 1), {"at": "5|1", "bpm": 60}),
    row(
        "move_signature_event",
        timeline(meter=[{"at": "6", "sig": "3/4"}, {"at": "9", "sig": "7/8"}], mode="replace"),
        METER,
        [["1|1", "4/4"], ["6|1", "3/4"], ["9|1", "7/8"]],
        "List all the changes as they should be.",
    ),
    row("ppqn_to_parts", moment("19200p"), reply("moments", 0, "at"), "6|2"),
    row("ppqn_to_seconds", moment("6|2"), reply("moments", 0, "seconds"), 12),
    row("seconds_to_beats", moment("10s"), reply("moments", 0, ("at", "pulses")), ["5|3", 17280]),
    row("set_bpm", timeline(tempo=[{"bpm": 92.5}]), TEMPO, [["1|1", 92.5], ["5|1", 60]]),
    row("set_groove_shuffle", timeline(swing=62), song("swing"), 62, "In percent: 50 is straight."),
    row("set_time_signature", timeline(meter=[{"sig": "5/4"}]), song("meter", 0, "sig"), "5/4"),
    row("set_tuning", timeline(tuning_hz=432), song("tuning_hz"), 432),
)

SECTIONS = (
    row(
        "add_marker",
        timeline(markers=[{"at": "4|1", "name": "Tag"}]),
        song("markers", "Tag", "at"),
        "4|1",
    ),
    row(
        "create_song_structure",
        timeline(markers=[{"at": "1", "name": "A"}, {"at": "9", "name": "B"}], mode="replace"),
        MARKERS,
        [["1|1", "A"], ["9|1", "B"]],
        "`daw_arrange` then copies and orders the sections.",
    ),
    row("delete_marker", delete("markers/Chorus"), MARKERS, [["1|1", "Verse"]]),
    row("list_markers", READ, reply("markers", ..., "name"), ["Verse", "Chorus"]),
    row(
        "set_marker_label",
        timeline(markers=[{"at": "3|1", "name": "Drop"}]),
        MARKERS,
        [["1|1", "Verse"], ["3|1", "Drop"]],
        "A position holds one marker.",
    ),
    row(
        "set_marker_position",
        batch(delete("markers/Chorus"), timeline(markers=[{"at": "4|1", "name": "Chorus"}])),
        MARKERS,
        [["1|1", "Verse"], ["4|1", "Chorus"]],
    ),
    row(
        "set_marker_repeat",
        timeline(markers=[{"at": "1|1", "name": "Verse", "repeats": 2}]),
        song("markers", "Verse", "repeats"),
        2,
    ),
)

INTERFACE = (
    not_offered("evaluate_raw", "Raw JavaScript would bypass the checks and the undo history."),
    not_offered("get_piano_mode", NO_INTERFACE),
    not_offered("get_studio_settings", NO_INTERFACE),
    row(
        "screenshot_daw",
        call("daw_read", include=["arrangement"]),
        reply("images", ..., ("format", "is_blank")),
        [["PNG", False]],
        "`piano_roll` draws the notes.",
    ),
    not_offered("set_piano_keyboard", NO_INTERFACE),
    not_offered("set_piano_note_labels", NO_INTERFACE),
    not_offered("set_piano_note_scale", NO_INTERFACE),
    not_offered("set_piano_time_range", f"{NO_INTERFACE} Pictures take a `range`."),
    not_offered("set_studio_setting", NO_INTERFACE),
    not_offered("set_transpose", f"{NO_INTERFACE} It never changed the sound."),
    not_offered("set_unit_minimized", NO_INTERFACE),
    not_offered(
        "wait_for_condition",
        "It runs raw JavaScript. A call returns when it is done, or gives a job for `rack_job`.",
    ),
)

FAMILIES = (
    Family("Projects", "Band", PROJECTS),
    Family("Transport", "Tones", TRANSPORT),
    Family("Tempo, meter and tuning", "Band", TIME),
    Family("Markers", "Band", SECTIONS),
    Family("Views and debugging", "Band", INTERFACE),
)
