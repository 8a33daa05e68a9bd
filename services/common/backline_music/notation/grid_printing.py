"""Notes to a drum grid that parses back to the same notes. Nothing is moved to make it fit."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_letters

from backline_service.errors import InvalidArgument

from .grid import DEFAULT_STEP, VELOCITIES
from .keys import Key
from .note_text import format_notes
from .notes import Note, in_time_order
from .positions import format_length, format_position
from .spelling import note_names
from .timeline import COMMON_TIME, WHOLE, MeterMap

_STEPS = (DEFAULT_STEP, WHOLE // 12, WHOLE // 24, WHOLE // 32)
_LONGEST_PHRASE = 8


@dataclass(frozen=True)
class PrintedGrid:
    """Notes printed as a drum grid.

    `misfits` have no exact place in the rows; `text` says so and lists them as notes text.
    """

    text: str
    misfits: tuple[Note, ...]


def format_grid(
    notes: Iterable[Note],
    meter: MeterMap = COMMON_TIME,
    *,
    step: int | None = None,
    drums: bool = True,
    key: Key | None = None,
) -> PrintedGrid:
    """Whole bars, from the first note's to the last's. Without `step`, each row picks its own."""
    ordered = in_time_order(notes)
    if not ordered:
        return PrintedGrid("", ())
    bars = range(meter.bar_at(ordered[0].start), meter.bar_at(ordered[-1].start) + 1)
    bar_lines = [meter.bar_start(bar) for bar in range(bars.start, bars.stop + 1)]
    steps = _usable_steps({meter.signature_of(bar).bar_length for bar in bars}, step)
    letters = _letters(ordered)
    by_pitch: dict[int, list[Note]] = {}
    for note in ordered:
        by_pitch.setdefault(note.pitch, []).append(note)
    rows = [_best_row(by_pitch[pitch], steps, bar_lines, letters) for pitch in sorted(by_pitch)]
    misfits = in_time_order(note for row in rows for note in row.misfits)
    rows = sorted((row for row in rows if row.hits), key=lambda row: (row.step, row.hit_length))

    lines = [f"from {format_position(bar_lines[0], meter)}"] if rows and bar_lines[0] else []
    used = {hit.velocity for row in rows for hit in row.hits} - set(VELOCITIES.values())
    if used:
        lines.append("velocity " + " ".join(f"{letters[each]}={each}" for each in sorted(used)))
    lines += _row_lines(rows, bar_lines, letters, drums, key)
    if misfits:
        lines.append(f"# Not an exact fit for the grid, so listed as notes: {len(misfits)}")
        lines.append(format_notes(misfits, meter, drums=drums, key=key))
    return PrintedGrid("\n".join(lines), misfits)


@dataclass(frozen=True)
class _Row:
    step: int
    hit_length: int
    hits: list[Note]
    misfits: list[Note]


def _usable_steps(bar_lengths: set[int], chosen: int | None) -> list[int]:
    steps = [
        step
        for step in ([chosen] if chosen else _STEPS)
        if all(length % step == 0 for length in bar_lengths)
    ]
    if chosen and not steps:
        raise InvalidArgument(
            f"Steps of {format_length(chosen)} do not fill these bars evenly. Try 1/16 or 1/32."
        )
    return steps


def _letters(notes: Sequence[Note]) -> dict[int, str]:
    """A letter for each velocity, the commonest first, while letters last."""
    letters = {velocity: letter for letter, velocity in VELOCITIES.items()}
    counts = Counter(note.velocity for note in notes if note.velocity not in letters)
    spare = (letter for letter in ascii_letters if letter not in VELOCITIES)
    return letters | dict(zip((each for each, _ in counts.most_common()), spare, strict=False))


def _best_row(
    notes: Sequence[Note], steps: list[int], bar_lines: list[int], letters: Mapping[int, str]
) -> _Row:
    rows = (_fit(notes, step, bar_lines, letters) for step in steps)
    return min(rows, key=lambda row: len(row.misfits))


def _fit(
    notes: Sequence[Note], step: int, bar_lines: list[int], letters: Mapping[int, str]
) -> _Row:
    remainders = Counter((note.length - 1) % step + 1 for note in notes)
    row = _Row(step, remainders.most_common(1)[0][0], [], [])
    free_from = 0
    for note in notes:
        fits = (
            note.start >= free_from
            and (note.start - bar_lines[0]) % step == 0
            and (note.length - row.hit_length) % step == 0
            and note.end <= bar_lines[-1]
            and note.velocity in letters
            and (note.cents, note.chance) == (0, 100)
        )
        (row.hits if fits else row.misfits).append(note)
        if fits:
            free_from = note.end
    return row


def _row_lines(
    rows: list[_Row], bar_lines: list[int], letters: Mapping[int, str], drums: bool, key: Key | None
) -> list[str]:
    names = [note_names(row.hits[:1], key, drums=drums)[0] for row in rows]
    width = max(map(len, names), default=0)
    lines = []
    step, hit_length = None, None
    for name, row in zip(names, rows, strict=True):
        if row.step != step:
            step = row.step
            lines.append(f"step {format_length(step)}")
        if row.hit_length != (hit_length or step):
            hit_length = row.hit_length
            lines.append(f"length {format_length(hit_length)}")
        lines.append(f"{name:{width}} {_with_repeats(_bars(row, bar_lines, letters))}")
    return lines


def _bars(row: _Row, bar_lines: list[int], letters: Mapping[int, str]) -> list[str]:
    edges = [(line - bar_lines[0]) // row.step for line in bar_lines]
    cells = ["."] * edges[-1]
    for hit in row.hits:
        first = (hit.start - bar_lines[0]) // row.step
        holds = (hit.length - row.hit_length) // row.step
        cells[first : first + holds + 1] = letters[hit.velocity] + "_" * holds
    text = "".join(cells)
    return [text[edges[index] : edges[index + 1]] for index in range(len(edges) - 1)]


def _with_repeats(bars: list[str]) -> str:
    phrases = []
    index = 0
    while index < len(bars):
        size, times = _longest_repeat(bars, index)
        phrase = " | ".join(bars[index : index + size])
        if times > 1:
            phrase = f"({phrase})*{times}" if size > 1 else f"{phrase}*{times}"
        phrases.append(phrase)
        index += size * times
    return " | ".join(phrases)


def _longest_repeat(bars: list[str], index: int) -> tuple[int, int]:
    """The size in bars and the count of the repeated phrase at `index` that covers the most."""
    best = (1, 1)
    # A repeat copies hits, so it cannot begin in the middle of a held one.
    if bars[index].startswith("_"):
        return best
    for size in range(1, _LONGEST_PHRASE + 1):
        phrase, times = bars[index : index + size], 1
        while bars[index + times * size : index + (times + 1) * size] == phrase:
            times += 1
        if times > 1 and size * times > best[0] * best[1]:
            best = (size, times)
    return best
