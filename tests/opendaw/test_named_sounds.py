"""Every named sound, rendered through the gateway: in tune, balanced and free of thumps."""

import numpy as np
import pytest

from backline_opendaw.sounds.instruments import SOUNDS
from tests.opendaw.daw_client import Song

PITCH = {"bass": 45, "keys": 69, "pad": 69, "lead": 69}


@pytest.fixture(scope="module")
def notes(daw_rack):
    """The first second of each sound, as the stems of one render."""
    song = Song(daw_rack)
    song.tracks(items=[{"name": name, "sound": name} for name in SOUNDS])
    song.notes_write(
        parts=[
            {"target": name, "notes": f"1|1 {PITCH[sound.family]} 1/2"}
            for name, sound in SOUNDS.items()
        ]
    )
    stems = song.render(outputs=[{"stems": True, "range": "0s-1s"}])["outputs"]
    return {stem["track"]: song.frames(stem)[:, 0].astype(float) for stem in stems}


@pytest.mark.parametrize("name", SOUNDS)
def test_a_sound_plays_its_pitch_at_a_usable_level_without_a_thump(notes, name):
    note = notes[name]
    hz = 440 * 2 ** ((PITCH[SOUNDS[name].family] - 69) / 12)
    power = np.abs(np.fft.rfft(note)) ** 2  # One second, so a bin is 1 Hz.
    assert np.argmax(power) == pytest.approx(hz, rel=0.01)
    assert power[: int(hz / 4)].sum() < 0.002 * power.sum()
    assert -45 < 10 * np.log10(np.mean(note**2)) < -20
