"""Real songs as raw tracks, with the engineer's stems and mix."""

import numpy as np

from backline_audio.files import read_audio
from tests.opendaw.audio_signals import save
from tests.opendaw.speech_takes import lufs
from tests.support.rack import SHARED_DATA

MULTITRACKS = SHARED_DATA / "recordings" / "multitrack"


def scrambled(rack, song, seed):
    """Saves the raw tracks, each up to 12 dB louder or quieter, and gives their paths."""
    random, paths = np.random.default_rng(seed), []
    for path in sorted((song / "raw").iterdir()):
        audio, gain = read_audio(path), 10 ** (random.uniform(-12, 12) / 20)
        paths.append(
            save(rack, f"{song.name} {seed}/{path.stem}.wav", gain * audio.samples, audio.rate)
        )
    return paths


def engineers_levels(song):
    """Each stem's loudness against the mix.

    The stems are at the gains that they have in it. Fitting their waveforms to it would mislead,
    since a stem that was bounced apart from the mix need not be in phase with it.
    """
    mix = read_audio(song / "mix.ogg")
    stems = {path.stem: read_audio(path).samples for path in sorted((song / "stems").iterdir())}
    whole = lufs(mix.samples, mix.rate)
    assert abs(lufs(sum(stems.values()), mix.rate) - whole) < 0.2
    return {name: lufs(stem, mix.rate) - whole for name, stem in stems.items()}
