"""What a whole rack needs in order to run offline: a repository, audio, and no downloads."""

import socket
from contextlib import contextmanager

import numpy as np
import soundfile

from tests.corpus.trees import Checkout

RATE = 22_050
SOURCE = "source.wav"


def write_source(path, seconds=2.0, rate=RATE):
    """A stereo tone with a click on each half second."""
    time = np.arange(round(seconds * rate)) / rate
    sound = 0.2 * np.sin(2 * np.pi * 220 * time) + 0.4 * (time % 0.5 < 0.002)
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.stack([sound, sound / 2], axis=1), rate)


@contextmanager
def offline_variables(folder):
    tree = Checkout(folder / "tree")
    tree.write(
        {
            "AGENTS.md": "# Rules\n\nA fader is moved once.\n",
            "docs/spec-map.txt": "src/ | docs/faders.md | A fader is moved once.\n",
            "docs/faders.md": "# Faders\n\n## Ruling\n\nA write is never repeated.\n",
            "src/fader.py": "LEVEL = 0\n",
        }
    )
    # A port that is ours and does not listen, so that a download of weights fails at once.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield {
            "BACKLINE_SIMULATE": "true",
            "BACKLINE_TREE": tree.root,
            "BACKLINE_EMBEDDING_MODEL": "none",
            "BACKLINE_STEMS_MIRROR": f"http://127.0.0.1:{closed.getsockname()[1]}",
        }
