"""Between protobuf messages and the domain's plain values."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from google.protobuf.message import Message

from backline.opendaw.v1 import song_pb2 as pb
from backline_music.notation import Span, format_position, format_range
from backline_opendaw.devices.parameters import Value, tidy
from backline_opendaw.editing.arrangement.timeline import tempo_points
from backline_opendaw.editing.chains.modular import wires_of
from backline_opendaw.editing.mixer.colors import format_hue
from backline_opendaw.inspection.validation import loaded_file
from backline_opendaw.project.song import Device, Pad, Sidechain, Song, Track, TrackKind

T = TypeVar("T")


def plain(kind: Callable[..., T], message: Message, **converted: object) -> T:
    """The dataclass with those of the message's fields that it has. Unset ones take defaults."""
    own = kind.__dataclass_fields__  # type: ignore[attr-defined]
    given: dict[str, Any] = {f.name: value for f, value in message.ListFields() if f.name in own}
    return kind(**(given | converted))


def decoded(values: Mapping[str, str]) -> dict[str, Value]:
    return {name: json.loads(text) for name, text in values.items()}


def encoded(values: Mapping[str, Value]) -> dict[str, str]:
    return {name: scalar(value) for name, value in values.items()}


def scalar(value: Value) -> str:
    return json.dumps(value if isinstance(value, bool | str) else tidy(value))


def track_message(song: Song, track: Track) -> pb.Track:
    spans = [song.span_of(region) for region in track.regions]
    whole = Span(spans[0].start, max(span.end for span in spans)) if spans else None
    instrument = track.instrument if track.kind is TrackKind.INSTRUMENT else None
    output = song.by_id(track.output) if track.output else None
    return pb.Track(
        name=track.name,
        kind=track.kind,
        sound=instrument.sound if instrument else "",
        instrument=instrument.type if instrument else "",
        db=scalar(track.db),
        pan=tidy(track.pan),
        mute=track.mute,
        solo=track.solo,
        effects=[effect.name for effect in (*track.note_effects, *track.effects)],
        range=format_range(whole, song.meter) if whole else "",
        notes=sum(region.notes for region in track.audible_regions),
        automation_lanes=len(track.automation),
        clips=len(track.clips),
        output=output.name if output and output.kind is TrackKind.BUS else "",
        sends={song.by_id(send.bus).name: scalar(send.values["sendGain"]) for send in track.sends},
        color=format_hue(track.hue),
        frozen=bool(track.frozen),
        lanes=len(track.lanes) if track.instrument and len(track.lanes) != 1 else None,
        muted_lanes=[at for at, lane in enumerate(track.lanes, 1) if not lane.enabled],
    )


def device_message(
    song: Song, track: Track, device: Device, params: Mapping[str, Value]
) -> pb.Device:
    return pb.Device(
        address=track.address(device),
        type=device.type,
        bypassed=not device.enabled,
        params=encoded(params),
        inside=next((each.name for each in track.members if each.id == device.parent), ""),
        sidechain=_key_of(song, device.sidechain) if device.sidechain else "",
        file=loaded_file(device),
        wires=wires_of(track, device),
    )


def _key_of(song: Song, key: Sidechain) -> str:
    source = song.by_id(key.track)
    return next((source.address(pad) for pad in source.pads if pad.id == key.pad), source.name)


def pad_message(pad: Pad) -> pb.Pad:
    return pb.Pad(
        note=pad.note,
        name=pad.name,
        sample=pad.sample.name,
        gain_db=scalar(pad.values["volume"]),
        semitones=tidy(float(pad.values["pitch"]) / 100),
        choke=bool(pad.values["exclude"]),
        bypassed=not pad.enabled,
    )


def length_fields(song: Song) -> dict[str, Any]:
    end = song.end
    return {"bars": song.meter.bar_at(end - 1), "seconds": round(song.tempo.seconds_at(end), 3)}


def timeline_fields(song: Song) -> dict[str, Any]:
    meter, timeline = song.meter, song.timeline
    swings = timeline.swing != 50
    return {
        "key": str(song.key or ""),
        "swing": timeline.swing if swings else None,
        "swing_grid": timeline.swing_grid if swings else "",
        "tuning_hz": None if timeline.tuning_hz == 440 else tidy(timeline.tuning_hz),
        "tempo": [
            pb.Tempo(at=format_position(point.at, meter), bpm=tidy(point.bpm), ramp=point.ramp)
            for point in tempo_points(song.tempo)
        ],
        "meter": [pb.Meter(at=f"{each.bar}|1", sig=str(each.signature)) for each in meter.changes],
        "markers": [
            pb.Marker(
                at=format_position(marker.at, meter),
                name=marker.name,
                repeats=None if marker.plays == 1 else max(marker.plays, 0),
            )
            for marker in song.timeline.markers
        ],
    }
