"""The pictures, checked by where their colors fall."""

import io
from dataclasses import MISSING, fields

import numpy as np
from PIL import Image

from backline_music.notation import WHOLE, Note, Span
from backline_opendaw.pictures import arrangement, piano_roll
from backline_opendaw.pictures.sheet import LEFT, PALETTE, RIGHT
from backline_opendaw.project.song import Lane, Region, Song, Track, TrackKind


def made(kind, /, **values):
    """With nothing in the fields that a picture does not show."""
    required = (each for each in fields(kind) if each.default is each.default_factory is MISSING)
    return kind(**dict.fromkeys((each.name for each in required), ()) | values)


def track(name, *bars):
    regions = tuple(
        made(Region, id=f"{name}{bar}", name="Part", start=bar * WHOLE, duration=WHOLE)
        for bar in bars
    )
    lane = made(Lane, enabled=True, regions=regions)
    kind = TrackKind.INSTRUMENT
    return made(Track, id=name, name=name, kind=kind, db=0.0, instrument=None, lanes=(lane,))


def extent(png, color, footer=0):
    """The shares of the time axis between which the color lies, and its first row."""
    pixels = np.asarray(Image.open(io.BytesIO(png)))[: -footer or None, LEFT:]
    rows, columns = np.nonzero((pixels == color).all(axis=2))
    return [round(x / (RIGHT - LEFT), 2) for x in (columns.min(), columns.max())], rows.min()


def test_regions_lie_at_their_bars_in_their_tracks_rows():
    png = arrangement(Song((track("Bäss", 0), track("Keys", 2, 3))), {})

    (bass, bass_row), (keys, keys_row) = extent(png, PALETTE[0]), extent(png, PALETTE[1])
    assert (bass, keys) == ([0, 0.25], [0.5, 1]) and bass_row < keys_row


def test_notes_lie_at_their_times_with_higher_ones_above_and_a_range_crops():
    parts = {"Low": [Note(0, WHOLE, 40)], "High": [Note(WHOLE, 3 * WHOLE, 90)]}

    png = piano_roll(Song(), parts, Span(0, 2 * WHOLE))

    (low, low_row), (high, high_row) = (extent(png, color, 26) for color in PALETTE[:2])
    assert (low, high) == ([0, 0.5], [0.5, 1]) and high_row < low_row


def test_the_emptiest_and_the_largest_songs_stay_a_size_that_clients_take():
    huge = Song(tuple(track("x" * 97 + str(index), 9_999) for index in range(256)))
    keyboard = {"All": [Note(pitch, 1, pitch) for pitch in range(128)]}
    pictures = [arrangement(Song(), {}), piano_roll(Song(), {}), arrangement(huge, {})]
    for png in [*pictures, piano_roll(huge, keyboard)]:
        assert max(Image.open(io.BytesIO(png)).size) < 4000 and len(png) < 500_000
