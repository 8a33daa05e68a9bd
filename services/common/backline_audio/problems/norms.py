"""What real records measure, from the table that scripts/measure_records.py writes."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backline_audio.metering.loudness import Levels
from backline_audio.problems.frames import STEPS_PER_THIRD, THIRDS_HZ, Frames, decibels
from backline_service.errors import InvalidArgument, nearest_names, quoted
from backline_service.workspace import fold_name

# Tone is judged up to 8 kHz. Above that, records differ by their format more than by their mix.
JUDGED_HZ = THIRDS_HZ[:25]
VIEWS = 3
SPEECH = "speech"
# The table has too few records for each style to have norms of its own.
FAMILIES = {
    "pop": "pop afrobeat disco funk hip_hop lofi r&b rap reggae reggaeton soul trap",
    "rock": "rock blues country indie metal punk",
    "electronic": "electronic ambient dance drum_and_bass edm garage house synthwave techno trance",
    "acoustic": "acoustic bossa_nova classical folk jazz waltz",
    SPEECH: "speech podcast",
}


@dataclass(frozen=True, eq=False)
class Norm:
    """The mean and covariance of `tone_of`, flattened."""

    mean: Levels
    covariance: Levels


def family_of(style: str) -> str:
    """Empty for no style, which is any music."""
    families = {name: family for family, names in FAMILIES.items() for name in names.split()}
    name = fold_name(style).strip().replace("-", "_").replace(" ", "_")
    name = {"hiphop": "hip_hop", "lo_fi": "lofi"}.get(name, name)
    if name and name not in families:
        raise InvalidArgument(
            f"There is no style {quoted(style)}. Give {', '.join(FAMILIES)} or a DAW template.",
            nearest=nearest_names(name, families),
        )
    return families.get(name, "")


def tone_of(frames: Frames, rows: NDArray[np.intp]) -> Levels:
    """Three views of each third: its mean level, and its floor on average and at its loudest.

    An equalizer moves all three alike, which a choice of notes or instruments seldom does.
    """
    count = len(JUDGED_HZ)
    floors = frames.floors_db[rows].reshape(len(rows), -1, STEPS_PER_THIRD).mean(axis=2)[:, :count]
    levels = decibels(frames.powers[rows, :count])
    return np.array([levels.mean(axis=0), floors.mean(axis=0), np.percentile(floors, 97, axis=0)])


@cache
def norm_for(family: str) -> Norm:
    lower = table()["covariance"]
    covariance = np.zeros((len(lower), len(lower)))
    for at, row in enumerate(lower):
        covariance[at, : at + 1] = covariance[: at + 1, at] = row
    means = {name: np.ravel(each["mean_db"]) for name, each in table()["families"].items()}
    if family:
        return Norm(means[family], covariance)
    music = [name for name in means if name != SPEECH]
    weights = [table()["families"][name]["weight"] for name in music]
    centres = np.array([means[name] for name in music])
    between = np.cov(centres.T, aweights=weights, bias=True)
    return Norm(np.average(centres, axis=0, weights=weights), covariance + between)


@cache
def table() -> dict[str, Any]:
    return dict(json.loads(files(__package__).joinpath("norms.json").read_text()))
