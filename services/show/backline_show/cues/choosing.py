"""What a call to show_cue means, given the last cue. No repeat of a call sends a step twice."""

from collections.abc import Sequence
from dataclasses import dataclass

from backline_service.errors import Conflict, InvalidArgument, Outcome, quoted
from backline_service.workspace import fold_name
from backline_show.cues.record import Cue, Step
from backline_show.setlist.model import Song, index_of, part_index
from backline_show.setlist.place import Place

NEXT, PREVIOUS = "next", "previous"


@dataclass(frozen=True)
class CueRequest:
    song: str = ""
    position: int | None = None
    preview: bool = False
    confirm: bool = False
    restore: bool = False
    again: bool = False
    only: str = ""
    part: str | int = ""
    with_patch: bool = False

    def covers(self, step: Step) -> bool:
        return self.only in ("", step.half)


@dataclass(frozen=True)
class StepsToSend:
    """Some steps of a cue, which is a new one or the last."""

    cue: Cue
    steps: list[Step]


@dataclass(frozen=True)
class SongToResolve:
    """A song or a part, or one half of it, that has still to be resolved into steps."""

    index: int
    only: str
    # The song's earlier cue, whose other half stands.
    continues: Cue | None = None
    part: int = 0


def position_of(last: Cue | None, songs: Sequence[Song]) -> int:
    return last.place.position_in(songs) if last else 0


def place_of(last: Cue | None, songs: Sequence[Song]) -> Place:
    if last is None:
        return Place()
    here = located(last.place, songs)
    return Place.of(here[0] + 1, songs, here[1]) if here else last.place


def located(place: Place, songs: Sequence[Song]) -> tuple[int, int] | None:
    """The indices of its song and part. None before the first song, and for one that has gone."""
    number = place.number_in(songs)
    return (number - 1, place.part_in(songs[number - 1])) if number else None


def upcoming(last: Cue | None, songs: Sequence[Song]) -> Song | None:
    number = last.place.number_in(songs) if last else 0
    return songs[number] if number is not None and number < len(songs) else None


def choose(
    order: CueRequest, songs: Sequence[Song], last: Cue | None
) -> StepsToSend | SongToResolve:
    if order.restore and (order.song or order.part or order.again):
        raise InvalidArgument("restore undoes the last cue. Give it without song, part and again.")
    if order.with_patch and not order.restore:
        raise InvalidArgument("with_patch goes with restore.")
    if order.only == "patch" and (order.restore or order.confirm):
        raise InvalidArgument('restore and confirm move the desk, which only: "patch" rules out.')
    if last and last.lost and not (order.again or order.preview):
        raise _not_sent(
            "The last cue could not be recorded, and the show service has restarted since. Look "
            "at the devices, then cue a song by name with again: true, or rewind."
        )
    if order.confirm:
        return _confirmed(order, songs, last)
    if not (order.song or order.part or order.restore):
        raise InvalidArgument('Give a song or a part: "next", "previous", a name or a number.')
    position = position_of(last, songs)
    if order.position not in (None, position):
        raise _moved_on(order, position, last)
    if order.restore:
        return _restoring(order, songs, last)
    if (word := _relative_word(order, songs)) and order.position is None and not order.preview:
        raise InvalidArgument(
            f'"{word}" needs the `position` that you last saw, so that a repeat cannot skip a '
            f"song. It is now {position}.",
            outcome=Outcome.NOT_SENT,
        )
    index, part = _target(order, songs, last.place if last else Place())
    afresh = SongToResolve(index, order.only, part=part)
    if not last or last.restore or located(last.place, songs) != (index, part):
        return afresh
    if order.again:
        return SongToResolve(index, order.only, last if order.only else None, part)
    if last.left_out and order.only in ("", last.left_out):
        return SongToResolve(index, last.left_out, last, part)
    if pending := [step for step in last.steps if step.is_pending and order.covers(step)]:
        return StepsToSend(last, pending)
    if order.preview:
        return afresh
    raise _not_sent(
        f"{quoted(last.place.label)} is the current song, and what you ask for has been sent: see "
        "`last_cue`. To send it once more, give again: true."
    )


def new_cue(
    order: CueRequest,
    songs: Sequence[Song],
    last: Cue | None,
    chosen: SongToResolve,
    fresh: list[Step],
    *,
    has_baseline: bool = False,
) -> StepsToSend:
    """`fresh` is what `chosen` resolved to."""
    layers = songs[chosen.index].layers_to(chosen.part)
    place = Place.of(chosen.index + 1, songs, chosen.part)
    has_moves = has_baseline or any(layer.moves for layer in layers)
    cue = Cue(place=place, came_from=place_of(last, songs), steps=list(fresh))
    if earlier := chosen.continues:
        kept = [step for step in earlier.steps if step.half != chosen.only]
        cue.steps = fresh + kept if chosen.only == "patch" else kept + fresh
        cue.left_out = "" if earlier.left_out == chosen.only else earlier.left_out
        # Moves that are made a second time can be put back only as far as this same song.
        if chosen.only == "patch" or all(s.is_pending for s in earlier.steps if s.strip):
            cue.came_from = earlier.came_from
    elif chosen.only == "moves" and any(layer.patch for layer in layers):
        cue.left_out = "patch"
    # After a lost record, the moves may have been made already.
    elif chosen.only == "patch" and has_moves and not (last and last.lost):
        cue.left_out = "moves"
    return StepsToSend(cue, [step for step in cue.steps if step.is_pending and order.covers(step)])


def _relative_word(order: CueRequest, songs: Sequence[Song]) -> str | None:
    """NEXT or PREVIOUS, if the order means one. A song or a part may be called Next."""
    if order.song:
        text, names = order.song, [song.name for song in songs]
    else:
        text, names = str(order.part), [part.name for song in songs for part in song.parts or ()]
    if text == NEXT or (text == PREVIOUS and not order.song):
        return text
    return fold_name(text) if fold_name(text) in (NEXT, PREVIOUS) and text not in names else None


def _target(order: CueRequest, songs: Sequence[Song], start: Place) -> tuple[int, int]:
    """The indices of the song and the part that the order means from `start`."""
    here, word = located(start, songs), _relative_word(order, songs)
    if start.number and not here and (word or not order.song):
        raise _not_sent(
            f"{quoted(start.song)}, the current song, is no longer in the setlist, so what "
            "comes next is not certain. Cue a song by name."
        )
    current, part = here or (-1, 0)
    if not word:
        if not (order.song or here):
            raise _not_sent("No song has been cued yet. Give the song as well as the part.")
        index = index_of(songs, order.song) if order.song else current
        near = part if index == current else 0
        return index, part_index(songs[index], order.part, near) if order.part else near
    step = 1 if word == NEXT else -1
    if here and not order.song and 0 <= part + step < songs[current].positions:
        return current, part + step
    index = current + step
    if index < 0:
        raise _not_sent("This is the start of the set, so there is nothing to go back to.")
    if index == len(songs):
        raise _not_sent(
            "No song is left in the set. Cue one by name, or start over with show_setlist's rewind."
        )
    if order.song:
        return index, part_index(songs[index], order.part, 0) if order.part else 0
    return index, 0 if word == NEXT else songs[index].positions - 1


def _confirmed(order: CueRequest, songs: Sequence[Song], last: Cue | None) -> StepsToSend:
    """Only what the desk has asked about is confirmed, so that nothing is agreed to unseen."""
    if not last or not (asked := [step for step in last.steps if step.awaits_confirmation]):
        raise _not_sent("No step is waiting for confirmation. Call show_cue without confirm first.")
    position, earlier = position_of(last, songs), last.came_from.position_in(songs)
    here = None if last.restore else located(last.place, songs)
    if order.restore:
        is_same = last.restore
    elif _relative_word(order, songs):
        is_same = order.position == earlier and _target(order, songs, last.came_from) == here
    elif order.song or order.part:
        is_same = _target(order, songs, last.place) == here
    else:
        is_same = True
    if not is_same or order.position not in (None, position, earlier):
        raise _not_sent(
            f"The steps that wait for confirmation are those of {quoted(last.subject.label)}. Give "
            "confirm alone to send them, or leave it out to cue another song."
        )
    return StepsToSend(last, asked)


def _restoring(order: CueRequest, songs: Sequence[Song], last: Cue | None) -> StepsToSend:
    if last is None:
        raise _not_sent("No song of this setlist has been cued, so there is nothing to put back.")
    cue = last.model_copy(deep=True) if last.restore and order.with_patch else last
    if not last.restore:
        cue = _undoing(last, songs)
    if order.with_patch and cue.patch_left:
        if not cue.patch_before:
            raise _not_sent(
                f"Which patch came before {quoted(cue.patch_left)} is not known. Restore without "
                "with_patch, and use mainstage_select_patch."
            )
        cue.steps.insert(0, Step(patch=cue.patch_before))
        cue.patch_left = None
    pending = [step for step in cue.steps if step.is_pending]
    if last.restore and not pending:
        raise _not_sent("The desk has been put back already: see `last_cue`.")
    return StepsToSend(cue, pending)


def _undoing(last: Cue, songs: Sequence[Song]) -> Cue:
    cue = Cue(place=last.came_from, came_from=place_of(last, songs), restore=True, steps=[])
    back: dict[tuple[str | None, str | None], Step] = {}
    for step in last.steps:
        if step.is_pending:
            continue
        if step.patch:
            cue.patch_left, cue.patch_before = step.patch, step.previous
            continue
        blank = Step(strip=step.strip, name=step.name, to=step.to, to_name=step.to_name)
        undo = back.setdefault((step.strip, step.to), blank)
        # Where two steps moved one control, the first found it as it was.
        undo.wanted = step.before | undo.wanted
    cue.steps = list(back.values())
    return cue


def _moved_on(order: CueRequest, position: int, last: Cue | None) -> Conflict:
    where = f"at {quoted(last.place.label)}" if last and position else "before the first song"
    return _not_sent(
        f"The position is {position}, {where}, and not {order.position}, so nothing was sent. "
        "If this repeats a call, that call went through as `last_cue` shows."
    )


def _not_sent(message: str) -> Conflict:
    return Conflict(message, outcome=Outcome.NOT_SENT)
