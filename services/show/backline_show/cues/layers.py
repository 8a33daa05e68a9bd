"""What a song or a part asks of the devices, from where the show now stands.

A song's patch and moves are its first layer, and each part lies over those before it.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from backline_service.workspace import fold_name
from backline_show.setlist.model import Move, Setlist, Song

NO_BASELINE = (
    "The setlist has no baseline, so a cue starts from whatever the last one left: by_db adds up, "
    "and other songs' moves stay. Save the desk with console_snapshot, and give its name to "
    "show_setlist as `baseline`."
)


def flattened(song: Song, part: int, came_from: int | None) -> Song:
    """A song with no parts, whose patch and moves lead to `part`.

    `came_from` is the part that is in force, or None if that is another song's.
    """
    if not song.parts:
        return song
    layers = song.layers_to(part)
    patched = next((layer for layer in reversed(layers) if layer.patch), song)
    patch = patched.patch
    # Selecting a patch again can cut off notes, and discard the player's tweaks.
    if came_from not in (None, part) and patch == flattened(song, came_from or 0, None).patch:
        patch = song.parts[part].patch
    if came_from is None:
        moves = [move for layer in layers for move in layer.moves or ()]
    elif came_from <= part:
        entered = layers[len(song.layers_to(came_from)) :] or (layers[-1:] if part else layers)
        moves = [move for layer in entered for move in layer.moves or ()]
    else:
        moves = _going_back(song, part, came_from)
    lines = {"patch": patched.lines.get("patch", 0), "moves": layers[-1].lines.get("name", 0)}
    return Song(song.label(part), patch, moves=summed(moves) or None, lines=lines)


def summed(moves: Iterable[Move]) -> tuple[Move, ...]:
    """One move for each strip or send, which ends where they all would in turn."""
    total: dict[tuple[str, str], Move] = {}
    for move in moves:
        if was := total.get(spelling(move)):
            given: dict[str, Any] = was.given() | move.given() | {"fade_s": move.fade_s}
            if move.db is not None:
                given["by_db"] = None
            elif move.by_db is not None and was.db is not None:
                given |= {"db": was.db + move.by_db, "by_db": None}
            elif move.by_db is not None:
                given["by_db"] = move.by_db + (was.by_db or 0)
            move = replace(move, **given)
        total[spelling(move)] = move
    return tuple(total.values())


def spelling(move: Move) -> tuple[str, str]:
    return fold_name(move.strip), fold_name(move.to or "")


def depends_on_history(setlist: Setlist, asked: Song, in_order: bool) -> bool:
    """Whether, with no baseline, the desk after this cue differs by the way there."""
    return any(move.by_db for move in asked.moves or ()) or (not in_order and any(setlist.moves))


def _going_back(song: Song, part: int, came_from: int) -> list[Move]:
    """Reverses the later parts' changes of level, and sets again what was set outright."""
    layers = song.layers_to(part)
    kept = summed(move for layer in layers for move in layer.moves or ())
    later = song.layers_to(came_from)[len(layers) :]
    left = summed(move for layer in later for move in layer.moves or ())
    reversed_ = [Move(m.strip, to=m.to, by_db=-m.by_db, line=m.line) for m in left if m.by_db]
    outright = (replace(move, by_db=None, fade_s=None) for move in kept)
    return [*reversed_, *(move for move in outright if move.controls)]
