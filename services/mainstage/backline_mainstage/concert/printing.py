"""A concert as a tree for people, or as JSON for programs."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from backline_mainstage.concert.model import Concert, Node, Strip

FORMAT_VERSION = 1


def as_json(concert: Concert) -> str:
    document = {
        "format_version": FORMAT_VERSION,
        "concert_version": concert.version,
        "program_channel": concert.program_channel,
        "warnings": concert.warnings,
        "concert": _node_json(concert.root),
    }
    return json.dumps(document, ensure_ascii=False, indent=2)


def as_tree(concert: Concert) -> str:
    return "\n".join(map(printable, [_heading(concert.root), *_branches(concert.root, "")]))


def printable(text: str) -> str:
    """Control characters in a name would otherwise command the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def _node_json(node: Node) -> dict[str, Any]:
    assignment = {"program": node.program, "bank": node.bank, "bank_enabled": node.bank is not None}
    return {
        "kind": node.kind,
        "name": node.name,
        "program_change": None if node.program is None else assignment,
        "tempo": node.tempo,
        "time_signature": node.time_signature,
        "transpose": node.transpose,
        "skipped": node.skipped,
        "channels": [
            asdict(strip) | ({"volume_db": None} if strip.volume_db == -math.inf else {})
            for strip in node.strips
        ],
        "children": [_node_json(child) for child in node.children],
    }


def _branches(node: Node, indent: str) -> Iterator[str]:
    entries: list[Strip | Node] = [*node.strips, *node.children]
    for position, entry in enumerate(entries, 1):
        fork, below = ("└─ ", "   ") if position == len(entries) else ("├─ ", "│  ")
        if isinstance(entry, Strip):
            yield indent + fork + _strip_line(entry)
        else:
            yield indent + fork + _heading(entry)
            yield from _branches(entry, indent + below)


def _heading(node: Node) -> str:
    return _line(
        f"{node.kind} {node.name}",
        node.bank is not None and f"bank {node.bank}",
        node.program is not None and f"program {node.program}",
        node.program is None and node.kind == "patch" and "no program",
        node.tempo is not None and f"{node.tempo:g} BPM",
        node.time_signature is not None and "{}/{}".format(*node.time_signature),
        node.transpose != 0 and f"transpose {node.transpose:+}",
        node.skipped and "skipped",
    )


def _strip_line(strip: Strip) -> str:
    return _line(
        f"strip {strip.name}",
        strip.instrument or False,
        strip.volume_db is not None and f"{strip.volume_db:g} dB",
        bool(strip.pan) and f"pan {strip.pan:+.2f}",
        strip.muted and "muted",
        strip.solo and "solo",
        strip.alias and "alias",
    )


def _line(title: str, *facts: str | bool) -> str:
    shown = ", ".join(fact for fact in facts if isinstance(fact, str))
    return f"{title}  ({shown})" if shown else title
