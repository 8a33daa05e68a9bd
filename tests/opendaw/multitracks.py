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
    """Each stem's loudness against the mix, at the gain that it has in the mix."""
    mix, paths = read_audio(song / "mix.ogg"), sorted((song / "stems").iterdir())
    stems = [read_audio(path).samples for path in paths]
    frames = min(map(len, (mix.samples, *stems)))
    columns = np.column_stack([each[:frames].ravel() for each in stems])
    gains = np.linalg.lstsq(columns, mix.samples[:frames].ravel())[0]
    return {
        path.stem: lufs(gain * stem, mix.rate) - lufs(mix.samples, mix.rate)
        for path, gain, stem in zip(paths, gains, stems, strict=True)
    }
