"""Every named sound, rendered through the gateway: in tune, balanced and free of thumps."""

import numpy as np
import pytest
import soundfile

from backline_opendaw.sounds.instruments import SOUNDS
from tests.support.rack import running_rack

PITCH = {"bass": 45, "keys": 69, "pad": 69, "lead": 69}


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    """The first second of each sound."""
    with running_rack(tmp_path_factory.mktemp("sounds") / "w", services="opendaw") as rack:
        rendered = {}
        rack.call("daw_project", action="new", name="Sounds")
        for name, sound in SOUNDS.items():
            rack.call("daw_tracks", items=[{"name": "Synth", "sound": name}])
            part = {"target": "Synth", "notes": f"1|1 {PITCH[sound.family]} 1/2"}
            rack.call("daw_notes_write", parts=[part])
            (output,) = rack.call("daw_render", outputs=[{"range": "0s-1s"}])["outputs"]
            rendered[name] = soundfile.read(rack.workspace / output["path"])[0][:, 0]
    return rendered


@pytest.mark.parametrize("name", SOUNDS)
def test_a_sound_plays_its_pitch_at_a_usable_level_without_a_thump(notes, name):
    note = notes[name]
    hz = 440 * 2 ** ((PITCH[SOUNDS[name].family] - 69) / 12)
    power = np.abs(np.fft.rfft(note)) ** 2  # One second, so a bin is 1 Hz.
    assert np.argmax(power) == pytest.approx(hz, rel=0.01)
    assert power[: int(hz / 4)].sum() < 0.002 * power.sum()
    assert -45 < 10 * np.log10(np.mean(note**2)) < -20
