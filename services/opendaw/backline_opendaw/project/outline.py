"""Reads the page's description of a project into a `Song`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from backline_opendaw.devices.catalog import TAPE
from backline_opendaw.engine.samples import Sample
from backline_opendaw.notation import (
    MAX_BPM,
    MIN_BPM,
    MeterChange,
    MeterMap,
    Signature,
    TempoChange,
    TempoMap,
    drum_name,
)
from backline_opendaw.project.names import Namespace
from backline_opendaw.project.song import (
    INSTRUMENT,
    MASTER,
    AudioContent,
    Device,
    Lane,
    Marker,
    Pad,
    Region,
    Song,
    Timeline,
    Track,
    TrackKind,
)

Described = Mapping[str, Any]


def updated(song: Song, outline: Described) -> Song:
    """The outline lists every track's id, but describes only those that may have changed."""
    by_id = {track.id: track for track in song.tracks}
    by_id |= {unit["id"]: _track(unit) for unit in outline["units"]}
    names = Namespace([MASTER])
    tracks = []
    for track in (by_id[unit] for unit in outline["order"]):
        fallback = track.instrument.type if track.instrument else "Bus"
        name = MASTER if track.kind is TrackKind.MASTER else names.claim(track.label, fallback)
        tracks.append(track if track.name == name else replace(track, name=name))
    timeline = _timeline(outline["timeline"]) if outline["timeline"] else song.timeline
    return Song(tuple(tracks), timeline)


def _track(unit: Described) -> Track:
    source = unit["input"]
    kind = _kind(unit)
    has_instrument = source and kind in (TrackKind.INSTRUMENT, TrackKind.AUDIO)
    names = Namespace([INSTRUMENT])

    def effects(chain: str) -> tuple[Device, ...]:
        return tuple(
            Device(name=names.claim(each["label"], each["type"]), **each) for each in unit[chain]
        )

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
        instrument=Device(name=INSTRUMENT, **source) if has_instrument else None,
        note_effects=effects("noteEffects"),
        effects=effects("effects"),
        pads=tuple(_pad(pad, names) for pad in unit["pads"]),
        lanes=tuple(_lane(lane, names) for lane in unit["lanes"]),
        automation_lanes=unit["automationLanes"],
        clips=unit["clips"],
    )


def _kind(unit: Described) -> TrackKind:
    if unit["type"] != "instrument":
        return TrackKind.MASTER if unit["type"] == "output" else TrackKind.BUS
    plays_audio = unit["input"] and unit["input"]["type"] == TAPE
    return TrackKind.AUDIO if plays_audio else TrackKind.INSTRUMENT


def _pad(pad: Described, names: Namespace) -> Pad:
    # The engine stores no label for a pad, so it has the name that grids give its note.
    name = names.claim(drum_name(pad["note"]))
    return Pad(**{**pad, "name": name, "label": name, "sample": Sample(**pad["sample"])})


def _lane(lane: Described, names: Namespace) -> Lane:
    return Lane(
        lane["id"], lane["enabled"], tuple(_region(each, names) for each in lane["regions"])
    )


def _region(region: Described, names: Namespace) -> Region:
    audio = region["audio"]
    repeats = region["loopOffset"] + region["duration"] > region["loopDuration"]
    return Region(
        id=region["id"],
        name=names.claim(region["label"], "Part"),
        label=region["label"],
        start=region["position"],
        duration=region["duration"],
        loop=region["loopDuration"] if repeats else 0,
        mute=region["mute"],
        notes=region["notes"],
        audio=audio
        and AudioContent(
            Sample(**audio["sample"]), audio["offset"], audio["gain"], not audio["inSeconds"]
        ),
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
                each["id"], names.claim(each["label"], "Marker"), each["label"], each["position"]
            )
            for each in timeline["markers"]
        ),
    )
