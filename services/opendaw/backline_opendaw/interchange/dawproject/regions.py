"""Puts a DAWproject's clips on a track."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, replace
from uuid import uuid4
from xml.etree.ElementTree import Element

from backline_music.notation import TempoMap
from backline_opendaw.devices.parameters import Value
from backline_opendaw.editing.arrangement.curves import LINE
from backline_opendaw.editing.mixer.tracks import add_lane
from backline_opendaw.engine.samples import Sample
from backline_opendaw.interchange.dawproject.clips import Take
from backline_opendaw.interchange.dawproject.document import SECONDS
from backline_opendaw.interchange.dawproject.timing import Window
from backline_opendaw.project.edit import step
from backline_opendaw.project.names import Namespace
from backline_opendaw.project.song import INSTRUMENT, Track
from backline_opendaw.project.working_copy import PageStep
from backline_service.errors import LimitExceeded, quoted

MAX_LANES = 64


def region_steps(
    track: Track, takes: Sequence[Take], samples: Mapping[Element, Sample], tempo: TempoMap
) -> Iterator[PageStep]:
    """Clips that overlap go on further lanes. `samples` is by File element."""
    names = Namespace([INSTRUMENT, *(each.name for each in track.members)])
    ends = {track.lanes[0].id: 0}
    for take in sorted(takes, key=lambda take: take.start):
        sample = None if take.file is None else samples[take.file]
        if sample and not take.stretch:
            left = sample.seconds - take.warp[0][1]
            take = replace(
                take, end=min(take.end, Window(tempo, take.start, unit=SECONDS).pulse_at(left))
            )
        start, end = round(take.start), round(take.end)
        if end <= start:
            continue
        lane = next((lane for lane, taken in ends.items() if taken <= start), None)
        if lane is None:
            if len(ends) == MAX_LANES:
                raise LimitExceeded(f"Over {MAX_LANES} clips of {quoted(track.name)} play at once.")
            lane, adding = add_lane(track)
            yield adding
        ends[lane] = end
        label = names.claim(take.name, sample.name if sample else "Part")
        values: dict[str, Value] = {"label": label, "position": start, "mute": take.mute}
        values |= {"duration": end - start, "loopDuration": end - start}
        box = str(uuid4())
        if sample:
            yield from _audio(box, lane, take, sample, values, tempo)
        else:
            yield step("addContent", type="NoteRegion", box=box, lane=lane, values=values)
            notes = [astuple(note) for note in take.notes]
            yield step("changeNotes", region=box, clearFrom=0, clearTo=0, notes=notes)


def _audio(
    box: str, lane: str, take: Take, sample: Sample, values: dict[str, Value], tempo: TempoMap
) -> Iterator[PageStep]:
    start, offset = round(take.start), max(0.0, take.warp[0][1])
    values |= {"waveformOffset": offset, "gain": take.gain_db}
    values |= {"fading.in": take.fade_in, "fading.out": take.fade_out}
    # The format's fades have no shape, and the engine's own default is a curve.
    values |= {"fading.inSlope": LINE, "fading.outSlope": LINE}
    if not take.stretch:
        # Rounding the start must not carry the end into the next region.
        end = min(take.end + start - take.start, round(take.end) + 0.49)
        seconds = tempo.seconds_at(end) - tempo.seconds_at(start)
        values |= {"timeBase": "seconds", "duration": seconds, "loopDuration": seconds}
    yield step(
        "addContent", type="AudioRegion", box=box, lane=lane, values=values, sample=asdict(sample)
    )
    if take.stretch:
        warp = {round(at) - start: seconds - offset for at, seconds in take.warp}
        stretch = {"mode": take.stretch, "semitones": take.semitones, "warp": list(warp.items())}
        yield step("setStretch", box=box, stretch=stretch, values={})
