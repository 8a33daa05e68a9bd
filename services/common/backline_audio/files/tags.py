"""Carries a file's tags and cover art over to a WAV, FLAC or MP3 file made from it."""

import os
import re
import shutil
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import av

from backline_audio.files.compressed import OPEN_OPTIONS
from backline_service.workspace import atomic_write

# These describe the old file's level, length or coding, and would be untrue of the new one.
STALE = re.compile(
    r"replaygain_.*|r128_.*|itun(norm|smpb)|encoder|(major_|compatible_)brands?|minor_version"
    r"|handler_name|vendor_id|duration|tlen|coding_history|waveformatextensible_.*|id3v2_priv.*"
)
# By FFmpeg's name for a tag: its ID3 frame, its Vorbis comment and its RIFF INFO chunk.
NAMES = {
    "title": ("TIT2", "TITLE", "INAM"),
    "artist": ("TPE1", "ARTIST", "IART"),
    "album": ("TALB", "ALBUM", "IPRD"),
    "album_artist": ("TPE2", "ALBUMARTIST", ""),
    "composer": ("TCOM", "COMPOSER", ""),
    "track": ("TRCK", "TRACKNUMBER", "IPRT"),
    "disc": ("TPOS", "DISCNUMBER", ""),
    "date": ("TDRC", "DATE", "ICRD"),
    "genre": ("TCON", "GENRE", "IGNR"),
    "copyright": ("TCOP", "COPYRIGHT", "ICOP"),
    "publisher": ("TPUB", "ORGANIZATION", ""),
    "comment": ("COMM", "COMMENT", "ICMT"),
    "lyrics": ("USLT", "LYRICS", ""),
    "isrc": ("TSRC", "ISRC", ""),
    "bpm": ("TBPM", "BPM", ""),
    "initialkey": ("TKEY", "INITIALKEY", ""),
}
ALIASES = {name.lower(): tag for tag, names in NAMES.items() for name in names[:2]}
PICTURE_TYPES = {"mjpeg": "image/jpeg", "png": "image/png", "gif": "image/gif", "bmp": "image/bmp"}
FRONT_COVER = 3
UTF_8 = b"\x03"
VORBIS_COMMENT, PICTURE, LAST_BLOCK = 4, 6, 0x80
# What one block of a FLAC file holds, less a picture's own fields.
MAX_BYTES = 2**24 - 2**10


@dataclass(frozen=True)
class Cover:
    mime_type: str
    data: bytes


@dataclass(frozen=True)
class Tags:
    texts: dict[str, str]
    cover: Cover | None


def carry_tags(source: Path, destination: Path, format: str) -> list[str]:
    """Gives a sentence for each thing that could not be carried."""
    tags, losses = _read(source)
    if tags.texts or tags.cover:
        {"wav": _tag_wav, "flac": _tag_flac, "mp3": _tag_mp3}[format](destination, tags)
    return losses


def _read(path: Path) -> tuple[Tags, list[str]]:
    options = OPEN_OPTIONS | {"format_whitelist": OPEN_OPTIONS["format_whitelist"] + ",aiff,wav"}
    try:
        with (
            os.fdopen(os.open(path, os.O_RDONLY), "rb") as file,
            av.open(file, "r", container_options=options, metadata_errors="replace") as container,
        ):
            # Ogg keeps its tags with the audio stream.
            in_stream = (
                container.streams.audio[0].metadata if "ogg" in container.format.name else {}
            )
            found = {name.lower(): text for name, text in (in_stream | container.metadata).items()}
            attached = av.stream.Disposition.attached_pic
            pictures = [each for each in container.streams.video if each.disposition & attached]
            usable = [each for each in pictures if each.codec_context.name in PICTURE_TYPES]
            usable.sort(key=lambda each: each.metadata.get("comment") != "Cover (front)")
            cover = None
            if usable:
                kind = PICTURE_TYPES[usable[0].codec_context.name]
                cover = Cover(kind, bytes(next(container.demux(usable[0]))))
    except (av.FFmpegError, IndexError):
        return Tags({}, None), ["The source's tags could not be read, so none was carried over."]
    texts = {
        "lyrics" if name.startswith("lyrics-") else ALIASES.get(name, name): text
        for name, text in found.items()
        if text and not STALE.fullmatch(name)
    }
    losses = []
    if len(repr(texts).encode()) > MAX_BYTES:
        texts, losses = {}, ["The source's tags are over 16 MB, and were not carried over."]
    cover = cover if cover and len(cover.data) <= MAX_BYTES else None
    if left_out := len(pictures) - bool(cover):
        losses.append(f"Pictures not carried over: {left_out}. One cover of up to 16 MB is.")
    return Tags(texts, cover), losses


def _id3(tags: Tags) -> bytes:
    """Version 2.4."""
    frames = []
    for tag, text in tags.texts.items():
        name = NAMES[tag][0] if tag in NAMES else "TXXX"
        label = {"TXXX": f"{tag.upper()}\0", "COMM": "XXX\0", "USLT": "XXX\0"}.get(name, "")
        frames.append((name, UTF_8 + (label + text).encode()))
    if cover := tags.cover:
        label = f"{cover.mime_type}\0{FRONT_COVER:c}\0"
        frames.append(("APIC", UTF_8 + label.encode() + cover.data))
    body = b"".join(name.encode() + _seven_bit(len(data)) + b"\0\0" + data for name, data in frames)
    return b"ID3\4\0\0" + _seven_bit(len(body)) + body


def _seven_bit(size: int) -> bytes:
    return bytes(size >> shift & 0x7F for shift in (21, 14, 7, 0))


def _tag_mp3(path: Path, tags: Tags) -> None:
    with path.open("rb") as file:
        head = file.read(10)
        size = sum(byte << shift for byte, shift in zip(head[6:], (21, 14, 7, 0), strict=True))
        file.seek(10 + size if head.startswith(b"ID3") else 0)
        _rewrite(path, _id3(tags), file)


def _tag_flac(path: Path, tags: Tags) -> None:
    comments = [
        f"{NAMES[tag][1] if tag in NAMES else re.sub(r'[^ -<>-}]', '_', tag).upper()}={text}"
        for tag, text in tags.texts.items()
    ]
    listed = b"".join(_sized(comment.encode(), "<I") for comment in comments)
    added = [
        (VORBIS_COMMENT, _sized(b"Backline", "<I") + struct.pack("<I", len(comments)) + listed)
    ]
    if cover := tags.cover:
        # No description, and no size or depth, which players take from the picture.
        about = struct.pack(">I", FRONT_COVER) + _sized(cover.mime_type.encode(), ">I") + bytes(20)
        added.append((PICTURE, about + _sized(cover.data, ">I")))
    with path.open("rb") as file:
        signature, blocks, kind = file.read(4), [], 0
        while not kind & LAST_BLOCK:
            kind, size = file.read(1)[0], int.from_bytes(file.read(3))
            blocks.append((kind & ~LAST_BLOCK, file.read(size)))
        blocks = [block for block in blocks if block[0] != VORBIS_COMMENT] + added
        blocks[-1] = blocks[-1][0] | LAST_BLOCK, blocks[-1][1]
        head = b"".join(bytes((kind,)) + len(data).to_bytes(3) + data for kind, data in blocks)
        _rewrite(path, signature + head, file)


def _tag_wav(path: Path, tags: Tags) -> None:
    """Windows and recorders read INFO, and most players ID3, which alone holds a cover."""
    known = ((NAMES[tag][2], text) for tag, text in tags.texts.items() if tag in NAMES)
    info = b"".join(_chunk(name, f"{text}\0".encode()) for name, text in known if name)
    with path.open("r+b") as file:
        file.write(bytes(file.seek(0, os.SEEK_END) % 2))
        file.write((_chunk("LIST", b"INFO" + info) if info else b"") + _chunk("id3 ", _id3(tags)))
        size = min(file.tell() - 8, 2**32 - 1)
        file.seek(4)
        file.write(struct.pack("<I", size))


def _chunk(name: str, body: bytes) -> bytes:
    return name.encode() + _sized(body, "<I") + bytes(len(body) % 2)


def _sized(data: bytes, layout: str) -> bytes:
    return struct.pack(layout, len(data)) + data


def _rewrite(path: Path, head: bytes, rest: BinaryIO) -> None:
    with atomic_write(path) as scratch, scratch.open("wb") as file:
        file.write(head)
        shutil.copyfileobj(rest, file)
