"""A song from tags, which are a spreadsheet's columns or the lines at the top of a chord chart."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from backline_service.errors import quoted
from backline_service.workspace import fold_name
from backline_show.setlist.editing import SongChange
from backline_show.setlist.model import TIME_SIGNATURE
from backline_show.setlist.reading import is_own_field

MOST_LISTED = 10
_TAGS = {
    "name": "name title t song songs song_name song_title tune titel lied titre chanson "
    "título titulo canción cancion titolo brano música",
    "key": "key song_key tonart tonalité tono tonalidad tonalità tom",
    "tempo": "tempo bpm tempo_bpm",
    "time_signature": "time_signature time_sig time meter metre takt",
    "patch": "patch mainstage_patch",
    "notes": "notes note comments comment notizen",
    "backing_track": "backing_track backing track",
    "click": "click click_track",
}
_FIELDS = {tag: name for name, tags in _TAGS.items() for tag in tags.split()}
# Before a kept tag that would pass for one of our fields.
_IMPORTED = "imported_"
_AUDIO = re.compile(r".+\.(wav|aiff?|flac|mp3|m4a|ogg|opus)", re.IGNORECASE)
_TEMPO = re.compile(r"(\d{2,3}(?:[.,]\d+)?)\s*(?:bpm)?", re.IGNORECASE)


def tag_name(text: str) -> str:
    return re.sub(r"\W+", "_", fold_name(text)).strip("_")[:60]


def field_of(tag: str) -> str | None:
    return _FIELDS.get(tag_name(tag))


def song_of(tags: Iterable[tuple[str, str]]) -> SongChange | None:
    """None without a name. A tag that is not ours, or does not fit its field, is kept as it is."""
    fields: dict[str, Any] = {}
    extra: dict[str, str] = {}
    for tag, text in tags:
        text, field = text.strip(), field_of(tag)
        if not text or not (own := tag_name(tag)):
            continue
        if field and field not in fields and (value := _value(field, text)) is not None:
            fields[field] = value
        else:
            own = own if is_own_field(own) else _IMPORTED + own
            extra[own] = f"{extra[own]}, {text}" if own in extra else text
    name = " ".join(fields.pop("name", "").split())
    return SongChange(name, fields, extra=extra) if name else None


def has_unread_tempo(song: SongChange) -> bool:
    kept = (field_of(tag.removeprefix(_IMPORTED)) for tag in song.extra)
    return "tempo" not in song.fields and "tempo" in kept


def warning(words: str, names: Sequence[str]) -> list[str]:
    """One that lists the first few names, or none if there are none."""
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    listed = ", ".join(quoted(name, 60) for name in names[:MOST_LISTED])
    return [f"{words}: {listed}{more}."] if names else []


def _value(field: str, text: str) -> str | float | None:
    if field == "tempo":
        tempo = float(match[1].replace(",", ".")) if (match := _TEMPO.fullmatch(text)) else 0
        return tempo if tempo >= 10 else None
    if field == "time_signature":
        return text if TIME_SIGNATURE.fullmatch(text) else None
    if field in ("backing_track", "click"):
        return text if _AUDIO.fullmatch(text) else None
    return text
