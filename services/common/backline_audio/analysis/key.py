"""The major or minor key whose usual mix of pitches is most like the audio's."""

from dataclasses import dataclass

import numpy as np

from backline_audio.analysis.features import CHROMA_FPS, Features, unit_rows
from backline_audio.metering.loudness import Levels

MAJOR_TONICS = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
MINOR_TONICS = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B")
# How much each semitone above the tonic is played: the triad most, then the rest of the scale.
MAJOR_PROFILE = (1, 0, 0.7, 0, 0.85, 0.7, 0, 0.9, 0, 0.7, 0.1, 0.6)
MINOR_PROFILE = (1, 0, 0.65, 0.85, 0, 0.7, 0, 0.9, 0.5, 0.15, 0.7, 0.1)
# A note's overtones land on these semitones above it too.
OVERTONES = {0: 1.0, 7: 0.12, 4: 0.04}
BASS_WEIGHT = 0.3
# Whether a pitch is played at all says more than how much.
COMPRESSION = 0.4
# The bass favours the tonic: throughout, and as the song opens.
BASS_SHARE, OPENING_SHARE = 0.4, 0.1
OPENING_S = 1.5
MIN_TONAL = 0.2
MIN_TONAL_S = 0.8
SHARPNESS = 15.0


@dataclass(frozen=True)
class KeyEstimate:
    """The key heard in a recording. `tonic` is a pitch class."""

    tonic: int
    minor: bool
    confidence: float = 0.0

    @property
    def name(self) -> str:
        if self.minor:
            return f"{MINOR_TONICS[self.tonic]} minor"
        return f"{MAJOR_TONICS[self.tonic]} major"

    @property
    def relative(self) -> "KeyEstimate":
        return KeyEstimate((self.tonic + (3 if self.minor else 9)) % 12, not self.minor)


def with_overtones(notes: Levels) -> Levels:
    """The pitch classes that are heard when these are played."""
    return np.asarray(sum(level * np.roll(notes, step) for step, level in OVERTONES.items()))


def find_key(features: Features) -> KeyEstimate | None:
    """None if the audio has too little pitch, as drums and noise do."""
    tonal = features.tonal > MIN_TONAL
    if tonal.sum() < max(MIN_TONAL_S * CHROMA_FPS, 0.05 * len(tonal)):
        return None
    # Halfway between loud passages counting most and all counting alike.
    harmony, bass = (
        rows / np.sqrt(np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
        for rows in (features.harmony[tonal], features.bass[tonal])
    )
    played = _shares(harmony) + BASS_WEIGHT * _shares(bass)
    heard = played**COMPRESSION
    profiles = np.array(
        [
            with_overtones(np.roll(profile, tonic))
            for profile in (MAJOR_PROFILE, MINOR_PROFILE)
            for tonic in range(12)
        ]
    )
    fits = unit_rows(profiles - profiles.mean(axis=1, keepdims=True)) @ unit_rows(
        heard - heard.mean()
    )
    opening = bass[: round(OPENING_S * CHROMA_FPS)]
    rooted = BASS_SHARE * _shares(bass) + OPENING_SHARE * _shares(opening)
    scores = fits + np.tile(rooted, 2)
    best = int(scores.argmax())
    chance = 1 / np.exp(SHARPNESS * (scores - scores[best])).sum()
    # A note or two fit many keys, however well the best of them scores.
    variety = min(1, np.count_nonzero(played > 0.15 * played.max()) / 6)
    return KeyEstimate(
        best % 12, best >= 12, float(chance * variety * np.clip(fits[best] / 0.85, 0, 1))
    )


def _shares(rows: Levels) -> Levels:
    return np.asarray(rows.sum(axis=0) / (rows.sum() + 1e-9))
