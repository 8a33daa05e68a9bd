"""Other chords for the same bars, and ways into another key."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from backline_music.harmony import Harmony, diatonic_chord, tones
from backline_music.notation import (
    QUARTER,
    SCALES,
    Chord,
    ChordSlot,
    Key,
    chord_on,
    numeral_of,
    quality_of,
)

# Takes a chord, the one after it and the key. Gives the chords that share its time.
Swap = Callable[[Chord, Chord, Key], list[Chord]]


@dataclass(frozen=True)
class Idea:
    name: str
    why: str
    harmony: Harmony


@dataclass(frozen=True)
class Modulation:
    """A bar for each chord, ending on the new tonic."""

    name: str
    why: str
    chords: list[Chord]
    goal: Key


def _degree(chord: Chord, key: Key) -> int | None:
    return key.degree(chord.root) % 7 if tones(chord) <= key.classes else None


def _can_be_led_to(chord: Chord, goal: Chord) -> bool:
    return chord.root != goal.root and 7 in goal.intervals


def _sevenths(chord: Chord, following: Chord, key: Key) -> list[Chord]:
    degree = _degree(chord, key)
    if degree is None or chord.intervals != diatonic_chord(key, degree).intervals:
        return [chord]
    return [chord_on(key, chord.root, quality_of(diatonic_chord(key, degree, 4)), chord.bass)]


def _relatives(chord: Chord, following: Chord, key: Key) -> list[Chord]:
    degree = _degree(chord, key)
    relative = {3: 5, 6: 4, 5: 3} if key.is_minor else {3: 1, 4: 2, 1: 3}
    if degree not in relative:
        return [chord]
    return [diatonic_chord(key, relative[degree], min(4, max(3, len(chord.intervals))))]


def _secondary(chord: Chord, following: Chord, key: Key) -> list[Chord]:
    if not _can_be_led_to(chord, following) or following.root == key.tonic:
        return [chord]
    return [chord, chord_on(key, following.root + 7, "7")]


def _tritone(chord: Chord, following: Chord, key: Key) -> list[Chord]:
    is_dominant = 4 in chord.intervals and 11 not in chord.intervals
    if is_dominant and (chord.root - following.root) % 12 == 7:
        return [chord_on(key, chord.root + 6, "7")]
    if _can_be_led_to(chord, following) and following.root == key.tonic:
        return [chord, chord_on(key, following.root + 1, "7")]
    return [chord]


def _two_five(chord: Chord, following: Chord, key: Key) -> list[Chord]:
    if 4 not in chord.intervals or chord.root != (key.tonic + 7) % 12:
        return [chord]
    return [diatonic_chord(key, 1, 4), chord_on(key, chord.root, "7")]


def _borrowed(chord: Chord, following: Chord, key: Key) -> list[Chord]:
    degree = _degree(chord, key)
    parallel = Key(key.tonic, SCALES["major" if key.is_minor else "minor"])
    if degree is None or degree not in ((3, 4) if key.is_minor else (3, 5)):
        return [chord]
    return [diatonic_chord(parallel, degree)]


def _passing(chord: Chord, following: Chord, key: Key) -> list[Chord]:
    if (following.root - chord.root) % 12 != 2:
        return [chord]
    return [chord, chord_on(key, chord.root + 1, "dim7")]


def _pedal(chord: Chord, following: Chord, key: Key) -> list[Chord]:
    return [chord_on(key, chord.root, quality_of(chord), key.tonic)]


_SWAPS: dict[str, tuple[str, Swap]] = {
    "sevenths": ("Each triad takes the key's seventh: softer, with the same roots.", _sevenths),
    "relatives": ("Chords give way to ones that share two of their notes.", _relatives),
    "secondary dominants": ("Each chord is led to by its own dominant.", _secondary),
    "two-five": ("The dominant is prepared by the second degree.", _two_five),
    "tritone substitutes": ("The bass falls by a semitone into the next chord.", _tritone),
    "borrowed chords": ("Chords from the parallel key. Check them against the tune.", _borrowed),
    "passing diminished": ("A diminished chord fills each rising whole step.", _passing),
    "tonic pedal": ("The bass holds the tonic under every chord.", _pedal),
}


def reharmonizations(harmony: Harmony) -> Iterator[Idea]:
    key = harmony.key.seven_note
    for name, (why, swap) in _SWAPS.items():
        slots = []
        for slot in harmony.slots:
            chords = swap(slot.chord, harmony.after(slot).chord, key)
            if len(chords) == 1:
                slots.append(replace(slot, chord=chords[0]))
            elif slot.length < 2 * QUARTER:
                slots.append(slot)
            else:
                # The added chord takes the last half of the bar, in whole beats.
                tail = min(2, slot.length // QUARTER // 2) * QUARTER
                slots.append(ChordSlot(slot.start, slot.length - tail, chords[0]))
                slots.append(ChordSlot(slot.start + slot.length - tail, tail, chords[1]))
        if list(map(_sound, slots)) != list(map(_sound, harmony.slots)):
            yield Idea(name, why, Harmony(slots, harmony.key))


def _sound(slot: ChordSlot) -> tuple[frozenset[int], int]:
    return tones(slot.chord), slot.chord.bass


def near_keys(key: Key) -> list[Key]:
    """The relative, the dominant, the subdominant, and a whole step up."""
    own, other = (SCALES[n] for n in (("minor", "major") if key.is_minor else ("major", "minor")))
    relative = Key((key.tonic + (3 if key.is_minor else 9)) % 12, other)
    return [relative, *(Key((key.tonic + step) % 12, own) for step in (7, 5, 2))]


def routes(key: Key, goal: Key) -> Iterator[Modulation]:
    """The smoothest first."""
    old, new = key.seven_note, goal.seven_note
    home, arrival = diatonic_chord(old, 0), diatonic_chord(new, 0)
    dominant = chord_on(new, new.tonic + 7, "7")
    # Chords that lead to the dominant make the best pivots.
    shared = (diatonic_chord(new, degree) for degree in (1, 3, 5, 2, 6))
    pivots = [c for c in shared if tones(c) <= old.classes and 7 in c.intervals]
    if pivot := min(pivots, key=lambda chord: chord.root == home.root, default=None):
        before, after = numeral_of(pivot, old), numeral_of(pivot, new)
        why = f"{pivot.symbol} is {before} in {key} and {after} in {goal}."
        yield Modulation("pivot chord", why, [home, pivot, dominant, arrival], goal)
    why = f"The second and fifth degrees of {goal} lead to it from anywhere."
    yield Modulation("two-five", why, [home, diatonic_chord(new, 1, 4), dominant, arrival], goal)
    if common := tones(home) & tones(arrival):
        why = f"Hold {old.spelled(min(common))}, which both chords have."
        yield Modulation("common tone", why, [home, arrival], goal)
    yield Modulation(
        "direct", "The new dominant alone: a sudden lift.", [home, dominant, arrival], goal
    )
