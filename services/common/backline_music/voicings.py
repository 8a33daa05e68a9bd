"""Ways to lay a chord out, each led smoothly from one chord to the next."""

from collections.abc import Sequence

from backline_music.harmony import chord_scale
from backline_music.notation import Chord, Key
from backline_music.notation.voicing import Voicing, hand_tones, lead_voices, strain

VOICINGS = {
    "close": "Within an octave.",
    "open": "Spread wide, for pads and strings.",
    "drop2": "The second voice from the top is an octave lower, for guitar and horns.",
    "rootless": "The ninth replaces the root, which is left to the bass.",
    "shell": "Root, third and seventh.",
    "power": "Root, fifth and octave, for distorted sounds.",
}
_REACH = 15


def voiced(chords: Sequence[Chord], voicing: str, centre: int, key: Key) -> list[Voicing]:
    def choices(chord: Chord) -> dict[Voicing, float]:
        return {hand: strain(hand, centre) for hand in _hands(chord, voicing, centre, key)}

    return lead_voices(chords, choices)


def spread(hand: Voicing, voicing: str) -> Voicing:
    """From close position: `drop2` lowers the second voice, and `open` raises every other one."""
    if voicing == "drop2" and len(hand) > 2:
        return tuple(sorted((*hand[:-2], hand[-2] - 12, hand[-1])))
    if voicing == "open":
        return tuple(sorted(pitch + 12 * (index % 2) for index, pitch in enumerate(hand)))
    return hand


def _hands(chord: Chord, voicing: str, centre: int, key: Key) -> list[Voicing]:
    around = range(centre - _REACH, centre + _REACH + 1)
    if voicing == "power":
        fifth = next((each for each in (7, 6, 8) if each in chord.intervals), 12)
        root = centre - 11 + (chord.root - centre + 11) % 12
        return [tuple(sorted({root, root + fifth, root + 12}))]
    classes = _classes(chord, voicing, key)
    pitches = [pitch for pitch in around if pitch % 12 in classes]
    size = len(classes)
    close = (tuple(pitches[low : low + size]) for low in range(len(pitches) - size + 1))
    return [spread(hand, voicing) for hand in close]


def _classes(chord: Chord, voicing: str, key: Key) -> set[int]:
    classes = hand_tones(chord)
    if voicing == "shell" and len(chord.intervals) > 3:
        return {(chord.root + each) % 12 for each in chord.intervals if each != 7 and each < 12}
    ninth = (chord.root + 2) % 12
    is_plain_seventh = len(chord.intervals) == 4 and chord.intervals[-1] in (9, 10, 11)
    if voicing == "rootless" and is_plain_seventh and ninth in chord_scale(chord, key):
        return classes - {chord.root} | {ninth}
    return classes
