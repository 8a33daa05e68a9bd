"""How loud each track should be against the mix, and which are far from that."""

from collections.abc import Iterator

import numpy as np

from backline_audio.metering.loudness import Levels
from backline_audio.problems.frames import THIRDS_HZ, decibels
from backline_audio.problems.norms import SPEECH
from backline_opendaw.project.song import TrackKind
from backline_opendaw.review import fixes
from backline_opendaw.review.fixes import Finding, Op, Stage
from backline_opendaw.review.mixdown import Mixdown, Part, Section

# Conventions of pop and rock: each group's loudness against the mix, in LU.
GROUPS_LU = {"front": -3.5, "backing": -11.0, "drums": -7.5, "bass": -8.0, "band": -6.5}
# Each role's group, and its level beside the others in it. Those that play at once share it.
ROLES = {
    "vocal": ("front", 0),
    "lead": ("front", -3),
    "backing vocal": ("backing", 0),
    "drums": ("drums", 0),
    "kick": ("drums", -2),
    "snare": ("drums", -4),
    "cymbals": ("drums", -7),
    "percussion": ("drums", -8),
    "bass": ("bass", 0),
    "instrument": ("band", 0),
    "pad": ("band", -3),
    "effects": ("band", -9),
}
FAMILY_SHIFTS_LU: dict[str, dict[str, float]] = {
    "electronic": {"drums": 2, "bass": 1.5},
    "acoustic": {"drums": -3, "bass": -1, "band": 1},
}
BED_UNDER_SPEECH_LU = 16.0
# How far a track may be under and over its place, beside the others, before it is remarked on.
FRONT_LIMITS, RHYTHM_LIMITS, OTHER_LIMITS = (5.0, 8.0), (9.0, 8.0), (16.0, 8.0)
RAW_LIMITS, PROGRAMMED_LIMITS, SPEECH_LIMITS = (1.0, 1.0), (5.0, 5.0), (2.0, 2.0)
# In a section, the front is buried below this. Further under itself than BLEED_LU, it is resting.
BURIED_LU, BLEED_LU, RIDDEN_LU = -11.0, 18.0, -6.0
RIDE_S = 0.1
# How far a reference's spectrum and the conventions are each trusted, in dB.
REFERENCE_DB, CONVENTION_DB = 6.0, 2.5


def is_front(mixdown: Mixdown, part: Part) -> bool:
    """What must be heard: the focus, the voices, or with neither of those the melody."""
    if mixdown.is_focus(part) or part.role == "vocal":
        return True
    others = any(mixdown.is_focus(each) or each.role == "vocal" for each in mixdown.sources)
    return part.role == "lead" and not others


def findings(mixdown: Mixdown) -> Iterator[Finding]:
    parts = mixdown.sources
    levels = np.array([mixdown.against_mix(part) or 0.0 for part in parts])
    if len(parts) < 2:
        return
    is_speech = mixdown.brief.family == SPEECH
    excess = _speech_excess(mixdown, levels) if is_speech else levels - _targets(mixdown, levels)
    # Turning all of them by the same changes nothing, so only what departs from most counts.
    excess -= 0 if is_speech else np.median(excess)
    for part, level, over in zip(parts, levels, excess, strict=True):
        under_limit, over_limit = _limits(mixdown, part)
        is_due = not -under_limit <= over <= over_limit
        way = "loud" if over > 0 else "buried" if is_front(mixdown, part) else "quiet"
        yield Finding(
            kind=way,
            subject=f"level {part.name}",
            tracks=(part.name,),
            text=f"{part.name} is at {level:+.1f} LU against the mix: for its role ({part.role}), "
            f"{abs(over):.0f} dB too {'loud' if over > 0 else 'quiet'} beside the others.",
            stage=Stage.BALANCE,
            off=abs(over),
            fix=fixes.fader(part.track, -over),
            due=is_due,
        )
        if is_front(mixdown, part) and not is_speech:
            ridden = (_ride(mixdown, part, each, -over * is_due) for each in mixdown.sections)
            yield from filter(None, ridden)


def _limits(mixdown: Mixdown, part: Part) -> tuple[float, float]:
    if mixdown.brief.family == SPEECH:
        return SPEECH_LIMITS
    if mixdown.brief.first_mix and part.track.kind is TrackKind.AUDIO:
        return RAW_LIMITS
    if is_front(mixdown, part):
        return FRONT_LIMITS
    if mixdown.brief.first_mix:
        return PROGRAMMED_LIMITS
    return RHYTHM_LIMITS if part.role in ("drums", "kick", "bass") else OTHER_LIMITS


def _targets(mixdown: Mixdown, levels: Levels) -> Levels:
    parts = mixdown.sources
    places = [
        ("front", 0) if mixdown.is_focus(part)
        else ("band", 1) if part.role == "lead" and not is_front(mixdown, part)
        else ROLES[part.role]
        for part in parts
    ]  # fmt: skip
    groups, offsets = (np.array(each) for each in zip(*places, strict=True))
    playing = np.array([part.playing for part in parts])
    claims = 10 ** (offsets[:, np.newaxis] / 10) * playing
    shifts, targets = FAMILY_SHIFTS_LU.get(mixdown.brief.family, {}), []
    for group, offset, plays in zip(groups, offsets, playing, strict=True):
        # A role alone in its group does not grow to fill it.
        company = max(1, claims[groups == group].sum(axis=0)[plays].mean())
        targets.append(GROUPS_LU[group] + shifts.get(group, 0) + offset - decibels(company))
    return _drawn_to_reference(mixdown, levels, np.array(targets))


def _drawn_to_reference(mixdown: Mixdown, levels: Levels, targets: Levels) -> Levels:
    """Moves the targets so that the tracks add up to more nearly the reference's spectrum."""
    from scipy.optimize import least_squares

    if not (reference := mixdown.brief.reference):
        return targets
    used = (THIRDS_HZ > 45) & (min(10_500, 0.42 * reference.rate) > THIRDS_HZ)
    spectra = np.array([part.powers.mean(axis=0)[used] for part in mixdown.sources])
    spectra *= 10 ** ((targets - levels)[:, np.newaxis] / 10)

    def misses(moves: Levels) -> Levels:
        tone = decibels(10 ** (moves / 10) @ spectra) - decibels(reference.powers[used])
        return np.concatenate([(tone - tone.mean()) / REFERENCE_DB, moves / CONVENTION_DB])

    return np.asarray(targets + least_squares(misses, 0 * targets, loss="soft_l1").x)


def _speech_excess(mixdown: Mixdown, levels: Levels) -> Levels:
    """Voices are to be alike, and all else well under them while they speak."""
    voices = np.array([is_front(mixdown, part) for part in mixdown.sources])
    if not voices.any():
        return np.zeros_like(levels)
    excess = levels - levels[voices].max()
    speaking = np.any([x.playing for x in mixdown.sources if is_front(mixdown, x)], axis=0)
    heard = [float(decibels(x.stem.hop_powers[speaking].mean() * x.gain)) for x in mixdown.sources]
    beds = np.array(heard) - np.array(heard)[voices].max() + BED_UNDER_SPEECH_LU
    return np.asarray(np.where(voices, excess, beds.clip(0)))


def _ride(mixdown: Mixdown, part: Part, section: Section, coming_db: float) -> Finding | None:
    """`coming_db` is what the whole track is about to be moved by."""
    level, own, usual = (
        mixdown.against_mix(part, section.hops),
        part.lufs(section.hops),
        part.lufs(),
    )
    if level is None or own is None or usual is None:
        return None
    may_bleed = part.track.kind is TrackKind.AUDIO and not mixdown.is_focus(part)
    if not part.plays_in(section.hops) or usual - own > BLEED_LU * (1 if may_bleed else 2):
        return None
    lift = round(min(RIDDEN_LU - level - coming_db, fixes.MAX_TRIM_DB), 1)
    name = fixes.free_name(part.track, f"Ride {mixdown.sections.index(section) + 1}")
    fix = fixes.effect(part.track, fixes.TRIM, name, {"volume": 0})
    start, end = map(mixdown.song.tempo.seconds_at, (section.span.start, section.span.end))
    points = {max(start - RIDE_S, 0): 0, start: lift}
    # A point past the last region would make the song longer.
    if section.span.end < mixdown.song.end:
        points |= {end - RIDE_S: lift, end: 0}
    lane = {
        "address": f"{part.name}/{name}.volume",
        "points": [{"at": f"{at:.2f}s", "value": db} for at, db in points.items()],
    }
    return Finding(
        kind="buried",
        tracks=(part.name,),
        section=section.name,
        text=f"{part.name} is at {level:+.1f} LU against the mix in {section.name}: hard to hear.",
        stage=Stage.BALANCE,
        off=max(RIDDEN_LU - level, 0),
        fix=fix and (*fix, Op(part.track.id, "daw_automate", {"lanes": [lane]})),
        due=level + coming_db < BURIED_LU,
    )
