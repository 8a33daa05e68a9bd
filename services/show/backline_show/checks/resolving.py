"""What in a setlist does not resolve against the live rack. Nothing is sent."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from backline_service.errors import RackError
from backline_service.workspace import Workspace
from backline_show.backends.desk import Desk
from backline_show.backends.mainstage import MainStage
from backline_show.setlist.model import Move, Setlist, Song


@dataclass(frozen=True)
class Problem:
    kind: str
    error: RackError
    song: str = ""
    line: int = 0
    name: str = ""


async def check_setlist(
    setlist: Setlist, desk: Desk, mainstage: MainStage, workspace: Workspace
) -> list[Problem]:
    found = await asyncio.gather(
        patch_problems(_layers(setlist), mainstage),
        _desk_problems(setlist, desk),
        asyncio.to_thread(_unreadable_files, setlist.songs, workspace),
    )
    return sorted((problem for some in found for problem in some), key=lambda each: each.line)


async def patch_problems(songs: Sequence[Song], mainstage: MainStage) -> list[Problem]:
    patches = list(dict.fromkeys(song.patch for song in songs if song.patch))
    try:
        errors = await mainstage.unresolved(patches) if patches else {}
    except RackError as error:
        return [Problem("patch", error)]
    return [
        Problem("patch", errors[song.patch], song.name, song.lines["patch"], song.patch)
        for song in songs
        if song.patch in errors
    ]


async def move_problems(
    song: Song, error: RackError, desk: Desk, verdicts: dict[Move, RackError | None]
) -> list[Problem]:
    """The desk has rejected the moves as a whole. Asked one by one, it names each bad one."""
    if not is_about_a_move(error):
        return [Problem("strip", error)]
    problems = []
    for move in song.moves or ():
        if move not in verdicts:
            verdicts[move] = await _objection(desk, [move])
        if objection := verdicts[move]:
            problems.append(Problem("strip", objection, song.name, move.line, move.strip))
    return problems or [Problem("strip", error, song.name, song.lines["moves"])]


def missing_files(song: Song, workspace: Workspace) -> list[str]:
    """Quick enough for a cue, since no file is opened. This blocks."""
    missing = []
    for path in filter(None, (song.backing_track, song.click)):
        try:
            workspace.readable(path)
        except RackError as error:
            missing.append(error.message)
    return missing


def is_about_a_move(error: RackError) -> bool:
    """The desk answered, and objects to a move. Any other error is about the desk itself."""
    return error.code in ("not_found", "conflict", "invalid_argument", "no_taper")


def _layers(setlist: Setlist) -> list[Song]:
    """Each part as a song of its own, under its song's name."""
    return [
        Song(song.name, layer.patch, moves=layer.moves, lines=layer.lines)
        for song in setlist.songs
        for layer in song.layers
    ]


async def _desk_problems(setlist: Setlist, desk: Desk) -> list[Problem]:
    problems: list[Problem] = []
    verdicts: dict[Move, RackError | None] = {}
    for song in _layers(setlist):
        # Where a relative move ends depends on the songs before it, and not on the desk as it is.
        moves = tuple(replace(m, by_db=0) if m.by_db else m for m in song.moves or ())
        if moves and (error := await _objection(desk, moves)):
            problems += await move_problems(replace(song, moves=moves), error, desk, verdicts)
            if not is_about_a_move(error):
                return problems
    for strip in setlist.mainstage_strips:
        if error := await _objection(desk, [Move(strip, by_db=0)]):
            problems.append(Problem("strip", error, name=strip))
    return problems


async def _objection(desk: Desk, moves: Sequence[Move]) -> RackError | None:
    try:
        await desk.preview(moves)
    except RackError as error:
        return error
    return None


def _unreadable_files(songs: Sequence[Song], workspace: Workspace) -> list[Problem]:
    problems = []
    for song in songs:
        for field, path in (("backing_track", song.backing_track), ("click", song.click)):
            if path is None:
                continue
            # numpy and the codecs stay out of an idle service.
            from backline_audio.files import probe

            try:
                probe(workspace.readable(path))
            except RackError as error:
                problems.append(Problem("file", error, song.name, song.lines[field], path))
    return problems
