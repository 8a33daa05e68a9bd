"""The XML of a DAWproject file, and the numbers in it."""

import math
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from backline_opendaw.project.archives import MB, Archive
from backline_service.errors import InvalidArgument, LimitExceeded, quoted

MAX_XML_BYTES = 64 * MB
MAX_TAGS = 1_000_000
MAX_NUMBER = 1e12
MAX_DEPTH = 24
SILENT_DB, LOUDEST_DB = -96.0, 6.0
BEATS, SECONDS = "beats", "seconds"
VENDOR = "openDAW"
APPLICATION = "Backline"


class _WithoutEntities(TreeBuilder):
    def doctype(self, *_: object) -> None:
        raise ParseError("it declares a DOCTYPE, which could expand without bound")


def read_document(archive: Archive) -> Element:
    content = archive.read("project.xml", MAX_XML_BYTES)
    if content.count(b"<") > MAX_TAGS:
        raise LimitExceeded(f"{quoted(archive.path.name)} has over {MAX_TAGS:,} XML tags.")
    parser = XMLParser(target=_WithoutEntities())
    try:
        parser.feed(content)
        root: Element = parser.close()
    except (ParseError, LookupError, ValueError) as error:
        raise archive.damaged(f"its project.xml cannot be read: {str(error)[:100]}") from error
    if root.tag != "Project":
        raise archive.damaged("its project.xml holds no Project")
    return root


def number(element: Element | None, name: str, default: float | None = None) -> float:
    """Without a default, the attribute is required."""
    text = None if element is None else element.get(name)
    if text is None and default is not None:
        return default
    try:
        value = float(text or "")
    except ValueError:
        value = math.nan
    # Levels in decibels are written as "-inf".
    if math.isnan(value) or (name != "value" and abs(value) > MAX_NUMBER):
        tag = "element" if element is None else element.tag
        raise InvalidArgument(
            f"The DAWproject is damaged: a {tag} has the {name} {quoted(text or '')}."
        )
    return clamped(value, -MAX_NUMBER, MAX_NUMBER)


def flag(element: Element | None, name: str, default: bool) -> bool:
    text = None if element is None else element.get(name)
    return default if text is None else text.strip().lower() in ("true", "1")


def clamped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def decibels(value: float, unit: str | None) -> float:
    if unit == "decibel":
        return max(value, SILENT_DB)
    gain = value / 100 if unit == "percent" else value
    return max(round(20 * math.log10(gain), 4), SILENT_DB) if gain > 0 else SILENT_DB


def panning(value: float, unit: str | None, parameter: Element | None) -> float:
    """From -1 to 1. Unless it is normalized, the parameter's own range says where the ends are."""
    low, high = number(parameter, "min", -1), number(parameter, "max", 1)
    share = value if unit in ("normalized", None) or high <= low else (value - low) / (high - low)
    return clamped(2 * share - 1, -1, 1)


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise LimitExceeded(
            f"The DAWproject nests more than {MAX_DEPTH} deep, or refers to itself."
        )
