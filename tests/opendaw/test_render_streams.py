"""Long samples reach the engine a window at a time, and sound as they do when it holds them."""

from base64 import b64encode
from dataclasses import asdict

import numpy as np
import pytest

from backline_opendaw.render import Seconds
from tests.opendaw.engine_studio import BAR, BEAT, RATE, level_db, open_studio
from tests.opendaw.split_studio import NULL_DBFS, difference_dbfs, hear, nulls

pytestmark = pytest.mark.anyio

# `cut` puts a region on a track, and sets its fields.
REGIONS = """
    const set = (box, values) => Object.entries(values).forEach(([x, y]) => box[x].setValue(y))
    const track = effect => {
        const {audioUnitBox, trackBox} = api.createInstrument(DAW_InstrumentFactories.Tape)
        if (effect) {api.insertEffect(audioUnitBox.audioEffects, DAW_EffectFactories[effect])}
        return trackBox
    }
    const cut = (targetTrack, sample, position, values = {}) => set(api.createNotStretchedRegion({
        boxGraph, position, targetTrack, audioFileBox: DAW_assets.audioFileBox(project, sample),
        sample: {uuid: sample.id, name: sample.name, duration: sample.seconds, bpm: 0}
    }), values)
"""


@pytest.fixture(scope="module")
async def studio(tmp_path_factory):
    async with open_studio(tmp_path_factory.mktemp("streams")) as studio:
        yield studio


@pytest.fixture
def frames_read(studio, monkeypatch):
    """How many frames each read of a stored sample gave."""
    counts = []
    for name, frames_of in (("read", lambda x: x[0]), ("excerpt", lambda x: x)):

        def counted(*arguments, original=getattr(studio.samples, name), frames_of=frames_of):  # noqa: B008
            result = original(*arguments)
            counts.append(len(frames_of(result)))
            return result

        monkeypatch.setattr(studio.samples, name, counted)
    return counts


def noise(studio, seconds, channels=1, rate=RATE):
    frames = np.random.default_rng(seconds).uniform(-0.2, 0.2, (seconds * rate, channels))
    return asdict(studio.samples.add_audio(f"Noise {seconds}", frames.astype("f4"), rate))


async def test_editing_reads_no_audio_and_a_render_only_what_it_plays(studio, frames_read):
    slices = f"""{REGIONS} const lane = track()
        for (let beat = 0; beat < 8; beat++) {{
            cut(lane, argument, {BEAT} * beat, {{duration: 0.5, waveformOffset: beat * 37 % 59}})
        }}"""
    od, _ = await studio.build(slices, noise(studio, 60))
    await studio.bridge.call("outlineOf", {"od": b64encode(od).decode()})
    assert frames_read == []
    ours = await hear(studio, od)
    assert 4 * RATE < sum(frames_read) < 8 * RATE
    stock = await hear(studio, od, split="never")
    assert frames_read[-1] == 60 * RATE
    assert np.array_equal(ours.frames, stock.frames)


@pytest.mark.slow
async def test_cuts_loops_rates_ramps_and_repeats_null_against_whole_samples(studio):
    samples = [noise(studio, 13, 2), noise(studio, 12), noise(studio, 11, 2, 44_100)]
    song = f"""{REGIONS} const [stereo, mono, converted] = argument, comp = track("StereoTool")
        const tempos = project.timelineBox.tempoTrack.events.targetVertex.unwrap().box
        for (const [position, value] of [[0, 133], [{4 * BAR}, 91]]) {{
            make("ValueEventBox", box => {{
                set(box, {{position, value, interpolation: 1}})
                box.events.refer(tempos.events)
            }})
        }}
        cut(track(), stereo, 7)
        cut(track("StereoTool"), converted, {BEAT},
            {{duration: 12, loopDuration: 12, waveformOffset: 0.3}})
        cut(comp, mono, 0, {{duration: 1, loopDuration: 12, loopOffset: 5000}})
        cut(comp, mono, {BAR}, {{duration: 5, loopDuration: 0.7, waveformOffset: 9}})
        cut(comp, stereo, {5 * BAR}, {{duration: 2, loopDuration: 2, waveformOffset: 11.5}})
        marker(0, "A", 1); marker({2 * BAR}, "B", 3); marker({3 * BAR}, "C", 1)"""
    od, _ = await studio.build(song, samples)
    ours = await nulls(studio, od)
    assert level_db(ours.frames) > -20
    assert ours.cached[1] == 2, "only the tracks with an effect are worth caching"
    await nulls(studio, od, {"rate": 44_100, "start": Seconds(3), "end": Seconds(6)})


@pytest.mark.slow
async def test_a_song_late_in_a_session_is_played_without_what_precedes_it(studio, frames_read):
    session = f"""{REGIONS} api.setBpm(133)
        cut(track(), argument, 1234)
        sine([[{BAR * 230}, {BAR * 30}, 69]])"""
    od, _ = await studio.build(session, noise(studio, 500, rate=8000))
    song = {"start": Seconds(460), "end": Seconds(470), "rate": 8000}
    ours = await hear(studio, od, song, tail_s=0)
    # From the start of the held note, at 415 s.
    assert 55 * 8000 < sum(frames_read) < 65 * 8000
    stock = await hear(studio, od, song, split="never", tail_s=0)
    assert difference_dbfs(ours.frames, stock.frames) < NULL_DBFS
