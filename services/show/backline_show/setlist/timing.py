"""When a song's parts start in its backing track."""

from backline_service.errors import quoted
from backline_show.setlist.model import TIME_SIGNATURE, Part, Song


def start_times(song: Song) -> list[float | None]:
    """In seconds for each part, and None for one that waits to be cued."""
    return [_start_s(song, part) for part in song.parts or ()]


def timing_mistake(song: Song) -> tuple[Part, str] | None:
    latest_s = -1.0
    for part, start_s in zip(song.parts or (), start_times(song), strict=True):
        subject = f"The part {quoted(part.name)}"
        if part.bar is not None and part.at_s is not None:
            return part, f"{subject} has both at_s and bar: give one."
        if part.bar is not None and start_s is None:
            return part, f"{subject} starts at a bar, so its song needs a `tempo`."
        if start_s is not None:
            if start_s <= latest_s:
                return part, f"{subject} starts at {start_s:g} s, no later than a part above it."
            latest_s = start_s
    return None


def _start_s(song: Song, part: Part) -> float | None:
    if part.bar is None:
        return part.at_s
    known = song.bars_s or (0.0,)
    if part.bar < len(known):
        whole, fraction = int(part.bar), part.bar % 1
        return known[whole - 1] + fraction * (known[whole] - known[whole - 1])
    # ChordPro and OnSong call it `time`, and so people type that.
    meter = TIME_SIGNATURE.fullmatch(song.time_signature or song.extra.get("time", ""))
    quarters = 4 * int(meter[1]) / int(meter[2]) if meter else 4
    changes = [(each.bar, each.tempo) for each in song.parts or () if each.bar and each.tempo]
    bar, seconds, tempo = float(len(known)), known[-1], song.tempo
    for until, following in [*(each for each in changes if each[0] < part.bar), (part.bar, None)]:
        if until > bar:
            if tempo is None:
                return None
            bar, seconds = until, seconds + (until - bar) * quarters * 60 / tempo
        tempo = following
    return seconds
