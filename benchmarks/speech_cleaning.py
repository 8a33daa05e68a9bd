"""audio_clean on recorded voices and noises: noise, hum, levels, cuts, speed and memory.

docs/internals/speech.md names the recordings.
"""

import tracemalloc
from functools import partial
from itertools import pairwise

import numpy as np
import soundfile
from scipy.signal import butter, medfilt, sosfilt

from backline_audio.speech.cleaning import CleanSettings, clean_together
from benchmarks.measuring import processor_seconds, report, seconds_taken
from scripts import records
from tests.opendaw.audio_signals import rack_without_browser, save
from tests.opendaw.mix_faults import mains
from tests.opendaw.speech_takes import (
    conversation,
    cut_out,
    hum_left_db,
    joins,
    lufs,
    si_sdr,
    with_noise,
)

RATE, SECONDS = 44_100, 10
EVERY_STEP = {"max_pause_s": 0.5, "lufs": -16}


def run(folder, voices=records.scored_voices):
    voices, noises = (
        [each.read(RATE)[0][:, :1] for each in found()] for found in (voices, records.noises)
    )
    if not (voices and noises):
        print(f"  There is no speech in {records.FOLDER}. See docs/internals/speech.md.")
        return
    voices = [0.04 * each[: SECONDS * RATE] / each.std() for each in voices]
    worst = with_noise(voices[0] + 0.004 * mains(len(voices[0]), RATE, 50), noises[0], 15)
    with rack_without_browser(folder) as rack:

        def clean(samples, **arguments):
            name = save(rack, "talk.wav", samples, RATE)
            (file,) = rack.finished("audio_clean", files=[name], **arguments)["files"]
            return soundfile.read(rack.workspace / file["path"], always_2d=True)[0], file

        _noise(clean, voices, noises)
        _hum(clean, voices)
        _conversations(clean, voices, noises)
        _speed(rack, worst)
    _memory(folder, worst)


def _noise(clean, voices, noises):
    gains = []
    for index in range(2 * len(noises)):
        voice = voices[index % len(voices)]
        noisy = with_noise(voice, noises[index // 2], 5)
        gains.append(si_sdr(voice, clean(noisy)[0]) - si_sdr(voice, noisy))
    report(
        f"SI-SDR gained at 5 dB, mean of {len(gains)} mixtures", np.mean(gains), "dB", at_least=8
    )
    report("  the least", min(gains), "dB")
    intact = [si_sdr(voice, clean(voice)[0]) for voice in voices]
    report(f"SI-SDR of clean speech afterwards, worst of {len(voices)} voices", min(intact), "dB")
    report("  the median", np.median(intact), "dB")


def _hum(clean, voices):
    """Some voices hum already, so ours is added both ways up, and half the difference taken."""
    left, everything = [], []
    for voice in voices:
        for hz in (50, 60):
            hum = mains(len(voice), RATE, hz, harmonics=12) * voice.std() / 10 ** (15 / 20)
            one, other = (
                clean(voice + way * hum, denoise=False, level=False)[0] for way in (1, -1)
            )
            left.append(-hum_left_db(0, hum, (one - other) / 2))
            everything.append(-hum_left_db(voice, hum, one))
    report(
        f"hum 15 dB under the voice: down by, worst of {len(left)}", min(left), "dB", at_least=30
    )
    report("  the median", np.median(left), "dB")
    report("  with every change to the voice counted as hum: the mean", np.mean(everything), "dB")
    report("  and the worst", min(everything), "dB")


def _conversations(clean, voices, noises):
    apart, loudest_cut, steps, cuts = [], [], [], 0
    for index, pair in enumerate(pairwise([*voices, voices[0]])):
        halves = [np.array_split(each, 2) for each in pair]
        turns = [halves[0][0], halves[1][0], halves[0][1], halves[1][1]]
        talk, places = conversation(turns, [2.0, 0.2, 3.0, 0.5], rate=RATE)
        noisy = with_noise(talk, noises[index % len(noises)], 25)
        frames, _ = clean(noisy)
        speakers = [np.concatenate([frames[each] for each in places[at::2]]) for at in (0, 1)]
        apart.append(abs(lufs(speakers[0], RATE) - lufs(speakers[1], RATE)))
        frames, file = clean(noisy, max_pause_s=0.4)
        level = talk.copy()
        for place in places[1::2]:
            level[place] *= 10 ** (14 / 20)
        # The recordings' own pauses have rumble and the clicks of lips, which are no words.
        level = sosfilt(butter(4, 100, "highpass", fs=RATE, output="sos"), level, axis=0)
        for removed in cut_out(level, file["cuts"], RATE):
            cells = np.square(removed[: len(removed) // 882 * 882].reshape(-1, 882)).mean(axis=1)
            loudest_cut.append(10 * np.log10(medfilt(cells, 3).max() + 1e-12) + 23)
        jumps = np.abs(np.diff(frames[:, 0]))
        for at in joins(file["cuts"], RATE):
            around = np.r_[jumps[at - 2205 : at - 4], jumps[at + 4 : at + 2205]]
            steps.append(jumps[at - 4 : at + 4].max() / max(around.max(), 1e-6))
        cuts += len(file["cuts"])
    report(
        f"speakers 14 dB apart, in noise: worst of {len(apart)} pairs", max(apart), "LU", under=2
    )
    report(
        f"{cuts} cuts: the loudest 40 ms in any, against the speech",
        max(loudest_cut),
        "dB",
        under=-20,
    )
    report("  the largest step at a join, over the largest beside it", max(steps), "x", under=1.5)


def _speed(rack, take):
    """Whole calls with every step, once the worker has started."""
    mono = np.resize(take, (120 * RATE, 1))
    for name, samples in (("mono", mono), ("stereo", np.hstack([mono, np.roll(mono, RATE)]))):
        files, before = [save(rack, f"{name}.wav", samples, RATE)], processor_seconds(rack)
        taken = seconds_taken(partial(rack.finished, "audio_clean", files=files, **EVERY_STEP))
        report(f"every step, {name}: times real time", 120 / taken, "x", at_least=10)
        report("  by the rack's processor time", 120 / (processor_seconds(rack) - before), "x")


def _memory(folder, take):
    source, peaks = folder / "long.wav", []
    tracemalloc.start()
    # The first run also loads the model.
    for minutes in (0.1, 1, 5):
        soundfile.write(source, np.resize(take, round(minutes * 60 * RATE)), RATE)
        tracemalloc.reset_peak()
        held = tracemalloc.get_traced_memory()[0]
        clean_together([(source, folder / "clean.wav")], CleanSettings(**EVERY_STEP), None)
        peaks.append((tracemalloc.get_traced_memory()[1] - held) / 1e6)
    tracemalloc.stop()
    report("peak of its arrays, for a minute", peaks[1], "MB")
    report("  for five minutes, over that", peaks[2] / peaks[1], "x", under=1.5)
