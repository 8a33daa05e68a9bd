"""Adds, changes, moves and removes songs in a setlist's text."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, NotFound, quoted
from backline_service.workspace import fold_name
from backline_show.setlist import splicing
from backline_show.setlist.model import (
    MAX_SONGS,
    VERSION,
    Move,
    Setlist,
    Song,
    index_named,
    index_of,
)
from backline_show.setlist.outline import Mistake, Node, outline
from backline_show.setlist.place import Place
from backline_show.setlist.reading import MAX_DB, read_setlist


@dataclass(frozen=True)
class SongChange:
    name: str
    # New values, with None for a field to take out.
    fields: Mapping[str, Any]
    number: int | None = None
    # For a song that was chosen earlier, and may have moved or gone since.
    place: Place | None = None


@dataclass(frozen=True)
class Edit:
    songs: Sequence[SongChange] = ()
    remove: Sequence[str] = ()
    mainstage_strips: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.songs or self.remove or self.mainstage_strips)


def edited(text: str, setlist: Setlist, edit: Edit) -> str:
    """`setlist` is what `text` holds. The new text is read again, to prove that it is as asked."""
    with suppress(Mistake):
        songs = list(setlist.songs)
        listed = _song_entries(text if text.endswith("\n") or not text else text + "\n", songs)
        for index in sorted({index_of(songs, name) for name in edit.remove}, reverse=True):
            _remove(listed, index)
            del songs[index]
        for change in edit.songs:
            _apply(change, songs, listed)
        text = listed.joined()
        if strips := list(edit.mainstage_strips):
            text = splicing.with_field(text, _root(text), "mainstage_strips", strips)
        if read_setlist(text) == Setlist(tuple(songs), tuple(strips or setlist.mainstage_strips)):
            return text
    raise _by_hand("an & anchor that other songs share, or a layout that the edit would break")


def _by_hand(cause: str) -> Conflict:
    return Conflict(f"Nothing was saved, because the file has {cause}. Make this change by hand.")


def _root(text: str) -> Node:
    root = outline(text)
    assert root
    return root


def _song_entries(text: str, songs: Sequence[Song]) -> splicing.Entries:
    root = outline(text)
    if root is None:
        return _song_entries(f"{text}version: {VERSION}\nsongs:\n", songs)
    pair = root.pair("songs")
    if not root.bare or (pair and not pair[1].bare and pair[1].children):
        raise _by_hand("its songs in brackets, and not each after a dash on a line of its own")
    if not pair:
        return _song_entries(splicing.with_field(text, root, "songs", []), songs)
    key, value = pair
    if not value.children:
        text = f"{text[: key.end]}:{text[value.end :]}"
    listed = splicing.entries_of(text, key, value)
    if len(listed.entries) != len(songs):
        raise _by_hand("a layout that the edit would break")
    return listed


def _remove(listed: splicing.Entries, index: int) -> None:
    """The comments above a song stay, since they may head a whole set."""
    heading, _ = splicing.split_heading(listed.entries.pop(index))
    if "#" in heading and index < len(listed.entries):
        listed.entries[index] = heading + listed.entries[index]
    elif "#" in heading:
        listed.after = heading + listed.after


def _apply(change: SongChange, songs: list[Song], listed: splicing.Entries) -> None:
    _check(change)
    if change.place:
        number = change.place.number_in(songs)
        index = number - 1 if number else None
    else:
        index = index_named(songs, change.name)
    if index is None:
        if change.place or "name" in change.fields:
            raise NotFound.among("song", change.name, [song.name for song in songs])
        if len(songs) == MAX_SONGS:
            raise LimitExceeded(f"A setlist holds at most {MAX_SONGS} songs.")
        index, spaced = len(songs), any(entry[0] == "\n" for entry in listed.entries[-1:])
        songs.append(Song(change.name))
        entry = f"{listed.indent}- name: {splicing.inline(change.name)}\n"
        listed.entries.append("\n" * spaced + entry)
    was, songs[index] = songs[index], replace(songs[index], **change.fields)
    listed.entries[index] = _changed(listed.entries[index], was.given(), songs[index].given())
    if change.number is not None:
        songs.insert(change.number - 1, songs.pop(index))
        listed.entries.insert(change.number - 1, listed.entries.pop(index))


def _check(change: SongChange) -> None:
    if not change.name:
        raise InvalidArgument("A song needs a name.")
    for move in change.fields.get("moves") or ():
        if mistake := move.mistake():
            raise InvalidArgument(f"{quoted(change.name)}: {mistake}")
        if abs(move.db or move.by_db or 0) > MAX_DB:
            raise InvalidArgument(f"The move for {quoted(move.strip)} is beyond ±{MAX_DB} dB.")


def _changed(entry: str, was: Mapping[str, Any], wanted: Mapping[str, Any]) -> str:
    """A song's or a move's text, with only the fields that differ written again."""
    for name in {**wanted, **was}:
        value = wanted.get(name)
        if value == was.get(name):
            continue
        entry, mapping = _as_mapping(entry)
        pair = mapping.pair(name)
        if value is None:
            entry = splicing.without_field(entry, mapping, name)
        elif name != "moves":
            entry = splicing.with_field(entry, mapping, name, value)
        elif pair and pair[1].kind == "list" and pair[1].bare:
            entry = _with_moves(splicing.entries_of(entry, *pair), was.get(name, ()), value)
        else:
            entry = splicing.with_field(entry, mapping, name, [move.given() for move in value])
    return entry


def _as_mapping(entry: str) -> tuple[str, Node]:
    """A song may be typed as its name alone."""
    listed = outline(entry, excerpt=True)
    assert listed
    node = listed.children[-1]
    if node.kind == "map":
        return entry, node
    return _as_mapping(f"{entry[: node.start]}name: {entry[node.start :]}")


def _with_moves(listed: splicing.Entries, was: Sequence[Move], wanted: Sequence[Move]) -> str:
    """A move for the same strip as before keeps its lines, and so its comments."""
    unused = list(zip(was, listed.entries, strict=True))
    listed.entries = []
    for move in wanted:
        alike = [old for old in unused if fold_name(old[0].strip) == fold_name(move.strip)]
        if alike and not re.search(r"- +\*", alike[0][1]):
            unused.remove(alike[0])
            listed.entries.append(_changed(alike[0][1], alike[0][0].given(), move.given()))
        else:
            listed.entries.append(f"{listed.indent}- {splicing.inline(move.given())}\n")
    return listed.joined()
