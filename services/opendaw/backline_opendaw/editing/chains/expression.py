"""A track's bend, modulation and expression. They are the parameters of its Expression effect."""

from collections.abc import Iterable, Iterator

from backline_opendaw.devices.catalog import EXPRESSION, SAMPLED, loose
from backline_opendaw.editing.mixer.sounds import add_effect
from backline_opendaw.project.addresses import names_in, splits
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.song import Device, Track
from backline_service.errors import quoted

CONTROLLERS = {
    **dict.fromkeys(("bend", "pitchbend"), "bend"),
    **dict.fromkeys(("modulation", "modwheel", "cc1"), "modulation"),
    **dict.fromkeys(("expression", "cc11"), "expression"),
}
# The instruments that follow a controller, and for a bend how many semitones. See controllers.ts.
_FOLLOWERS = {
    "bend": {SAMPLED: 48, "Vaporisateur": 12, "Neon": 12, "Cubed": 12},
    "modulation": {SAMPLED: 1, "Vaporisateur": 1},
}


def expression_of(track: Track) -> Device | None:
    return next((each for each in track.effects if each.type == EXPRESSION), None)


async def add_expression(edit: Edit, track: Track) -> Track:
    if expression_of(track):
        return track
    name = names_in(track).claim(EXPRESSION)
    return await edit.change(track, [add_effect(track, EXPRESSION, name, 0, {})])


async def prepare_controllers(edit: Edit, addresses: Iterable[str]) -> None:
    """Adds the effect where a controller is named, unless the instrument has that name."""
    for address in addresses:
        for track, rest in splits(edit.song, address):
            own = track.instrument and edit.type_of(track.instrument).find_parameter(rest)
            if loose(rest) in CONTROLLERS and not own:
                await add_expression(edit, track)


def unheard_controller(track: Track, name: str, values: Iterable[float]) -> Iterator[str]:
    reach, instrument = max(map(abs, values), default=0), track.instrument
    if name not in _FOLLOWERS or not reach:
        return
    kind = instrument.type if instrument else track.kind
    limit = _FOLLOWERS[name].get(SAMPLED if instrument and instrument.tags.get("exact") else kind)
    if limit is None:
        yield f"{quoted(f'{track.name}/{name}')} is kept and exported, but a {kind} ignores it."
    elif reach > limit + 0.01:
        yield f"{quoted(track.name)} bends no further than {limit} semitones, as it is a {kind}."
