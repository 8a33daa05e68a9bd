"""Meters, changes of tempo and real recordings, as audio_analyze and audio_transcribe hear them."""

import shutil

import mir_eval
import numpy as np
import pytest

from backline_music.notation import parse_notes
from tests.opendaw.audio_signals import (
    HAT,
    KICK,
    SNARE,
    backbeat,
    hit,
    mixed,
    noise,
    save,
    steady_beats,
    tone,
)
from tests.opendaw.generated_songs import timed_notes
from tests.opendaw.performances import TUNE, drifting_beats, hummed, metronome, phrases
from tests.support.rack import SHARED_DATA

RECORDINGS = SHARED_DATA / "recordings"
needs_recordings = pytest.mark.skipif(
    not RECORDINGS.is_dir(), reason="The labelled recordings are not here."
)


@pytest.fixture
def rack(browserless_rack):
    return browserless_rack


def heard(rack, samples, **known):
    files = [save(rack, "take.wav", samples)]
    return rack.call("audio_analyze", files=files, measures=["beats"], **known)["files"][0]


def drummed(hits, seconds):
    return 0.7 * mixed([(at, hit(drum)) for at, drum in hits], seconds)


def transcribed(rack, recording, kind):
    """The seconds and pitch of each note."""
    shutil.copyfile(RECORDINGS / recording, rack.workspace / "real.ogg")
    found = rack.call("audio_transcribe", file="real.ogg", kind=kind, bpm=120, quantize="off")
    return np.array(timed_notes(found))


def test_a_few_bars_of_pushed_chords_cut_no_bar_of_a_whole_song(rack):
    tempo = heard(rack, phrases(64, 2, 16, 2, 64))["tempo"]
    assert tempo["downbeats_s"] == pytest.approx(np.arange(0, 74, 2), abs=0.02)


def test_a_slow_shuffle_is_in_twelve_eight(rack):
    beats = steady_beats(62, 16)
    hits = [(at, SNARE if index % 2 else KICK) for index, at in enumerate(beats[:-1])]
    hits += [(at, HAT) for at in steady_beats(3 * 62, 47)]
    tempo = heard(rack, drummed(hits, beats[-1]))["tempo"]
    assert tempo["bpm"] == pytest.approx(62, abs=0.05)
    assert (tempo["meter"], tempo["beats_per_bar"]) == ("12/8", 4)


def test_each_stretch_gets_its_own_tempo_and_neither_is_sure(rack):
    beats = np.append(steady_beats(90, 23), steady_beats(140, 36, start=16))
    file = heard(rack, drummed(backbeat(beats), beats[-1]))
    tempo = file["tempo"]
    found = [value for each in tempo["stretches"] for value in (each["start_s"], each["bpm"])]
    assert found == pytest.approx([0, 90, 16, 140], abs=0.2)
    assert (tempo["meter"], tempo["steady"], tempo["confidence"] < 0.6) == ("4/4", False, True)
    assert "90 BPM from 0 s, 140 BPM from 16 s" in " ".join(file["findings"])


@pytest.mark.parametrize(
    ("bpm", "per_bar"), [(160, 2), (140, 3), (200, 4), (120, 5), (150, 6), (170, 7)]
)
def test_an_accented_click_gives_its_tempo_and_its_bar(rack, bpm, per_bar):
    beats = steady_beats(bpm, 42)
    tempo = heard(rack, metronome(beats, per_bar))["tempo"]
    assert (tempo["bpm"], tempo["meter"]) == (bpm, f"{per_bar}/4")
    assert tempo["downbeats_s"] == pytest.approx(beats[:-1:per_bar], abs=0.01)


def test_a_meter_can_be_given(rack):
    click = metronome(steady_beats(210, 42), 7)
    tempo = heard(rack, click, meter="7/8")["tempo"]
    assert (tempo["bpm"], tempo["meter"]) == (210, "7/8")
    assert "signature" in rack.error("audio_analyze", files=["take.wav"], meter="odd")["message"]


def test_a_hummed_tune_that_speeds_up_starts_on_its_first_note(rack):
    samples, starts = hummed(TUNE, drifting_beats(88, 98, 32, start=1.3), seed=4)
    tempo = heard(rack, samples)["tempo"]
    assert (tempo["steady"], tempo["meter"]) == (False, "4/4")
    sung = starts[[at % 4 == 0 for at, *_ in TUNE]]
    assert tempo["downbeats_s"][:8] == pytest.approx(sung, abs=0.05)


@pytest.mark.parametrize("seed", [2, 3])
def test_the_network_is_not_believed_about_a_pulse_in_noise(rack, seed):
    assert "tempo" not in heard(rack, noise(8, seed))


def test_the_kind_notes_hears_several_at_once(rack):
    chords = [(48, 64, 67), (53, 60, 69)]
    samples = mixed([(2 * at, tone(key, 1.8)) for at in (0, 1) for key in chords[at]], 4)
    options = {"kind": "notes", "bpm": 120, "quantize": "1/4"}
    found = rack.call("audio_transcribe", file=save(rack, "keys.wav", samples), **options)
    notes = {(note.start // 3840, note.pitch) for note in parse_notes(found["notes"]).notes}
    assert notes == {(bar, key) for bar in (0, 1) for key in chords[bar]}


@needs_recordings
def test_a_real_kick_gets_no_ghost_snare(rack):
    pitches = transcribed(rack, "drums/Rock.ogg", "drums")[:, 1].tolist()
    assert pitches.count(SNARE) == 12


@pytest.mark.slow
@needs_recordings
@pytest.mark.parametrize(
    ("clip", "kind", "least"),
    [("melody/vocadito_1", "melody", 0.8), ("guitar/00_BN1-129-Eb_solo", "notes", 0.72)],
)
def test_the_notes_of_a_real_voice_and_guitar(rack, clip, kind, least):
    starts, pitches = transcribed(rack, f"{clip}.ogg", kind).T
    true_starts, hz, _ = np.loadtxt(RECORDINGS / f"{clip}.notes", delimiter=",").T
    true_spans, spans = (np.column_stack([each, each + 0.1]) for each in (true_starts, starts))
    _, _, score, _ = mir_eval.transcription.precision_recall_f1_overlap(
        true_spans, hz, spans, mir_eval.util.midi_to_hz(pitches), offset_ratio=None
    )
    assert score >= least
