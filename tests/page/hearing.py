"""Test tones, and checks of what a browser plays. `view` is anything with `evaluate`."""

import base64
from pathlib import Path

import numpy as np
import soundfile

from tests.support.waiting import eventually

TAP = Path(__file__).with_name("tap.js").read_text()
RATE = 48_000
HZ = 441.3
STEMS = {"bass": 110, "keys": 660, "voice": 1500}


def write_tone(path, seconds, level, hz=HZ, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    tone = level * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)
    soundfile.write(path, np.column_stack([tone, tone]), rate, **options)


def windows(view, ms=0, taps=()):
    """Meanwhile it clicks each selector of `taps`."""
    found = view.evaluate(f"tapped({ms}, {list(taps)})")
    return [np.frombuffer(base64.b64decode(each), np.float32) for each in found]


def level_at(samples, hz):
    shape = np.hanning(len(samples))
    turn = np.exp(-2j * np.pi * hz * np.arange(len(samples)) / RATE)
    return 2 * abs(np.sum(samples * shape * turn)) / shape.sum()


def off_tone(samples, hz=HZ):
    """The largest departure from one steady tone, as a share of its level. A gap, a click, or a
    jump in position or level makes it large."""
    angles = 2 * np.pi * hz * np.arange(len(samples)) / RATE
    basis = np.column_stack([np.sin(angles), np.cos(angles)])
    weights = np.linalg.lstsq(basis, samples, rcond=None)[0]
    return np.abs(samples - basis @ weights).max() / (np.hypot(*weights) or 1e-9) + (
        not any(weights)
    )


def expect_levels(view, levels):
    """Wait until each frequency sounds at its level, and has for a whole window."""

    def matches():
        (samples,) = windows(view)
        found = [level_at(samples, hz) for hz in levels]
        steady = abs(samples[:2000].std() - samples[-2000:].std()) < 0.05 * samples.std() + 1e-6
        return steady and np.allclose(found, list(levels.values()), rtol=0.03, atol=0.001)

    eventually(matches, f"the levels {levels}", patience_s=30)


def check_comparing(view):
    """With a tone at 0.1 as A, and the same at 0.4 as B. It spans a join of two pieces."""
    expect_levels(view, {HZ: 0.1})
    sides = [".takes li:first-child button", ".takes li:last-child button"]
    # A busy machine can starve a browser once. A gap at a switch or a join spoils every try.
    tries = (max(map(off_tone, windows(view, 4200, sides * 3))) for _ in range(3))
    assert any(worst < 0.03 for worst in tries)
    unmatched = windows(view, 700, [".match input"])
    assert max(map(off_tone, unmatched)) > 0.3
    expect_levels(view, {HZ: 0.4})


def check_stems(view):
    """With each of STEMS at 0.1."""
    for label, heard in [
        ("Mute keys", "bass voice"),
        ("Solo voice", "voice"),
        ("Solo bass", "bass voice"),
    ]:
        view.evaluate(f"""document.querySelector('[aria-label^="{label}"]').click()""")
        expect_levels(view, {hz: 0.1 * (name in heard) for name, hz in STEMS.items()})
