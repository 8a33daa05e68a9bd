"""Works out what daw_generate will write, from the request and the song. Changes nothing."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from random import Random

from backline_music.feel import STRAIGHT
from backline_music.generators.arranging import Arranged, ArrangementSpec, arrange, sections_of
from backline_music.generators.drums import KICKS
from backline_music.generators.forms import MAX_BARS
from backline_music.generators.transitions import impacts, risers
from backline_music.generators.variation import varied
from backline_music.harmony import Harmony
from backline_music.notation import (
    Key,
    MeterChange,
    MeterMap,
    Pattern,
    Span,
    parse_chart,
    parse_key,
    parse_signature,
)
from backline_music.notation.timeline import check_extent
from backline_music.styles import Player, Style, find_style
from backline_music.theory.chord_finding import chords_to_follow
from backline_music.theory.key_finding import find_key, key_for_chart, key_to_join
from backline_opendaw.composing import listening
from backline_opendaw.composing.leveling import offset_db
from backline_opendaw.composing.plans import Composition, PartRequest, TrackPart
from backline_opendaw.composing.writing import Destination, destination
from backline_opendaw.editing.arrangement.notes import check_note_limit
from backline_opendaw.editing.arrangement.parts import read_part
from backline_opendaw.editing.arrangement.timeline import position
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Track
from backline_service.errors import Conflict, InvalidArgument, quoted

_NEW_SONG_BPM = 120
# These neither take a place and length from another part, nor hand theirs on.
_PLACED_ALONE = ("fill", "variation")


class Planner:
    """Plans the parts of one call in order, each knowing those before it."""

    def __init__(self, edit: Edit, wishes: Sequence[PartRequest], seed: int) -> None:
        self._edit = edit
        self._song = edit.song
        usual = listening.likely_style(edit.song).name
        self._wishes = [
            replace(wish, style=wish.style or usual) for wish in _with_what_they_inherit(wishes)
        ]
        self._seed = seed
        self._meter = edit.song.meter
        self._plans: list[Composition] = []

    async def plans(self) -> list[Composition]:
        for wish in self._wishes:
            planning = self._variation if wish.kind == "variation" else self._styled
            self._plans.append(await planning(wish))
            check_note_limit(sum(len(line.notes) for plan in self._plans for line in plan.lines))
        return self._plans

    async def _styled(self, wish: PartRequest) -> Composition:
        style = find_style(wish.style).produced() if wish.produce else find_style(wish.style)
        if self._song.timeline.swing != STRAIGHT:
            style = replace(style, swing=STRAIGHT)  # The song swings these notes as it plays them.
        bar, region_bars = self._place(wish)
        bpm = self._adopt_time(wish, style, bar)
        key = parse_key(Random(self._seed).choice(style.keys))
        start, bars = self._meter.bar_start(bar), wish.bars or region_bars
        brief = ArrangementSpec(
            wish.kind, style, key, start, bars, wish.settings, self._seed, self._meter
        )
        usual = sum(section.bars for section in sections_of(brief))
        if wish.kind != "song" and not bars:
            seen = self._meter.seen_from(start)
            written = seen.bar_at(parse_chart(wish.chords, seen, key).length - 1)
            usual = min(MAX_BARS, max(usual, written))
            brief = replace(brief, bars=usual)
        span = Span(start, self._meter.bar_start(bar + usual))
        check_extent(span.end)
        brief = await self._fitted_to_the_song(brief, wish, span)
        sections = await asyncio.to_thread(arrange, brief)
        places = wish.destinations(self._song)
        lines = [self._line(wish, role, where, sections) for role, where in places.items()]
        lines = [line for line in lines if line.patterns]
        pitched_in = brief.key if set(places) - {"drums"} else None
        lines += self._transitions(wish, sections) if wish.kind == "song" else []
        offset = 0.0
        if wish.settings.flag("restyle") or not all(x.where.existing(self._song) for x in lines):
            leaving = self._rewritten_with(wish)
            parts = len({role for each in self._wishes for role in each.destinations(self._song)})
            offset = await asyncio.to_thread(
                offset_db, self._edit.samples, self._song, span, leaving, parts
            )
        return Composition(wish, span, self._meter, lines, bpm, sections, pitched_in, offset)

    def _transitions(self, wish: PartRequest, sections: Sequence[Arranged]) -> list[TrackPart]:
        """Only a produced style has players for them."""
        passages = [section.passage for section in sections]
        players = passages[0].style.players
        return [
            TrackPart(
                wish.place_of(self._song, role.title()),
                players[role],
                [(role.title(), pattern) for pattern in patterns],
                role,
            )
            for role, write in (("riser", risers), ("impact", impacts))
            if role in players and (patterns := write(passages))
        ]

    def _place(self, wish: PartRequest) -> tuple[int, int | None]:
        """The first bar, and the number of bars if the part rewrites a region."""
        meter = self._song.meter
        if not wish.at and wish.target and not wish.is_ensemble:
            where = destination(self._song, wish.target)
            track = where.existing(self._song)
            if track and (region := find_named(where.region, track.regions)):
                first, end = meter.bar_at(region.start), self._song.span_of(region).end
                return first, min(MAX_BARS, meter.bar_at(end - 1) + 1 - first)
        pulse = position(self._edit, wish.at)
        if meter.floor_to_bar(pulse) != pulse:
            raise InvalidArgument(f"A part starts with a bar, not at {quoted(wish.at)}.")
        return meter.bar_at(pulse), None

    def _adopt_time(self, wish: PartRequest, style: Style, bar: int) -> float | None:
        """An empty song takes the style's tempo and meter, unless it was given its own."""
        song, signature = self._song, parse_signature(style.meter)
        is_empty = not song.end and not self._plans
        restyles = wish.is_ensemble and wish.settings.flag("restyle")
        if is_empty and song.meter.changes == MeterMap().changes:
            self._meter = MeterMap([MeterChange(1, signature)])
        elif restyles and self._meter.signature_of(bar) != signature:
            self._meter = MeterMap([*self._meter.changes, MeterChange(bar, signature)])
        is_untimed = is_empty and [each.bpm for each in song.tempo.changes] == [_NEW_SONG_BPM]
        return wish.bpm or (style.bpm if restyles or is_untimed else None)

    async def _fitted_to_the_song(
        self, brief: ArrangementSpec, wish: PartRequest, span: Span
    ) -> ArrangementSpec:
        """With the key, chords and kick of the notes that will stay."""
        edit, everyone = self._edit, listening.players(self._song)
        rewritten = self._rewritten_with(wish)
        staying = [track for track in everyone if track not in rewritten]
        beside = await listening.pitched_notes(edit, staying, span)
        key = parse_key(wish.key) if wish.key else None
        if not key:
            around = await listening.pitched_notes(edit, everyone)
            notes = beside + [note for note in around if not span.start <= note.start < span.end]
            earlier = next((plan.key for plan in reversed(self._plans) if plan.key), None)
            known = earlier or self._song.key
            if known and not earlier:
                known = await asyncio.to_thread(key_to_join, beside, known)
            known = known or (await asyncio.to_thread(find_key, notes) if notes else None)
            key = key_for_chart(wish.chords, self._meter.seen_from(span.start), known, brief.key)
        follows = wish.kind != "song" and not wish.chords
        heard = self._planned_harmony(span, key) if follows else None
        if follows and beside and not heard:
            heard = await asyncio.to_thread(
                chords_to_follow, beside, span, self._meter, key, self._seed
            )
        kicks: list[int] = []
        if "drums" not in wish.destinations(self._song):
            planned = (s.parts.get("drums") for plan in self._plans for s in plan.sections)
            kicks = [n.start for part in planned if part for n in part.notes if n.pitch in KICKS]
            kicks += await listening.kicks_of(edit, staying)
        return replace(brief, key=key, chords=wish.chords, heard=heard, kicks=sorted(set(kicks)))

    def _planned_harmony(self, span: Span, key: Key) -> Harmony | None:
        """The chords of an earlier part of this call that lasts through the span."""
        for plan in reversed(self._plans):
            covers = plan.span.start <= span.start and span.end <= plan.span.end
            if plan.key and plan.sections and covers:
                slots = [slot for each in plan.sections for slot in each.passage.harmony.slots]
                return Harmony(slots, key)
        return None

    def _rewritten_with(self, wish: PartRequest) -> list[Track]:
        """The tracks whose notes this call replaces in the part's bars."""
        return [
            track
            for other in self._wishes
            if other.at == wish.at and other.kind not in ("euclid", "fill")
            for where in other.destinations(self._song).values()
            if (track := where.existing(self._song))
        ]

    def _line(
        self, wish: PartRequest, role: str, where: Destination, sections: list[Arranged]
    ) -> TrackPart:
        settings, track = wish.settings, where.existing(self._song)
        keeps_its_sound = "sound" not in settings and not settings.flag("restyle")
        if (
            track
            and keeps_its_sound
            and track.is_kit != (role == "drums")
            and wish.kind != "euclid"
        ):
            raise Conflict(
                f"{quoted(track.name)} is {'a' if track.is_kit else 'not a'} kit, so it cannot "
                f"play the {role}. Choose another `target`, or set the option `restyle`."
            )
        patterns = [
            (each.passage.section.name.title() if wish.kind == "song" else where.region, pattern)
            for each in sections
            if (pattern := each.parts.get(role))
        ]
        player = sections[0].passage.style.players[role]
        return TrackPart(
            where, replace(player, sound=settings.text("sound", player.sound)), patterns, role
        )

    async def _variation(self, wish: PartRequest) -> Composition:
        meter, settings = self._meter, wish.settings
        source = settings.text("source", wish.target)
        if not source:
            raise InvalidArgument("Name what to vary, in `target` or in the option `source`.")
        reading = await read_part(self._edit, source, "", [])
        if not reading.notes:
            raise Conflict(f"{quoted(reading.address)} has no notes to vary.")
        first, last = meter.bar_at(reading.notes[0].start), meter.bar_at(reading.notes[-1].start)
        origin, end = meter.bar_start(first), meter.bar_start(last + 1)
        bar = self._place(wish)[0] if wish.at else last + 1
        start, stop = meter.bar_start(bar), meter.bar_start(bar + (wish.bars or last + 1 - first))
        check_extent(stop)
        check_note_limit(len(reading.notes) * (stop - start) // (end - origin))
        key = None
        if not reading.track.is_kit:
            key = parse_key(wish.key) if wish.key else await listening.song_key(self._edit)
            key = key or find_key(reading.notes)
        random = Random(f"{self._seed} {len(self._plans)}")
        notes = [
            replace(note, start=note.start - origin + at)
            for at in range(start, stop, end - origin)
            for note in varied(reading.notes, key, meter, settings.number("amount"), random)
            if note.start - origin + at < stop
        ]
        named = wish.target if "source" in settings else ""
        where = destination(self._song, named) if named else Destination(reading.track.name)
        player = Player(listening.sound_of(reading.track))
        line = TrackPart(where, player, [(where.region, Pattern(tuple(notes), start, stop))])
        return Composition(wish, Span(start, stop), meter, [line], wish.bpm, key=key)


def _with_what_they_inherit(wishes: Sequence[PartRequest]) -> Iterator[PartRequest]:
    """A part takes what it leaves out from the one before, and the first from those beside it."""
    together = list(takewhile(lambda wish: wish.at in ("", wishes[0].at), wishes))
    shared = [wish for wish in together if wish.kind not in _PLACED_ALONE]
    last = PartRequest(
        "",
        style=next((wish.style for wish in together if wish.style), ""),
        key=next((wish.key for wish in together if wish.key), ""),
        chords=next((wish.chords for wish in shared if wish.chords), ""),
        bars=next((wish.bars for wish in shared if wish.bars), None),
    )
    for wish in wishes:
        wish = replace(wish, style=wish.style or last.style, key=wish.key or last.key)
        if wish.kind in _PLACED_ALONE:
            last = replace(last, style=wish.style, key=wish.key)
        else:
            chords, bars = wish.chords or last.chords, wish.bars or last.bars
            last = wish = replace(wish, chords=chords, bars=bars, at=wish.at or last.at)
        yield wish
