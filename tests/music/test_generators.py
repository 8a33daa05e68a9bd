"""What holds for every style and seed."""

from itertools import combinations, pairwise
from random import Random
from statistics import fmean

import pytest

from backline_music.generators.arranging import ArrangementSpec, arrange
from backline_music.generators.forms import FORMS, fitted, parse_form
from backline_music.generators.kinds import GENERATORS
from backline_music.generators.steps import rows
from backline_music.generators.variation import varied
from backline_music.harmony import chord_scale, tones
from backline_music.notation import (
    QUARTER,
    SCALES,
    WHOLE,
    Key,
    MeterChange,
    MeterMap,
    Span,
    parse_key,
    parse_signature,
)
from backline_music.options import Settings
from backline_music.styles import ROLES, find_style, styles
from backline_music.theory.chord_finding import find_chords
from backline_music.theory.describing import find_form, find_motifs, rhythm_of
from backline_music.theory.key_finding import find_key
from backline_opendaw.editing.mixer.sounds import named_sound

EVERYONE = " ".join(ROLES)
BAND = "drums bass chords"
EXACT = {"swing": 50, "humanize": 0}
RANGES = {
    "bass": (28, 60),
    "chords": (38, 88),
    "pad": (48, 90),
    "arp": (48, 96),
    "melody": (60, 91),
}
every_style = pytest.mark.parametrize("style", styles())


def arranged(style, seed=0, kind="band", key="", bars=8, meter="", chords="", kicks=(), **options):
    style = styles()[style]
    meter = MeterMap([MeterChange(1, parse_signature(meter or style.meter))])
    key = parse_key(key or style.keys[seed % len(style.keys)])
    settings = Settings(kind, GENERATORS[kind].options, options)
    return arrange(
        ArrangementSpec(kind, style, key, 0, bars, settings, seed, meter, chords, None, kicks)
    )


def played(style, seed=0, **arguments):
    (section,) = arranged(style, seed, **arguments)
    return {role: part.notes for role, part in section.parts.items()}, section.passage


@every_style
def test_a_style_is_well_formed(style):
    style = styles()[style]
    assert all(find_style(name.upper()) is style for name in (style.name, *style.aliases))
    assert all(named_sound(player.sound) for player in style.players.values())
    assert style.form in FORMS
    grids = [style.lift, style.players["drums"].quiet, *(each.drums for each in style.grooves)]
    patterns = [pattern for grid in grids for _, pattern in rows(grid)]
    patterns += [groove.bass for groove in style.grooves]
    patterns += [pattern for player in style.players.values() for pattern in player.patterns]
    in_a_bar = parse_signature(style.meter).bar_length // 240
    assert [bar for each in patterns for bar in each.split("|") if in_a_bar % len(bar)] == []
    assert all(len({len(row) for _, row in rows(fill)}) == 1 for fill in style.fills)


@every_style
def test_parts_are_on_the_grid_in_range_and_in_the_harmony(style):
    for seed in range(4):
        key = str(Key(seed * 5 % 12, SCALES[("major", "minor")[seed % 2]]))
        section = ("verse", "chorus", "bridge", "solo")[seed % 4]
        parts, passage = played(style, seed, key=key, roles=EVERYONE, section=section, **EXACT)
        for role, notes in parts.items():
            assert notes
            assert all(0 <= note.start < note.end <= passage.span.end for note in notes)
            assert all(note.start % (40 if role == "drums" else 240) == 0 for note in notes)
            for note in notes if role != "drums" else ():
                assert RANGES[role][0] <= note.pitch <= RANGES[role][1], role
                # A note can be pushed up to an eighth ahead of its chord.
                slots = filter(None, map(passage.harmony.slot_at, (note.start, note.start + 480)))
                scales = [chord_scale(slot.chord, passage.harmony.key) for slot in slots]
                assert any(note.pitch % 12 in scale for scale in scales), (role, seed, note)
        for line in (parts["bass"], parts["melody"]):
            assert all(one.end <= other.start for one, other in pairwise(line))


@pytest.mark.parametrize("scale", SCALES)
def test_every_scale_gives_a_song_in_its_key(scale):
    key = parse_key(f"D {scale}")
    for section in arranged("pop", 1, "song", str(key), 16):
        pitched = [n for role, part in section.parts.items() if role != "drums" for n in part.notes]
        assert {note.pitch % 12 for note in pitched} <= key.classes | key.seven_note.classes


@every_style
def test_a_seed_fixes_the_notes_and_seeds_differ(style):
    takes = [played(style, seed, key="C", roles=EVERYONE)[0] for seed in (1, 1, 2, 3)]
    assert takes[0] == takes[1]
    assert takes[0] != takes[2] != takes[3]


def test_no_two_styles_are_one_pattern_renamed():
    def fingerprint(style):
        parts, _ = played(style, key="Am", chords="Am", bars=2, fills=False, roles=BAND)
        return {
            (role, n.pitch * (role != "chords"), round(n.start / 80), round(n.length / 240))
            for role in parts
            for n in parts[role]
        }

    prints = {style: fingerprint(style) for style in styles()}
    assert len(prints) >= 12
    for one, other in combinations(prints, 2):
        assert len(prints[one] & prints[other]) / len(prints[one] | prints[other]) < 0.6, (
            one,
            other,
        )


@every_style
def test_the_bass_plays_with_the_kick_or_keeps_out_of_its_way(style):
    for seed in range(3):
        parts, _ = played(style, seed, roles=BAND)
        kicks = {note.start for note in parts["drums"] if note.pitch == 36}
        together = len(kicks & {note.start for note in parts["bass"]}) / len(kicks)
        if style in ("techno", "trance", "house"):
            assert together <= 0.5
        else:
            assert together >= 0.5


def test_the_bass_follows_a_kick_that_the_style_does_not_have():
    kicks = [bar * WHOLE + at for bar in range(4) for at in (0, 1210, 2170, 3120)]
    starts = [note.start for note in played("rock", kind="bass", kicks=kicks)[0]["bass"]]
    assert starts[:16] == kicks
    assert max(starts) > 7 * WHOLE


@every_style
def test_fills_end_the_phrases_and_swing_is_as_stated(style):
    bar = parse_signature(styles()[style].meter).bar_length
    parts, passage = played(style, kind="drums", **EXACT)
    plain = played(style, kind="drums", fills=False, **EXACT)[0]["drums"]
    assert {note.start // bar for note in set(plain) ^ set(parts["drums"])} - {3} == {7}
    drums = played(style, fills=False, humanize=0, roles=BAND)[0]["drums"]
    swing = rhythm_of(drums, passage.meter).swing
    assert swing == pytest.approx(styles()[style].swing, abs=0.5)


@every_style
def test_a_melody_has_a_motif_moves_mostly_by_step_and_comes_to_rest(style):
    leaps = []
    for seed in range(4):
        parts, passage = played(
            style, seed, kind="melody", key="C", chords="I IV V V I IV V I", **EXACT
        )
        tune = parts["melody"]
        assert find_motifs(tune)
        assert tune[-1].pitch % 12 == 0
        assert tune[-1].length >= QUARTER
        assert 0 < abs(tune[-1].pitch - tune[-2].pitch) <= 5
        fourth_bar = [note for note in tune if passage.meter.bar_at(note.start) == 4]
        assert fourth_bar[-1].pitch % 12 == 7
        leaps += [abs(one.pitch - other.pitch) for one, other in pairwise(tune)]
    assert 1.2 < fmean(leaps) < 4


def test_chords_are_voice_led():
    parts, passage = played("pop", kind="chords", chords="C G Am F Dm G7 E7 Am", rhythm="x___")
    hands = [
        [n.pitch for n in parts["chords"] if abs(n.start - s.start) < 60]
        for s in passage.harmony.slots
    ]
    for hand, slot in zip(hands, passage.harmony.slots, strict=True):
        assert {pitch % 12 for pitch in hand} == tones(slot.chord)
    assert all(min(abs(a - b) for a in old) <= 3 for old, new in pairwise(hands) for b in new)


def test_theory_recovers_the_key_and_chords_of_generated_bands():
    keys, roots = [], []
    for style in styles():
        parts, passage = played(style, 5, bars=None)
        notes = [note for role in parts if role != "drums" for note in parts[role]]
        written = passage.harmony
        keys.append(find_key(notes).classes == written.key.classes)
        found = find_chords(notes, passage.span, passage.meter, written.key)
        roots += [found.slot_at(s.start).chord.root == s.chord.root for s in written.slots]
    assert fmean(keys) >= 0.9
    assert fmean(roots) >= 0.95


@every_style
def test_a_song_has_sections_that_differ_and_ends_at_home(style):
    song = arranged(style, 2, "song", bars=None)
    assert all(a.passage.span.end == b.passage.span.start for a, b in pairwise(song))

    def material(section):
        start = section.passage.span.start
        return frozenset(
            (role, round((n.start - start) / 240), n.pitch)
            for role, part in section.parts.items()
            for n in part.notes
            if n.start - start < 2 * WHOLE
        )

    by_name = {section.passage.section.name: material(section) for section in song}
    by_name.pop("outro", None)  # It echoes the intro.
    assert len(by_name) >= 4
    assert all(len(a & b) / len(a | b) < 0.8 for a, b in combinations(by_name.values(), 2))
    last = song[-1]
    assert last.parts["bass"].notes[0].pitch % 12 == last.passage.harmony.key.tonic


def test_every_chorus_has_the_same_tune_and_form_finding_sees_it():
    song = arranged("pop", 4, "song", bars=None, form="verse, chorus, verse, bridge, chorus")
    parts = [[n for s in song if role in s.parts for n in s.parts[role].notes] for role in ROLES]
    assert [name for name, _ in find_form(parts, Span(0, 40 * WHOLE), MeterMap(), 8)] == list(
        "ABACB"
    )
    assert [n.pitch for n in song[1].parts["melody"].notes] == [
        n.pitch for n in song[4].parts["melody"].notes
    ]


@pytest.mark.parametrize("form", FORMS)
def test_a_form_fits_any_number_of_bars(form):
    for bars in range(1, 200):
        sections = fitted(parse_form(form), bars)
        assert sum(each.bars for each in sections) == bars
        assert min(each.bars for each in sections) >= 1


@pytest.mark.parametrize("meter", ["3/4", "7/8", "5/4", "12/8", "1/32", "3/2"])
def test_any_meter_and_chart_give_notes_inside_their_bars(meter):
    random = Random(meter)
    for style in random.sample(sorted(styles()), 4):
        chords = random.choice(["N.C. | C7alt | F#5/G", "Bdim7 | Caug | Dsus2 | E13", ""])
        for section in arranged(style, 3, "song", bars=13, meter=meter, chords=chords):
            span = section.passage.span
            for part in section.parts.values():
                assert all(span.start <= n.start < n.end <= span.end for n in part.notes)


def test_euclid_spreads_its_hits():
    parts, _ = played("techno", kind="euclid", bars=1, hits=3, steps=8, step="1/8")
    assert [note.start // 480 for note in parts["drums"]] == [0, 3, 6]


def test_a_variation_stays_in_key_and_keeps_the_strong_beats():
    for seed in range(10):
        tune = played("pop", seed, kind="melody", key="G", **EXACT)[0]["melody"]
        other = varied(tune, parse_key("G"), MeterMap(), 0.6, Random(seed))
        assert set(other) != set(tune)
        assert {n.pitch % 12 for n in other} <= parse_key("G").classes
        assert {n for n in tune if n.start % (2 * QUARTER) == 0} | {tune[-1]} <= set(other)
        assert all(note.start % 240 == 0 for note in other)
