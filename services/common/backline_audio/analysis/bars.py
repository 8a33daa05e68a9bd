"""Groups beats into bars, and tells whether a beat divides in two or in three."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backline_audio.analysis.attacks import attack_marks, is_sung, network_cue, peaks_near
from backline_audio.analysis.features import CHROMA_FPS, Features, unit_rows
from backline_audio.metering.loudness import Levels
from backline_music.notation import Signature

# How much evidence a bar of each length needs before it is taken over four.
HANDICAPS = {2: 0.3, 3: 1.0, 4: 0.0, 5: 2.0, 6: 2.5, 7: 2.5}
# What one bar of another length costs, by the number of beats. A whole song has more chances
# than an excerpt to seem to have one.
ODD_BAR_COSTS = {72: 6.0, 144: 12.0}
SHARPNESS = 1.0
# Of its evidence, what counts for a bar of two: any bar of four has some.
TWO_SHARE = 0.72
# What each sign of a downbeat is worth, for one standard deviation of it.
NETWORK, NEW_CHORD, NEW_CHORDS, KICK, SNARE, ACCENT, LONG_NOTE = 0.5, 0.65, 1.0, 0.3, 0.15, 1.0, 0.6
# And these, for being so at all.
FIRST_SOUND, LAST_NOTE, SUNG_ON = 3.0, 2.5, 2.5
# Against the attacks on the beats.
FILLED = 0.2


@dataclass(frozen=True, eq=False)
class Bars:
    meter: Signature
    starts: NDArray[np.intp]  # indices of beats
    confidence: float


def is_compound(meter: Signature) -> bool:
    return meter.denominator >= 8 and meter.numerator > 3 and meter.numerator % 3 == 0


def beats_in(meter: Signature) -> int:
    """As a player counts them: 12/8 has four."""
    return meter.numerator // 3 if is_compound(meter) else meter.numerator


def find_bars(
    features: Features, beats: Levels, meter: Signature | None, downbeat_s: float | None
) -> Bars:
    evidence = _sung_evidence(features, beats) if is_sung(features) else _evidence(features, beats)
    evidence -= evidence.mean()
    known = None if downbeat_s is None else int(np.abs(beats - downbeat_s).argmin())
    handicaps = {beats_in(meter): 0.0} if meter else HANDICAPS
    found = {length: _bar_starts(evidence, length, known) for length in handicaps}
    scores = {
        # As many standard errors as the downbeats stand above the other beats.
        length: totals / np.sqrt(len(beats) * max(length - 1, 1)) * length - handicaps[length]
        for length, (_, totals) in found.items()
    }
    if meter is None:
        scores[2] *= _share_of_two(features, beats, found[2][0])
    length = max(scores, key=lambda each: scores[each].max())
    best, rivals = scores[length].max(), np.concatenate(list(scores.values()))
    confidence = 1 / np.exp(SHARPNESS * (rivals - best)).sum()
    if meter is None:
        in_threes = length <= 4 and _divides_in_three(features, beats)
        meter = Signature(3 * length, 8) if in_threes else Signature(length)
    return Bars(meter, found[length][0], float(confidence))


def _bar_starts(
    evidence: Levels, length: int, known: int | None
) -> tuple[NDArray[np.intp], Levels]:
    """The best downbeats, and the score for each place in its bar that the first beat may have."""
    # From the last beat back: the best score from here on, for each place of this beat.
    totals, cuts = np.zeros(length), []
    usual = np.interp(len(evidence), list(ODD_BAR_COSTS), list(ODD_BAR_COSTS.values()))
    # A downbeat that was given is not to be got round by cutting the bars beside it.
    cost = usual if known is None else np.inf
    for index in reversed(range(len(evidence))):
        cut, totals = totals[0] - cost, np.roll(totals, -1)
        cuts.append(cut > totals)
        totals = np.maximum(totals, cut)
        totals[0] += evidence[index]
        if index == known:
            totals[1:] = -np.inf
    place, starts = int(totals.argmax()), []
    for index, is_cut in enumerate(reversed(cuts)):
        starts += [index] if place == 0 else []
        place = 0 if is_cut[place] else (place + 1) % length
    return np.array(starts or [0]), totals


def _evidence(features: Features, beats: Levels) -> Levels:
    """Bars start where the harmony changes and the kick falls, and seldom with the snare."""
    kick, snare = peaks_near(features.kick, beats), peaks_near(features.snare, beats)
    evidence = NEW_CHORD * _standing_out(_harmonic_change(features, beats, 1), 0.05)
    evidence += NEW_CHORDS * _standing_out(_harmonic_change(features, beats, 2), 0.05)
    evidence *= 0.3 + 0.7 * features.tonality
    # Drums count for more where there is no harmony to go by.
    alone = 3 - 2 * features.tonality
    hits = (kick + snare).mean()
    if _has_kick(kick, snare):
        evidence += alone * KICK * _standing_out(kick, 0.1 * hits)
        evidence -= alone * SNARE * _standing_out(snare, 0.1 * hits)
    else:
        # With no drum below it, a louder beat is an accent and no backbeat.
        evidence += ACCENT * _standing_out(snare, 0.1 * hits)
    if features.beat_cues is not None:
        beat, downbeat = (peaks_near(network_cue(features, column), beats) for column in (0, 1))
        evidence += NETWORK * _standing_out(np.log((downbeat + 0.02) / (beat + 0.02)), 1)
    # Songs mostly start on a downbeat. An excerpt starts anywhere, and seldom with a full attack.
    if abs(beats[0] - features.first_sound_s) < 0.05:
        evidence[0] = max(evidence[0], 0) + FIRST_SOUND
    return evidence


def _share_of_two(features: Features, beats: Levels, strong: NDArray[np.intp]) -> float:
    """A drummer's backbeat repeats every two beats, and is written in four. A click means it."""
    kick, snare = peaks_near(features.kick, beats), peaks_near(features.snare, beats)
    has_kick = _has_kick(kick, snare)
    # A kick's click can be louder than the snare, so its lows count too.
    lows = kick[strong].mean() / kick.mean() if has_kick else 1
    if snare[strong].mean() < max(lows, 1) * snare.mean():
        return 0
    return TWO_SHARE if has_kick or features.tonality else 1


def _has_kick(kick: Levels, snare: Levels) -> bool:
    return bool(kick.mean() > 0.15 * (kick + snare).mean())


def _sung_evidence(features: Features, beats: Levels) -> Levels:
    """A tune has its long notes on downbeats, and often its first and its last."""
    assert features.line is not None
    starts, ends, _ = features.line.T
    places = np.interp([*starts, ends[-1]], beats, np.arange(len(beats)))
    lengths, nearest = np.diff(places), np.rint(places[:-1]).astype(int)
    on_beat = np.abs(starts - beats[nearest]) < 0.2 * np.diff(beats).mean()
    held = np.zeros(len(beats))
    np.maximum.at(held, nearest[on_beat], lengths[on_beat].clip(0.25, 4))
    evidence = LONG_NOTE * _standing_out(np.sqrt(held), 0.1) + SUNG_ON * (held > 0)
    evidence += NEW_CHORD * _standing_out(_harmonic_change(features, beats, 2), 0.05)
    # A pickup of less than a beat leads to a downbeat more surely still.
    evidence[0] += FIRST_SOUND * (1 if on_beat[0] else 1.5)
    evidence[nearest[-1]] += LAST_NOTE * on_beat[-1]
    return evidence


def _standing_out(values: Levels, floor: float) -> Levels:
    """In standard deviations, unless all are alike to within the floor."""
    return np.asarray((values - values.mean()) / np.hypot(values.std(), floor + 1e-12)).clip(-3, 3)


def _harmonic_change(features: Features, beats: Levels, span: int) -> Levels:
    """At each beat, how unlike the `span` beats before and after it are."""
    edges = np.ceil(beats * CHROMA_FPS).astype(int).clip(0, len(features.harmony) - 1)
    changes, each = np.zeros(len(beats)), np.arange(len(beats))
    for chroma in (features.harmony, features.bass):
        # Evened out, or a freshly struck chord would drown the one that is dying away.
        levels = np.linalg.norm(chroma, axis=1, keepdims=True)
        evened = chroma / (levels + 0.1 * levels.mean() + 1e-9)
        sums = np.pad(np.add.reduceat(evened, edges).cumsum(axis=0), ((1, 0), (0, 0)))
        before = sums[each] - sums.take(each - span, axis=0, mode="clip")
        after = sums.take(each + span, axis=0, mode="clip") - sums[each]
        changes += ((unit_rows(before) - unit_rows(after)) ** 2).sum(axis=1) / 2
    changes[0] = changes[1:].mean()
    return changes


def _divides_in_three(features: Features, beats: Levels) -> bool:
    """Swing plays only the last of the three, and is written in two."""
    marks, reach = attack_marks(features), float(np.diff(beats).mean()) / 14
    on, first, half, second = (
        peaks_near(marks, beats[:-1] + share * np.diff(beats), reach).mean()
        for share in (0, 1 / 3, 1 / 2, 2 / 3)
    )
    return bool(min(first, second) > max(FILLED * on, 2 * half))
