"""Four voices that lead as a harmony book asks: a tune, and three parts found to go under it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations, pairwise

from backline_music.generators.drums import groove_of
from backline_music.generators.melody import melody
from backline_music.generators.passage import VELOCITIES, Passage
from backline_music.generators.steps import Hit, hits
from backline_music.harmony import tones
from backline_music.notation import QUARTER, Chord, ChordSlot, Note

# From the bottom up, with the pitches that suit a cello, a viola and a second violin.
LOWER_VOICES = {"bass": range(36, 58), "pad": range(48, 70), "chords": range(55, 77)}

_Voices = tuple[int, int, int]
_CHOICES = 12  # For each note of the chord in the bass.
_FAULT = 100.0
_ACCOMPANYING = 0.85


@dataclass(frozen=True)
class _Column:
    """A chord, and what the tune does over it."""

    chord: Chord
    tonic: int
    first: int
    lowest: int
    last: int
    is_final: bool


def four_parts(passages: Sequence[Passage]) -> list[dict[str, list[Note]]]:
    """For each passage, by role. The voices are led across the passages' edges too."""
    tunes = [_tune(passage) for passage in passages]
    columns = [x for pair in zip(passages, tunes, strict=True) for x in _columns(*pair)]
    voicings = iter(_led(columns))
    parts = []
    for passage, tune in zip(passages, tunes, strict=True):
        chosen = {slot: next(voicings) for slot in passage.harmony.slots}
        lower = {
            role: [
                _note(passage, role, hit, chosen[slot][voice])
                for hit, slot in passage.over_every_chord(_rhythm(passage, role))
            ]
            for voice, role in enumerate(LOWER_VOICES)
        }
        parts.append({**lower, "melody": tune})
    return parts


def _tune(passage: Passage) -> list[Note]:
    notes = melody(passage)
    if passage.section.name == "end" and notes:
        return [replace(notes[-1], start=passage.span.start, length=passage.span.length)]
    return notes


def _rhythm(passage: Passage, role: str) -> list[Hit]:
    player = passage.style.players[role]
    if passage.section.name == "end":
        return [Hit(passage.span.start, passage.span.length, "x")]
    own = groove_of(passage).bass if role == "bass" else passage.pick(player.patterns, "inner")
    return hits(player.quiet if passage.is_quiet else own, passage.bars)


def _note(passage: Passage, role: str, hit: Hit, pitch: int) -> Note:
    gap = round(min(hit.length, QUARTER) * (1 - passage.style.players[role].gate))
    velocity = round(VELOCITIES.get(hit.mark, 90) * _ACCOMPANYING)
    return Note(hit.start, hit.length - gap, pitch, velocity)


def _columns(passage: Passage, tune: Sequence[Note]) -> Iterator[_Column]:
    def over(slot: ChordSlot) -> list[int]:
        return [x.pitch for x in tune if x.start < slot.start + slot.length and x.end > slot.start]

    for slot in passage.harmony.slots:
        # Where the tune rests, the others stay under where it would be.
        line = over(slot) or [72 + slot.chord.root]
        is_final = slot is passage.harmony.slots[-1]
        yield _Column(slot.chord, passage.harmony.key.tonic, line[0], min(line), line[-1], is_final)


def _led(columns: Sequence[_Column]) -> list[_Voices]:
    """The voicings with the least cost over the whole piece, by Viterbi's method."""
    if not columns:
        return []
    costs, ways = _voicings(columns[0]), []
    for before, column in pairwise(columns):
        best = {
            new: min((cost + _motion(before, old, column, new), old) for old, cost in costs.items())
            for new in _voicings(column)
        }
        costs = {new: best[new][0] + own for new, own in _voicings(column).items()}
        ways.append({new: old for new, (_, old) in best.items()})
    path = [min(costs, key=costs.__getitem__)]
    for way in reversed(ways):
        path.append(way[path[-1]])
    return path[::-1]


@lru_cache(maxsize=512)
def _voicings(column: _Column) -> dict[_Voices, float]:
    chord = column.chord
    classes = tones(chord)
    cello, viola, violin = LOWER_VOICES.values()
    found = {
        (low, middle, high): _standing(column, (low, middle, high))
        for low in cello
        if low % 12 in classes | {chord.bass}
        for middle in viola
        if middle % 12 in classes and middle >= low
        for high in violin
        if high % 12 in classes and high >= middle
    }
    # Every inversion stays in the running: one may be the only way around parallel octaves.
    ranked = sorted(found, key=found.__getitem__)
    over = ([x for x in ranked if x[0] % 12 == bass] for bass in sorted(classes | {chord.bass}))
    return {voices: found[voices] for each in over for voices in each[:_CHOICES]}


def _standing(column: _Column, voices: _Voices) -> float:
    """What is wrong with a voicing by itself."""
    chord, (low, middle, high) = column.chord, voices
    degrees = [(pitch - chord.root) % 12 for pitch in (*voices, column.first)]
    missing = {each % 12 for each in chord.intervals} - set(degrees)
    cost = sum(1.5 if each == 7 else 12.0 if each in (0, 3, 4) else 4 for each in missing)
    if low % 12 != chord.bass:
        inverts = chord.bass == chord.root and degrees[0] in (3, 4) and not column.is_final
        cost += 5 if inverts else 0.6 * _FAULT
    leading = (column.tonic - 1 - chord.root) % 12
    cost += 25 * (degrees.count(leading) > 1) + 2 * (degrees.count(3) + degrees.count(4) > 1)
    cost += _FAULT * (high > column.lowest) + 3 * (low == middle) + 3 * (middle == high)
    gaps = (column.first - high - 12, high - middle - 12, middle - low - 19)
    return cost + 3 * (high == column.lowest) + sum(1.5 * gap for gap in gaps if gap > 0)


@lru_cache(maxsize=2**16)
def _motion(before: _Column, old: _Voices, after: _Column, new: _Voices) -> float:
    """What is wrong with going from one voicing to the next."""
    cost = 0.25 * abs(new[0] - old[0]) + 3 * (abs(new[0] - old[0]) in (6, 10, 11))
    for was, now in zip(old[1:], new[1:], strict=True):
        cost += 0.7 * abs(now - was) + 4 * (abs(now - was) > 5)
        if before.chord.root == after.chord.root:
            continue
        is_leading = (was + 1) % 12 == before.tonic == after.chord.root
        is_seventh = (was - before.chord.root) % 12 == 10
        cost += 8 * (is_leading and now != was + 1) + 8 * (is_seventh and not 0 <= was - now <= 2)
    cost += 4 * sum(new[at] > old[at + 1] or new[at + 1] < old[at] for at in (0, 1))
    cost += _FAULT * _parallels((*old, before.last), (*new, after.first))
    # From one strong beat to the next they are still heard, though notes come between.
    return cost + 6 * _parallels((*old, before.first), (*new, after.first))


def _parallels(old: Sequence[int], new: Sequence[int]) -> int:
    """Pairs of voices that move from one fifth or octave to another."""
    return sum(
        (old[a] - new[a]) % 12 != 0 and (old[b] - old[a]) % 12 == (new[b] - new[a]) % 12 in (0, 7)
        for a, b in combinations(range(4), 2)
    )
