"""Places audio files, and sets how a region or clip plays its file."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from backline_music.notation import QUARTER, Span, parse_length, parse_position
from backline_opendaw.devices.catalog import TAPE
from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.arrangement import reversing, stretching
from backline_opendaw.editing.arrangement.placement import (
    check_region_limit,
    latest,
    past_the_file,
    refuse_overlaps,
    trimmed,
    update,
)
from backline_opendaw.editing.arrangement.stretching import OFF, Warp
from backline_opendaw.editing.mixer.tracks import add_track, open_lane, require_kind
from backline_opendaw.engine.samples import Sample
from backline_opendaw.project.addresses import find_clip, find_region, names_in, unknown
from backline_opendaw.project.edit import Edit, step
from backline_opendaw.project.names import Namespace, find_named
from backline_opendaw.project.song import MASTER, Clip, Region, Song, Track, TrackKind
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import Conflict, InvalidArgument, quoted


@dataclass(frozen=True)
class FadeChange:
    fade_in: str = ""
    fade_out: str = ""
    in_curve: float | None = None
    out_curve: float | None = None


@dataclass(frozen=True)
class AudioChange:
    file: str = ""
    region: str = ""
    track: str = ""
    at: str = ""
    offset: float | None = None
    length: str = ""
    gain_db: float | None = None
    fades: FadeChange | None = None
    stretch: str = ""
    source_bpm: float | None = None
    fit: str = ""
    semitones: float | None = None
    # Pairs of a position in the song and seconds into the file.
    warp: Sequence[tuple[str, float]] = ()
    stored: Sample | None = None  # to place instead of a file
    reverse: bool | None = None

    @property
    def retimes(self) -> bool:
        return bool(self.source_bpm or self.fit or self.warp)


async def change_audio(edit: Edit, change: AudioChange) -> tuple[Track, str]:
    """Gives the track and the id of the region."""
    _check_arguments(change)
    before = edit.song
    track, region_id = await (_move(edit, change) if change.region else _place(edit, change))
    if change.region and change.file:
        await _replace_file(edit, latest(edit.song, track, region_id), change.file)
    # In this order, because each works on the length that the last one left.
    for stage in (_offset, _stretch, _trim, _reverse, _fade):
        steps = await stage(edit, latest(edit.song, track, region_id), change)
        track = await edit.change(track, steps)
    refuse_overlaps(before, edit.song)
    return track, region_id


def _check_arguments(change: AudioChange) -> None:
    if not (change.file or change.region or change.stored):
        raise InvalidArgument("Give each item a file to place, or a region to change.")
    if sum(map(bool, (change.source_bpm, change.fit, change.warp))) > 1:
        raise InvalidArgument("Give one of source_bpm, fit and warp: each sets the timing.")
    if change.warp and (change.at or change.offset is not None):
        raise InvalidArgument("With warp, the first marker gives `at` and `offset`.")
    if change.fit and change.length:
        raise InvalidArgument("Give fit to stretch the audio, or length to cut it, but not both.")
    if change.stretch == OFF and (change.retimes or change.semitones):
        raise InvalidArgument("With stretch off, audio keeps its own speed and pitch.")


async def _place(edit: Edit, change: AudioChange) -> tuple[Track, str]:
    check_region_limit(edit.song, 1)
    sample = change.stored or await asyncio.to_thread(
        edit.samples.add_file, edit.workspace.readable(change.file)
    )
    name = change.track or Namespace([MASTER]).claim(sample.name, "Audio")
    track, lane, steps = await _destination(edit, name)
    values = {"position": 0, "label": names_in(track).claim(sample.name, "Audio")}
    values |= _placement(edit.song, change)
    known = {region.id for region in track.regions}
    steps.append(step("addAudio", lane=lane, sample=asdict(sample), values=values))
    track = await edit.change(track, steps)
    return track, next(region.id for region in track.regions if region.id not in known)


async def _move(edit: Edit, change: AudioChange) -> tuple[Track, str]:
    found = find_region(edit.song, change.region) or find_clip(edit.song, change.region)
    if found is None:
        raise unknown(edit.song, change.region, "region", Region)
    source, region = found
    if region.audio is None:
        raise Conflict(f"{quoted(change.region)} holds notes, not audio.")
    if isinstance(region, Clip) and (change.at or change.track or change.fades):
        raise Conflict(f"{quoted(change.region)} is a clip, which has no position and no fades.")
    values = _placement(edit.song, change)
    track, steps = source, [update(region, values)] if values else []
    if change.track and not find_named(change.track, [source]):
        track, lane, steps = await _destination(edit, change.track)
        values["label"] = names_in(track).claim(region.name)
        steps.append(step("moveRegion", region=region.id, lane=lane, values=values))
    await edit.apply(steps, source, track)
    return track, region.id


async def _replace_file(edit: Edit, region: Region, file: str) -> None:
    """The edits stay. A sample that is missing is replaced wherever it is placed."""
    assert region.audio
    old = region.audio.sample
    new = await asyncio.to_thread(edit.samples.add_file, edit.workspace.readable(file))
    is_missing = not edit.samples.has(old.id)
    users = [
        (track, each, each.audio.stretch)
        for track in edit.song.tracks
        for each in (*track.regions, *track.clips)
        if each.audio and each.audio.sample.id == old.id and (is_missing or each.id == region.id)
    ]
    if any(stretching.warp_of(edit.song, each)[0][1] >= new.seconds for _, each, _ in users):
        raise past_the_file(new.name, new.seconds)
    steps = [step("setSample", box=each.id, sample=asdict(new)) for _, each, _ in users]
    if any(stretch and stretch.mode == "beats" for _, _, stretch in users):
        steps.append(await stretching.mark_transients(edit, new))
    await edit.apply(steps, *(track for track, _, _ in users))


async def _destination(edit: Edit, name: str) -> tuple[Track, str, list[PageStep]]:
    track = find_named(name, edit.song.tracks) or await add_track(edit, name, TAPE)
    require_kind(track, TrackKind.AUDIO, "audio")
    return track, *open_lane(track)


def _placement(song: Song, change: AudioChange) -> dict[str, Value]:
    values: dict[str, Value] = {} if change.gain_db is None else {"gain": change.gain_db}
    if at := change.warp[0][0] if change.warp else change.at:
        values["position"] = parse_position(at, song.meter, song.tempo)
    return values


async def _offset(edit: Edit, region: Region, change: AudioChange) -> list[PageStep]:
    assert region.audio
    sample, stretch = region.audio.sample, region.audio.stretch
    if change.offset is None:
        return []
    _refuse_loop(region)
    if change.offset >= sample.seconds:
        raise past_the_file(sample.name, sample.seconds)
    warp = stretching.warp_of(edit.song, region)
    if stretch is None:
        end = min(change.offset + warp[-1][1] - warp[0][1], sample.seconds)
        return [stretching.set_warp(region, OFF, 0, [(0, change.offset), (warp[-1][0], end)])]
    shifted = [(at, seconds - warp[0][1] + change.offset) for at, seconds in warp]
    return [stretching.set_warp(region, stretch.mode, stretch.semitones, shifted)]


async def _stretch(edit: Edit, region: Region, change: AudioChange) -> list[PageStep]:
    assert region.audio
    present = region.audio.stretch
    if not (change.retimes or change.stretch or change.semitones is not None):
        return []
    mode = change.stretch or (present.mode if present else "smooth")
    if mode == "repitch" and change.semitones:
        raise InvalidArgument(
            "With repitch, pitch follows speed. Use smooth or beats to transpose."
        )
    semitones = change.semitones
    if semitones is None:
        semitones = present.semitones if present else 0
    if mode == OFF and not present:
        return []
    if present and mode != OFF and not change.retimes:
        steps = [stretching.set_mode(region, replace(present, mode=mode, semitones=semitones))]
    else:
        _refuse_loop(region)
        steps = [stretching.set_warp(region, mode, semitones, _warp(edit.song, region, change))]
    if mode == "beats":
        steps.append(await stretching.mark_transients(edit, region.audio.sample))
    return steps


def _warp(song: Song, region: Region, change: AudioChange) -> Warp:
    assert region.audio
    warp = stretching.warp_of(song, region)
    if change.warp:
        pulses = [parse_position(at, song.meter, song.tempo) for at, _ in change.warp]
        warp = [(at - pulses[0], each[1]) for at, each in zip(pulses, change.warp, strict=True)]
        stretching.check_warp(warp, region.audio.sample)
    elif change.fit:
        warp = stretching.scaled(
            warp, parse_length(change.fit, song.meter, song.tempo, region.start)
        )
    elif change.source_bpm:
        beats = (warp[-1][1] - warp[0][1]) * change.source_bpm / 60
        warp = stretching.scaled([warp[0], warp[-1]], beats * QUARTER)
    return warp


async def _trim(edit: Edit, region: Region, change: AudioChange) -> list[PageStep]:
    if not change.length:
        return []
    song = edit.song
    end = region.start + parse_length(change.length, song.meter, song.tempo, region.start)
    return [update(region, trimmed(song, region, Span(region.start, end)))]


async def _reverse(edit: Edit, region: Region, change: AudioChange) -> list[PageStep]:
    if change.reverse in (None, reversing.is_reversed(region)):
        return []
    _refuse_loop(region)
    return await reversing.reverse(edit, region)


async def _fade(edit: Edit, region: Region, change: AudioChange) -> list[PageStep]:
    assert region.audio
    if (wanted := change.fades) is None:
        return []
    song, present = edit.song, region.audio.fades
    span = song.span_of(region)
    fade_in = _fade_length(song, wanted.fade_in, span.start, present.fade_in)
    fade_out = _fade_length(song, wanted.fade_out, span.end - 1, present.fade_out)
    if fade_in + fade_out > span.length + 1:
        raise InvalidArgument(f"The fades are longer than {quoted(region.name)}. Shorten them.")
    values = {
        "fading.in": fade_in,
        "fading.out": fade_out,
        # A fade that is new is a line, whatever slope the engine starts it with.
        "fading.inSlope": wanted.in_curve or (present.in_curve if present.fade_in else 0.5),
        "fading.outSlope": wanted.out_curve or (present.out_curve if present.fade_out else 0.5),
    }
    return [update(region, values)]


def _fade_length(song: Song, text: str, at: int, present: float) -> float:
    if text.strip() in ("0", "0s"):
        return 0
    return parse_length(text, song.meter, song.tempo, at) if text else present


def _refuse_loop(region: Region) -> None:
    if region.loop:
        raise Conflict(
            f"{quoted(region.name)} is looped. Shorten it to one pass before changing this."
        )
