"""The mix's problems, traced to the tracks that cause them, and its headroom."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from backline_audio.problems.frames import THIRDS_HZ, decibels
from backline_audio.problems.norms import SPEECH
from backline_audio.problems.problem import TONAL, Problem
from backline_opendaw.project.song import TrackKind
from backline_opendaw.review import fixes
from backline_opendaw.review.fixes import Finding, Op, Stage
from backline_opendaw.review.mixdown import Mixdown, Part

# A track with this share of a band is a cause of what is wrong there.
CAUSE_SHARE, MAX_CAUSES = 0.25, 3
# A cut stops short of the whole excess, which is an estimate.
CUT_SHARE, MAX_CUT_DB, MAX_BOOST_DB = 0.8, 14.0, 6.0
# Hum or noise further under the mix than this is not heard in it.
AUDIBLE_LU = 45.0
GATE_OVER_FLOOR_DB, GATEABLE_SNR_DB = 16.0, 24.0
LIMITER_EASING_DB = 6.0
HIGHEST_DBTP, AIM_DBTP = -0.1, -2.0
REMEDIES = {
    "clipping": "Only a cleaner recording, or less drive, mends that.",
    "noise": "For speech, use audio_clean on its file.",
    "dropout": "Unless that is meant, look for a gap between its regions or in its file.",
}


def findings(mixdown: Mixdown) -> Iterator[Finding]:
    """One that no operation mends has no fix."""
    own = [finding for part in mixdown.sources for finding in _of_track(mixdown, part)]
    yield from own
    is_over = (mixdown.mix.peak_dbtp or 0) > 0
    # Against the norm for speech, music under a voice is noise and boom.
    has_bed = mixdown.brief.family == SPEECH and any(x.role != "vocal" for x in mixdown.sources)
    for problem in mixdown.mix.stem.examination.problems:
        if has_bed and problem.kind in (*TONAL, "noise"):
            continue
        if problem.kind in TONAL:
            yield _tonal(mixdown, problem)
        elif all(each.kind != problem.kind for each in own) and not (
            is_over and "full scale" in problem.text
        ):
            yield _of_mix(mixdown, problem)
    yield _headroom(mixdown)


def _of_track(mixdown: Mixdown, part: Part) -> Iterator[Finding]:
    """A synthesizer's flat tops, hard stops and noise are meant, so it is asked only of phase."""
    found, track, seen = part.stem.examination, part.track, set()
    for problem in found.problems:
        is_faint = problem.amount + (mixdown.against_mix(part) or 0) < -AUDIBLE_LU
        if (
            problem.kind in seen
            or (track.kind is not TrackKind.AUDIO and problem.kind != "phase")
            or (problem.kind in ("hum", "noise") and is_faint)
            or (problem.kind == "clipping" and "full scale" in problem.text)
        ):
            continue
        seen.add(problem.kind)
        fix: tuple[Op, ...] = ()
        if problem.kind == "hum" and found.hum and not fixes.has(track, "Less hum"):
            fix = fixes.bells(track, "Less hum", [(hz, -24, 10) for hz in found.hum.lines_hz])
        elif problem.kind == "phase":
            fix = _in_phase(part)
        elif problem.kind == "noise" and found.noise.snr_db > GATEABLE_SNR_DB:
            threshold = round(found.noise.floor_dbfs - float(track.db) + GATE_OVER_FLOOR_DB)
            params = {"threshold": min(max(threshold, -80), 0), "floor": -15, "release": 150}
            if part.role.endswith("vocal") and not fixes.active(track, "Gate"):
                fix = fixes.effect(track, "Gate", "Less noise", params)
        yield _finding(problem, [part], fix, Stage.TRACKS, part.name)


def _of_mix(mixdown: Mixdown, problem: Problem) -> Finding:
    causes = [mixdown.mix]
    fix: tuple[Op, ...] = ()
    if problem.kind in ("clipping", "squashed"):
        buses = [mixdown.mix, *(x for x in mixdown.parts if x.track.kind is TrackKind.BUS)]
        driven = [
            (float(device.values["threshold"]), bus, device)
            for bus in buses
            for device in fixes.active(bus.track, "Maximizer")
        ]
        if driven and (hardest := min(driven, key=lambda each: each[0]))[0] < 0:
            threshold, bus, device = hardest
            eased = {"threshold": round(min(threshold + LIMITER_EASING_DB, 0), 1)}
            causes, fix = [bus], fixes.setting(bus.track, device, eased)
    elif problem.kind == "phase":
        opposed = (x for x in mixdown.parts if _has(x, "phase") and x.track.kind is TrackKind.BUS)
        causes = [next(opposed, mixdown.mix)]
        fix = _in_phase(causes[0])
    elif problem.kind != "dropout":
        causes = _causes(mixdown, mixdown.mix, problem)
    return _finding(problem, causes, fix, Stage.TONE)


def _tonal(mixdown: Mixdown, problem: Problem) -> Finding:
    causes = _causes(mixdown, mixdown.mix, problem)
    hz, name = problem.hz or 0, f"Less {problem.kind}"
    if problem.amount > 0:
        band = (
            hz,
            -min(CUT_SHARE * problem.amount, MAX_CUT_DB),
            8 if problem.kind == "resonance" else 1,
        )
        fix = tuple(op for part in causes for op in fixes.bells(part.track, name, [band]))
        return _finding(problem, causes, fix, Stage.TONE)
    cut, shelf = ("highPass", "lowShelf") if problem.kind == "thin" else ("lowPass", "highShelf")
    # A filter that reaches into what is missing is the cause, except on a part that has none there.
    filters = [
        (part, device)
        for part in (mixdown.mix, *mixdown.parts)
        if problem.kind == "dull" or part.role in ("master", "bus", "bass", "drums", "kick")
        for device in fixes.active(part.track, fixes.EQ)
        if device.values[f"{cut}.enabled"]
        and (corner := float(device.values[f"{cut}.frequency"]))
        and (corner > hz / 2 if problem.kind == "thin" else corner < 2 * hz)
        and (problem.kind == "thin" or part.role != "bass")
    ]
    if filters:
        opened = {f"{cut}.frequency": 30 if problem.kind == "thin" else 18_000}
        fix = tuple(chain(*(fixes.setting(part.track, eq, opened) for part, eq in filters)))
        return _finding(problem, [part for part, _ in filters], fix, Stage.TONE)
    lift = {"highPass.enabled": False, f"{shelf}.frequency": round(hz)}
    lift[f"{shelf}.gain"] = round(min(-problem.amount / 2, MAX_BOOST_DB))
    boosted = [part.track for part in causes if not fixes.has(part.track, name)]
    fix = tuple(op for track in boosted for op in fixes.effect(track, fixes.EQ, name, lift))
    return _finding(problem, causes, fix, Stage.TONE)


def _causes(mixdown: Mixdown, bus: Part, problem: Problem) -> list[Part]:
    """The bus itself if its effects made the problem, or else those that feed it most there."""
    inputs = [(mixdown.part(track), gain) for track, gain in mixdown.inputs(bus.track)]
    frames = bus.stem.examination.frames
    times = np.arange(len(frames.powers)) * frames.step_s
    rows = frames.playing & (times >= problem.start_s) & (times <= problem.end_s)
    band = (problem.low_hz / 1.13 < THIRDS_HZ) & (problem.high_hz * 1.13 > THIRDS_HZ)
    if not inputs or not rows.any():
        return [bus]
    fed = np.array([x.stem.examination.frames.powers[rows] * gain for x, gain in inputs])
    across = decibels(frames.powers[rows].sum(axis=0)) - decibels(fed.sum(axis=(0, 1)))
    made = across[band] - np.median(across)
    scale = 0.1 if problem.kind == "resonance" else 0.4
    if problem.kind in TONAL and bus.track.effects and (made / problem.amount).max() > scale:
        return [bus]
    there = fed[..., band].sum(axis=2)
    shares = (there / (there.sum(axis=0) + 1e-30)).mean(axis=1)
    causes: list[Part] = []
    for at in np.argsort(-shares)[:MAX_CAUSES]:
        if shares[at] >= min(CAUSE_SHARE, 0.7 * shares.max()):
            part = inputs[at][0]
            causes += _causes(mixdown, part, problem) if part.role == "bus" else [part]
    return list(dict.fromkeys(causes))


def _headroom(mixdown: Mixdown) -> Finding:
    """The engine mixes in floating point, so only a file can clip: the mix, or a track's stem."""
    over = [part for part in mixdown.parts if (part.peak_dbtp or 0) > 0]
    peak = max((x.peak_dbtp for x in (*over, mixdown.mix) if x.peak_dbtp is not None), default=-99)
    names = tuple(part.name for part in over) or (mixdown.mix.name,)
    lowered = mixdown.sources if over else [mixdown.mix]
    outcome = "which clips" if peak > 0 else "which leaves no headroom"
    return Finding(
        kind="clipping" if peak > 0 else "headroom",
        subject="peak",
        tracks=names,
        text=f"The true peak reaches {peak:+.1f} dBTP on {', '.join(names)}"
        f"{' or the mix' * bool(over)}, {outcome} in a 16- or 24-bit file.",
        stage=Stage.HEADROOM,
        off=max(peak - AIM_DBTP, 0),
        fix=tuple(
            op for part in lowered for op in fixes.fader(part.track, AIM_DBTP - peak, "Headroom")
        ),
        due=peak > HIGHEST_DBTP,
    )


def _in_phase(part: Part) -> tuple[Op, ...]:
    """Inverting one side mends opposite channels, and narrowing mends a widener's excess."""
    if fixes.has(part.track, "In phase"):
        return ()
    frames = part.stem.examination.frames
    is_inverted = frames.shared.sum() < -0.5 * frames.powers.sum()
    params = {"invertR": True} if is_inverted else {"stereo": -0.6}
    return fixes.effect(part.track, fixes.TRIM, "In phase", params)


def _has(part: Part, kind: str) -> bool:
    return any(each.kind == kind for each in part.stem.examination.problems)


def _finding(
    problem: Problem, causes: list[Part], fix: tuple[Op, ...], stage: Stage, track: str = ""
) -> Finding:
    names = tuple(dict.fromkeys(part.name for part in causes))
    what = problem.text.partition(". ")[0].removesuffix(".")
    text = f"{track}: {what}." if track else f"The mix: {what}. It comes from {', '.join(names)}."
    return Finding(
        kind=problem.kind,
        subject=f"{problem.kind} {track}",
        tracks=names,
        text=text if fix else f"{text} {REMEDIES.get(problem.kind, '')}".strip(),
        stage=stage,
        off=10 * problem.severity,
        fix=fix,
    )
