"""What a call to show_cue means, given the last cue. No repeat of a call sends a step twice."""

from collections.abc import Sequence
from dataclasses import dataclass

from backline_service.errors import Conflict, InvalidArgument, Outcome, quoted
from backline_service.workspace import fold_name
from backline_show.backends.desk import Controls
from backline_show.cues.record import Cue, Step
from backline_show.setlist.model import Song, index_of
from backline_show.setlist.place import Place

NEXT = "next"


@dataclass(frozen=True)
class CueRequest:
    song: str = ""
    position: int | None = None
    preview: bool = False
    confirm: bool = False
    restore: bool = False
    again: bool = False
    only: str = ""

    def covers(self, step: Step) -> bool:
        return self.only in ("", step.half)


@dataclass(frozen=True)
class StepsToSend:
    """Some steps of a cue, which is a new one or the last."""

    cue: Cue
    steps: list[Step]


@dataclass(frozen=True)
class SongToResolve:
    """A song, or one half of it, that has still to be resolved into steps."""

    index: int
    only: str
    # The song's earlier cue, whose other half stands.
    continues: Cue | None = None


def position_of(last: Cue | None, songs: Sequence[Song]) -> int:
    if last is None:
        return 0
    number = last.place.number_in(songs)
    return last.place.number if number is None else number


def place_of(last: Cue | None, songs: Sequence[Song]) -> Place:
    if last is None:
        return Place()
    number = last.place.number_in(songs)
    return Place.of(number, songs) if number else last.place


def upcoming(last: Cue | None, songs: Sequence[Song]) -> Song | None:
    number = last.place.number_in(songs) if last else 0
    return songs[number] if number is not None and number < len(songs) else None


def choose(
    order: CueRequest, songs: Sequence[Song], last: Cue | None
) -> StepsToSend | SongToResolve:
    if order.restore and (order.song or order.again):
        raise InvalidArgument("restore undoes the last cue. Give it without song and again.")
    if order.only == "patch" and (order.restore or order.confirm):
        raise InvalidArgument('restore and confirm move the desk, which only: "patch" rules out.')
    if last and last.lost and not (order.again or order.preview):
        raise _not_sent(
            "The last cue could not be recorded, and the show service has restarted since. Look "
            "at the devices, then cue a song by name with again: true, or rewind."
        )
    if order.confirm:
        return _confirmed(order, songs, last)
    if not (order.song or order.restore):
        raise InvalidArgument('Give a song: "next", a name or a number.')
    position = position_of(last, songs)
    if order.position not in (None, position):
        raise _moved_on(order, position, last)
    if order.restore:
        return _restoring(songs, last)
    if _means_next(order.song, songs):
        return SongToResolve(_next(order, songs, last), order.only)
    index = index_of(songs, order.song)
    if not last or last.restore or last.place.number_in(songs) != index + 1:
        return SongToResolve(index, order.only)
    if order.again:
        return SongToResolve(index, order.only, last if order.only else None)
    if last.left_out and order.only in ("", last.left_out):
        return SongToResolve(index, last.left_out, last)
    if pending := [step for step in last.steps if step.is_pending and order.covers(step)]:
        return StepsToSend(last, pending)
    if order.preview:
        return SongToResolve(index, order.only)
    raise _not_sent(
        f"{quoted(last.song)} is the current song, and what you ask for has been sent: see "
        "`last_cue`. To send it once more, give again: true."
    )


def new_cue(
    order: CueRequest,
    songs: Sequence[Song],
    last: Cue | None,
    chosen: SongToResolve,
    fresh: list[Step],
) -> StepsToSend:
    """`fresh` is what `chosen` resolved to."""
    song, place = songs[chosen.index], Place.of(chosen.index + 1, songs)
    cue = Cue(place=place, came_from=place_of(last, songs), steps=list(fresh))
    if earlier := chosen.continues:
        kept = [step for step in earlier.steps if step.half != chosen.only]
        cue.steps = fresh + kept if chosen.only == "patch" else kept + fresh
        cue.left_out = "" if earlier.left_out == chosen.only else earlier.left_out
        # Moves that are made a second time can be put back only as far as this same song.
        if chosen.only == "patch" or all(s.is_pending for s in earlier.steps if s.strip):
            cue.came_from = earlier.came_from
    elif chosen.only == "moves" and song.patch:
        cue.left_out = "patch"
    # After a lost record, the moves may have been made already.
    elif chosen.only == "patch" and song.moves and not (last and last.lost):
        cue.left_out = "moves"
    return StepsToSend(cue, [step for step in cue.steps if step.is_pending and order.covers(step)])


def _means_next(text: str, songs: Sequence[Song]) -> bool:
    """A song may be called Next."""
    return text == NEXT or (fold_name(text) == NEXT and all(song.name != text for song in songs))


def _next(order: CueRequest, songs: Sequence[Song], last: Cue | None) -> int:
    position = position_of(last, songs)
    if order.position is None and not order.preview:
        raise InvalidArgument(
            '"next" needs the `position` that you last saw, so that a repeat cannot skip a song. '
            f"It is now {position}.",
            outcome=Outcome.NOT_SENT,
        )
    if last and last.place.number_in(songs) is None:
        raise _not_sent(
            f"{quoted(last.place.song)}, the current song, is no longer in the setlist, so what "
            "comes next is not certain. Cue a song by name."
        )
    if position == len(songs):
        raise _not_sent(
            "No song is left in the set. Cue one by name, or start over with show_setlist's rewind."
        )
    return position


def _confirmed(order: CueRequest, songs: Sequence[Song], last: Cue | None) -> StepsToSend:
    """Only what the desk has asked about is confirmed, so that nothing is agreed to unseen."""
    if not last or not (asked := [step for step in last.steps if step.awaits_confirmation]):
        raise _not_sent("No step is waiting for confirmation. Call show_cue without confirm first.")
    position, earlier = position_of(last, songs), last.came_from.number
    if order.restore:
        is_same = last.restore
    elif _means_next(order.song, songs):
        is_same = not last.restore and order.position == earlier == position - 1
    elif order.song:
        is_same = not last.restore and index_of(songs, order.song) + 1 == position
    else:
        is_same = True
    if not is_same or order.position not in (None, position, earlier):
        raise _not_sent(
            f"The steps that wait for confirmation are those of {quoted(last.song)}. Give confirm "
            "alone to send them, or leave it out to cue another song."
        )
    return StepsToSend(last, asked)


def _restoring(songs: Sequence[Song], last: Cue | None) -> StepsToSend:
    if last is None:
        raise _not_sent("No song of this setlist has been cued, so there is nothing to put back.")
    if last.restore:
        if pending := [step for step in last.steps if step.is_pending]:
            return StepsToSend(last, pending)
        raise _not_sent("The desk has been put back already: see `last_cue`.")
    found: dict[tuple[str, str | None], Controls] = {}
    # Where two steps moved one control, the first found it as it was.
    for step in reversed(last.steps):
        if step.strip and not step.is_pending:
            found[step.strip, step.name] = found.get((step.strip, step.name), {}) | step.before
    steps = [Step(strip=key, name=name, wanted=was) for (key, name), was in reversed(found.items())]
    cue = Cue(place=last.came_from, came_from=place_of(last, songs), restore=True, steps=steps)
    return StepsToSend(cue, list(steps))


def _moved_on(order: CueRequest, position: int, last: Cue | None) -> Conflict:
    where = f"at {quoted(last.place.song)}" if last and position else "before the first song"
    return _not_sent(
        f"The position is {position}, {where}, and not {order.position}, so nothing was sent. "
        "If this repeats a call, that call went through as `last_cue` shows."
    )


def _not_sent(message: str) -> Conflict:
    return Conflict(message, outcome=Outcome.NOT_SENT)
