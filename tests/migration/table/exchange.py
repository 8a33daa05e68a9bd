"""Imports, exports, renders and stem separation."""

from tests.migration.rows import (
    Call,
    Family,
    Look,
    Near,
    call,
    file,
    listed,
    notes,
    reply,
    result_of,
    row,
    track,
)

SILENT = -60
# The level of each tone in the mix: the vocal's track has an effect that takes off 6 dB.
MIX = [-6, 0]


def render(**output: object) -> Call:
    return call("daw_render", outputs=[output])


def heard(name: str, *more: str) -> Look:
    return file(name, ("vocal", "hum", *more))


def levels(*values: object) -> Near:
    return Near(list(values), 0.1)


def loudness(name: str) -> Look:
    measuring = call("audio_analyze", files=[name], measures=["loudness"])
    return result_of(measuring, "files", 0, "loudness", "lufs")


FORMATS = (
    row(
        "export_dawproject",
        call("daw_export", path="band.dawproject"),
        file("exports/band.dawproject", "pitches"),
        [36, 41, 43, 45, 64, 64, 67, 67],
    ),
    row(
        "export_midi",
        call("daw_export", path="verse.mid", tracks=["Bass/Verse"]),
        file("exports/verse.mid", "pitches"),
        [36, 43, 45],
    ),
    row(
        "import_dawproject",
        call("daw_import", files=["exports/tones.dawproject"]),
        listed("Bass 2", "regions", ..., ("range", "seconds")),
        [["bar 1", 2]],
    ),
    row(
        "import_midi",
        call("daw_import", files=["riff.mid"], at="2|1"),
        notes("Riff"),
        "2|1 D4 1/4 v90\n2|2 F4 1/4",
        "Each part becomes a new track.",
    ),
)

RENDERS = (
    row(
        "capture_realtime",
        render(name="take", range="0s-1.5s"),
        heard("renders/take.wav", "seconds"),
        levels(*MIX, 1.5),
        "It is rendered, not recorded.",
    ),
    row(
        "convert_audio",
        call("audio_master", files=["hum.wav"], format="flac", keep_level=True),
        heard("masters/hum.flac", "format"),
        levels(SILENT, 0, "FLAC"),
        "MP3 is always at the highest bit rate.",
    ),
    row(
        "export_dry_stem",
        render(name="dry", stems=True, dry=True, tracks=["Vocal"]),
        heard("renders/dry/Vocal.wav"),
        levels(0, SILENT),
    ),
    row("export_mix", render(name="mix"), heard("renders/mix.wav"), levels(*MIX)),
    row(
        "export_single_stem",
        render(name="wet", stems=True, tracks=["Vocal"]),
        heard("renders/wet/Vocal.wav"),
        levels(-6, SILENT),
    ),
    row(
        "export_stems",
        render(name="parts", stems=True),
        heard("renders/parts/Bass.wav"),
        levels(SILENT, 0),
    ),
    row(
        "export_stems_format",
        render(name="packed", stems=True, format="flac"),
        heard("renders/packed/Vocal.flac", "format"),
        levels(-6, SILENT, "FLAC"),
    ),
    row(
        "render_full",
        render(name="cd", rate=44100, bits=16),
        heard("renders/cd.wav", "rate"),
        levels(*MIX, 44100),
    ),
    row(
        "render_full_format",
        render(name="demo.mp3"),
        heard("renders/demo.mp3", "format"),
        levels(*MIX, "MP3"),
    ),
    row(
        "render_range",
        render(name="excerpt", range="1|2-1|4"),
        heard("renders/excerpt.wav", "seconds"),
        levels(*MIX, 1),
    ),
    row(
        "add_mastering_chain",
        call("daw_presets", action="apply", target="master", name="master"),
        track("master", "effects"),
        ["Revamp", "Compressor", "Maximizer"],
        "For a loudness, give `lufs` to `daw_render`. `audio_master` has styles.",
    ),
    row(
        "auto_gain",
        render(name="quiet", lufs=-23),
        loudness("renders/quiet.wav"),
        Near(-23, 0.2),
        "The file reaches the target, and the project stays as it is.",
    ),
    row(
        "measure_lufs",
        call("audio_analyze", files=["vocal.wav"], measures=["loudness"]),
        reply("files", 0, "loudness", ("lufs", "true_peak_dbtp")),
        Near([-15.7, -12.04], 0.2),
    ),
    row(
        "list_split_modes",
        call("list_split_modes"),
        reply("modes", "hpss", "stems"),
        ["harmonic", "percussive"],
    ),
    row(
        "split_stems",
        call("split_stems", file="hum.wav", mode="hpss", import_to_daw=True),
        listed("harmonic", "regions", ..., "seconds"),
        [2],
        "Its modes keep their names.",
    ),
)

FAMILIES = (
    Family("Import and export", "Band", FORMATS),
    Family("Rendering, loudness and separation", "Tones", RENDERS),
)
