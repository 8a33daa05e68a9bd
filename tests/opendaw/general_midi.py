"""Our renders of the General MIDI bank beside FluidSynth's, note by note."""

import shutil
import subprocess
from itertools import product
from pathlib import Path

import mido
import numpy as np
import pytest
import soundfile

from backline_music.midi.general_midi import PROGRAM_NAMES
from tests.opendaw.daw_client import RATE, Song
from tests.opendaw.produced_songs import rendered

BANK = Path("/usr/share/sounds/sf2/FluidR3_GM.sf2")
needs_bank = pytest.mark.skipif(not BANK.is_file(), reason="needs fluid-soundfont-gm")
needs_fluidsynth = pytest.mark.skipif(not shutil.which("fluidsynth"), reason="needs fluidsynth")

NOTES = list(product((48, 60, 72), (30, 80, 120)))
# Each note lasts 1.25 s, and the next begins after 2 s, which is a bar.
EVERY_S, HELD_S = 2, 1.25
ATTACK, LATER = (0, 0.1), (1.0, 1.2)
# Where both are this far under the loudest note, the note has ended in both.
SILENT_DB = -75


def ours(rack, programs):
    song = Song(rack)
    names = [PROGRAM_NAMES[program] for program in programs]
    notes = "\n".join(f"{bar}|1 {p} {2 * HELD_S}beats v{v}" for bar, (p, v) in enumerate(NOTES, 1))
    song.tracks(items=[{"name": name, "sound": name} for name in names])
    song.notes_write(parts=[{"target": name, "notes": notes} for name in names])
    stems = rendered(song, stems=True)
    return [song.frames(stem) for stem in stems]


def theirs(folder, programs):
    """One program after another, each after a cut to silence."""
    track, ticks = mido.MidiTrack(), 960
    for program in programs:
        track.append(mido.Message("control_change", control=120))
        track.append(mido.Message("program_change", program=program))
        for pitch, velocity in NOTES:
            track.append(mido.Message("note_on", note=pitch, velocity=velocity))
            track.append(mido.Message("note_off", note=pitch, time=round(HELD_S * ticks)))
            track.append(mido.MetaMessage("marker", time=round((EVERY_S - HELD_S) * ticks)))
    mido.MidiFile(ticks_per_beat=ticks // 2, tracks=[track]).save(folder / "notes.mid")
    options = f"-ni -q -R 0 -C 0 -r {RATE} -O float -T wav -o synth.dynamic-sample-loading=1"
    files = ["-F", folder / "fluid.wav", BANK, folder / "notes.mid"]
    subprocess.run(["fluidsynth", *options.split(), *files], check=True, capture_output=True)
    audio, length = soundfile.read(folder / "fluid.wav", dtype="float32")[0], len(NOTES) * EVERY_S
    return [audio[at * length * RATE : (at + 1) * length * RATE] for at in range(len(programs))]


def differences(our_audio, their_audio):
    """For each note: our levels at the attack and later, theirs, and how many cents we are off."""
    rows = []
    for index in range(len(NOTES)):
        pair = [audio[index * EVERY_S * RATE :] for audio in (our_audio, their_audio)]
        levels = [_level(audio, *window) for audio in pair for window in (ATTACK, LATER)]
        rows.append([*levels, _cents(*(audio[: round(HELD_S * RATE)] for audio in pair))])
    return rows


def agreement(rows):
    """The common gain, and for each note whether attack, later level and pitch agree."""
    rows = np.array(rows)
    gain = np.median(rows[:, 0] - rows[:, 2])
    ours_db, theirs_db = rows[:, :2] - gain, rows[:, 2:4]
    ended = np.maximum(ours_db, theirs_db) < theirs_db.max() + SILENT_DB
    return gain, np.column_stack([(abs(ours_db - theirs_db) <= 3) | ended, abs(rows[:, 4]) <= 5])


def _level(audio, start, end):
    window = audio[round(start * RATE) : round(end * RATE)].astype(float)
    return 10 * np.log10(np.mean(window**2) + 1e-20)


def _cents(one, other):
    """The shift that lines their spectra up best. It serves for unpitched sounds too."""
    grid = 30 * 2 ** (np.arange(2 * 9 * 1200) / 2400)

    def spectrum(audio):
        power = np.abs(np.fft.rfft(audio.T * np.hanning(len(audio)), 2**18)) ** 2
        return np.interp(grid, np.fft.rfftfreq(2**18, 1 / RATE), np.sqrt(power.sum(axis=0)))

    scores = np.correlate(spectrum(one), spectrum(other)[200:-200], "valid")
    return (scores.argmax() - 200) / 2
