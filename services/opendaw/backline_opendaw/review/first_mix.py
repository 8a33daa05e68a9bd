"""What raw recordings get in a first mix, besides their levels: low cuts, pans and compression."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from backline_audio.metering.loudness import HOPS_PER_SECOND
from backline_audio.metering.spectrum import THIRDS_HZ as ALL_THIRDS_HZ
from backline_audio.problems.departures import departures
from backline_audio.problems.frames import THIRDS_HZ, decibels
from backline_audio.problems.norms import SPEECH
from backline_audio.problems.problem import spoken_hz
from backline_opendaw.project.song import TrackKind
from backline_opendaw.review import fixes
from backline_opendaw.review.balance import is_front
from backline_opendaw.review.fixes import Finding, Stage
from backline_opendaw.review.mixdown import Mixdown, Part
from backline_opendaw.review.roles import words_of

LOW_CUTS_HZ = {"vocal": 80, "backing vocal": 120, "snare": 80, "cymbals": 160}
LOW_CUTS_HZ |= {"bass": 30, "kick": 30, "drums": 30}
OTHER_LOW_CUT_HZ = 80
# A low cut is set no higher than leaves all but this of the track's power.
LOW_CUT_SHARE = 0.05
# Places for those of one role, or of the band, in turn.
PANS = {
    "band": (-0.5, 0.5, 0.3, -0.3, -0.7, 0.7),
    "backing vocal": (-0.6, 0.6, -0.3, 0.3),
    "cymbals": (0.3, -0.3),
    "percussion": (-0.35, 0.35),
}
LONE_PAN = 0.2
SIDES = {"l": -0.8, "left": -0.8, "ohl": -0.8, "r": 0.8, "right": 0.8, "ohr": 0.8}
MONO_CORRELATION = 0.95
# The spread of its level from one second to the next, past which a role is compressed.
WANDER_LU = {"vocal": 6.0, "backing vocal": 6.0, "bass": 5.0, "lead": 8.0, "instrument": 9.0}
MATCH, MAX_MATCH_DB = "Towards the reference", 4.0
# Each of these is worth this much when a mix is weighed against an earlier one.
UNDONE = 1.0


def findings(mixdown: Mixdown) -> Iterator[Finding]:
    raw = [x for x in mixdown.sources if x.track.kind is TrackKind.AUDIO and not x.track.frozen]
    is_speech = mixdown.brief.family == SPEECH
    for part in raw:
        if not is_speech or is_front(mixdown, part):
            yield from _low_cut(part)
            yield from _compression(part)
    yield from () if is_speech else _pans(mixdown, raw)
    yield from _towards_reference(mixdown)


def _low_cut(part: Part) -> Iterator[Finding]:
    if any(each.values["highPass.enabled"] for each in fixes.active(part.track, fixes.EQ)):
        return
    below = np.cumsum(part.powers.sum(axis=0)) / part.powers.sum()
    body_hz = THIRDS_HZ[np.searchsorted(below, LOW_CUT_SHARE)] * 2 ** (-1 / 3)
    hz = round(min(LOW_CUTS_HZ.get(part.role, OTHER_LOW_CUT_HZ), max(body_hz, 25)))
    yield Finding(
        kind="low_cut",
        tracks=(part.name,),
        text=f"{part.name} has no low cut, and needs nothing under {spoken_hz(hz)}.",
        stage=Stage.TRACKS,
        off=UNDONE,
        fix=fixes.effect(part.track, fixes.EQ, "Low cut", {"highPass.frequency": hz}, first=True),
    )


def _compression(part: Part) -> Iterator[Finding]:
    hops = part.stem.hop_powers
    hops = hops[decibels(hops) > np.percentile(decibels(hops), 98) - 22]
    if part.role not in WANDER_LU or len(hops) < 3 * HOPS_PER_SECOND:
        return
    seconds = decibels(np.convolve(hops, np.ones(HOPS_PER_SECOND), "valid"))
    wander = float(np.ptp(np.percentile(seconds, (5, 95))))
    frames = part.stem.examination.frames
    usual_db = np.median(decibels(frames.powers[frames.playing].sum(axis=1)))
    # The compressor follows peaks, which lie some 8 dB over this, and comes before the fader.
    threshold = round(float(np.clip(usual_db - float(part.track.db), -60, 0)))
    params = {"threshold": threshold, "ratio": 3, "knee": 6, "attack": 10, "release": 120}
    is_ridden = any(lane.enabled for lane in part.track.automation)
    yield Finding(
        kind="uneven",
        tracks=(part.name,),
        text=f"The level of {part.name} wanders by {wander:.0f} LU.",
        stage=Stage.TRACKS,
        off=wander / 2,
        fix=fixes.effect(
            part.track, "Compressor", "Leveller", params | {"automakeup": False, "makeup": 4}
        ),
        due=wander > WANDER_LU[part.role]
        and not (is_ridden or fixes.active(part.track, "Compressor")),
    )


def _pans(mixdown: Mixdown, raw: list[Part]) -> Iterator[Finding]:
    groups: dict[str, list[Part]] = {}
    for part in raw:
        frames = part.stem.examination.frames
        is_mono = part.track.pan or frames.shared.sum() > MONO_CORRELATION * frames.powers.sum()
        group = "band" if part.role in ("instrument", "pad", "lead", "effects") else part.role
        if is_mono and group in PANS and not is_front(mixdown, part) and len(mixdown.sources) > 2:
            groups.setdefault(group, []).append(part)
    for group, parts in groups.items():
        for part, pan in zip(parts, cycle(PANS[group] if parts[1:] else [LONE_PAN]), strict=False):
            pan = next((SIDES[word] for word in words_of(part.name) if word in SIDES), pan)
            is_moved = any(x.enabled and x.path == "panning" for x in part.track.automation)
            if not (part.track.pan or is_moved):
                yield Finding(
                    kind="pan",
                    tracks=(part.name,),
                    text=f"{part.name} sits in the centre, which the voice, bass and drums need.",
                    stage=Stage.TRACKS,
                    off=UNDONE,
                    fix=fixes.mixer(part.track, pan=pan),
                )


def _towards_reference(mixdown: Mixdown) -> Iterator[Finding]:
    if not (reference := mixdown.brief.reference):
        return
    room = 2, len(ALL_THIRDS_HZ) - len(THIRDS_HZ) - 2
    ours, theirs = np.pad(mixdown.mix.powers.mean(axis=0), room), np.pad(reference.powers, room)
    _, regions = departures(ours, theirs, reference.rate)
    bands = [
        (
            each.hz,
            float(np.clip(-0.6 * each.db, -MAX_MATCH_DB, MAX_MATCH_DB)),
            round(max(each.hz / (each.high_hz - each.low_hz), 0.5), 1),
        )
        for each in regions
    ]
    yield Finding(
        kind="reference",
        tracks=(mixdown.mix.name,),
        text=" ".join(each.text for each in regions).replace("It has", "The mix has"),
        stage=Stage.TONE,
        off=sum(min(abs(each.db), 12) for each in regions) / 3,
        fix=fixes.bells(mixdown.mix.track, MATCH, bands),
        due=bool(regions) and not fixes.has(mixdown.mix.track, MATCH),
    )
