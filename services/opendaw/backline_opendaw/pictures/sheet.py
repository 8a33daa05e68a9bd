"""What both pictures share: a title, a ruler of bars, the markers, and a grid under them."""

import io
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from backline_music.notation import Span, format_range
from backline_opendaw.project.song import Song

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont, ImageFont

Color = tuple[int, int, int]

WIDTH = 1200
LEFT = 150
RIGHT = WIDTH - 12
LINE = 18
# The title, then a line each for markers, changes of tempo and meter, and bar numbers.
TOP = 4 * LINE + 6
MIN_BAR_NUMBER_GAP = 36
MIN_BEAT_GAP = 12

PAPER = (255, 255, 255)
SHADE = (240, 242, 245)
BEAT_LINE = (226, 229, 234)
BAR_LINE = (178, 184, 193)
MUTED = (140, 145, 153)
INK = (28, 32, 38)
MARKER = (178, 34, 52)
PALETTE = (
    (0, 103, 172),
    (204, 85, 0),
    (0, 134, 96),
    (170, 68, 153),
    (146, 116, 0),
    (88, 72, 190),
    (0, 136, 160),
    (190, 48, 76),
)


def paler(color: Color, share: float) -> Color:
    red, green, blue = (round(part + (255 - part) * share) for part in color)
    return red, green, blue


def whole_bars(song: Song, start: int, end: int) -> Span:
    return Span(song.meter.floor_to_bar(start), song.meter.ceil_to_bar(max(end, start + 1)))


@cache
def _font() -> "FreeTypeFont | ImageFont":
    from PIL import ImageFont

    # Pillow's own font has few accented letters.
    for name in ("DejaVuSans.ttf", "Arial.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(name, 12)
    return ImageFont.load_default(13)


class Sheet:
    def __init__(self, song: Song, span: Span, body_height: int, footer_lines: int = 0) -> None:
        from PIL import Image, ImageDraw

        self._song = song
        self.span = span
        self.bottom = TOP + body_height
        self._image = Image.new("RGB", (WIDTH, self.bottom + footer_lines * LINE + 8), PAPER)
        self._pen = ImageDraw.Draw(self._image)

    def x(self, pulse: float) -> int:
        share = (pulse - self.span.start) / (self.span.end - self.span.start)
        return round(LEFT + min(max(share, 0), 1) * (RIGHT - LEFT))

    def shows(self, start: int, end: int) -> bool:
        return start < self.span.end and self.span.start < end

    def box(
        self, left: int, top: int, right: int, bottom: int, fill: Color, edge: Color | None = None
    ) -> None:
        self._pen.rectangle((left, top, max(left, right), max(top, bottom)), fill, edge)

    def text(self, left: int, middle: int, text: str, room: int, color: Color = INK) -> int:
        """Writes as much as fits in `room`, and gives the width used."""
        font, text = _font(), " ".join(text.split())
        if font.getlength(text) > room:
            text = text[: max(0, room) // 3]
            while text and font.getlength(f"{text}…") > room:
                text = text[:-1]
            text = text and f"{text}…"
        self._pen.text((left, middle), text, color, font, anchor="lm")
        return round(font.getlength(text))

    def rule(self, title: str) -> None:
        """Draws over the rows' shading, so it comes after that and before their content."""
        song, span = self._song, self.span
        seconds = song.tempo.seconds_at(span.end) - song.tempo.seconds_at(span.start)
        heading = f"{title}, {format_range(span, song.meter)}, {seconds:.1f} s"
        self.text(8, LINE // 2 + 2, heading, WIDTH - 16)
        self._bars()
        markers = [(marker.at, marker.name) for marker in song.timeline.markers]
        self._flags(markers, 1, MARKER)
        self._flags(list(self._changes()), 2, MUTED)

    def png(self) -> bytes:
        stream = io.BytesIO()
        self._image.save(stream, "PNG")
        return stream.getvalue()

    def _bars(self) -> None:
        meter = self._song.meter
        first, last = meter.bar_at(self.span.start), meter.bar_at(self.span.end - 1)
        every = 1
        while (RIGHT - LEFT) * every / (last - first + 1) < MIN_BAR_NUMBER_GAP:
            every *= 2
        for bar in range(first, last + 1, every):
            start, signature = meter.bar_start(bar), meter.signature_of(bar)
            beat = signature.beat_length
            if beat * (RIGHT - LEFT) / (self.span.end - self.span.start) >= MIN_BEAT_GAP:
                for x in map(self.x, range(start, start + signature.bar_length, beat)):
                    self.box(x, TOP, x, self.bottom, BEAT_LINE)
            x = self.x(start)
            self.box(x, TOP - LINE, x, self.bottom, BAR_LINE)
            self.text(x + 3, TOP - LINE // 2, str(bar), WIDTH - x - 3)
        self.box(RIGHT, TOP - LINE, RIGHT, self.bottom, BAR_LINE)

    def _changes(self) -> Iterator[tuple[int, str]]:
        tempo, meter, start = self._song.tempo, self._song.meter, self.span.start
        tempos = {start: f"{tempo.bpm_at(start):.4g} BPM"} | {
            change.at: f"{change.bpm:.4g} BPM" + (" ramp" if change.ramp_to_next else "")
            for change in tempo.changes
        }
        meters = {start: str(meter.signature_of(meter.bar_at(start)))} | {
            meter.bar_start(change.bar): str(change.signature) for change in meter.changes
        }
        for at in sorted(tempos | meters):
            yield at, " ".join(filter(None, (tempos.get(at), meters.get(at))))

    def _flags(self, flags: list[tuple[int, str]], line: int, color: Color) -> None:
        shown = {self.x(at): text for at, text in flags if self.shows(at, at + 1)}
        places, top = sorted(shown), line * LINE + 5
        for x, following in zip(places, [*places[1:], WIDTH], strict=False):
            self.box(x, top, x + 1, top + LINE - 3, color)
            self.text(x + 5, top + LINE // 2 - 1, shown[x], following - x - 8, color)
