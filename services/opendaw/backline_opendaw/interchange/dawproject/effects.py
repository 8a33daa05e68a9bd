"""The effects that DAWproject describes in its own terms, as the nearest of ours."""

from xml.etree.ElementTree import Element

from backline_opendaw.devices.catalog import Catalog
from backline_opendaw.devices.parameters import Value
from backline_opendaw.interchange.dawproject.document import clamped, decibels, flag, number
from backline_opendaw.interchange.losses import Losses

TYPES = {"Equalizer": "Revamp", "Compressor": "Compressor", "NoiseGate": "Gate"}
# Our parameter for each of its elements.
SHARED = {"Threshold": "threshold", "Attack": "attack", "Release": "release"}
DYNAMICS = {
    "Compressor": SHARED | {"Ratio": "ratio", "InputGain": "inputgain", "OutputGain": "makeup"},
    "NoiseGate": SHARED | {"Range": "floor"},
}
BANDS = ("highPass", "lowShelf", "lowBell", "midBell", "highBell", "highShelf", "lowPass")
LEVELS = ("Threshold", "Range", "Gain", "InputGain", "OutputGain")


def effect_values(device: Element, catalog: Catalog, losses: Losses) -> dict[str, Value]:
    """For a device whose tag is in TYPES. Values are brought into our ranges."""
    if device.tag == "Equalizer":
        wanted = _bands(device, losses)
    else:
        wanted = _settings(device, DYNAMICS[device.tag])
        wanted |= {"automakeup": flag(device.find("AutoMakeup"), "value", False)}
        wanted |= {"autoattack": False, "autorelease": False}
    values: dict[str, Value] = {"enabled": flag(device.find("Enabled"), "value", True)}
    for each in catalog.usable(TYPES[device.tag]).parameters:
        if (value := wanted.get(each.path)) is not None:
            values[each.path] = (
                value if isinstance(value, bool) else clamped(value, each.low, each.high)
            )
    return values


def _bands(device: Element, losses: Losses) -> dict[str, float]:
    values: dict[str, float] = {f"{band}.enabled": False for band in BANDS}
    free = list(BANDS)
    for band in device.iterfind("Band"):
        if not flag(band.find("Enabled"), "value", True):
            continue
        kind = band.get("type")
        ours = next((x for x in free if x == kind or (kind == "bell" and x.endswith("Bell"))), None)
        if ours is None:
            losses.add("EQ bands for which ours has no room", device.get("deviceName", "EQ"))
            continue
        free.remove(ours)
        paths = {"Freq": f"{ours}.frequency", "Gain": f"{ours}.gain", "Q": f"{ours}.q"}
        # The format counts poles, and we count pairs of them from 0.
        order = (round(number(band, "order", 2)) - 1) // 2
        values |= _settings(band, paths) | {f"{ours}.enabled": True, f"{ours}.order": order}
    return values


def _settings(owner: Element, paths: dict[str, str]) -> dict[str, float]:
    """A normalized value means something only to the program that wrote it."""
    given = (
        x for x in owner if x.tag in paths and "value" in x.attrib and x.get("unit") != "normalized"
    )
    return {paths[each.tag]: _in_our_unit(each) for each in given}


def _in_our_unit(parameter: Element) -> float:
    value, unit = number(parameter, "value"), parameter.get("unit")
    if parameter.tag in LEVELS:
        return decibels(value, unit)
    match unit:
        case "seconds":
            return 1000 * value
        case "semitones":
            return float(440 * 2 ** ((clamped(value, 0, 150) - 69) / 12))
        case "percent":
            # A ratio, as the share of the excess over the threshold that is taken away.
            return 100 / max(100 - value, 1)
    return value
