"""daw_theory."""

import asyncio
import json
from collections import Counter
from dataclasses import replace
from statistics import fmean

from backline.opendaw.v1 import music_pb2 as pb
from backline_music.harmony import Harmony
from backline_music.notation import (
    Key,
    MeterMap,
    Note,
    format_length,
    format_notes,
    format_position,
    format_range,
    note_names,
    numeral_of,
    parse_key,
    parse_pitch,
)
from backline_music.options import Settings
from backline_music.theory import describing, suggesting
from backline_music.theory.asks import ASKS
from backline_music.theory.harmonizing import harmonizations
from backline_music.theory.key_finding import find_key, rank_keys
from backline_music.voicings import VOICINGS, voiced
from backline_opendaw.composing.studying import Material, Part, from_chart, material_of
from backline_opendaw.project.edit import Edit
from backline_service.errors import InvalidArgument, LimitExceeded

MAX_VOICED = 256
_LISTED = 16
_REGISTERS = range(36, 97)


async def daw_theory(edit: Edit, request: pb.DawTheoryRequest) -> pb.DawTheoryResponse:
    settings = Settings(request.ask, ASKS[request.ask], json.loads(request.options or "{}"))
    material = await material_of(edit, request.target, request.chords, request.key, request.range)
    if request.ask == "harmonize" and sum(not part.is_kit for part in material.parts) > 1:
        names = [part.name for part in material.parts if not part.is_kit]
        raise InvalidArgument("Name the tune to harmonize, in `target`.", nearest=names)
    if request.ask != "key" and not request.chords:
        material = replace(material, named_key=material.named_key or edit.song.key)
    response = await asyncio.to_thread(_answer, request.ask, material, settings)
    response.project = edit.project
    return response


async def without_a_song(request: pb.DawTheoryRequest) -> pb.DawTheoryResponse:
    """Questions about a chart or a key can be asked before there is any project."""
    settings = Settings(request.ask, ASKS[request.ask], json.loads(request.options or "{}"))
    key, meter = parse_key(request.key) if request.key else None, MeterMap()
    material = Material([], meter, key, None)
    if request.chords:
        material = await asyncio.to_thread(from_chart, request.chords, meter, key, key)
    return await asyncio.to_thread(_answer, request.ask, material, settings)


def _answer(ask: str, material: Material, settings: Settings) -> pb.DawTheoryResponse:
    response, meter = pb.DawTheoryResponse(), material.meter
    if ask == "modulate":
        response.key = str(material.key)
        response.suggestions.extend(_modulations(material.key, settings))
        return response
    response.range = format_range(material.span, meter)
    if ask in ("stats", "rhythm", "motifs"):
        response.parts.extend(_described(ask, part, material) for part in material.parts)
    elif ask == "form":
        notes = [part.notes for part in material.parts]
        for name, span in describing.find_form(notes, material.span, meter, settings.whole("bars")):
            playing = [
                p for p in material.parts if any(span.start <= n.start < span.end for n in p.notes)
            ]
            response.sections.add(
                name=name, range=format_range(span, meter), tracks=[p.name for p in playing]
            )
    elif ask == "key":
        key, guesses = material.key, rank_keys(material.pitched)
        response.key, response.scale[:] = (
            str(key),
            map(key.spelled, map(key.pitch, range(len(key.classes)))),
        )
        own = next(g for g in guesses if (g.key.tonic, g.key.is_minor) == (key.tonic, key.is_minor))
        response.confidence = round(own.confidence, 2)
        for guess in [each for each in guesses if each is not own][:2]:
            response.other_keys.add(key=str(guess.key), confidence=round(guess.confidence, 2))
        response.outside.extend(
            map(key.spelled, sorted({n.pitch % 12 for n in material.pitched} - key.classes))
        )
    elif ask == "harmonize":
        response.key = str(material.key)
        response.suggestions.extend(_harmonizations(material, settings))
        best = response.suggestions[0]
        response.chords, response.numerals = best.chords, best.numerals
    else:
        harmony = material.harmony
        response.key = str(harmony.key)
        response.chords, response.numerals = _charts(harmony, material)
        if ask == "voice":
            response.suggestions.extend(_voicings(harmony, material, settings))
        for idea in suggesting.reharmonizations(harmony) if ask == "reharmonize" else ():
            chords, numerals = _charts(idea.harmony, material)
            response.suggestions.add(name=idea.name, why=idea.why, chords=chords, numerals=numerals)
    return response


def _charts(harmony: Harmony, material: Material) -> tuple[str, str]:
    span, meter = material.span, material.meter
    return harmony.chart(span, meter), harmony.chart(span, meter, numerals=True)


def _harmonizations(material: Material, settings: Settings) -> list[pb.Suggestion]:
    if material.written:
        raise InvalidArgument("harmonize takes a tune as `target`. For a chart, ask reharmonize.")
    seed = settings.whole("seed") if "seed" in settings else None
    found = harmonizations(material.pitched, material.span, material.meter, material.key, seed)
    suggestions = []
    for manner, harmony in found:
        chords, numerals = _charts(harmony, material)
        suggestions.append(
            pb.Suggestion(name=manner.name, why=manner.why, chords=chords, numerals=numerals)
        )
    return suggestions


def _described(ask: str, part: Part, material: Material) -> pb.PartTheory:
    notes, meter = part.notes, material.meter
    message = pb.PartTheory(target=part.name, count=len(notes))
    is_spelled = ask != "rhythm" and notes and not part.is_kit
    key = (material.named_key or find_key(notes)) if is_spelled else None

    def name(pitch: int) -> str:
        return note_names([Note(0, 1, pitch)], key, drums=part.is_kit)[0]

    if ask == "stats":
        pitches, velocities = Counter(n.pitch for n in notes), [n.velocity for n in notes]
        bars = meter.bar_at(notes[-1].start) - meter.bar_at(notes[0].start) + 1
        message.stats.MergeFrom(
            pb.NoteStats(
                lowest=name(min(pitches)),
                highest=name(max(pitches)),
                semitones=max(pitches) - min(pitches),
                commonest=[name(pitch) for pitch, _ in pitches.most_common(5)],
                min_velocity=min(velocities),
                mean_velocity=round(fmean(velocities)),
                max_velocity=max(velocities),
                notes_per_bar=round(len(notes) / bars, 1),
                polyphony=describing.most_at_once(notes),
            )
        )
    elif ask == "rhythm":
        rhythm = describing.rhythm_of(notes, meter)
        message.rhythm.MergeFrom(
            pb.NoteRhythm(
                grid=format_length(rhythm.grid),
                swing=rhythm.swing,
                syncopation=round(rhythm.syncopation, 2),
                off_grid_pulses=round(rhythm.looseness, 1),
                pattern=rhythm.pattern,
            )
        )
    for motif in describing.find_motifs(notes) if ask == "motifs" else ():
        message.motifs.add(
            notes=format_notes(motif.notes, meter, drums=part.is_kit, key=key),
            count=len(motif.starts),
            at=[format_position(start, meter) for start in motif.starts[:_LISTED]],
        )
    return message


def _voicings(harmony: Harmony, material: Material, settings: Settings) -> list[pb.Suggestion]:
    slots, centre = harmony.slots, parse_pitch(settings.text("register"))
    if len(slots) > MAX_VOICED:
        raise LimitExceeded(f"At most {MAX_VOICED} chords are voiced at once. Give a `range`.")
    if centre not in _REGISTERS:
        raise InvalidArgument("`register` is the pitch that chords lie around, from C2 to C7.")
    suggestions: list[pb.Suggestion] = []
    for voicing in [settings.text("voicing")] if "voicing" in settings else VOICINGS:
        hands = voiced([slot.chord for slot in slots], voicing, centre, harmony.key)
        notes = [
            Note(slot.start, slot.length, pitch, 80)
            for slot, hand in zip(slots, hands, strict=True)
            for pitch in hand
        ]
        text = format_notes(notes, material.meter, key=harmony.key)
        if all(each.notes != text for each in suggestions):
            suggestions.append(pb.Suggestion(name=voicing, why=VOICINGS[voicing], notes=text))
    return suggestions


def _modulations(key: Key, settings: Settings) -> list[pb.Suggestion]:
    if "to" in settings:
        goal = parse_key(settings.text("to"))
        if goal == key:
            raise InvalidArgument(f"The music is in {key} already.")
        routes = list(suggesting.routes(key, goal))
    else:
        routes = [next(suggesting.routes(key, goal)) for goal in suggesting.near_keys(key)]
    return [
        pb.Suggestion(
            name=route.name,
            why=route.why,
            key=str(route.goal),
            chords=" | ".join(chord.symbol for chord in route.chords),
            numerals=" | ".join(numeral_of(chord, route.goal) for chord in route.chords),
        )
        for route in routes
    ]
