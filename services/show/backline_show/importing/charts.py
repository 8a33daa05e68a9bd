"""The tags of ChordPro and OnSong files. Lyrics and chords stay in the file."""

import re

from backline_show.importing.tags import field_of, song_of, tag_name
from backline_show.setlist.editing import SongChange

_DIRECTIVE = re.compile(r"\{\s*(\w+)(?:\s*:|\s)(.*)\}")
_NEW_SONG = re.compile(r"^[ \t]*\{(?:new_song|ns)\}", re.IGNORECASE | re.MULTILINE)
_TAG_LINE = re.compile(r"([\w #/]{1,20}):(.*)")
_RULE = re.compile(r"[-=_*~ ]{3,}")
_SYNONYMS = {
    "t": "title",
    "song": "title",
    "author_artist": "artist",
    "st": "subtitle",
    "su": "subtitle",
    "a": "artist",
    "k": "key",
    "in": "transposedkey",
}
_ABOUT_THE_SONG = {
    *("title", "subtitle", "artist", "author", "composer", "lyricist", "album", "year", "ccli"),
    *("copyright", "key", "transposedkey", "capo", "time", "tempo", "duration", "flow", "keywords"),
}


def read_charts(text: str, file_name: str) -> list[SongChange]:
    """A chart with no title is named after its file."""
    songs = []
    for chart in filter(str.strip, _NEW_SONG.split(text)):
        lines = [line.strip() for line in chart.strip().split("\n") if not line.startswith("#")]
        tags: dict[str, str] = {}
        # A later key or tempo is a change within the song.
        for tag, value in [*_directives(lines), *_heading(lines)]:
            if value.strip():
                tags.setdefault(tag, value)
        if played_in := tags.pop("transposedkey", None):
            tags["written_in"], tags["key"] = tags.get("key", ""), played_in
        if not any(field_of(tag) == "name" for tag in tags):
            tags["title"] = file_name
        if song := song_of(tags.items()):
            songs.append(song)
    return songs


def _directives(lines: list[str]) -> list[tuple[str, str]]:
    tags = []
    for match in filter(None, map(_DIRECTIVE.fullmatch, lines)):
        tag, value = _known(match[1]), match[2].strip()
        if tag == "meta":
            tag, _, value = value.partition(" ")
            tags.append((_known(tag), value))
        elif tag in _ABOUT_THE_SONG:
            tags.append((tag, value))
    return tags


def _heading(lines: list[str]) -> list[tuple[str, str]]:
    """OnSong's first section: the title, the artist, and then a tag on each line."""
    tags = []
    # Charts from the web underline their titles.
    for number, line in enumerate(x for x in lines if not _RULE.fullmatch(x)):
        tagged = _TAG_LINE.fullmatch(line)
        if tagged and (tag := _known(tagged[1])) in _ABOUT_THE_SONG:
            tags.append((tag, tagged[2].strip().strip("[]")))
        elif number > 1 or not line or line.endswith(":") or re.search(r"[\[{]", line):
            if not tagged or line.endswith(":"):
                break
        else:
            tags.append(("artist" if number else "title", line))
    return tags


def _known(tag: str) -> str:
    return _SYNONYMS.get(tag_name(tag), tag_name(tag))
