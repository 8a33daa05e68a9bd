"""A split render spares its engines the pads that nobody hears, and still nulls."""

import pytest

from tests.opendaw.engine_studio import BAR, open_studio
from tests.opendaw.split_studio import NULL_DBFS, difference_dbfs, hear, noise_sample, nulls

pytestmark = [pytest.mark.slow, pytest.mark.anyio]

# Two lanes play the first three of five pads, by chance. The kick ducks a track and the master.
KIT = f"""
    const attachment = [36, 42, 46, 48, 49].map((note, at) => {{
        const {{id, name, seconds}} = argument[at % 2]
        return {{note, uuid: DAW_UUID.parse(id), name, durationInSeconds: seconds, exclude: false}}
    }})
    const made = api.createInstrument(DAW_InstrumentFactories.Playfield, {{attachment}})
    const kit = made.audioUnitBox, lanes = [made.trackBox, api.createNoteTrack(kit)]
    kit.volume.setValue(-9)
    for (const trackBox of lanes) {{
        const owner = api.createNoteRegion({{trackBox, position: 0, duration: {BAR}}})
        for (let at = 0; at < 16; at++) {{
            const pitch = [36, 42, 46][(at + lanes.indexOf(trackBox)) % 3]
            api.createNoteEvent({{owner, position: 240 * at, duration: 200, pitch, chance: 60}})
        }}
    }}
    window.named = {{kit, device: made.instrumentBox, bass: sine([[0, {BAR}, 45]])}}
"""
NAMES = "const {kit, bass} = named, [kick, hat, open, idle] = h.sampleBoxes(named.device);"
DUCKS = """
    for (const unit of [bass, project.primaryAudioUnitBox]) {
        const duck = effect(unit, "Compressor")
        duck.threshold.setValue(-40)
        duck.sideChain.refer(kick)
    }
"""


@pytest.fixture(scope="module")
async def studio(tmp_path_factory):
    async with open_studio(tmp_path_factory.mktemp("kits")) as studio:
        yield studio


async def ducked(studio):
    await studio.build(KIT, [noise_sample(studio, seed) for seed in (0, 1)])
    return (await studio.edit(NAMES + DUCKS))[0]


async def test_a_kit_whose_kick_ducks_the_mix_is_cached_like_any_track(studio):
    assert (await nulls(studio, await ducked(studio))).cached == (0, 2)

    for edit, cached in [
        ("kit.volume.setValue(-3)", 2),
        ("idle.pitch.setValue(300)", 2),
        ("hat.pitch.setValue(300)", 1),
        ("kick.pitch.setValue(300)", 0),
    ]:
        od, _ = await studio.edit(NAMES + edit)
        assert (await nulls(studio, od)).cached == (cached, 2), edit


@pytest.mark.parametrize(
    "change",
    [
        "[kick, hat].forEach(pad => pad.exclude.setValue(true))",
        "idle.solo.setValue(true)",
        "kit.mute.setValue(true)",
        "kick.delete(); h.noteTrackBoxes(kit).forEach(lane => lane.delete())",
        "bass.solo.setValue(true)",
        "api.insertEffect(kit.midiEffects, DAW_EffectFactories.Pitch).octaves.setValue(1)",
        "effect(kick, 'Crusher').bits.setValue(2)",
        "effect(bass, 'Gate').sideChain.refer(idle)",
        "effect(bass, 'Gate').sideChain.refer(open)",
        "effect(kit, 'Gate').sideChain.refer(kick)",
        "effect(project.primaryAudioUnitBox, 'Gate').sideChain.refer(kit)",
    ],
)
async def test_all_that_a_pad_acts_on_is_heard(studio, caplog, change):
    before = (await hear(studio, await ducked(studio))).frames
    od, _ = await studio.edit(NAMES + change)

    after = await nulls(studio, od)

    assert difference_dbfs(after.frames, before) > NULL_DBFS + 30
    assert "stock pass" not in caplog.text
