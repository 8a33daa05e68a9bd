"""The simulator's concert, written as a real .concert folder so that the real reader reads it."""

import plistlib
from pathlib import Path
from typing import Any

from backline_mainstage.concert.model import Node, Strip
from backline_mainstage.concert.reading import DOCUMENT_VERSION, PATCH_VERSION, UNITY_VOLUME


def _patch(name: str, program: int | None, instrument: str, **more: Any) -> Node:
    return Node("patch", name, program, strips=(Strip(name, instrument, -3.0, 0.0),), **more)


# It has two patches that differ only in their bank, a name used twice and a patch with no number.
DEMO_CONCERT = Node(
    "concert",
    "Backline Demo",
    tempo=120.0,
    strips=(Strip("Output 1-2", volume_db=0.0, pan=0.0),),
    children=(
        Node(
            "set",
            "First Set",
            children=(
                _patch("Grand Piano", 0, "Sampler"),
                _patch("Electric Piano", 1, "Vintage Electric Piano", tempo=92.0),
                _patch("Organ", 2, "Vintage B3", tempo=126.0),
                _patch("Strings", 3, "Studio Strings", tempo=72.0, time_signature=(6, 8)),
                _patch("Pad", 4, "Alchemy"),
            ),
        ),
        Node(
            "set",
            "Second Set",
            children=(
                _patch("Clavinet", 5, "Vintage Clav", tempo=104.0),
                _patch("Brass", 10, "Studio Horns", bank=1),
                _patch("Synth Lead", 10, "Retro Synth", bank=132),
                _patch("Pad", 6, "ES2"),
                _patch("Café Accordion 🪗", 7, "Sampler", time_signature=(3, 4)),
            ),
        ),
        _patch("Encore", 8, "Sampler", transpose=-2),
        _patch("Sketch", None, "ES2"),
    ),
)


def write_concert(path: Path, root: Node = DEMO_CONCERT) -> Path:
    """Only the keys that Backline reads are written, so MainStage itself would not open it."""
    _write_plist(path, {"Version": DOCUMENT_VERSION})
    _write_node(path / "Concert.patch", root)
    return path


def _write_node(folder: Path, node: Node) -> None:
    beats, note = node.time_signature or (4, 4)
    engine = {
        "name": node.name,
        "hasProgramChange": node.program is not None,
        "patchChangeNum": node.program or 0,
        "hasBankSelect": node.bank is not None,
        "bankSelectNumber": node.bank or 0,
        "hasTempo": node.tempo is not None,
        "tempo": node.tempo or 120.0,
        "hasTimeSignature": node.time_signature is not None,
        "TimeSignatureNumerator": beats,
        "TimeSignatureDenominator": note.bit_length() - 1,
        "globalTranspose": node.transpose,
        "disabled": node.skipped,
    }
    plist = {
        "VersionPatches": PATCH_VERSION,
        "patch": {"engineNode": engine},
        "channels": [_channel(strip) for strip in node.strips],
    }
    folders = [f"{position}.patch" for position in range(len(node.children))]
    _write_plist(folder, plist if node.kind == "patch" else plist | {"nodes": folders})
    for name, child in zip(folders, node.children, strict=True):
        _write_node(folder / name, child)


def _channel(strip: Strip) -> dict[str, Any]:
    return {
        "Channel_name": strip.name,
        "Channel_chaStrName": strip.instrument or "",
        "volume": round(UNITY_VOLUME * 10 ** ((strip.volume_db or 0) / 40)),
        "Channel_pan": strip.pan or 0.0,
        "Channel_isMuted": strip.muted,
        "Channel_isSolo": strip.solo,
        "isAlias": strip.alias,
    }


def _write_plist(folder: Path, plist: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "data.plist").write_bytes(plistlib.dumps(plist, fmt=plistlib.FMT_BINARY))
