"""Writes the table of what real records measure: python -m scripts.measure_records

docs/internals/mix-problems.md names the records and gives the method. None of them is scored on.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np

from backline_audio.metering.loudness import Levels
from backline_audio.problems import norms
from backline_audio.problems.frames import FrameMeter, Frames
from backline_audio.problems.texture import texture_of
from backline_audio.problems.tone import DEGREES_OF_FREEDOM
from scripts.records import FOLDER, Record, table_mixes, table_parts, table_voices

# Commercial records count for more than the music of games.
COMMERCIAL_WEIGHT = 2
# A family's mean is drawn towards that of all music, as if it had this much more weight there.
FAMILY_PRIOR = 15
# There are no more records than dimensions, so how pieces of one record differ is added,
PIECES, PIECES_WEIGHT = 10, 1.5
# and so is a little of a smooth guess: alike over so many thirds, and between the views.
SMOOTH_SHARE, SMOOTH_THIRDS, VIEW_LIKENESS = 0.1, 8, 0.8


def frames_of(record: Record) -> Frames:
    samples, rate = record.read()
    meter = FrameMeter(rate, samples.shape[1])
    meter.add(samples)
    return meter.finish()


def tones(frames: Frames, pieces: int = 1) -> Levels:
    rows = np.array_split(np.flatnonzero(frames.playing), pieces)
    found = np.array([norms.tone_of(frames, each).ravel() for each in rows])
    return np.asarray(found - found.mean(axis=1, keepdims=True))


def tone_table(records: list[Frames], families: list[str], weights: Levels) -> dict[str, object]:
    whole = np.vstack([tones(each) for each in records])
    pieces = np.vstack([(found := tones(each, PIECES)) - found.mean(axis=0) for each in records])
    apart = np.abs(np.subtract.outer(*[np.arange(len(norms.JUDGED_HZ))] * 2))
    views = np.eye(norms.VIEWS) * (1 - VIEW_LIKENESS) + VIEW_LIKENESS
    smooth = np.kron(views, np.exp(-apart / SMOOTH_THIRDS))
    trust, members = weights, {name: np.array(families) == name for name in sorted(set(families))}
    for _ in range(3):
        overall = np.average(whole, axis=0, weights=trust)
        means = {
            name: (trust[each] @ whole[each] + FAMILY_PRIOR * overall)
            / (trust[each].sum() + FAMILY_PRIOR)
            for name, each in members.items()
        }
        left = whole - [means[name] for name in families]
        covariance = np.cov(left.T, aweights=trust) + PIECES_WEIGHT * np.cov(pieces.T)
        spread = np.sqrt(np.diag(covariance))
        covariance += SMOOTH_SHARE * (smooth * np.outer(spread, spread) - covariance)
        # An odd record is trusted less, as Student's distribution has it.
        misfits = (left @ np.linalg.inv(covariance + 1e4) * left).sum(axis=1)
        trust = weights * (DEGREES_OF_FREEDOM + misfits.mean()) / (DEGREES_OF_FREEDOM + misfits)
    return {
        "families": {
            name: family(means[name], each.sum(), weights[each].sum())
            for name, each in members.items()
        },
        "covariance": [row[: at + 1].round(2).tolist() for at, row in enumerate(covariance)],
    }


def family(mean: Levels, records: int, weight: float) -> dict[str, object]:
    views = mean.reshape(norms.VIEWS, -1).round(1).tolist()
    return {"records": int(records), "weight": float(weight), "mean_db": views}


def mix_weights(mixes: list[Frames], parts: list[Frames]) -> list[float]:
    """A logistic regression, with a ridge, in which the two kinds count alike."""
    traits = np.array([texture_of(each) for each in (*mixes, *parts)])
    is_mix = np.arange(len(traits)) < len(mixes)
    counts = np.where(is_mix, 1, len(mixes) / len(parts))
    mean, spread = traits.mean(axis=0), traits.std(axis=0)
    rows = np.column_stack([(traits - mean) / spread, np.ones(len(traits))])
    weights = np.zeros(rows.shape[1])
    for _ in range(20):
        chance = 1 / (1 + np.exp(-rows @ weights))
        curvature = (rows.T * counts * chance * (1 - chance)) @ rows + np.eye(len(weights))
        weights -= np.linalg.solve(curvature, rows.T @ (counts * (chance - is_mix)) + weights)
    slopes = weights[:-1] / spread
    return [round(float(each), 3) for each in (*slopes, weights[-1] - slopes @ mean)]


def main() -> None:
    mixes, spoken = table_mixes(), table_voices()
    weights = np.array([COMMERCIAL_WEIGHT if x.name.startswith("gtzan") else 1.0 for x in mixes])
    if not spoken or weights.max() == weights.min():
        sys.exit(f"Some recordings are missing from {FOLDER}.")
    records, voices = (list(map(frames_of, each)) for each in (mixes, spoken))
    families = [norms.family_of(each.style) for each in mixes]
    table: dict[str, Any] = {"version": 1, "thirds_hz": norms.JUDGED_HZ.round().tolist()}
    table["mix_weights"] = {
        kind: mix_weights(records, list(map(frames_of, parts)))
        for kind, parts in table_parts().items()
    }
    table |= tone_table(records, families, weights)
    speech = family(np.median(np.vstack([tones(each) for each in voices]), axis=0), len(voices), 0)
    table["families"][norms.SPEECH] = speech
    text = re.sub(r"(?<=\d),\s+(?=[-\d])", ",", json.dumps(table, indent=1))
    text = re.sub(r"\[\s+([-\d.,]+)\s+\]", r"[\1]", text)
    Path(norms.__file__).with_suffix(".json").write_text(text + "\n")


if __name__ == "__main__":
    main()
