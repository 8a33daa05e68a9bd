"""Who masks whom: where one track is louder than another in the bands that carry the other."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from backline_audio.problems.frames import THIRDS_HZ
from backline_audio.problems.problem import spoken_hz
from backline_opendaw.review import fixes
from backline_opendaw.review.balance import is_front
from backline_opendaw.review.fixes import Finding, Stage
from backline_opendaw.review.mixdown import Mixdown, Part

# Roughly the ear's sensitivity, as a gain of power.
SENSITIVITY = 1 / (1 + (120 / THIRDS_HZ) ** 2) / (1 + (THIRDS_HZ / 9000) ** 2)
# Thirds that are this weak in a track do not carry it.
CARRIES = 0.03
LISTED_SHARE, FRONT_SHARE = 0.4, 0.45
MAX_LISTED = 8
REGION_THIRDS = 4
ROOM, ROOM_DB = "Room for", -4.0


@dataclass(frozen=True)
class Masking:
    masker: Part
    masked: Part
    low_hz: float
    high_hz: float
    share: float  # of the masked track's sound, in which the masker is the louder


def maskings(mixdown: Mixdown) -> list[Masking]:
    """Every ordered pair. What must be heard comes first, then the worst."""
    weights = {}
    for part in mixdown.sources:
        heard = part.powers * SENSITIVITY * part.stem.examination.frames.playing[:, np.newaxis]
        weights[part] = np.sqrt(heard * (heard > CARRIES * heard.max(axis=1, keepdims=True)))
    found = []
    for masker, masked in permutations(mixdown.sources, 2):
        covered = (weights[masked] * (masker.powers > masked.powers)).sum(axis=0)
        first = int(np.convolve(covered, np.ones(REGION_THIRDS), "valid").argmax())
        low, high = THIRDS_HZ[[first, first + REGION_THIRDS - 1]] * 2 ** (np.array([-1, 1]) / 6)
        found.append(Masking(masker, masked, low, high, covered.sum() / weights[masked].sum()))
    fronts = {part for part in mixdown.sources if is_front(mixdown, part)}
    return sorted(found, key=lambda each: (each.masked not in fronts, -each.share))


def listed(found: list[Masking]) -> list[Masking]:
    return [each for each in found if each.share >= LISTED_SHARE][:MAX_LISTED]


def findings(mixdown: Mixdown, found: list[Masking]) -> Iterator[Finding]:
    """A masker gives way once. Any more is a matter of level, or of the arrangement."""
    fronts = {part for part in mixdown.sources if is_front(mixdown, part)}
    dipped = set()
    for each in found:
        masker, masked = each.masker, each.masked
        if masked not in fronts or masker in fronts:
            continue
        is_due = each.share >= FRONT_SHARE and not fixes.has(masker.track, ROOM)
        dip = np.sqrt(each.low_hz * each.high_hz), ROOM_DB, 1
        yield Finding(
            kind="masking",
            subject=f"{masker.name} over {masked.name}",
            tracks=(masker.name, masked.name),
            text=f"{masker.name} covers {each.share:.0%} of {masked.name}, most from "
            f"{spoken_hz(each.low_hz)} to {spoken_hz(each.high_hz)}.",
            stage=Stage.TONE,
            off=10 * each.share,
            fix=fixes.bells(masker.track, f"{ROOM} the front", [dip]),
            due=is_due and masker not in dipped,
        )
        dipped |= {masker} if is_due else set()
