"""Regions, audio, clips and notes."""

from typing import Any

from tests.migration.rows import (
    Call,
    Family,
    Look,
    Near,
    Step,
    audio,
    call,
    clips,
    delete,
    detail,
    listed,
    reply,
    result_of,
    row,
    song,
    write,
)
from tests.migration.rows import regions as edit

SAMPLES = call("daw_read", include=["samples"])
VERSE = [["1|1", "C2"], ["1|3", "G2"], ["1|4.25", "A2"]]
WHOLE_LIST = "Give the whole list as it should be."


def region(address: str, *path: Step) -> Look:
    return listed(address.split("/")[0], "regions", address, *path)


def ranges(name: str) -> Look:
    return listed(name, "regions", ..., "range")


def clip(address: str, *path: Step) -> Look:
    return listed(address.split("/")[0], "clips", address, *path)


def events(target: str, *fields: str) -> Look:
    reading = call("daw_notes_read", targets=[target], format="json")
    return result_of(reading, "parts", 0, "events", ..., fields or ("at", "name"))


def transform(step: dict[str, Any], **more: object) -> Call:
    return call("daw_notes_transform", targets=["Bass/Verse"], steps=[step], **more)


def warp(*pairs: tuple[str, float]) -> list[dict[str, object]]:
    return [{"at": at, "seconds": seconds} for at, seconds in pairs]


def rewarps(*pairs: tuple[str, float]) -> tuple[Call, Look, object]:
    return audio(region="Loop/loop", warp=warp(*pairs)), region("Loop/loop", "warp"), warp(*pairs)


REGIONS = (
    row(
        "consolidate_region",
        edit(region="Keys/Hook again", op="flatten"),
        region("Keys/Hook again", ("linked", "notes")),
        [None, 2],
    ),
    row(
        "copy_region_to_track",
        edit(region="Bass/Chorus", op="copy", track="Keys"),
        region("Keys/Chorus", ("range", "notes")),
        ["bar 3", 1],
    ),
    row(
        "create_track_region",
        edit(region="Bass/Tag", op="create", at="4|1", length="1bar"),
        region("Bass/Tag", "range"),
        "bar 4",
        "Automation needs no region.",
    ),
    row("delete_note_region", delete("Bass/Chorus"), events("Bass"), VERSE),
    row("delete_region", delete("Keys/Hook"), ranges("Keys"), ["bar 2", "bar 4"]),
    row(
        "duplicate_note_region",
        edit(region="Bass/Chorus", op="copy", at="2|1"),
        events("Bass"),
        [*VERSE, ["2|1", "F2"], ["3|1", "F2"]],
    ),
    row(
        "duplicate_region",
        edit(region="Vocal/vocal", op="copy"),
        listed("Vocal", "regions", ..., "sample"),
        ["vocal", "vocal", "hum"],
        "If the place after it is taken, give `at` or `lane`.",
    ),
    row(
        "flatten_note_regions",
        edit(region="Bass/Verse", op="join", with_=["Bass/Chorus"]),
        listed("Bass", "regions", ..., ("range", "notes")),
        [["bars 1-3", 4]],
    ),
    row(
        "get_region_info",
        detail("Keys", "regions"),
        reply("tracks", "Keys", "regions", "Keys/Hook again", ("range", "notes", "linked")),
        ["bar 2", 2, True],
    ),
    row(
        "list_note_regions",
        detail("Bass", "regions"),
        reply("tracks", "Bass", "regions", ..., "address"),
        ["Bass/Verse", "Bass/Chorus"],
    ),
    row(
        "move_region_content",
        edit(region="Bass/Verse", op="resize", at="1|3"),
        events("Bass/Verse"),
        VERSE[1:],
        "To slide the content instead, use `offset` in `daw_audio`, or the transform `shift`.",
    ),
    row(
        "move_region_to_track",
        edit(region="Vocal/hum", op="move", track="Loop"),
        listed("Loop", "regions", ..., ("sample", "range")),
        [["loop", "bar 1"], ["hum", "bar 3"]],
    ),
    row(
        "set_region_color",
        edit(region="Bass/Verse", op="set", color="red"),
        region("Bass/Verse", "color"),
        "red",
    ),
    row(
        "set_region_duration",
        edit(region="Bass/Verse", op="resize", length="2bars"),
        region("Bass/Verse", ("range", "notes")),
        ["bars 1-2", 3],
    ),
    row(
        "set_region_label",
        edit(region="Bass/Verse", op="set", name="Intro"),
        events("Bass/Intro"),
        VERSE,
    ),
    row(
        "set_region_loop",
        edit(region="Bass/Verse", op="loop", loop="1/2", length="2bars"),
        events("Bass/Verse"),
        [["1|1", "C2"], ["1|3", "C2"], ["2|1", "C2"], ["2|3", "C2"]],
    ),
    row("set_region_mute", edit(region="Bass/Chorus", op="set", mute=True), events("Bass"), VERSE),
    row(
        "set_region_position",
        edit(region="Bass/Chorus", op="move", at="4|1"),
        events("Bass"),
        [*VERSE, ["4|1", "F2"]],
    ),
    row(
        "transfer_region",
        edit(region="Bass/Chorus", op="move", track="Keys", at="5|1"),
        events("Keys/Chorus"),
        [["5|1", "F2"]],
        "`copy` keeps the source.",
    ),
)

AUDIO = (
    row(
        "copy_region_fades",
        audio(region="Vocal/hum", fades={"in": "1/4", "out": "1/8"}),
        region("Vocal/hum", "fades", ("in", "out")),
        ["1/4", "1/8"],
        "Give the `fades` that `daw_read` shows for the other region.",
    ),
    row(
        "create_pitch_stretched_region",
        audio(file="vocal.wav", track="Tape", stretch="repitch", source_bpm=60),
        region("Tape/vocal", ("stretch", "range")),
        ["repitch", "1|1-1|3"],
    ),
    row(
        "create_time_stretched_region",
        audio(file="loop.wav", track="Break", stretch="beats", source_bpm=240),
        region("Break/loop", ("stretch", "range")),
        ["beats", "bars 1-2"],
        "For a playback rate, give `semitones`. There is no choice of transient mode.",
    ),
    row(
        "create_warp_marker",
        *rewarps(("1|1", 0), ("1|3", 0.75), ("1|4", 1.5), ("2|1", 2)),
        WHOLE_LIST,
    ),
    row("delete_audio_region", delete("Vocal/hum"), ranges("Vocal"), ["bar 1"]),
    row("delete_warp_marker", *rewarps(("1|1", 0), ("2|1", 2)), WHOLE_LIST),
    row(
        "get_audio_file_info",
        detail("Vocal", "regions"),
        reply("tracks", "Vocal", "regions", "Vocal/hum", ("sample", "seconds")),
        ["hum", 2],
    ),
    row(
        "get_region_play_mode",
        detail("Loop", "regions"),
        reply("tracks", "Loop", "regions", 0, "stretch"),
        "smooth",
    ),
    row(
        "get_sample_info",
        SAMPLES,
        reply("samples", "hum", ("seconds", "rate", "channels")),
        [2, 48000, 1],
    ),
    row(
        "list_audio_regions",
        detail("Vocal", "regions"),
        reply("tracks", "Vocal", "regions", ..., "range"),
        ["bar 1", "bar 3"],
    ),
    row("list_samples", SAMPLES, reply("samples", ..., "name"), ["vocal", "hum", "loop"]),
    row(
        "list_transient_markers",
        detail("Loop", "transients"),
        reply("tracks", "Loop", "regions", 0, "transients"),
        Near([0, 0.25, 0.75, 1.5], 0.02),
    ),
    row(
        "list_warp_markers",
        detail("Loop", "regions"),
        reply("tracks", "Loop", "regions", 0, "warp"),
        warp(("1|1", 0), ("1|3", 0.75), ("2|1", 2)),
    ),
    row(
        "load_audio",
        audio(file="cowbell.wav"),
        result_of(SAMPLES, "samples", "cowbell", "seconds"),
        0.2,
        "There is no separate loading: every tool takes a file's path.",
    ),
    row(
        "place_audio_region",
        audio(file="loop.wav", track="Vocal", at="2|1"),
        region("Vocal/loop", "range"),
        "bar 2",
    ),
    row(
        "set_audio_region_fade",
        audio(region="Vocal/hum", fades={"in": "0.5s", "in_curve": 0.25}),
        region("Vocal/hum", "fades", ("in", "in_curve")),
        ["1/4", 0.25],
    ),
    row(
        "set_audio_region_gain",
        audio(region="Vocal/hum", gain_db=-6),
        region("Vocal/hum", "gain_db"),
        -6,
    ),
    row(
        "set_audio_region_time_base",
        [audio(region="Vocal/hum", stretch="smooth"), call("daw_timeline", tempo=[{"bpm": 60}])],
        listed("Vocal", "regions", ..., "range"),
        ["1|1-1|3", "bar 3"],
        "A stretched region follows the tempo. With `off` it keeps its seconds.",
    ),
    row(
        "set_audio_region_waveform_offset",
        audio(region="Vocal/hum", offset=0.5),
        region("Vocal/hum", "offset"),
        0.5,
    ),
    row(
        "set_time_stretch_cents",
        audio(region="Loop/loop", semitones=-0.5),
        region("Loop/loop", "semitones"),
        -0.5,
    ),
    row("update_warp_marker", *rewarps(("1|1", 0), ("1|2", 0.75), ("2|1", 2)), WHOLE_LIST),
)

CLIPS = (
    row(
        "clone_clip",
        clips(track="Bass", name="Take 2", from_="Bass/Idea"),
        events("Bass/Take 2"),
        VERSE,
    ),
    row(
        "consolidate_clip",
        [
            clips(track="Bass", name="Take 2", from_="Bass/Idea"),
            write(target="Bass/Take 2", notes="D2"),
        ],
        listed("Bass", "clips", ..., "notes"),
        [3, 1],
        "Never needed: writing to a clip changes no other.",
    ),
    row(
        "create_audio_clip",
        clips(track="Vocal", name="Shout", file="hum.wav", slot=3),
        clip("Vocal/Shout", ("sample", "slot")),
        ["hum", 3],
    ),
    row(
        "create_note_clip",
        clips(track="Keys", name="Sketch", length="2bars"),
        clip("Keys/Sketch", "range"),
        "bars 1-2",
    ),
    *(
        row(
            old,
            [
                clips(track="Loop", name="Break", file="loop.wav"),
                audio(region="Loop/Break", stretch=stretch, source_bpm=240),
            ],
            clip("Loop/Break", ("stretch", "range")),
            [stretch, "bars 1-2"],
        )
        for old, stretch in (
            ("create_pitch_stretched_clip", "repitch"),
            ("create_time_stretched_clip", "beats"),
        )
    ),
    row(
        "create_value_clip",
        clips(track="Bass", name="Sweep", from_="Bass/cutoff"),
        clip("Bass/Sweep", "automates"),
        "Bass/cutoff",
    ),
    row("delete_clip", delete("Bass/Idea"), song("tracks", "Bass", ("clips", "notes")), [None, 4]),
    row(
        "list_clips",
        detail("Bass", "clips"),
        reply("tracks", "Bass", "slots", ..., ("address", "notes")),
        [["Bass/Idea", 3]],
    ),
    row(
        "schedule_clip_play",
        call("daw_transport", launch=["Bass/Idea"], at="2|1"),
        events("Bass"),
        [*VERSE, ["2|1", "C2"], ["2|3", "G2"], ["2|4.25", "A2"], ["3|1", "F2"]],
        "The clip is written onto the timeline.",
    ),
    row(
        "schedule_clip_stop",
        call("daw_transport", stop_clips=["Bass"], at="1|3"),
        ranges("Bass"),
        ["1|1-1|3", "bar 3"],
        "It ends the region that plays there.",
    ),
    row(
        "set_clip_hue",
        clips(track="Bass", name="Idea", color="red"),
        clip("Bass/Idea", "color"),
        "red",
    ),
    row("set_clip_label", clips(track="Bass", slot=1, name="Riff"), events("Bass/Riff"), VERSE),
    row(
        "set_clip_mute",
        clips(track="Bass", name="Idea", mute=True),
        clip("Bass/Idea", "mute"),
        True,
    ),
    row(
        "set_clip_playback",
        clips(track="Bass", name="Idea", loop=False, reverse=True, speed=2),
        events("Bass/Idea"),
        [["1|1.125", "A2"], ["1|1.5", "G2"], ["1|2", "C2"]],
    ),
    row(
        "set_clip_properties",
        clips(track="Bass", slot=1, name="Half", length="1/2"),
        clip("Bass/Half", ("range", "notes")),
        ["1|1-1|3", 1],
    ),
)

ONLY_G = {"pitches": ["G2"], "range": "1|3-1|4"}

NOTES = (
    row(
        "consolidate_note",
        transform({"op": "ratchet", "count": 2}, where=ONLY_G),
        events("Bass/Verse"),
        [*VERSE[:2], ["1|3.5", "G2"], VERSE[2]],
        "Repeats are always written out as notes.",
    ),
    row(
        "create_note",
        write(target="Bass", notes="1|2 E2 1/8 v64", mode="add"),
        events("Bass/Verse", "name", "length", "velocity"),
        [["C2", "1/2", 90], ["E2", "1/8", 64], ["G2", "1/4", 80], ["A2", "1/8", 70]],
    ),
    row(
        "create_notes_batch",
        write(target="Bass", notes="4|1 D2 1/4 E2 F2", mode="add"),
        events("Bass"),
        [*VERSE, ["3|1", "F2"], ["4|1", "D2"], ["4|2", "E2"], ["4|3", "F2"]],
    ),
    row("delete_note", transform({"op": "delete"}, where=ONLY_G), events("Bass/Verse"), VERSE[::2]),
    row(
        "duplicate_note_event",
        transform({"op": "shift", "by": "1/4"}, where=ONLY_G, copy_to="Bass/Verse"),
        events("Bass/Verse"),
        [*VERSE[:2], ["1|4", "G2"], VERSE[2]],
    ),
    row(
        "duplicate_notes",
        transform({"op": "shift", "by": "1bar"}, copy_to="Bass"),
        events("Bass"),
        [*VERSE, ["2|1", "C2"], ["2|3", "G2"], ["2|4.25", "A2"], ["3|1", "F2"]],
    ),
    row(
        "find_overlapping_notes",
        call(
            "daw_notes_read",
            targets=["Bass"],
            where={"range": "1|2-1|4", "pitches": ["C2"], "held": True},
        ),
        reply("parts", 0, "notes"),
        "1|1 C2 1/2 v90",
    ),
    row(
        "list_notes",
        call("daw_notes_read", targets=["Bass/Verse"], format="json"),
        reply("parts", 0, "events", ..., ("pitch", "velocity")),
        [[36, 90], [43, 80], [45, 70]],
    ),
    row(
        "set_note_advanced",
        transform({"op": "set", "chance": 50, "cents": 12}, where=ONLY_G),
        events("Bass/Verse", "chance", "cents"),
        [[None, None], [50, 12], [None, None]],
        "For repeats use `ratchet`, which spaces them evenly.",
    ),
    row(
        "set_note_properties",
        transform({"op": "set", "pitch": "E2", "length": "1/8", "velocity": 50}, where=ONLY_G),
        events("Bass/Verse", "name", "length", "velocity"),
        [["C2", "1/2", 90], ["E2", "1/8", 50], ["A2", "1/8", 70]],
        "`shift` moves it.",
    ),
    row(
        "transpose_notes",
        transform({"op": "transpose", "semitones": 2}),
        events("Bass/Verse", "pitch"),
        [[38], [45], [47]],
    ),
    row(
        "quantize_notes",
        transform({"op": "quantize", "grid": "1/4"}),
        events("Bass/Verse"),
        [*VERSE[:2], ["1|4", "A2"]],
    ),
    row(
        "get_note_range",
        call("daw_theory", ask="stats", target="Bass/Verse"),
        reply("parts", 0, "stats", ("lowest", "highest")),
        ["C2", "A2"],
    ),
    row(
        "create_chord_progression",
        write(target="Keys", at="5|1", chords="Am7 | F | C/E"),
        result_of(call("daw_theory", ask="chords", target="Keys", range="bars 5-7"), "chords"),
        "Am7 | F | C/E",
    ),
    row(
        "create_drum_pattern",
        write(target="Keys/Beat", at="3|1", grid="kick x.......x.......\nsnare ....x..........."),
        events("Keys/Beat", "at", "pitch"),
        [["3|1", 36], ["3|2", 38], ["3|3", 36]],
        "A track with the sound `909 kit`, say, plays it as drums.",
    ),
    row(
        "create_genre_track",
        call(
            "daw_generate",
            parts=[{"kind": "band", "style": "house", "target": "New", "bars": 1, "bpm": 110}],
        ),
        song("tracks", "New Drums", ("instrument", "range")),
        ["Playfield", "bar 1"],
        "`daw_catalog` lists the styles, under `template`.",
    ),
)

FAMILIES = (
    Family("Regions", "Band", REGIONS),
    Family("Audio", "Band", AUDIO),
    Family("Clips", "Band", CLIPS),
    Family("Notes", "Band", NOTES),
)
