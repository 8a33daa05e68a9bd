"""A song as the XML of a DAWproject. Elements come in the order that the schema demands."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from backline_audio.files import AudioInfo
from backline_music.notation import MAX_BPM, MIN_BPM, QUARTER, Note
from backline_opendaw.editing.arrangement.curves import Curve
from backline_opendaw.interchange.dawproject.document import APPLICATION, BEATS, SECONDS, VENDOR
from backline_opendaw.interchange.dawproject.timing import Window
from backline_opendaw.project.song import AudioContent, Device, Region, Song, Track, TrackKind

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
CONTENT_TYPES = {TrackKind.INSTRUMENT: "notes", TrackKind.MASTER: "audio notes"}


@dataclass(frozen=True)
class Content:
    """What the `Song` does not hold."""

    notes: Mapping[str, Sequence[Note]]  # by region id
    # By track id and "Volume" or "Pan". Values are in the unit that the file uses.
    curves: Mapping[tuple[str, str], Curve]
    audio: Mapping[str, tuple[str, AudioInfo]]  # the archive's file, by sample id
    presets: Mapping[str, str]  # the archive's file, by device id


def gain(db: float | str) -> float:
    return float(10 ** (float(db) / 20))


def metadata_xml(title: str) -> bytes:
    root = Element("MetaData")
    SubElement(root, "Title").text = NOT_XML.sub(" ", title)
    return _serialized(root)


def project_xml(song: Song, content: Content) -> bytes:
    root = Element("Project", version="1.0")
    _add(root, "Application", name=APPLICATION, version=version("backline"))
    transport, signature = _add(root, "Transport"), song.meter.signature_of(1)
    _add(
        transport,
        "Tempo",
        id="tempo",
        unit="bpm",
        min=MIN_BPM,
        max=MAX_BPM,
        value=song.tempo.bpm_at(0),
    )
    _add(
        transport,
        "TimeSignature",
        id="meter",
        numerator=signature.numerator,
        denominator=signature.denominator,
    )
    structure, arrangement = _add(root, "Structure"), _add(root, "Arrangement")
    lanes = _add(arrangement, "Lanes", timeUnit=BEATS)
    for track in song.tracks:
        _track(structure, song, track, content)
        _lanes(_add(lanes, "Lanes", track=f"track-{track.id}"), song, track, content)
    _timeline(arrangement, song)
    return _serialized(root)


def _serialized(root: Element) -> bytes:
    indent(root)
    return bytes(tostring(root, encoding="UTF-8", xml_declaration=True))


def _add(parent: Element, tag: str, /, **attributes: object) -> Element:
    def text(value: object) -> str:
        return str(value).lower() if isinstance(value, bool) else NOT_XML.sub(" ", str(value))

    given = {name: text(value) for name, value in attributes.items() if value is not None}
    return SubElement(parent, tag, given)


def _track(structure: Element, song: Song, track: Track, content: Content) -> None:
    is_master = track.kind is TrackKind.MASTER
    is_group = any(each.output == track.id for each in song.tracks)
    role = (
        "master"
        if is_master
        else "regular"
        if track.instrument
        else "submix"
        if is_group
        else "effect"
    )
    kind = CONTENT_TYPES.get(track.kind, "audio")
    element = _add(
        structure, "Track", id=f"track-{track.id}", name=track.name, contentType=kind, loaded=True
    )
    output = None if is_master else f"channel-{track.output or song.master.id}"
    channel = _add(
        element,
        "Channel",
        id=f"channel-{track.id}",
        role=role,
        audioChannels=2,
        destination=output,
        solo=track.solo,
    )
    if devices := [each for each in track.devices if each.id in content.presets]:
        chain = _add(channel, "Devices")
        for device in devices:
            _device(chain, track, device, content.presets[device.id])
    _add(channel, "Mute", value=track.mute)
    _pan(channel, track.id, track.pan)
    if track.sends:
        sends = _add(channel, "Sends")
        for send in track.sends:
            each = _add(
                sends, "Send", destination=f"channel-{send.bus}", type="pre" if send.pre else "post"
            )
            _pan(each, send.id, float(send.values["sendPan"]))
            _volume(each, send.id, float(send.values["sendGain"]))
    _volume(channel, track.id, track.db)


def _pan(parent: Element, owner: str, pan: float) -> None:
    _add(parent, "Pan", id=f"Pan-{owner}", unit="normalized", min=0, max=1, value=(pan + 1) / 2)


def _volume(parent: Element, owner: str, db: float | str) -> None:
    _add(parent, "Volume", id=f"Volume-{owner}", unit="linear", min=0, max=2, value=gain(db))


def _device(chain: Element, track: Track, device: Device, preset: str) -> None:
    is_instrument = device is track.instrument
    element = _add(
        chain,
        "BuiltinDevice",
        deviceID=device.type,
        deviceName=device.type if is_instrument else device.name,
        deviceRole="instrument"
        if is_instrument
        else "audioFX"
        if device in track.effects
        else "noteFX",
        deviceVendor=VENDOR,
        loaded=True,
    )
    _add(element, "Enabled", value=device.enabled)
    _add(element, "State", path=preset)


def _lanes(parent: Element, song: Song, track: Track, content: Content) -> None:
    for lane in track.lanes:
        clips = _add(parent, "Clips")
        for region in lane.regions:
            if region.audio and region.audio.sample.id not in content.audio:
                continue
            span, heard = song.span_of(region), lane.enabled and not region.mute
            clip = _add(clips, "Clip", name=region.name, time=span.start / QUARTER, enable=heard)
            if region.audio is None or region.audio.stretched:
                clip.set("duration", str(region.duration / QUARTER))
            else:
                end = Window(song.tempo, region.start, unit=SECONDS).pulse_at(region.duration)
                clip.set("duration", str((end - region.start) / QUARTER))
            if region.audio:
                _audio(clip, song, region, region.audio, *content.audio[region.audio.sample.id])
            else:
                _notes(clip, region, content.notes[region.id])
    for fader, unit in (("Volume", "linear"), ("Pan", "normalized")):
        if curve := content.curves.get((track.id, fader)):
            points = _add(parent, "Points", unit=unit)
            _add(points, "Target", parameter=f"{fader}-{track.id}")
            for point in curve:
                _point(points, point.at, point.value, point.bend is not None)


def _point(points: Element, at: int, value: float, glides: bool) -> None:
    _add(
        points,
        "RealPoint",
        time=at / QUARTER,
        value=value,
        interpolation="linear" if glides else "hold",
    )


def _notes(clip: Element, region: Region, notes: Sequence[Note]) -> None:
    clip.set("playStart", "0")
    element = _add(clip, "Notes")
    for note in notes:
        time, duration = (note.start - region.start) / QUARTER, note.length / QUARTER
        _add(
            element,
            "Note",
            time=time,
            duration=duration,
            channel=0,
            key=note.pitch,
            vel=note.velocity / 127,
        )


def _audio(
    clip: Element, song: Song, region: Region, audio: AudioContent, path: str, info: AudioInfo
) -> None:
    stretch = audio.stretch
    if stretch:
        unit, zero, skipped, loop = BEATS, 0.0, region.skipped / QUARTER, region.loop / QUARTER
    else:
        skipped = song.tempo.seconds_at(region.start) - song.tempo.seconds_at(
            region.start - region.skipped
        )
        unit, zero, loop = SECONDS, audio.offset_s, region.loop
    times = {"playStart": zero + skipped} | (
        {"loopStart": zero, "loopEnd": zero + loop} if loop else {}
    )
    times |= {
        "fadeInTime": audio.fades.fade_in / QUARTER,
        "fadeOutTime": audio.fades.fade_out / QUARTER,
    }
    clip.attrib |= {name: str(time) for name, time in times.items()}
    clip.attrib |= {"contentTimeUnit": unit, "fadeTimeUnit": BEATS}
    expressions = [("gain", "linear", gain(audio.gain_db))] if audio.gain_db else []
    if stretch and stretch.semitones:
        expressions.append(("transpose", "semitones", stretch.semitones))
    holder = _add(clip, "Lanes") if expressions else clip
    parent = _add(holder, "Warps", timeUnit=BEATS, contentTimeUnit=SECONDS) if stretch else holder
    algorithm = stretch and ("repitch" if stretch.mode == "repitch" else "stretch")
    facts = {"channels": info.channels, "sampleRate": info.rate, "duration": audio.sample.seconds}
    _add(_add(parent, "Audio", algorithm=algorithm, **facts), "File", path=path)
    for at, seconds in stretch.warp if stretch else ():
        _add(parent, "Warp", time=at / QUARTER, contentTime=audio.offset_s + seconds)
    for expression, measure, value in expressions:
        points = _add(holder, "Points", unit=measure)
        _add(points, "Target", expression=expression)
        _point(points, 0, value, False)


def _timeline(arrangement: Element, song: Song) -> None:
    if song.timeline.markers:
        markers = _add(arrangement, "Markers", timeUnit=BEATS)
        for marker in song.timeline.markers:
            _add(markers, "Marker", name=marker.name, time=marker.at / QUARTER)
    if len(song.tempo.changes) > 1:
        points = _add(arrangement, "TempoAutomation", timeUnit=BEATS, unit="bpm")
        _add(points, "Target", parameter="tempo")
        for tempo in song.tempo.changes:
            _point(points, tempo.at, tempo.bpm, tempo.ramp_to_next)
    if len(song.meter.changes) > 1:
        points = _add(arrangement, "TimeSignatureAutomation", timeUnit=BEATS)
        _add(points, "Target", parameter="meter")
        for change in song.meter.changes:
            time = song.meter.bar_start(change.bar) / QUARTER
            _add(points, "TimeSignaturePoint", time=time, **asdict(change.signature))
