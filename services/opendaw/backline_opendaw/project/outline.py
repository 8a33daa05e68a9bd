"""Reads the page's description of a project into a `Song`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from backline_music.notation import (
    MAX_BPM,
    MAX_PULSE,
    MIN_BPM,
    Key,
    MeterChange,
    MeterMap,
    Signature,
    Span,
    TempoChange,
    TempoMap,
    drum_name,
    parse_key,
)
from backline_opendaw.devices.catalog import BRANCH, SEND, TAPE
from backline_opendaw.devices.parameters import Parameter
from backline_opendaw.engine.samples import Sample
from backline_opendaw.project.names import Namespace
from backline_opendaw.project.song import (
    INSTRUMENT,
    MASTER,
    AudioContent,
    Automation,
    Clip,
    Device,
    Fades,
    Lane,
    Loaded,
    Marker,
    Pad,
    Region,
    Send,
    Sidechain,
    Slot,
    Song,
    Stretch,
    Timeline,
    Track,
    TrackKind,
    Wire,
)
from backline_service.errors import InvalidArgument

SEND_PREFIX = "send:"

Described = Mapping[str, Any]


def updated(song: Song, outline: Described) -> Song:
    """The outline lists every track's id, but describes only those that may have changed."""
    timeline = _timeline(outline["timeline"]) if outline["timeline"] else song.timeline
    by_id = {track.id: track for track in song.tracks}
    by_id |= {unit["id"]: _track(unit, timeline.tempo) for unit in outline["units"]}
    tracks = [by_id[unit] for unit in outline["order"]]
    namespace = Namespace([MASTER])
    names = {
        track.id: MASTER
        if track.kind is TrackKind.MASTER
        else namespace.claim(track.label, track.instrument.type if track.instrument else "Bus")
        for track in tracks
    }
    return Song(tuple(_named(track, names) for track in tracks), timeline)


def _named(track: Track, names: Mapping[str, str]) -> Track:
    """A send goes by the name of its bus."""
    namespace = Namespace()
    wanted = [namespace.claim(SEND_PREFIX + names.get(send.bus, "")) for send in track.sends]
    if track.name == names[track.id] and wanted == [send.name for send in track.sends]:
        return track
    sends = (replace(s, name=name, label=name) for s, name in zip(track.sends, wanted, strict=True))
    return replace(track, name=names[track.id], sends=tuple(sends))


def _track(unit: Described, tempo: TempoMap) -> Track:
    source = unit["input"]
    kind = _kind(unit)
    has_instrument = source and kind in (TrackKind.INSTRUMENT, TrackKind.AUDIO)
    names = Namespace([INSTRUMENT])

    def effects(chain: str) -> tuple[Device, ...]:
        return tuple(
            Device(name=names.claim(each["label"], each["type"]), **_device(each))
            for each in unit[chain]
        )

    note_effects, audio_effects = effects("noteEffects"), effects("effects")
    return Track(
        id=unit["id"],
        name="",
        label=source["label"] if source else "",
        kind=kind,
        db=unit["db"],
        pan=unit["pan"],
        mute=unit["mute"],
        solo=unit["solo"],
        input_id=source["id"] if source else None,
        instrument=Device(name=INSTRUMENT, **_device(source)) if has_instrument else None,
        note_effects=note_effects,
        effects=audio_effects,
        pads=tuple(_pad(pad, names) for pad in unit["pads"]),
        lanes=tuple(_lane(lane, names, tempo) for lane in unit["lanes"]),
        nested=_nested(unit["nested"], audio_effects, names),
        clips=tuple(_clip(clip, names, tempo) for clip in unit["clips"]),
        automation=tuple(Automation(**lane) for lane in unit["automation"]),
        output=unit["output"],
        sends=tuple(Send(name="", label="", type=SEND, **send) for send in unit["sends"]),
        hue=_tag(unit, "hue", None, int),
        frozen=_frozen(_tag(unit, "frozen", {}, dict)),
        is_mix_bus=_tag(unit, "mix_bus", False, bool),
    )


def _tag(holder: Described, name: str, default: Any, *kinds: type) -> Any:
    """Tags come with the file, so one may hold anything."""
    value = holder["tags"].get(name)
    return value if type(value) in kinds else default


def _frozen(tag: Described) -> Sample | None:
    match tag:
        case {"id": str(sample), "name": str(name), "seconds": int(seconds) | float(seconds)}:
            return Sample(sample, name, seconds)
    return None


def _device(device: Described) -> dict[str, Any]:
    script, patch = device["script"], device["patch"] or {"id": "", "wires": []}
    return {
        **device,
        "sidechain": device["sidechain"] and Sidechain(**device["sidechain"]),
        "slots": tuple(
            Slot(slot["id"], slot["name"], slot["sample"] and Sample(**slot["sample"]))
            for slot in device["slots"]
        ),
        "file": device["file"] and Loaded(**device["file"]),
        "script": script and script["digest"],
        "declared": tuple(map(Parameter.from_engine, script["parameters"])) if script else (),
        "patch": patch["id"],
        "wires": tuple(Wire(w["id"], tuple(map(tuple, w["ends"]))) for w in patch["wires"]),
    }


def _nested(
    described: Sequence[Described], effects: Sequence[Device], names: Namespace
) -> tuple[Device, ...]:
    """A branch is named after its effect, as in `Split.Low`."""
    known = {effect.id: effect.name for effect in effects}
    nested = []
    for each in described:
        label = each["label"]
        if each["type"] == BRANCH:
            label = f"{known.get(each['parent'], '')}.{label or 'Branch'}"
        name = known[each["id"]] = names.claim(label, each["type"])
        nested.append(Device(**{**_device(each), "name": name, "label": name}))
    return tuple(nested)


def _kind(unit: Described) -> TrackKind:
    if unit["type"] != "instrument":
        return TrackKind.MASTER if unit["type"] == "output" else TrackKind.BUS
    plays_audio = unit["input"] and unit["input"]["type"] == TAPE
    return TrackKind.AUDIO if plays_audio else TrackKind.INSTRUMENT


def _pad(pad: Described, names: Namespace) -> Pad:
    # The engine stores no label for a pad, so it has the name that grids give its note.
    name = names.claim(drum_name(pad["note"]))
    return Pad(**{**_device(pad), "name": name, "label": name, "sample": Sample(**pad["sample"])})


def _lane(lane: Described, names: Namespace, tempo: TempoMap) -> Lane:
    regions = (Region(**_content(each, names, "Part", tempo)) for each in lane["regions"])
    return Lane(lane["id"], lane["enabled"], tuple(regions))


def _clip(clip: Described, names: Namespace, tempo: TempoMap) -> Clip:
    return Clip(
        **_content(clip, names, "Clip", tempo),
        lane=clip["lane"],
        slot=clip["slot"],
        loops=clip["loops"],
        reverse=_tag(clip, "reverse", False, bool),
        speed=max(_tag(clip, "speed", 1, int, float), 0) or 1,
    )


def _content(region: Described, names: Namespace, fallback: str, tempo: TempoMap) -> dict[str, Any]:
    audio, start, skipped = region["audio"], region["position"], region["loopOffset"]
    if audio and audio["inSeconds"]:
        skipped = tempo.seconds_at(start) - tempo.seconds_at(start - skipped)
    repeats = skipped + region["duration"] > region["loopDuration"] * (1 + 1e-6)
    return {
        **{key: region[key] for key in ("id", "label", "duration", "mute", "notes", "hue")},
        "name": names.claim(region["label"], fallback),
        "start": start,
        "loop": region["loopDuration"] if repeats else 0,
        "audio": audio and _audio(audio),
        "content": region["loopDuration"],
        "skipped": region["loopOffset"],
        "linked": region["linked"],
        "digest": region["digest"],
    }


def _audio(audio: Described) -> AudioContent:
    stretch = audio["stretch"]
    return AudioContent(
        Sample(**audio["sample"]),
        audio["offset"],
        audio["gain"],
        not audio["inSeconds"],
        Stretch(stretch["mode"], stretch["semitones"] or 0, tuple(map(tuple, stretch["warp"])))
        if stretch and len(stretch["warp"]) > 1
        else None,
        Fades(*audio["fades"]),
    )


def _timeline(timeline: Described) -> Timeline:
    names = Namespace()
    return Timeline(
        TempoMap(
            TempoChange(each["position"], min(max(each["bpm"], MIN_BPM), MAX_BPM), each["glides"])
            for each in timeline["tempo"]
        ),
        MeterMap(
            MeterChange(each["bar"] + 1, Signature(each["numerator"], each["denominator"]))
            for each in timeline["meter"]
        ),
        tuple(
            Marker(
                each["id"],
                names.claim(each["label"], "Marker"),
                each["label"],
                each["position"],
                each["plays"],
            )
            for each in timeline["markers"]
        ),
        key=_key(_tag(timeline, "key", "", str)),
        swing=_tag(timeline, "swing", 50, int, float),
        swing_grid=_tag(timeline, "swingGrid", "1/16", str),
        tuning_hz=timeline["tuning"],
        loop=Span(*timeline["loop"]) if timeline["loop"] else None,
        playhead=min(max(_tag(timeline, "playhead", 0, int), 0), MAX_PULSE),
        click=_tag(timeline, "click", False, bool),
    )


def _key(text: str) -> Key | None:
    with suppress(InvalidArgument):
        return parse_key(text) if text else None
    return None
