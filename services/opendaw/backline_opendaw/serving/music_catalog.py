"""Styles, generators, transforms and scales as entries of daw_catalog."""

import json

from backline.opendaw.v1.project_pb2 import CatalogEntry, CatalogParameter
from backline_music.generators.kinds import GENERATORS
from backline_music.notation import SCALES, Key, Scale
from backline_music.options import Option
from backline_music.styles import Style, styles
from backline_music.transforms import TRANSFORMS
from backline_opendaw.serving.messages import scalar


def music_entries(kind: str) -> list[CatalogEntry]:
    """Every template, scale, transform or generator, with its parameters."""
    if kind == "template":
        return list(map(_style, styles().values()))
    if kind == "scale":
        return list(map(_scale, SCALES.values()))
    table = TRANSFORMS if kind == "transform" else GENERATORS
    return [
        CatalogEntry(name=name, description=each.description, params=map(_parameter, each.options))
        for name, each in table.items()
    ]


def _style(style: Style) -> CatalogEntry:
    return CatalogEntry(
        name=style.name,
        kind="style",
        description=f"{style.description}. {style.bpm:g} BPM, {style.meter}, {style.form} form.",
        aliases=style.aliases,
    )


def _scale(scale: Scale) -> CatalogEntry:
    key = Key(0, scale)
    return CatalogEntry(
        name=scale.name,
        description=scale.description,
        aliases=scale.aliases,
        example=f"{key}: {' '.join(map(key.spelled, scale.steps))}",
    )


def _parameter(option: Option) -> CatalogParameter:
    low, high = option.limits or (None, None)
    return CatalogParameter(
        name=option.name,
        default=json.dumps("") if option.default is None else scalar(option.default),
        min=low,
        max=high,
        unit=option.unit,
        integer=option.whole,
        choices=option.choices,
    )
