"""What a render sounds like."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import soundfile

from backline_audio.files import Encoding, probe, write_audio
from backline_opendaw.render import Pulses, Seconds
from tests.opendaw.engine_studio import BAR, BEAT, RATE, audio, level_db, open_studio, pitches

pytestmark = pytest.mark.anyio

REAL_PROJECTS = Path(__file__).parents[3] / "shared" / "data" / "opendaw"
SILENT_DB = -100


@pytest.fixture(scope="module")
async def studio(tmp_path_factory):
    async with open_studio(tmp_path_factory.mktemp("render")) as studio:
        yield studio


def real_project(name):
    if not (REAL_PROJECTS / name).exists():
        pytest.skip("openDAW's own projects are not here")
    return (REAL_PROJECTS / name).read_bytes()


async def test_a_song_with_a_long_rest_is_whole_and_its_ranges_are_exact(studio):
    od, _ = await studio.build(f"sine([[0, {2 * BEAT}, 69], [{34 * BEAT}, {2 * BEAT}, 81]])")
    reports = []

    whole, by_pulses, by_seconds, ending = await studio.render(
        od,
        studio.output("whole.wav"),
        studio.output("pulses.wav", start=Pulses(BEAT), end=Pulses(3 * BEAT)),
        studio.output("seconds.wav", start=Seconds(2.7), end=Seconds(17.25)),
        studio.output("ending.wav", start=Seconds(17)),
        progress=lambda *report: reports.append(report),
    )

    assert (whole.seconds, whole.warnings) == (20, ())
    assert pitches(audio(whole, 0.2, 0.9)) == [440]
    assert level_db(audio(whole, 1.5, 17)) < SILENT_DB
    assert pitches(audio(whole, 17.2, 17.9)) == [880]
    assert np.array_equal(audio(by_pulses), audio(whole, 0.5, 1.5))
    assert np.array_equal(audio(by_seconds), audio(whole, 2.7, 17.25))
    assert np.array_equal(audio(ending), audio(whole, 17))
    fractions = [fraction for fraction, _ in reports]
    assert fractions == sorted(fractions) and fractions[-1] == 1
    assert {text for _, text in reports if "pass" in text} == {"Rendering pass 1 of 1"}


async def test_a_tail_after_a_range_rings_out_without_the_next_notes(studio):
    od, _ = await studio.build(f"""
        const synth = sine([[0, {BEAT}, 69], [{BEAT}, {BEAT}, 76]])
        effect(synth, "Reverb").decay.setValue(0.9)
        synth.volume.setValue(0)""")

    (excerpt,) = await studio.render(od, studio.output("tail.wav", end=Pulses(BEAT)), tail_s=0.5)

    assert excerpt.seconds == 1
    ringing = pitches(audio(excerpt, 0.55))
    assert ringing and all(abs(hertz - 440) < 100 for hertz in ringing)
    assert excerpt.warnings == (
        "It is still sounding where it ends. A longer tail_s lets it ring out.",
    )


async def test_repeated_sections_lengthen_the_song_and_endless_ones_play_once(studio):
    od, _ = await studio.build(f"""
        sine([[0, {BEAT}, 69], [{BAR}, {BEAT}, 76], [{2 * BAR}, {BEAT}, 81]])
        marker(0, "Verse", 2); marker({BAR}, "Vamp", 0); marker({2 * BAR}, "End", 3)""")

    song, excerpt = await studio.render(
        od, studio.output("repeats.wav"), studio.output("straight.wav", end=Pulses(2 * BAR))
    )

    assert song.seconds == 8.5
    heard = [pitches(audio(song, start + 0.05, start + 0.45)) for start in (0, 2, 4, 6)]
    assert heard == [[440], [440], [659], [880]]
    assert song.warnings == ("Sections that repeat for ever play once: 'Vamp'.",)
    assert pitches(audio(excerpt, 2.05, 2.45)) == [659]


async def test_tracks_and_buses_can_be_kept_or_left_out(studio):
    od, (middle, group) = await studio.build(f"""
        const [, middle, high] = [57, 69, 81].map(pitch => sine([[0, {BAR}, pitch]]))
        const group = bus(), [{{input}}] = h.inputBoxes(group)
        middle.output.refer(input)
        make("AuxSendBox", box => {{
            box.audioUnit.refer(high.auxSends)
            box.targetBus.refer(input)
        }})
        return [middle, group].map(id)""")

    def output(name, only=(), exclude=()):
        return studio.output(name, only=frozenset(only), exclude=frozenset(exclude), end=Seconds(1))

    kept, grouped, without, mix = await studio.render(
        od,
        output("kept.wav", only=[middle]),
        output("grouped.wav", only=[group]),
        output("without.wav", exclude=[middle]),
        output("mix.wav"),
    )

    assert pitches(audio(mix, 0.2)) == [220, 440, 880]
    assert pitches(audio(kept, 0.2)) == [440]
    assert pitches(audio(grouped, 0.2)) == [440, 880]
    assert pitches(audio(without, 0.2)) == [220, 880]
    assert np.abs(audio(kept) + audio(without) - audio(mix)).max() < 1e-6


async def test_a_track_left_out_still_drives_its_sidechain_and_a_solo_gives_way(studio):
    od, pad = await studio.build(f"""
        const pad = sine([[0, {BAR}, 69]]), kick = sine([[{2 * BEAT}, {2 * BEAT}, 45]])
        kick.solo.setValue(true)
        const compressor = effect(pad, "Compressor")
        compressor.sideChain.refer(kick)
        compressor.automakeup.setValue(false)
        compressor.threshold.setValue(-50)
        compressor.ratio.setValue(20)
        return id(pad)""")

    (stem,) = await studio.render(od, studio.output("ducked.wav", only=frozenset([pad])))

    assert pitches(audio(stem, 1.3, 1.9)) == [440]
    assert level_db(audio(stem, 0.3, 0.9)) - level_db(audio(stem, 1.3, 1.9)) > 10


async def test_each_format_is_delivered_at_its_target_and_overs_are_flagged(studio):
    od, _ = await studio.build(f"sine([[0, {BAR}, 69]]).volume.setValue(18)")

    raw, flac, mp3 = await studio.render(
        od,
        studio.output("raw.wav", bits=16),
        studio.output("mastered.flac", format="flac", bits=24, lufs=-14),
        studio.output("safe.mp3", format="mp3", bits=None, ceiling_dbtp=-3),
    )

    assert raw.clipping and raw.warnings[0].startswith("It clips")
    assert [(probe(file.path).format, file.bits) for file in (raw, flac, mp3)] == [
        ("wav", 16),
        ("flac", 24),
        ("mp3", None),
    ]
    assert flac.lufs == pytest.approx(-14, abs=0.2) and flac.target_reached and not flac.clipping
    assert -4.5 < mp3.true_peak_dbtp <= -3


async def test_a_48_khz_file_on_tape_is_sample_exact_in_the_very_next_call(studio, tmp_path):
    noise = np.random.default_rng(1).uniform(-0.5, 0.5, (3 * RATE + 17, 2)).astype(np.float32)
    soundfile.write(tmp_path / "noise.wav", noise, RATE, "FLOAT")
    sample = studio.samples.add_file(tmp_path / "noise.wav")
    od, _ = await studio.build("tape(argument)", asdict(sample))

    (file,) = await studio.render(od, studio.output("tape.wav"), tail_s=0)

    assert np.array_equal(audio(file), noise)


async def test_a_mono_44_1_khz_file_keeps_its_pitch_and_its_treble(studio, tmp_path):
    time = np.arange(44_100) / 44_100
    tones = 0.25 * (np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 18_000 * time))
    write_audio(tmp_path / "Tönë 1.flac", tones.astype(np.float32), 44_100, Encoding("flac"))
    sample = studio.samples.add_file(tmp_path / "Tönë 1.flac")
    od, _ = await studio.build("tape(argument)", asdict(sample))

    files = await studio.render(
        od, studio.output("48.wav"), studio.output("44.wav", rate=44_100), tail_s=0
    )

    for file in files:
        frames = audio(file, 0.1, 0.9)
        assert file.seconds == 1
        assert pitches(frames, file.rate) == [440, 18_000]
        assert level_db(frames) == pytest.approx(level_db(tones[:, None]), abs=0.05)
        assert np.array_equal(frames[:, 0], frames[:, 1])


@pytest.mark.parametrize(
    ("name", "level"), [("vapo-pair.od", -13.82), ("vapo-chords.od", -19.66), ("303.od", -20.26)]
)
async def test_real_projects_render_at_their_known_levels(studio, name, level):
    end = None if name == "303.od" else Seconds(4)

    (file,) = await studio.render(real_project(name), studio.output("real.wav", end=end))

    assert level_db(audio(file, 0, 4)) == pytest.approx(level, abs=0.02)
    assert any("no regions" in warning for warning in file.warnings) == (name == "303.od")


async def test_a_real_project_names_its_missing_samples(studio):
    (file,) = await studio.render(real_project("playfield.od"), studio.output("missing.wav"))

    assert len(file.missing_samples) == 11 and "909 Bassdrum" in file.missing_samples
    assert file.silent and file.lufs is None
    assert "'909 Snare'" in file.warnings[0]
