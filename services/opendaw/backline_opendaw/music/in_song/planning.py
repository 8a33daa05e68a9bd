"""Works out what daw_generate will write, from the request and the song. Changes nothing."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from backline_opendaw.editing.notes import check_note_limit
from backline_opendaw.editing.parts import read_part
from backline_opendaw.editing.sounds import named_sound
from backline_opendaw.editing.timeline import position
from backline_opendaw.music.generating.arranging import (
    Arranged,
    Brief,
    arrange,
    roles_of,
    sections_of,
)
from backline_opendaw.music.generating.drums import KICKS
from backline_opendaw.music.generating.forms import MAX_BARS
from backline_opendaw.music.generating.generators import GENERATORS
from backline_opendaw.music.generating.variation import varied
from backline_opendaw.music.harmony import Harmony, diatonic_chord, tones
from backline_opendaw.music.in_song.listening import (
    kicks_of,
    likely_style,
    notes_of,
    players,
    sound_of,
)
from backline_opendaw.music.in_song.writing import Destination, destination
from backline_opendaw.music.options import Settings
from backline_opendaw.music.styles import Player, Style, find_style
from backline_opendaw.music.theory.chord_finding import find_chords
from backline_opendaw.music.theory.key_finding import chord_notes, find_key
from backline_opendaw.notation import (
    SCALES,
    Key,
    MeterChange,
    MeterMap,
    Note,
    Pattern,
    Span,
    parse_chart,
    parse_key,
    parse_signature,
)
from backline_opendaw.notation.timeline import check_extent
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.names import checked_name, find_named
from backline_opendaw.project.song import Song, Track
from backline_opendaw.sounds.kits import Kit
from backline_service.errors import Conflict, InvalidArgument, quoted

_NEW_SONG_BPM = 120


@dataclass(frozen=True)
class Wish:
    """One part, as the caller gave it."""

    kind: str
    target: str = ""
    style: str = ""
    chords: str = ""
    key: str = ""
    bars: int | None = None
    at: str = ""
    bpm: float | None = None
    options: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Line:
    """All that one track is to play, as patterns with the names of their regions."""

    where: Destination
    player: Player
    patterns: list[tuple[str, Pattern]]

    @property
    def notes(self) -> list[Note]:
        return [note for _, pattern in self.patterns for note in pattern.notes]


@dataclass(frozen=True)
class Plan:
    kind: str
    span: Span
    settings: Settings
    meter: MeterMap
    lines: list[Line]
    # The tempo to set, if any.
    bpm: float | None = None
    sections: Sequence[Arranged] = ()


class Planner:
    """Plans the parts of one call in order, each knowing those before it."""

    def __init__(self, edit: Edit, seed: int) -> None:
        self._edit = edit
        self._seed = seed
        self._meter = edit.song.meter
        self._last: Wish | None = None
        self._plans: list[Plan] = []

    async def plan(self, wishes: Sequence[Wish]) -> list[Plan]:
        for wish in wishes:
            settings = Settings(wish.kind, GENERATORS[wish.kind].options, wish.options)
            if wish.kind == "variation":
                self._plans.append(await self._variation(wish, settings))
            else:
                self._plans.append(await self._styled(self._inherited(wish), settings, wishes))
            check_note_limit(sum(len(line.notes) for plan in self._plans for line in plan.lines))
        return self._plans

    def _inherited(self, wish: Wish) -> Wish:
        if last := self._last:
            names = ["style", "key"]
            if last.kind not in ("song", "fill") and wish.kind != "fill":
                names += ["chords", "bars", "at"]
            wish = replace(wish, **{n: getattr(wish, n) or getattr(last, n) for n in names})
        self._last = wish
        return wish

    async def _styled(self, wish: Wish, settings: Settings, wishes: Sequence[Wish]) -> Plan:
        song = self._edit.song
        style = find_style(wish.style) if wish.style else likely_style(song)
        bpm = self._adopt_time(wish, style, settings)
        usual_key = parse_key(Random(self._seed).choice(style.keys))
        start = self._start(wish)
        brief = Brief(
            wish.kind, style, usual_key, start, wish.bars, settings, self._seed, self._meter
        )
        given_key = parse_key(wish.key) if wish.key else None
        chart = parse_chart(wish.chords, self._meter.seen_from(start), given_key or usual_key)
        bars = sum(section.bars for section in sections_of(brief))
        if wish.kind != "song" and not wish.bars and chart.slots:
            bars = min(MAX_BARS, max(bars, self._meter.seen_from(start).bar_at(chart.length - 1)))
            brief = replace(brief, bars=bars)
        span = Span(start, self._meter.bar_start(self._meter.bar_at(start) + bars))
        check_extent(span.end)

        rewritten = [track for each in wishes for track in self._tracks_of(each)]
        staying = [track for track in players(song) if track not in rewritten]
        beside = await notes_of(self._edit, (t for t in staying if not t.is_kit), span)
        elsewhere = await notes_of(self._edit, (t for t in players(song) if not t.is_kit))
        known = beside or [note for note in elsewhere if not span.start <= note.start < span.end]
        key = chart.key or given_key or self._key(wish, known, usual_key)
        heard = None
        if beside and wish.kind != "song" and not wish.chords:
            heard = await asyncio.to_thread(_harmony_to_follow, beside, span, self._meter, key)
        planned = [
            n for plan in self._plans for line in plan.lines if _is_drums(line) for n in line.notes
        ]
        kicks = await kicks_of(self._edit, staying) + [n.start for n in planned if n.pitch in KICKS]
        has_own_drums = wish.kind != "bass" and "drums" in sections_of(brief)[0].roles
        brief = replace(
            brief, key=key, chords=wish.chords, heard=heard, kicks=() if has_own_drums else kicks
        )
        sections = await asyncio.to_thread(arrange, brief)
        if wish.kind not in ("drums", "fill", "euclid"):
            self._last = replace(wish, key=str(key))
        lines = [self._line(wish, role, settings, sections) for role in style.players]
        lines = [line for line in lines if line.patterns]
        return Plan(wish.kind, span, settings, self._meter, lines, bpm, sections)

    def _adopt_time(self, wish: Wish, style: Style, settings: Settings) -> float | None:
        """An empty song takes the style's tempo and meter, unless it was given its own."""
        song = self._edit.song
        is_empty, restyles = not song.end and not self._plans, settings.flag("restyle")
        if restyles or (is_empty and song.meter.changes == MeterMap().changes):
            self._meter = MeterMap([MeterChange(1, parse_signature(style.meter))])
        is_untimed = is_empty and [each.bpm for each in song.tempo.changes] == [_NEW_SONG_BPM]
        return wish.bpm or (style.bpm if restyles or is_untimed else None)

    def _start(self, wish: Wish) -> int:
        song = self._edit.song
        if not wish.at and wish.target and GENERATORS[wish.kind].role:
            where = destination(song, wish.target)
            track = where.existing(song)
            if region := track and find_named(where.region, track.regions):
                return self._meter.floor_to_bar(region.start)
        pulse = position(self._edit, wish.at)
        if song.meter.floor_to_bar(pulse) != pulse:
            raise InvalidArgument(f"A part starts with a bar, not at {quoted(wish.at)}.")
        return self._meter.bar_start(song.meter.bar_at(pulse))

    def _key(self, wish: Wish, known: Sequence[Note], usual: Key) -> Key:
        if wish.chords:
            # Symbols read the same in any key, and numerals do not.
            one, other = (parse_chart(wish.chords, self._meter, Key(n)).slots for n in (0, 1))
            if one and one == other:
                return find_key(chord_notes(one))
            if one and not known:
                return _key_for_numerals(wish.chords, usual)
        return find_key(known) if known else usual

    def _where(self, wish: Wish, role: str) -> Destination:
        if GENERATORS[wish.kind].role:
            return destination(self._edit.song, wish.target or role.title())
        return Destination(checked_name(f"{wish.target} {role.title()}", "track"))

    def _tracks_of(self, wish: Wish) -> list[Track]:
        """The existing tracks whose notes the part replaces."""
        if wish.kind in ("variation", "euclid"):
            return []
        generator = GENERATORS[wish.kind]
        settings = Settings(wish.kind, generator.options, wish.options)
        roles = roles_of(wish.kind, settings)
        found = (self._where(wish, role).existing(self._edit.song) for role in roles)
        return list(filter(None, found))

    def _line(self, wish: Wish, role: str, settings: Settings, sections: list[Arranged]) -> Line:
        where, player = self._where(wish, role), sections[0].passage.style.players[role]
        patterns = [
            (each.passage.section.name.title() if wish.kind == "song" else where.region, pattern)
            for each in sections
            if (pattern := each.parts.get(role))
        ]
        player = replace(player, sound=settings.text("sound", player.sound))
        if patterns:
            _check_suits(self._edit.song, where, role, settings)
        return Line(where, player, patterns)

    async def _variation(self, wish: Wish, settings: Settings) -> Plan:
        song, meter = self._edit.song, self._meter
        source = settings.text("source", wish.target)
        if not source:
            raise InvalidArgument("Name what to vary, in `target` or in the option `source`.")
        reading = await read_part(self._edit, source, "", [])
        if not reading.notes:
            raise Conflict(f"{quoted(reading.address)} has no notes to vary.")
        first, last = meter.bar_at(reading.notes[0].start), meter.bar_at(reading.notes[-1].start)
        origin, end = meter.bar_start(first), meter.bar_start(last + 1)
        start = self._start(wish) if wish.at else end
        stop = meter.bar_start(meter.bar_at(start) + (wish.bars or last + 1 - first))
        check_extent(stop)
        check_note_limit(len(reading.notes) * (stop - start) // (end - origin))
        key = None
        if not reading.track.is_kit:
            pitched = await notes_of(self._edit, (t for t in players(song) if not t.is_kit))
            key = parse_key(wish.key) if wish.key else find_key(pitched or reading.notes)
        random = Random(f"{self._seed} {len(self._plans)}")
        notes = [
            replace(note, start=note.start - origin + at)
            for at in range(start, stop, end - origin)
            for note in varied(reading.notes, key, meter, settings.number("amount"), random)
            if note.start - origin + at < stop
        ]
        named = wish.target if "source" in settings else ""
        where = destination(song, named) if named else Destination(reading.track.name)
        player = Player(sound_of(reading.track))
        line = Line(where, player, [(where.region, Pattern(tuple(notes), start, stop))])
        return Plan(wish.kind, Span(start, stop), settings, meter, [line], wish.bpm)


def _is_drums(line: Line) -> bool:
    return isinstance(named_sound(line.player.sound), Kit)


def _check_suits(song: Song, where: Destination, role: str, settings: Settings) -> None:
    track = where.existing(song)
    if not track or "sound" in settings or settings.flag("restyle"):
        return
    if track.is_kit != (role == "drums"):
        raise Conflict(
            f"{quoted(track.name)} is {'a' if track.is_kit else 'not a'} kit, so it cannot play "
            f"the {role}. Choose another `target`, or set the option `restyle`."
        )


def _key_for_numerals(chords: str, usual: Key) -> Key:
    """`I V vi IV` means a major key and `i VI III VII` a minor one, whatever the style likes."""
    keys = (usual, Key(usual.tonic, SCALES["major" if usual.is_minor else "minor"]))

    def foreign_notes(key: Key) -> int:
        return sum(len(tones(s.chord) - key.classes) for s in parse_chart(chords, key=key).slots)

    return min(keys, key=foreign_notes)


def _harmony_to_follow(notes: Sequence[Note], span: Span, meter: MeterMap, key: Key) -> Harmony:
    """A bass line or power chords leave the thirds open, so the key supplies them."""
    slots = [
        replace(slot, chord=diatonic_chord(key, key.seven_note.degree(slot.chord.root)))
        if len(slot.chord.intervals) < 3 and slot.chord.root in key.seven_note.classes
        else slot
        for slot in find_chords(notes, span, meter, key).slots
    ]
    # Where the song has fewer bars than the new part, its chords go round again.
    cycle = slots[-1].start + slots[-1].length - span.start if slots else span.length
    shifts = range(0, span.length, cycle)
    return Harmony([replace(s, start=s.start + by) for by in shifts for s in slots], key)
