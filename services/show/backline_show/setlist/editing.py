"""Adds, changes, moves and removes songs in a setlist's text."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from backline_service.errors import Conflict, InvalidArgument, LimitExceeded, NotFound, quoted
from backline_service.workspace import fold_name
from backline_show.setlist import splicing
from backline_show.setlist.model import (
    MAX_SONGS,
    TIME_SIGNATURE,
    Move,
    Part,
    Setlist,
    Song,
    index_named,
    index_of,
)
from backline_show.setlist.outline import Mistake, Node, outline
from backline_show.setlist.place import Place
from backline_show.setlist.reading import MAX_DB, read_setlist
from backline_show.setlist.timing import timing_mistake


@dataclass(frozen=True)
class SongChange:
    name: str
    # New values, with None for a field to take out.
    fields: Mapping[str, Any]
    number: int | None = None
    # For a song that was chosen earlier, and may have moved or gone since.
    place: Place | None = None
    # Fields of the user's own, to add or replace.
    extra: Mapping[str, str] = field(default_factory=dict)
    # A part keeps what its namesake had, wherever the new one says nothing.
    keeps_parts: bool = False


@dataclass(frozen=True)
class Edit:
    songs: Sequence[SongChange] = ()
    remove: Sequence[str] = ()
    mainstage_strips: Sequence[str] = ()
    # New values for the setlist's other fields, with None for one to take out.
    fields: Mapping[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.songs or self.remove or self.mainstage_strips or self.fields)


class _Mentions:
    """Which song a change means. A name that an edit gives twice is two songs, as in a reprise."""

    def __init__(self, changes: Sequence[SongChange]) -> None:
        self._left = Counter(fold_name(change.name) for change in changes)
        self._changed: list[tuple[str, Song]] = []

    def index(self, change: SongChange, songs: Sequence[Song]) -> int | None:
        name = fold_name(change.name)
        left, self._left[name] = self._left[name], self._left[name] - 1
        alike = [at for at, song in enumerate(songs) if fold_name(song.name) == name]
        taken = {id(song) for mention, song in self._changed if mention == name}
        fresh = [at for at in alike if id(songs[at]) not in taken]
        if not fresh:
            return alike[-1] if alike and "name" in change.fields else None
        if change.number and change.number - 1 in fresh:
            return change.number - 1
        return fresh[0] if len(fresh) <= left else index_named(songs, change.name)

    def note(self, change: SongChange, song: Song) -> None:
        self._changed.append((fold_name(change.name), song))


def edited(text: str, setlist: Setlist, edit: Edit) -> str:
    """`setlist` is what `text` holds. The new text is read again, to prove that it is as asked."""
    with suppress(Mistake):
        songs = list(setlist.songs)
        listed = _song_entries(text if text.endswith("\n") or not text else text + "\n", songs)
        for index in sorted({index_of(songs, name) for name in edit.remove}, reverse=True):
            _remove(listed, index)
            del songs[index]
        mentions = _Mentions(edit.songs)
        for change in edit.songs:
            _apply(change, songs, listed, mentions)
        text, fields = listed.joined(), dict(edit.fields)
        if edit.mainstage_strips:
            fields["mainstage_strips"] = tuple(edit.mainstage_strips)
        wanted = replace(setlist, songs=tuple(songs), **fields)
        if wanted.version > 1 and _root(text).pair("version"):
            fields["version"] = wanted.version
        for name, value in fields.items():
            text = _with_value(text, _root(text), name, value)
        if read_setlist(text) == wanted:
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
        return _song_entries(f"{text}version: 1\nsongs:\n", songs)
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


def _apply(
    change: SongChange, songs: list[Song], listed: splicing.Entries, mentions: _Mentions
) -> None:
    _check(change)
    if change.place:
        number = change.place.number_in(songs)
        index = number - 1 if number else None
    else:
        index = mentions.index(change, songs)
    if index is None:
        if change.place or "name" in change.fields:
            raise NotFound.among("song", change.name, [song.name for song in songs])
        if len(songs) == MAX_SONGS:
            raise LimitExceeded(f"A setlist holds at most {MAX_SONGS} songs.")
        index, spaced = len(songs), any(entry[0] == "\n" for entry in listed.entries[-1:])
        songs.append(Song(change.name))
        entry = f"{listed.indent}- name: {splicing.inline(change.name)}\n"
        listed.entries.append("\n" * spaced + entry)
    was = songs[index]
    song = replace(was, **change.fields, extra={**was.extra, **change.extra})
    if change.keeps_parts and song.parts and was.parts:
        song = replace(song, parts=_merged(was.parts, song.parts))
    if mistake := timing_mistake(song):
        raise InvalidArgument(f"{quoted(song.name)}: {mistake[1]}")
    songs[index] = song
    mentions.note(change, song)
    before, after = ({**each.given(), **each.extra} for each in (was, song))
    listed.entries[index] = _changed(listed.entries[index], before, after)
    if change.number is not None:
        songs.insert(change.number - 1, songs.pop(index))
        listed.entries.insert(change.number - 1, listed.entries.pop(index))


def _check(change: SongChange) -> None:
    if not change.name:
        raise InvalidArgument("A song needs a name.")
    parts = change.fields.get("parts") or ()
    if not all(part.name for part in parts):
        raise InvalidArgument(f"Each part of {quoted(change.name)} needs a name.")
    if not TIME_SIGNATURE.fullmatch(meter := change.fields.get("time_signature") or "4/4"):
        raise InvalidArgument(f"A time signature looks like 3/4 or 6/8, not {quoted(meter)}.")
    lists = [change.fields.get("moves"), *(part.moves for part in parts)]
    for move in (move for moves in lists for move in moves or ()):
        if mistake := move.mistake():
            raise InvalidArgument(f"{quoted(change.name)}: {mistake}")
        if abs(move.db or move.by_db or 0) > MAX_DB:
            raise InvalidArgument(f"The move for {quoted(move.strip)} is beyond ±{MAX_DB} dB.")


def _merged(was: Sequence[Part], wanted: Sequence[Part]) -> tuple[Part, ...]:
    unused, merged = list(was), []
    for part in wanted:
        if old := next((each for each in unused if _identity(each) == _identity(part)), None):
            unused.remove(old)
        merged.append(replace(old or part, **part.given()))
    return tuple(merged)


def _changed(entry: str, was: Mapping[str, Any], wanted: Mapping[str, Any]) -> str:
    """The text of a song, a part or a move, with only the fields that differ written again."""
    for name in {**wanted, **was}:
        value = wanted.get(name)
        if value == was.get(name):
            continue
        entry, mapping = _as_mapping(entry)
        pair = mapping.pair(name)
        if (
            value
            and name in ("moves", "parts")
            and pair
            and pair[1].kind == "list"
            and pair[1].bare
        ):
            entry = _with_entries(splicing.entries_of(entry, *pair), was.get(name, ()), value)
        else:
            entry = _with_value(entry, mapping, name, value)
    return entry


def _with_value(text: str, mapping: Node, name: str, value: Any) -> str:
    if value is None:
        return splicing.without_field(text, mapping, name)
    return splicing.with_field(text, mapping, name, _plain(value))


def _plain(value: Any) -> Any:
    """As lists and maps."""
    if isinstance(value, tuple):
        return list(map(_plain, value))
    if hasattr(value, "given"):
        return {name: _plain(each) for name, each in value.given().items()}
    return value


def _as_mapping(entry: str) -> tuple[str, Node]:
    """A song or a part may be typed as its name alone."""
    listed = outline(entry, excerpt=True)
    assert listed
    node = listed.children[-1]
    if node.kind == "map":
        return entry, node
    return _as_mapping(f"{entry[: node.start]}name: {entry[node.start :]}")


def _with_entries(
    listed: splicing.Entries, was: Sequence[Move | Part], wanted: Sequence[Move | Part]
) -> str:
    """The same part as before, or a move for the same strip, keeps its lines and its comments."""
    unused = list(zip(was, listed.entries, strict=True))
    listed.entries = []
    for one in wanted:
        alike = [old for old in unused if _identity(old[0]) == _identity(one)]
        if alike and not re.search(r"- +\*", alike[0][1]):
            unused.remove(alike[0])
            listed.entries.append(_changed(alike[0][1], alike[0][0].given(), one.given()))
        else:
            listed.entries.append(splicing.block_entry(_plain(one), listed.indent) + "\n")
    return listed.joined()


def _identity(one: Move | Part) -> tuple[str, ...]:
    names = (one.name,) if isinstance(one, Part) else (one.strip, one.to or "")
    return tuple(map(fold_name, names))
