"""Keyboard voicings: a bass note, and a right hand that moves as little as it can."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

from .chord_symbols import Chord

Voicing = tuple[int, ...]

LOWEST_BASS = 40  # E2
HAND_RANGE = range(53, 82)  # F3 to A5
_HAND_CENTRE = 65
_FULL_HAND = 4
_ROOT, _FIFTH = 0, 7
_BESIDE_THE_FIFTH = {18, 20}  # #11 and b13


def voice_chords(chords: Sequence[Chord]) -> list[Voicing]:
    """Rising MIDI pitches for each chord: its bass note, and a right hand."""
    hands = lead_voices(chords, _hands)
    return [
        (LOWEST_BASS + (chord.bass - LOWEST_BASS) % 12, *hand)
        for chord, hand in zip(chords, hands, strict=True)
    ]


def lead_voices(
    chords: Sequence[Chord], choices: Callable[[Chord], dict[Voicing, float]]
) -> list[Voicing]:
    """One of each chord's choices, for the least movement and strain over the whole chart."""
    hands_for, moved = cache(choices), cache(movement)
    costs: dict[Voicing, float] = {(): 0.0}
    origins: list[dict[Voicing, Voicing]] = []
    for chord in chords:
        best = {
            hand: min((cost + moved(last, hand) + effort, last) for last, cost in costs.items())
            for hand, effort in hands_for(chord).items()
        }
        costs = {hand: cost for hand, (cost, _) in best.items()}
        origins.append({hand: last for hand, (_, last) in best.items()})
    hand = min(costs, key=costs.__getitem__)
    voicings = []
    for came_from in reversed(origins):
        voicings.append(hand)
        hand = came_from[hand]
    return voicings[::-1]


def hand_tones(chord: Chord) -> set[int]:
    """The pitch classes that one hand plays. A large chord loses its root, and then its fifth."""
    intervals = list(chord.intervals)
    if _FIFTH in intervals and _BESIDE_THE_FIFTH.intersection(intervals):
        intervals.remove(_FIFTH)
    for spare in (_ROOT, _FIFTH) if chord.bass == chord.root else (_FIFTH,):
        if len(intervals) > _FULL_HAND and spare in intervals:
            intervals.remove(spare)
    return {(chord.root + interval) % 12 for interval in intervals}


def _hands(chord: Chord) -> dict[Voicing, float]:
    """Every close-position inversion in range, with how much worse it sounds than the ideal."""
    classes = hand_tones(chord)
    pitches = [pitch for pitch in HAND_RANGE if pitch % 12 in classes]
    size = len(classes)
    hands = (tuple(pitches[low : low + size]) for low in range(len(pitches) - size + 1))
    return {hand: strain(hand, _HAND_CENTRE) for hand in hands}


def strain(hand: Voicing, centre: int) -> float:
    gaps = [upper - lower for lower, upper in pairwise(hand)]
    # A semitone under the top note blurs the tune; one at the bottom is muddy.
    clashes = 8 * (gaps[-1:] == [1]) + 2 * (gaps[:1] == [1])
    return clashes + abs(sum(hand) / len(hand) - centre) / 2


def movement(last: Voicing, hand: Voicing) -> float:
    if not last:
        return 0.0
    leaving = sum(min(abs(old - new) for new in hand) for old in last)
    arriving = sum(min(abs(old - new) for old in last) for new in hand)
    return (leaving + arriving + abs(hand[-1] - last[-1])) / 2
