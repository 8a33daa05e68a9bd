"""A split render sounds as the stock pass does, whatever was rendered before it."""

import random

import pytest

from backline_opendaw.render import CLICK, MIX, Pulses, Seconds
from tests.opendaw.daw_client import OD_FILES, needs_od_files
from tests.opendaw.engine_studio import BAR, BEAT, level_db, open_studio
from tests.opendaw.split_studio import (
    NULL_DBFS,
    RandomProject,
    difference_dbfs,
    hear,
    noise_sample,
    nulls,
)

pytestmark = [pytest.mark.slow, pytest.mark.anyio]

EDITS = [
    *("fader", "pan", "mute", "solo", "output", "send", "ride", "sidechain", "delete"),
    *("note", "pitch", "effect", "arpeggio", "bypass", "parameter", "point", "automation", "track"),
]
# `pad` is ducked by `key`.
DUCKING = f"""
    const key = sine([[{BEAT}, {BEAT}, 45]]), pad = sine([[0, {3 * BEAT}, 69]])
    const gate = effect(pad, "Compressor")
    gate.threshold.setValue(-40)
    gate.sideChain.refer(key)
    window.named = {{key, pad, gate}};
"""


@pytest.fixture(scope="module")
async def studio(tmp_path_factory):
    async with open_studio(tmp_path_factory.mktemp("split")) as studio:
        yield studio


@pytest.mark.parametrize("seed", range(3))
async def test_random_projects_null_after_every_edit(studio, seed):
    project, kinds = RandomProject(studio, seed), EDITS[seed::3]
    random.Random(seed).shuffle(kinds)
    heard = [await nulls(studio, await project.build())]
    frames = [heard[0].frames]
    for at in range(0, len(kinds), 2):
        heard.append(await nulls(studio, await project.edit(*kinds[at : at + 2])))
        frames.append(heard[-1].frames)

    assert level_db(frames[0]) > -50
    assert heard[0].cached[0] == 0 and any(later.cached[0] for later in heard[1:])
    assert difference_dbfs(frames[0], frames[-1]) > NULL_DBFS


async def test_an_edit_renders_only_the_tracks_that_it_reaches(studio):
    od, _ = await studio.build(f"{DUCKING} sine([[0, {BEAT}, 81]])")
    assert (await hear(studio, od)).cached == (0, 3)

    for edit, cached in [
        ("named.pad.volume.setValue(-3); marker(0, 'Intro', 1)", 3),
        ("named.gate.ratio.setValue(12)", 2),
        ("named.key.volume.setValue(-20)", 2),
        ("h.inputBoxes(named.key)[0].cutoff.setValue(90)", 1),
        ("project.rootBox.baseFrequency.setValue(432)", 0),
    ]:
        od, _ = await studio.edit(edit)
        assert (await hear(studio, od)).cached == (cached, 3), edit
    assert (await hear(studio, od, {"rate": 44_100})).cached == (0, 3)
    assert (await hear(studio, od, {"end": Pulses(BEAT)}, tail_s=0)).cached == (3, 3)
    assert (await hear(studio, od, tail_s=1)).cached == (0, 3)


@pytest.mark.parametrize(
    ("change", "apart"),
    [
        ("pad.solo.setValue(true)", 1),
        ("const b = bus(); key.output.refer(h.inputBoxes(b)[0].input); gate.sideChain.refer(b)", 1),
        ("effect(project.primaryAudioUnitBox, 'Gate').sideChain.refer(h.inputBoxes(key)[0])", 1),
        ("effect(key, 'Compressor').sideChain.refer(pad)", None),
        ("script(key, '')", None),
    ],
)
async def test_what_cannot_be_apart_is_rendered_together(studio, caplog, change, apart):
    od, _ = await studio.build(DUCKING + change)

    heard = await nulls(studio, od)

    assert (heard.cached and heard.cached[1]) == apart
    assert "stock pass" not in caplog.text


async def test_stems_the_click_and_parts_of_the_song_null(studio):
    od, (key, pad) = await studio.build(f"{DUCKING} return [id(key), id(pad)]")

    heard = await nulls(
        studio,
        od,
        {"taps": (MIX, CLICK)},
        {"taps": (pad,)},
        {"only": frozenset([pad]), "start": Seconds(0.3), "end": Pulses(2 * BEAT)},
        {"taps": (pad,), "point": "dry"},
        {"taps": (key,), "point": "before_fader"},
    )

    assert heard.cached == (2, 2)
    assert not any(file.silent for file in heard.files)


async def test_a_sample_that_goes_missing_and_returns_is_heard_as_it_is(studio):
    sample = noise_sample(studio, 7)
    cached_tape = "api.insertEffect(tape(argument).audioEffects, DAW_EffectFactories.StereoTool)"
    od, _ = await studio.build(f"{cached_tape}; sine([[{BEAT}, {BEAT}, 69]])", sample)
    whole = (await hear(studio, od)).frames

    studio.samples.path(sample["id"]).unlink()
    without = await hear(studio, od)
    assert without.cached == (1, 2) and without.files[0].missing_samples == ("Noise 7",)
    assert not without.frames[:20_000].any() and whole[:20_000].any()

    noise_sample(studio, 7)
    assert difference_dbfs((await hear(studio, od)).frames, whole) < NULL_DBFS


@needs_od_files
@pytest.mark.parametrize("name", ["303.od", "playfield.od", "vapo-chords.od", "vapo-pair.od"])
async def test_real_projects_null(studio, name):
    heard = await nulls(studio, (OD_FILES / name).read_bytes(), {"end": Pulses(BAR)}, tail_s=0)

    assert (heard.cached is None) == (name == "303.od"), "only that one has scripts"
