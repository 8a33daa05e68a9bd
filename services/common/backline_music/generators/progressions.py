"""The chords that a style plays when it is given none."""

from backline_music.generators.forms import Section
from backline_music.generators.passage import pick
from backline_music.harmony import diatonic_chord
from backline_music.notation import Key, read_chord
from backline_music.styles import Style

# Degrees from 0. Each vamp leans on the chord that gives its mode away.
_VAMPS = {
    "dorian": ((0, 0, 3, 3), (0, 6, 3, 0), (2, 3, 0, 0)),
    "phrygian": ((0, 1, 0, 6), (0, 0, 1, 1), (3, 2, 1, 0)),
    "phrygian dominant": ((0, 1, 0, 6), (0, 0, 1, 1), (3, 6, 1, 0)),
    "lydian": ((0, 1, 0, 1), (0, 1, 6, 0), (5, 4, 1, 0)),
    "mixolydian": ((0, 6, 3, 0), (0, 4, 6, 3), (5, 6, 0, 0)),
}
_ANY_MODE = ((0, 3, 4, 0), (0, 5, 3, 4), (3, 0, 4, 0))


def progression(style: Style, key: Key, section: Section, seed: int) -> str:
    scale = key.seven_note.scale.name
    charts = style.minor if key.is_minor else style.major
    chart = pick(charts, seed, section.theme, "progression")
    opening = read_chord(chart.split()[0], key)
    size = min(4, max(3, len(opening.intervals)))
    has_charts = scale in ("major", "minor")
    if section.name == "end":
        opens_at_home = has_charts and opening.root == key.tonic
        return (opening if opens_at_home else diatonic_chord(key, 0, size)).symbol
    if has_charts:
        return chart
    degrees = pick(_VAMPS.get(scale, _ANY_MODE), seed, section.theme, "progression")
    return " | ".join(diatonic_chord(key, degree, size).symbol for degree in degrees)
