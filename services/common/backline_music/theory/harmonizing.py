"""Chords for a tune: its strong notes in each chord, usual motion, and cadences at phrase ends."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from random import Random
from statistics import median

from backline_music.harmony import Harmony, bars_of, diatonic_chord, tones
from backline_music.notation import Chord, ChordSlot, Key, MeterMap, Note, Span, chord_on

TONIC, SUPERTONIC, MEDIANT, SUBDOMINANT, DOMINANT, SUBMEDIANT, SEVENTH = range(7)
# What it costs to use each degree's chord, in a major and in a minor key.
MAJOR_COSTS = (0.0, 0.4, 0.8, 0.2, 0.05, 0.55, 0.5)
MINOR_COSTS = (0.0, 0.7, 0.35, 0.35, 0.25, 0.5, 0.2)
# Moves between degrees that need no excuse, and those that go against the grain.
EASY_MOVES = {(4, 0), (1, 4), (3, 4), (3, 0), (0, 3), (0, 4), (5, 1), (2, 5), (6, 0), (0, 6)}
BACKWARD_MOVES = {(4, 1), (4, 3), (1, 0), (2, 0), (4, 2)}
MOVE_COST, BACKWARD_COST = 0.25, 0.5
# A chord that came in halfway through a bar and stays over the line hides the downbeat.
HELD_OVER_COST = 0.5
# What a note is worth against a chord, times its weight.
IN_CHORD, SEVENTH_OF_V, PASSING, LEAPING, CLASH = 1.0, 0.45, -0.1, -0.6, -0.5
FIT_WEIGHT = 1.5
PHRASE_BARS = 4
PHRASE_END, CLOSE, CLOSING_DOMINANT = 0.5, 2.0, 1.0
# How far a seed may lean towards or away from a chord in one bar.
WHIM = 0.6
# A line that lies lower than this is a bass, and states its chords' roots.
LOWEST_TUNE = 48
_SLACK = 120  # Pulses by which a loosely sung note may miss its beat.


@dataclass(frozen=True)
class Manner:
    name: str
    why: str
    mid_bar_cost: float = 0.3
    # Added to the cost of I, IV and V, and of a chord that stays for another bar.
    primary_cost: float = 0.0
    staying_cost: float = 0.05
    sevenths: bool = False


MANNERS = (
    Manner("natural", "The likeliest chords, changing where the tune asks for it."),
    Manner("simple", "Mostly I, IV and V, and mostly one to a bar.", 1.0, -0.5, 0.0),
    Manner("moving", "More changes, with the key's other chords.", 0.05, 0.3, 0.4),
    Manner("rich", "Sevenths, and dominants that lead to other chords.", 0.2, 0.25, 0.3, True),
)


@dataclass(frozen=True)
class _Option:
    chord: Chord
    degree: int
    cost: float
    leads_to: int | None = None  # the degree that a borrowed dominant resolves to


def is_tune(notes: Sequence[Note]) -> bool:
    """One note at a time, but for overlaps, above the bass, and more than a held note or two."""
    ordered = sorted(notes, key=lambda note: note.start)
    overlaps = sum(one.end - other.start > one.length / 2 for one, other in pairwise(ordered))
    return (
        len({note.pitch % 12 for note in notes}) > 2
        and overlaps <= len(notes) / 10
        and median(note.pitch for note in notes) >= LOWEST_TUNE
    )


def harmonizations(
    notes: Sequence[Note], span: Span, meter: MeterMap, key: Key, seed: int | None = None
) -> Iterator[tuple[Manner, Harmony]]:
    """One in each manner, leaving out those that come out the same."""
    seen = set()
    for manner in MANNERS:
        harmony = harmonize(notes, span, meter, key, seed, manner)
        if harmony.slots not in seen:
            seen.add(harmony.slots)
            yield manner, harmony


def harmonize(
    notes: Sequence[Note],
    span: Span,
    meter: MeterMap,
    key: Key,
    seed: int | None = None,
    manner: Manner = MANNERS[0],
) -> Harmony:
    """For the bars of the span, up to the tune's last. Of a chord it takes the top note."""
    tune = _top_line([note for note in notes if note.start < span.end and note.end > span.start])
    if not tune:
        return Harmony([], key)
    last = tune[-1].start + max(_SLACK, tune[-1].length * 3 // 4)
    cells = _cells(Span(span.start, min(span.end, last + 1)), meter)
    options = _options(key.seven_note, manner)
    fits = _fits(tune, cells, options, meter)
    _add_cadences(fits, tune, cells, options, meter)
    if seed is not None:
        random = Random(seed)
        # A phrase that comes again after eight bars meets the same whims.
        whims = [[random.uniform(-WHIM, WHIM) for _ in options] for _ in range(2 * PHRASE_BARS)]
        for row, cell in zip(fits, cells, strict=True):
            bar = whims[meter.bar_at(cell.start) % len(whims)]
            row[:] = [fit + whim for fit, whim in zip(row, bar, strict=True)]
    opens_bar = [meter.floor_to_bar(cell.start) == cell.start for cell in cells]
    chosen = zip(cells, _best_chords(fits, opens_bar, options, manner), strict=True)
    slots = []
    for (_, chord), run in groupby(chosen, lambda each: (meter.bar_at(each[0].start), each[1])):
        held = [cell for cell, _ in run]
        slots.append(ChordSlot(held[0].start, held[-1].end - held[0].start, chord))
    return Harmony(slots, key)


def _top_line(notes: Sequence[Note]) -> list[Note]:
    """Each note lasts until the next, unless a rest as long as itself comes between."""
    tops = list({n.start: n for n in sorted(notes, key=lambda n: (n.start, n.pitch))}.values())
    ends = [note.start for note in tops[1:]] + [note.end for note in tops[-1:]]
    return [
        replace(note, length=min(end - note.start, 2 * note.length))
        for note, end in zip(tops, ends, strict=True)
    ]


def _cells(span: Span, meter: MeterMap) -> list[Span]:
    """Where a chord may change: at each bar, and at its last strong beat."""
    cells = []
    for bar in bars_of(span, meter):
        signature = meter.signature_of(meter.bar_at(bar.start))
        beats = 6 if signature.numerator == 9 else (signature.numerator + 1) // 2
        middle = bar.start + beats * signature.beat_length
        cells += [Span(a, b) for a, b in ((bar.start, middle), (middle, bar.end)) if a < b]
    return cells


def _options(key: Key, manner: Manner) -> list[_Option]:
    options = []
    for degree, cost in enumerate(MINOR_COSTS if key.is_minor else MAJOR_COSTS):
        cost += manner.primary_cost * (degree in (TONIC, SUBDOMINANT, DOMINANT))
        if 7 in (chord := diatonic_chord(key, degree)).intervals:
            options.append(_Option(chord, degree, cost))
        if degree == DOMINANT and key.scale.name == "minor":
            options.append(_Option(chord_on(key, chord.root, ""), degree, cost - 0.1))
    for option in options[1:]:
        fifth = chord_on(key, option.chord.root + 7, "")
        is_usual = option.degree == DOMINANT and not key.is_minor
        if (manner.sevenths or is_usual) and not tones(fifth) <= key.classes:
            cost = 0.35 if manner.sevenths else 0.9
            options.append(_Option(fifth, (option.degree + 4) % 7, cost, option.degree))
    return [_with_seventh(each, key) for each in options] if manner.sevenths else options


def _with_seventh(option: _Option, key: Key) -> _Option:
    if option.degree == TONIC and option.leads_to is None:
        return option
    is_own = tones(option.chord) <= key.classes
    chord = (
        diatonic_chord(key, option.degree, 4) if is_own else chord_on(key, option.chord.root, "7")
    )
    return replace(option, chord=chord)


def _fits(
    tune: Sequence[Note], cells: Sequence[Span], options: Sequence[_Option], meter: MeterMap
) -> list[list[float]]:
    starts, rows = [note.start for note in tune], []
    for cell in cells:
        signature = meter.signature_of(meter.bar_at(cell.start))
        weighed = []
        for index in range(
            max(0, bisect_left(starts, cell.start) - 1), bisect_left(starts, cell.end)
        ):
            note = tune[index]
            overlap = min(note.end, cell.end) - max(note.start, cell.start)
            if overlap > min(_SLACK, note.length / 2):
                is_strong = note.start <= cell.start + _SLACK
                steps_on = abs(tune[min(index + 1, len(tune) - 1)].pitch - note.pitch) in (1, 2)
                weighed.append((note.pitch, overlap / cell.length + 0.5 * is_strong, steps_on))
        share = 2 * cell.length / signature.bar_length
        rows.append(
            [
                share * FIT_WEIGHT * sum(w * _worth(pitch, on, option) for pitch, w, on in weighed)
                - share * option.cost
                for option in options
            ]
        )
    return rows


def _worth(pitch: int, steps_on: bool, option: _Option) -> float:
    above, intervals = (pitch - option.chord.root) % 12, option.chord.intervals
    if above in intervals[:3]:
        return IN_CHORD
    if above in intervals or (above == 10 and option.degree == DOMINANT):
        return SEVENTH_OF_V
    # A semitone over a chord's note grates, and so does a minor third over a major one.
    grates = (above - 1) % 12 in intervals or (above == 3 and 4 in intervals)
    return (PASSING if steps_on else LEAPING) + CLASH * grates


def _add_cadences(
    fits: list[list[float]],
    tune: Sequence[Note],
    cells: Sequence[Span],
    options: Sequence[_Option],
    meter: MeterMap,
) -> None:
    """A tune opens at home, rests on I or V every four bars, and closes from V to I."""

    def favour(index: int, degrees: Sequence[int], amount: float) -> None:
        for place, option in enumerate(options):
            if option.degree in degrees and option.leads_to is None and 0 <= index < len(cells):
                fits[index][place] += amount

    starts = [cell.start for cell in cells]
    opening = meter.ceil_to_bar(max(tune[0].start - 4 * _SLACK, starts[0]))
    favour(bisect_left(starts, opening), [TONIC], PHRASE_END)
    first, last = meter.bar_at(opening), meter.bar_at(starts[-1])
    for bar in range(first + PHRASE_BARS - 1, last, PHRASE_BARS):
        favour(bisect_left(starts, meter.bar_start(bar + 1)) - 1, [TONIC, DOMINANT], PHRASE_END)
    final = max(0, bisect_left(starts, tune[-1].start + _SLACK) - 1)
    # Where the last note is not of the home chord, the tune ends open, on V.
    if tune[-1].pitch % 12 in tones(options[0].chord):
        for index in range(final, len(cells)):
            favour(index, [TONIC], CLOSE)
        favour(final - 1, [DOMINANT], CLOSING_DOMINANT)
    else:
        favour(final, [DOMINANT], CLOSING_DOMINANT)


def _best_chords(
    fits: Sequence[Sequence[float]],
    opens_bar: Sequence[bool],
    options: Sequence[_Option],
    manner: Manner,
) -> list[Chord]:
    """Viterbi's search. A state is a chord, and whether it came in during its bar."""
    moves = [[_move_cost(one, other) for one in options] for other in options]
    each = range(len(options))
    totals, origins = {(at, False): fits[0][at] for at in each}, []
    for row, opens in zip(fits[1:], opens_bar[1:], strict=True):
        best: dict[tuple[int, bool], tuple[float, tuple[int, bool]]] = {}
        for (before, came_late), total in totals.items():
            for at in each:
                if at != before:
                    cost = moves[at][before] + manner.mid_bar_cost * (not opens)
                else:
                    cost = opens * (HELD_OVER_COST if came_late else manner.staying_cost)
                state, score = (at, at != before and not opens), total + row[at] - cost
                if state not in best or score > best[state][0]:
                    best[state] = score, (before, came_late)
        totals = {state: score for state, (score, _) in best.items()}
        origins.append({state: origin for state, (_, origin) in best.items()})
    path = [max(totals, key=totals.__getitem__)]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    return [options[at].chord for at, _ in reversed(path)]


def _move_cost(one: _Option, other: _Option) -> float:
    if one.leads_to is not None:
        return 0.0 if other.degree == one.leads_to and other.leads_to is None else 3.0
    move = one.degree, other.degree
    return 0.0 if move in EASY_MOVES else BACKWARD_COST if move in BACKWARD_MOVES else MOVE_COST
