"""Instruments, effects, scripts, the modular device and presets."""

from tests.migration.rows import (
    Call,
    Family,
    Look,
    call,
    delete,
    detail,
    devices,
    listed,
    not_offered,
    param,
    reply,
    result_of,
    row,
    sets,
    track,
)

CATALOG = call("daw_catalog", kind="device")
SCRIPT = call("daw_script", device="Drone/instrument")
GAIN = "// @param trim 0.5 0 1\nclass Processor { process() {} }"
WIRES = listed("Drone", "devices", "Drone/Modular", "wires")


def get(address: str) -> Call:
    return call("daw_params", get=[address])


def presets(action: str, **arguments: str) -> Call:
    return call("daw_presets", action=action, **arguments)


def chain(name: str) -> Look:
    return track(name, "effects")


def once_applied(preset: Call, address: str) -> Look:
    return result_of([preset, get(address)], "values", address)


INSTRUMENTS = (
    row(
        "copy_playfield_sample",
        call("daw_kit", track="Drums", pads=[{"note": 40, "copy_of": "snare"}]),
        listed("Drums", "pads", ..., ("note", "sample", "semitones")),
        [[38, "cowbell", 3], [40, "cowbell", 3]],
    ),
    row(
        "create_playfield_sample",
        call("daw_kit", track="Drums", pads=[{"name": "kick", "file": "hum.wav"}]),
        listed("Drums", "pads", "kick", ("note", "sample")),
        [36, "hum"],
    ),
    row("list_instrument_params", get("Synth/instrument"), reply("values", "Synth/cutoff"), 900),
    not_offered(
        "list_midi_output_devices",
        "The engine renders offline and reaches no MIDI port. `daw_export` writes MIDI files.",
    ),
    row(
        "list_playfield_samples",
        call("daw_kit", track="Drums"),
        reply("pads", ..., ("note", "sample")),
        [[38, "cowbell"]],
    ),
    row(
        "list_vaporisateur_params",
        get("Synth/instrument"),
        reply("values", ("Synth/cutoff", "Synth/oscillator2.waveform")),
        [900, "Square"],
    ),
    row(
        "replace_instrument",
        call("daw_tracks", items=[{"name": "Synth", "sound": "Neon"}]),
        track("Synth", ("instrument", "notes", "effects")),
        ["Neon", 1, ["Arpeggio", "Compressor", "Delay"]],
    ),
    row(
        "reset_playfield_params",
        devices(track="Drums", op="reset", name="snare"),
        listed("Drums", "pads", "snare", ("sample", "semitones")),
        ["cowbell", None],
    ),
    sets("set_instrument_param", "Synth/cutoff", 2500),
    row(
        "set_playfield_sample_enabled",
        devices(track="Drums", op="bypass", name="snare"),
        listed("Drums", "pads", "snare", "bypassed"),
        True,
    ),
    sets("set_vaporisateur_osc_param", "Synth/oscillator1.waveform", "Triangle"),
)

EFFECTS = (
    row(
        "add_effect",
        devices(track="Drums", op="add", type="DattorroReverb"),
        chain("Drums"),
        ["DattorroReverb"],
    ),
    row(
        "clone_effect_chain",
        devices(track="Synth", op="copy", to="Drums"),
        param("Drums/Delay.feedback"),
        0.3,
    ),
    row(
        "duplicate_effect",
        devices(track="Synth", op="copy", name="Delay"),
        param("Synth/Delay 2.feedback"),
        0.3,
    ),
    row(
        "get_device_chain_detail",
        detail("Synth", "devices"),
        reply("tracks", "Synth", "devices", ..., "type"),
        ["Arpeggio", "Vaporisateur", "Compressor", "Delay"],
    ),
    row(
        "get_effect_chain",
        call("daw_read"),
        reply("tracks", "Drone", "effects"),
        ["Werkstatt", "Modular"],
    ),
    row(
        "get_effect_state",
        detail("Synth", "params"),
        reply("tracks", "Synth", "devices", "Synth/Delay", "params", "feedback"),
        0.3,
    ),
    row(
        "list_effect_parameters",
        get("Synth/Delay"),
        reply("values", "Synth/Delay.feedback"),
        0.3,
        "`daw_catalog` gives units and ranges.",
    ),
    row("list_effects", CATALOG, reply("entries", "Compressor", "kind"), "effect"),
    row(
        "move_effect",
        devices(track="Synth", op="move", name="Delay", before="Compressor"),
        chain("Synth"),
        ["Arpeggio", "Delay", "Compressor"],
    ),
    row("remove_effect", delete("Synth/Delay"), chain("Synth"), ["Arpeggio", "Compressor"]),
    row(
        "set_device_label",
        devices(track="Synth", op="set", name="Delay", rename="Slap"),
        param("Synth/Slap.feedback"),
        0.3,
    ),
    row(
        "set_effect_enabled",
        devices(track="Synth", op="bypass", name="Delay"),
        listed("Synth", "devices", "Synth/Delay", "bypassed"),
        True,
    ),
    sets("set_effect_parameter", "Synth/Compressor.threshold", -24),
    sets("set_effect_parameter_bool", "Synth/Compressor.lookahead", True),
    sets("set_effect_parameter_int", "Guitar/Crusher.bits", 12),
    sets("set_effect_parameter_string", "Guitar/Waveshaper.equation", "arctan"),
    row(
        "get_neuralamp_model",
        detail("Guitar", "devices"),
        reply("tracks", "Guitar", "devices", "Guitar/NeuralAmp", "file"),
        "clean",
        "It gives the model's name, not its weights. A preset carries those to another project.",
    ),
    sets("set_crusher_bits", "Guitar/Crusher.bits", 8),
    sets("set_crusher_crush", "Guitar/Crusher.crush", 0.25),
    sets("set_delay_sync", "Synth/Delay.delayMusical", "1/8"),
    sets("set_fold_oversampling", "Guitar/Fold.overSampling", "4", "The factor itself: 2, 4 or 8."),
    row(
        "set_neuralamp_model",
        devices(track="Guitar", op="set", name="NeuralAmp", file="quiet.nam"),
        listed("Guitar", "devices", "Guitar/NeuralAmp", "file"),
        "quiet",
    ),
    row(
        "set_revamp_filter",
        call("daw_params", set={"Guitar/eq.midBell.gain": -3}),
        result_of(
            get("Guitar/Revamp"),
            "values",
            ("Guitar/Revamp.midBell.gain", "Guitar/Revamp.midBell.enabled"),
        ),
        [-3, True],
        "Setting a band switches it on.",
    ),
    sets("set_stereo_tool_panning", "Guitar/StereoTool.panningMixing", "equal power"),
    sets("set_tidal_rate", "Guitar/Tidal.rate", "1/8"),
    sets("set_vocoder_band_count", "Guitar/Vocoder.bandCount", "8", "The engine has 8, 12 or 16."),
    sets("set_vocoder_modulator_source", "Guitar/Vocoder.modulatorSource", "self"),
    sets("set_waveshaper_equation", "Guitar/Waveshaper.equation", "tanh"),
)

NOTE_EFFECTS = (
    row(
        "add_midi_effect",
        devices(track="Synth", op="add", type="Pitch"),
        chain("Synth"),
        ["Arpeggio", "Pitch", "Compressor", "Delay"],
    ),
    row(
        "get_midi_effect_chain",
        detail("Synth", "devices"),
        reply("tracks", "Synth", "devices", 0, "type"),
        "Arpeggio",
        "They are listed before the instrument.",
    ),
    row(
        "list_midi_effect_params",
        get("Synth/Arpeggio"),
        reply("values", "Synth/Arpeggio.gate"),
        0.5,
    ),
    row("list_midi_effects", CATALOG, reply("entries", "Zeitgeist", "kind"), "note effect"),
    row("remove_midi_effect", delete("Synth/Arpeggio"), chain("Synth"), ["Compressor", "Delay"]),
    sets("set_midi_effect_param", "Synth/Arpeggio.numOctaves", 3),
)

SCRIPTS = (
    row(
        "get_script_device_code",
        [
            call("daw_script", device="Drone/Werkstatt", code=GAIN),
            call("daw_script", device="Drone/Werkstatt"),
        ],
        reply("code"),
        GAIN,
        "Without `code`, it reads.",
    ),
    row("list_script_params", SCRIPT, reply("params", ..., ("name", "default")), [["depth", 0.25]]),
    row("list_script_samples", SCRIPT, reply("samples"), {"hit": "cowbell"}),
    row(
        "set_script_device_code",
        call("daw_script", device="Drone/Werkstatt", code=GAIN),
        param("Drone/Werkstatt.trim"),
        0.5,
    ),
    sets("set_script_param", "Drone/depth", 0.75),
)

MODULAR = (
    row(
        "add_modular_module",
        devices(track="Drone", op="add", type="ModuleMultiplier", name="Ring", into="Modular"),
        listed("Drone", "devices", "Drone/Ring", ("type", "inside")),
        ["ModuleMultiplier", "Modular"],
        "The patch is stored, but the engine plays no Modular.",
    ),
    row(
        "connect_modular_modules",
        devices(track="Drone", op="wire", name="Modular Input", to="Gain"),
        WIRES,
        ["Gain > Delay", "Modular Input > Gain", "Modular Input > Modular Output"],
    ),
    row(
        "list_modular_connections",
        detail("Drone", "devices"),
        reply("tracks", "Drone", "devices", "Drone/Modular", "wires", 0),
        "Gain > Delay",
    ),
    row(
        "list_modular_devices",
        call("daw_read", include=["devices"]),
        reply("tracks", "Drone", "devices", "Drone/Modular", "type"),
        "Modular",
    ),
    row(
        "list_modular_modules",
        detail("Drone", "devices"),
        reply("tracks", "Drone", "devices", "Drone/Gain", ("type", "inside")),
        ["ModuleGain", "Modular"],
    ),
    row("remove_modular_module", delete("Drone/Gain"), WIRES, ["Modular Input > Modular Output"]),
    sets("set_modular_module_param", "Drone/Delay.time", 250),
)

PRESETS = (
    row(
        "export_effect_chain",
        presets("save", target="Synth", name="Space", scope="chain"),
        once_applied(presets("apply", target="Drums", name="Space"), "Drums/Delay.feedback"),
        0.3,
        "Presets are files, not base64. Note effects are saved singly, or with their track.",
    ),
    row(
        "export_preset",
        presets("save", target="Synth", name="Mine", scope="track"),
        once_applied(presets("apply", target="New", name="Mine"), "New/cutoff"),
        900,
        "It holds no regions. `daw_export` writes a track's notes as MIDI.",
    ),
    row("import_preset", presets("apply", target="Solo", name="Lead"), param("Solo/cutoff"), 900),
    row(
        "load_effect_preset",
        presets("apply", target="Drums", file="slapback.opb"),
        param("Drums/Delay.feedback"),
        0.3,
    ),
    row(
        "replace_from_preset",
        presets("apply", target="Guitar", name="Lead"),
        chain("Guitar"),
        ["Arpeggio", "Compressor", "Delay"],
        "Regions stay. A preset of the instrument alone keeps the effects too.",
    ),
    row(
        "save_effect_preset",
        presets("save", target="Synth/Delay", name="Slap"),
        once_applied(presets("apply", target="Drums", name="Slap"), "Drums/Delay.feedback"),
        0.3,
        "It writes `.odp`.",
    ),
)

FAMILIES = (
    Family("Instruments", "Devices", INSTRUMENTS),
    Family("Audio effects", "Devices", EFFECTS),
    Family("Note effects", "Devices", NOTE_EFFECTS),
    Family("Scripts", "Devices", SCRIPTS),
    Family("The modular device", "Devices", MODULAR),
    Family("Presets", "Devices", PRESETS),
)
