"""The kinds of part that can be generated, and their settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from backline_music.feel import between, folded, struck, swung, without_overlaps
from backline_music.generators import bass, comping, drums, melody
from backline_music.generators.forms import FORMS, SECTIONS, Energy
from backline_music.generators.passage import Passage
from backline_music.generators.steps import STEP
from backline_music.notation import WHOLE, Note
from backline_music.options import Option, fraction, whole
from backline_music.styles import ROLES
from backline_music.voicings import VOICINGS

_FEEL = (Option("swing", None, (50, 75), unit="%"), fraction("humanize", None))
_RESTYLE = Option("restyle", False)
_SECTION = Option("section", "verse", choices=tuple(SECTIONS))
_PART = (_SECTION, *_FEEL, Option("sound"), _RESTYLE)
_PITCHED = (*_PART, whole("octave", 0, -2, 2))
_RHYTHM, _FILLS, _ROLES = Option("rhythm"), Option("fills", True), Option("roles")
_VOICING = Option("voicing", choices=tuple(VOICINGS))
_DYNAMICS = {Energy.QUIET: 0.84, Energy.STEADY: 0.96, Energy.FULL: 1.03}
_MOST_DRIFT = 22  # Pulses: about 12 ms at 120 BPM.


@dataclass(frozen=True)
class Generator:
    description: str
    options: tuple[Option, ...]
    # Whose sound and track it takes. Those that write several tracks have none.
    role: str = ""
    play: Callable[[Passage], list[Note]] | None = None


GENERATORS = {
    "band": Generator(
        f"Drums, bass and chords that fit each other. `roles` lists others: {', '.join(ROLES)}.",
        (_SECTION, _ROLES, _FILLS, _VOICING, *_FEEL, _RESTYLE),
    ),
    "song": Generator(
        f"A whole arrangement with markers. `form` is one of {', '.join(FORMS)}, or a list such as "
        f"'intro 4, verse 8, chorus 8, end' of these: {', '.join(SECTIONS)}. `chorus` and `bridge` "
        "are chords for those sections. `roles` limits who plays.",
        (Option("form"), Option("chorus"), Option("bridge"), _ROLES, _FILLS, *_FEEL, _RESTYLE),
    ),
    "drums": Generator(
        "The style's beat, with a small fill every four bars and a large one every eight.",
        (*_PART, _FILLS),
        "drums",
        drums.drums,
    ),
    "fill": Generator("A bar of the beat that ends in a fill.", _PART, "drums", drums.fill),
    "bass": Generator(
        "The style's bass line, locked to the kick. `rhythm` is your own, a mark a sixteenth: x "
        "root, X accent, o ghost, O octave, 3 5 6 7 degrees, l fifth below, a approach to the next "
        "chord, n its root, w walk, _ hold, . rest.",
        (*_PITCHED, _RHYTHM),
        "bass",
        bass.bass,
    ),
    "chords": Generator(
        "Voice-led chords in the style's rhythm. `rhythm` is your own, a mark a sixteenth: x, X "
        "accent, o soft, l lowest note, u upper notes, _ hold, . rest.",
        (*_PITCHED, _RHYTHM, _VOICING),
        "chords",
        comping.chords,
    ),
    "pad": Generator(
        "Held chords that keep their common tones.", (*_PITCHED, _VOICING), "pad", comping.pad
    ),
    "arp": Generator(
        "The chords, one note at a time. `rhythm` is as for chords: x_ gives eighths.",
        (*_PITCHED, _RHYTHM, Option("order", choices=comping.ORDERS), whole("octaves", 1, 1, 3)),
        "arp",
        comping.arp,
    ),
    "melody": Generator(
        "A tune from a two-bar motif, with an open cadence in bar 4 and a closed one in bar 8. "
        "`section` solo improvises instead. `rhythm` is as for chords.",
        (*_PITCHED, _RHYTHM),
        "melody",
        melody.melody,
    ),
    "variation": Generator(
        "A varied copy of the track or region `source`, after it unless `at` is given. It keeps "
        "the strong beats and the last note. `amount` is how much of the rest changes.",
        (Option("source"), fraction("amount", 0.4)),
    ),
    "euclid": Generator(
        "`hits` spread evenly over `steps`, added to what is there. Use a part for each drum; "
        "cycles of different lengths make polyrhythms.",
        (
            whole("hits", 5, 1, 64),
            whole("steps", 16, 1, 64),
            whole("rotate", 0, -64, 64),
            Option("step", "1/16"),
            Option("pitch", "rim"),
            *_FEEL,
            Option("sound"),
        ),
        "drums",
        drums.euclid,
    ),
}


def performed(kind: str, passage: Passage, written: list[Note] | None = None) -> list[Note]:
    """One part, or the notes written for it, with the passage's dynamics, swing and looseness."""
    play, style, settings = GENERATORS[kind].play, passage.style, passage.settings
    assert play, kind
    shift, level = 12 * settings.whole("octave"), _DYNAMICS[passage.section.energy]
    notes = [
        struck(replace(note, pitch=folded(note.pitch + shift, 0, 127)), note.velocity * level)
        for note in (play(passage) if written is None else written)
    ]
    percent = settings.number("swing", style.swing)
    notes = swung(notes, passage.meter, WHOLE // style.swing_step, percent)
    if amount := settings.number("humanize", style.humanize):
        notes = _loosened(notes, passage, amount, passage.random(f"touch {kind}"))
    if kind == "bass" and passage.kicks:
        notes = bass.locked(notes, passage.kicks)
    end = passage.span.end
    return without_overlaps(between(n, n.start, min(n.end, end)) for n in notes if n.start < end)


def _loosened(notes: list[Note], passage: Passage, amount: float, touch: Random) -> list[Note]:
    """The whole band drifts together, so bass and kick stay locked. Bar lines stay exact."""
    random = Random(f"{passage.seed} drift")
    drifts = [round(random.triangular(-1, 1) * amount * _MOST_DRIFT) for _ in range(61)]

    def drifted(pulse: int) -> int:
        step = round(pulse / STEP)
        is_downbeat = passage.meter.floor_to_bar(step * STEP) == step * STEP
        return max(passage.span.start, pulse + (0 if is_downbeat else drifts[step % len(drifts)]))

    return [
        struck(
            between(note, drifted(note.start), drifted(note.end)),
            note.velocity * (1 + touch.triangular(-0.16, 0.16) * amount),
        )
        for note in notes
    ]
