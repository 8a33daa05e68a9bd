"""A part's range, rhythm, motifs and form."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median

from backline_music.harmony import bars_of
from backline_music.notation import QUARTER, WHOLE, MeterMap, Note, Span
from backline_music.transforms.context import LOOSE, stacks

SIXTEENTH = WHOLE // 16
_GRIDS = (WHOLE // 4, WHOLE // 8, WHOLE // 12, WHOLE // 16, WHOLE // 24, WHOLE // 32)
_ON_THE_GRID = 26  # Pulses.
_MOTIF_SIZES = range(8, 2, -1)
_SAME_SECTION = 0.55


@dataclass(frozen=True)
class Rhythm:
    # The coarsest grid that holds nearly every note, once swing is taken out.
    grid: int
    swing: float
    # The share of onsets that are off the beat with no onset on the beat after them.
    syncopation: float
    # The mean distance from the grid, in pulses.
    looseness: float
    # The commonest bar, a mark for each sixteenth.
    pattern: str


@dataclass(frozen=True)
class Motif:
    notes: Sequence[Note]
    starts: Sequence[int]


def most_at_once(notes: Sequence[Note]) -> int:
    edges = sorted(edge for note in notes for edge in ((note.start, 1), (note.end, -1)))
    most = sounding = 0
    for _, change in edges:
        sounding += change
        most = max(most, sounding)
    return most


def rhythm_of(notes: Sequence[Note], meter: MeterMap) -> Rhythm:
    onsets = [min(note.start for note in stack) for stack in stacks(notes)]
    step, percent = _swing(onsets, meter)
    straight = [_unswung(at, meter, step, percent) for at in onsets]
    places = [(meter.bar_at(at + LOOSE), at - meter.floor_to_bar(at + LOOSE)) for at in straight]

    def misses(grid: int) -> list[int]:
        return [abs(into - round(into / grid) * grid) for _, into in places]

    fitting = (g for g in _GRIDS if fmean(miss <= _ON_THE_GRID for miss in misses(g)) >= 0.95)
    grid = next(fitting, SIXTEENTH)
    steps: dict[int, set[int]] = {}
    for bar, into in places:
        steps.setdefault(bar, set()).add(round(into / SIXTEENTH))
    patterns = Counter(
        "".join(".x"[n in played] for n in range(meter.signature_of(bar).bar_length // SIXTEENTH))
        for bar, played in steps.items()
    )
    struck = {
        (meter.bar_start(bar) // SIXTEENTH) + n for bar, played in steps.items() for n in played
    }
    syncopated = fmean(n % 4 > 0 and n - n % 4 + 4 not in struck for n in struck)
    return Rhythm(grid, percent, syncopated, fmean(misses(grid)), patterns.most_common(1)[0][0])


def _unswung(pulse: int, meter: MeterMap, step: int, percent: float) -> int:
    late = round(2 * step * percent / 100) - step
    into = (pulse - meter.floor_to_bar(pulse)) % (2 * step)
    return pulse - late if abs(into - step - late) < step / 3 else pulse


def _swing(onsets: Sequence[int], meter: MeterMap) -> tuple[int, float]:
    """The step that swings, and how much. Even triplets also fill the first third, and do not."""
    for step in (QUARTER // 2, SIXTEENTH):
        shares = [(at - meter.floor_to_bar(at)) % (2 * step) / (2 * step) for at in onsets]
        off = [share for share in shares if 0.15 < share < 0.85]
        late = [share for share in off if 0.44 < share < 0.72]
        if late and len(late) >= 0.8 * len(off) and median(late) > 0.52:
            return step, round(100 * median(late))
    return SIXTEENTH, 50


def find_motifs(notes: Sequence[Note], limit: int = 5) -> list[Motif]:
    """Figures of the top line that come back with the same rhythm and shape, at any pitch."""
    line = [stack[-1] for stack in stacks(notes)]
    moves = [
        (_contour_step(b.pitch - a.pitch), round((b.start - a.start) / SIXTEENTH))
        for a, b in pairwise(line)
    ]
    candidates = []
    for size in _MOTIF_SIZES:
        places: dict[tuple[tuple[int, int], ...], list[int]] = {}
        for index in range(len(line) - size + 1):
            found = places.setdefault(tuple(moves[index : index + size - 1]), [])
            if not found or index >= found[-1] + size:
                found.append(index)
        candidates += [(size, found) for found in places.values() if len(found) > 1]
    motifs: list[Motif] = []
    explained: set[int] = set()
    for size, found in sorted(candidates, key=lambda each: -(each[0] - 1) * len(each[1])):
        fresh = [index for index in found if explained.isdisjoint(range(index, index + size))]
        if len(fresh) > 1 and len(motifs) < limit:
            explained.update(index + n for index in fresh for n in range(size))
            motifs.append(Motif(line[fresh[0] : fresh[0] + size], [line[n].start for n in fresh]))
    return motifs


def _contour_step(semitones: int) -> int:
    """Major and minor intervals count as one, since a motif moved in key swaps them."""
    return (abs(semitones) + 1) // 2 * (1 if semitones > 0 else -1)


def find_form(
    parts: Sequence[Sequence[Note]], span: Span, meter: MeterMap, bars: int
) -> list[tuple[str, Span]]:
    """Blocks of so many bars, lettered so that those with much the same notes share a letter."""
    edges = [*[bar.start for bar in bars_of(span, meter)][::bars], span.end]
    blocks: list[set[tuple[int, int, int]]] = [set() for _ in edges[1:]]
    for number, notes in enumerate(parts):
        for note in notes:
            index = (meter.bar_at(note.start + LOOSE) - meter.bar_at(span.start)) // bars
            if 0 <= index < len(blocks):
                blocks[index].add(
                    (number, round((note.start - edges[index]) / SIXTEENTH), note.pitch)
                )
    models: list[set[tuple[int, int, int]]] = []
    form: list[tuple[str, Span]] = []
    for block, (start, end) in zip(blocks, pairwise(edges), strict=True):
        likeness = [len(block & model) / len(block | model) for model in models]
        if block and max(likeness, default=0) < _SAME_SECTION:
            models.append(block)
            likeness.append(1)
        turn, letter = divmod(likeness.index(max(likeness)), 26) if block else (0, 0)
        name = chr(ord("A") + letter) + str(turn or "") if block else "rest"
        form.append((name, Span(start, end)))
    return form
