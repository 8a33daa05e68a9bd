"""A MainStage concert as a setlist: its sets are songs, and their patches are parts."""

from collections.abc import Sequence
from itertools import groupby

from backline_show.backends.mainstage import ConcertPatch
from backline_show.importing.tags import warning
from backline_show.setlist.editing import SongChange
from backline_show.setlist.model import Part

UNNAMED = "Untitled"


def concert_songs(patches: Sequence[ConcertPatch]) -> tuple[list[SongChange], list[str]]:
    """The songs, and warnings. A patch outside any set is a song of its own."""
    played = [patch for patch in patches if not patch.skipped]
    songs = []
    for set_number, run in groupby(played, key=lambda patch: patch.set_number):
        if set_number:
            songs.append(_set_as_song(list(run)))
        else:
            songs += [_song(patch.name, patch, patch=patch.path.strip()) for patch in run]
    skipped = [patch.path.lstrip("/") for patch in patches if patch.skipped]
    unassigned = [patch.path.lstrip("/") for patch in played if not patch.has_program]
    return songs, [
        *warning("Left out, as MainStage skips them", skipped),
        *warning("These need a program number in MainStage to be cued", unassigned),
    ]


def _set_as_song(patches: Sequence[ConcertPatch]) -> SongChange:
    parts, tempo = [], _tempo(patches[0])
    for patch in patches:
        change = _tempo(patch) if _tempo(patch) != tempo else None
        parts.append(Part(patch.name.strip() or UNNAMED, patch.path.strip(), tempo=change))
        tempo = change or tempo
    return _song(patches[0].sets[-1], patches[0], parts=tuple(parts))


def _song(name: str, first: ConcertPatch, **fields: object) -> SongChange:
    fields |= {"tempo": _tempo(first), "time_signature": first.time_signature}
    given = {field: value for field, value in fields.items() if value}
    return SongChange(name.strip() or UNNAMED, given, keeps_parts=True)


def _tempo(patch: ConcertPatch) -> float | None:
    return round(patch.tempo, 3) if patch.tempo and 10 <= patch.tempo <= 1000 else None
