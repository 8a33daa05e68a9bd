"""daw_catalog: sounds, devices, presets, notation and musical options as entries to search."""

from backline.opendaw.v1.project_pb2 import CatalogEntry, CatalogParameter
from backline_music.notation import REFERENCE
from backline_opendaw.devices.catalog import ALIASES, Catalog, DeviceType, loose
from backline_opendaw.devices.parameters import SILENCE, Parameter
from backline_opendaw.editing.chains import presets
from backline_opendaw.editing.mixer.sounds import ALL_KITS, ALL_SOUNDS, KIT_ALIASES
from backline_opendaw.project.studio import Studio
from backline_opendaw.serving.messages import scalar
from backline_opendaw.serving.music_catalog import music_entries
from backline_opendaw.sounds.likeness import nearest_sounds
from backline_service.errors import NotFound
from backline_service.workspace import Workspace

# More matches than this are listed without their parameters.
MAX_DETAILED = 3


async def entries(studio: Studio, kind: str, query: str) -> list[CatalogEntry]:
    match kind:
        case "device":
            return device_entries(await studio.catalog(), query)
        case "sound":
            return sound_entries(query)
        case "notation":
            return notation_entries(query)
        case "preset":
            return preset_entries(studio.workspace, query)
    known = music_entries(kind)
    return [x for x in known if loose(x.name) == loose(query)] or _matching(known, kind, query)


def preset_entries(workspace: Workspace, query: str) -> list[CatalogEntry]:
    known = [
        CatalogEntry(name=x.name, kind=x.scope, description=x.stock.description if x.stock else "")
        for x in presets.listed(workspace)
    ]
    return _matching(known, "preset", query)


def sound_entries(query: str) -> list[CatalogEntry]:
    kits = [
        CatalogEntry(
            name=kit.name,
            kind="kit",
            description=kit.description,
            aliases=KIT_ALIASES.get(kit.name),
        )
        for kit in ALL_KITS
    ]
    sounds = [
        CatalogEntry(
            name=each.name, kind=each.family, description=each.description, aliases=each.aliases
        )
        for each in ALL_SOUNDS
    ]
    try:
        return _matching([*kits, *sounds], "sound", query)
    except NotFound as error:
        names = {text: x.name for x in (*kits, *sounds) for text in (x.name, *x.aliases)}
        raise NotFound(error.message, nearest=nearest_sounds(query, names)) from None


def notation_entries(query: str) -> list[CatalogEntry]:
    topics = [
        CatalogEntry(name=each.topic, description=each.text, example=each.example)
        for each in REFERENCE
    ]
    named = [entry for entry in topics if query and loose(query) in entry.name]
    return named or _matching(topics, "topic", query)


def device_entries(catalog: Catalog, query: str) -> list[CatalogEntry]:
    exact = catalog.find(query)
    entries = _matching(list(map(_device, [exact] if exact else catalog.types)), "device", query)
    if len(entries) <= MAX_DETAILED:
        for entry in entries:
            entry.params.extend(map(parameter_message, catalog.of(entry.name).parameters))
    return entries


def _matching(entries: list[CatalogEntry], kind: str, query: str) -> list[CatalogEntry]:
    def matches(entry: CatalogEntry) -> bool:
        texts = (entry.name, entry.kind, entry.description, *entry.aliases)
        return all(any(loose(word) in loose(text) for text in texts) for word in query.split())

    if found := list(filter(matches, entries)):
        return found
    raise NotFound.among(f"{kind} that matches", query, (entry.name for entry in entries))


def _device(device: DeviceType) -> CatalogEntry:
    return CatalogEntry(
        name=device.name,
        kind=device.kind,
        description=device.description,
        aliases=[alias for alias, name in ALIASES.items() if name == device.name],
        needs=device.needs,
    )


def parameter_message(parameter: Parameter) -> CatalogParameter:
    is_number = not parameter.choices and not isinstance(parameter.initial, bool)
    return CatalogParameter(
        name=parameter.name,
        default=scalar(parameter.shown(parameter.initial)),
        min=parameter.low if is_number else None,
        max=parameter.high if is_number else None,
        unit=parameter.unit,
        integer=is_number and parameter.whole,
        choices=[SILENCE] if parameter.reaches_silence else parameter.choices,
        fixed=not parameter.automatable,
        ignored=bool(parameter.ignored),
    )
