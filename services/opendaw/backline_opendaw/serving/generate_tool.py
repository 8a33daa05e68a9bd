"""daw_generate."""

import json
import secrets
from collections.abc import Sequence

from backline.opendaw.v1 import music_pb2 as pb
from backline_music.generators.arranging import Arranged
from backline_music.notation import Key, MeterMap, Note, format_notes, format_range
from backline_opendaw.composing.applying import cautions, compose, restate_key, sound_after
from backline_opendaw.composing.planning import Planner
from backline_opendaw.composing.plans import Composition, PartRequest
from backline_opendaw.composing.producing import produce
from backline_opendaw.devices.parameters import tidy
from backline_opendaw.editing.mixer.sounds import choose_sound, stand_in_warnings
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.names import Namespace
from backline_opendaw.serving.messages import plain
from backline_opendaw.sounds.kits import Kit

PREVIEWED_NOTES = 256
_SEEDS = 100_000


def chosen_seed(request: pb.DawGenerateRequest | pb.DawNotesTransformRequest) -> int:
    return request.seed if request.HasField("seed") else secrets.randbelow(_SEEDS)


def previewed(
    notes: Sequence[Note], meter: MeterMap, *, drums: bool, key: Key | None = None
) -> str:
    return format_notes(notes[:PREVIEWED_NOTES], meter, drums=drums, key=key)


async def daw_generate(edit: Edit, request: pb.DawGenerateRequest) -> pb.DawGenerateResponse:
    response = pb.DawGenerateResponse(project=edit.project, seed=chosen_seed(request))
    wishes = [
        plain(PartRequest, part, options=json.loads(part.options or "{}"), produce=request.produce)
        for part in request.parts
    ]
    warnings: list[str] = []
    planned_bpm = None
    plans = await Planner(edit, wishes, response.seed).plans()
    for plan in plans:
        planned_bpm = plan.bpm or (planned_bpm if request.preview else None)
        bpm = planned_bpm or edit.song.tempo.bpm_at(plan.span.start)
        response.parts.append(_generated(edit, plan, bpm, request.preview))
        warnings += cautions(edit.song, plan)
        if not request.preview:
            warnings += await compose(edit, plan)
    if not request.preview:
        await restate_key(edit, plans)
        response.buses.extend(await produce(edit, plans) if request.produce else [])
        seated = (line.where.existing(edit.song) for plan in plans for line in plan.lines)
        warnings += stand_in_warnings({x.id: x for x in seated if x}.values())
    response.warnings.extend(dict.fromkeys(warnings))
    return response


def _generated(edit: Edit, plan: Composition, bpm: float, preview: bool) -> pb.Generated:
    message = pb.Generated(
        kind=plan.wish.kind, bpm=tidy(bpm), range=format_range(plan.span, plan.meter)
    )
    for line in plan.lines:
        sound = sound_after(edit.song, plan, line)
        shown = message.tracks.add(target=str(line.where), count=len(line.notes), sound=sound)
        if preview:
            track = line.where.existing(edit.song)
            drums = track.is_kit if track else isinstance(choose_sound(sound, edit.catalog), Kit)
            shown.notes = previewed(line.notes, plan.meter, drums=drums, key=plan.key)
    message.key = str(plan.key or "")
    if plan.sections:
        first = plan.sections[0]
        message.style = first.passage.style.name
        message.chords = _chart(first) if plan.key and plan.wish.kind != "song" else ""
    names = Namespace()
    for section in plan.sections if plan.wish.kind == "song" else ():
        span = section.passage.span
        message.sections.add(
            name=names.claim(section.passage.section.name.title()),
            range=format_range(span, plan.meter),
            chords=_chart(section),
            tracks=[
                line.where.track
                for line in plan.lines
                if any(span.start <= pattern.start < span.end for _, pattern in line.patterns)
            ],
        )
    return message


def _chart(section: Arranged) -> str:
    """One pass of the chords, where they loop."""
    passage = section.passage
    bars = [passage.harmony.chart(bar, passage.meter) for bar in passage.bars]
    # A tune that ends on the chord that it began with is no loop.
    size = next((n for n in range(4, len(bars) - 1) if bars[n:] == bars[:-n]), len(bars))
    return " | ".join(bars[:size])
