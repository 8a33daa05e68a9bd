"""The string quartet's voices, checked in the notes that are played, and styles by meaning."""

from itertools import combinations, pairwise
from statistics import fmean

import pytest

from backline_music.harmony import tones
from backline_music.styles import find_style
from backline_service.errors import NotFound
from tests.music.test_generators import EXACT, arranged

VOICES = {"bass": (36, 60), "pad": (48, 72), "chords": (55, 79), "melody": (65, 92)}


def columns(song):
    """Each moment at which a voice moves and all four sound, from the bottom up."""
    lines = [[note for section in song for note in section.parts[role].notes] for role in VOICES]
    for at in sorted({note.start for line in lines for note in line}):
        column = [note.pitch for line in lines for note in line if note.start <= at < note.end]
        if len(column) == 4:
            yield at, column


def parallels(moments):
    return [
        (at, old, new)
        for (_, old), (at, new) in pairwise(moments)
        for a, b in combinations(range(4), 2)
        if old[a] != new[a] and old[b] != new[b]
        if (old[b] - old[a]) % 12 == (new[b] - new[a]) % 12 in (0, 7)
    ]


def test_the_check_sees_parallel_fifths():
    assert parallels([(0, [48, 55, 64, 72]), (960, [50, 57, 65, 69])])


@pytest.mark.parametrize("seed", (1, 2, 5))
def test_four_voices_lead_properly_through_a_whole_piece(seed):
    song = arranged("string quartet", seed, "song", bars=None, **EXACT)
    moments = dict(columns(song))

    assert all(set(section.parts) == set(VOICES) for section in song)
    assert parallels(moments.items()) == []
    for column in moments.values():
        assert column == sorted(column)
        assert all(a <= x <= b for x, (a, b) in zip(column, VOICES.values(), strict=True))
    slots = [slot for section in song for slot in section.passage.harmony.slots]
    changes = [(slot.chord, moments[slot.start]) for slot in slots if slot.start in moments]
    for chord, column in changes:
        assert {chord.root, (chord.root + chord.intervals[1]) % 12} <= {x % 12 for x in column}
        assert {x % 12 for x in column[:3]} <= tones(chord)
    inner = [abs(a[x] - b[x]) for (_, a), (_, b) in pairwise(changes) for x in (1, 2)]
    assert fmean(inner) < 2.5


@pytest.mark.parametrize(
    ("wanted", "offered"),
    [
        ("melodic house", "house"),
        ("Baroque trio", "string quartet"),
        ("jazz-rock", "rock"),
        ("ska", "reggae"),
        ("tecno", "techno"),
        ("movie music", "cinematic"),
    ],
)
def test_an_unknown_style_offers_the_nearest_in_meaning(wanted, offered):
    with pytest.raises(NotFound) as refusal:
        find_style(wanted)
    assert next(iter(refusal.value.nearest)) == offered
