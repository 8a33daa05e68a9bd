"""The edit, render and measure loop through the gateway, against the stock pass."""

import pytest

from tests.opendaw.daw_client import OD_FILES, Song, needs_od_files
from tests.opendaw.engine_studio import open_studio
from tests.opendaw.split_studio import NULL_DBFS, difference_dbfs, hear, nulls
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.anyio]


@pytest.fixture(scope="module")
async def studio(daw_rack):
    """A second engine, with the rack's samples."""
    async with open_studio(daw_rack.workspace) as studio:
        yield studio


def saved(song):
    song.rack.call("daw_project", action="save", project=song.name, path="saved.od")
    return (song.rack.workspace / "saved.od").read_bytes()


async def test_a_song_with_swing_sends_and_a_frozen_track_is_cached(song, studio):
    folder = studio.workspace.state("render-cache", "v1")
    sounds = {"Bass": "bass", "Keys": "keys", "Lead": "keys", "Drums": "808 kit"}
    song.tracks(items=[{"name": name, "sound": sound} for name, sound in sounds.items()])
    song.tracks(items=[{"name": "Verb", "kind": "bus"}])
    song.notes_write(parts=[{"target": name, "notes": "1|1 C2 1/16 D2 C2 D2"} for name in sounds])
    song.device_op("Verb", "add", type="Reverb")
    song.route(items=[{"from": "Keys", "to": "Verb", "kind": "send"}])
    song.timeline(swing=62)
    song.tracks(items=[{"name": "Lead", "frozen": True}])

    def tracks_rendered():
        before = set(folder.iterdir())
        frames = song.hear(tail_s=14)
        eventually(lambda: not any(folder.glob(".*")), "the tracks to be stored")
        return len(set(folder.iterdir()) - before), frames

    assert tracks_rendered()[0] == 3, "the frozen track is bare audio, which is not cached"
    song.mix(items=[{"track": "Keys", "db": -9}, {"track": "Lead", "pan": 0.5}])
    assert tracks_rendered()[0] == 0
    song.write("Bass", notes="1|3 G2 1/4", mode="add")
    count, frames = tracks_rendered()

    stock = await hear(studio, saved(song), split="never", tail_s=14)
    assert count == 1 and not stock.files[0].silent
    assert difference_dbfs(frames, stock.frames) < NULL_DBFS


@needs_od_files
@pytest.mark.parametrize("name", ["audio-regions.dawproject", "note-regions.dawproject"])
async def test_real_dawproject_files_null(daw_rack, studio, name):
    song = Song(daw_rack, action="open", path=str(OD_FILES / name))

    heard = await nulls(studio, saved(song))

    assert not heard.files[0].silent
    assert heard.cached or name == "audio-regions.dawproject", "bare audio is not cached"


async def test_stretched_audio_nulls(song, studio):
    for at, mode in enumerate(("smooth", "smooth", "beats", "repitch")):
        song.tone(track=f"Tone {at}", hz=300 + 170 * at, seconds=1, stretch=mode, fit="1bars")

    heard = await nulls(studio, saved(song))

    assert heard.cached == (0, 4) and not heard.files[0].silent
