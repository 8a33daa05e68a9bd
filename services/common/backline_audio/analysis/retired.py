"""Released constants of the chord templates. Nothing reads them; `moved` keeps them importable."""

import numpy as np

SHAPES = (
    *(("", (0, 4, 7), 0.0), ("m", (0, 3, 7), 0.0), ("7", (0, 4, 7, 10), 0.03)),
    *(("maj7", (0, 4, 7, 11), 0.04), ("m7", (0, 3, 7, 10), 0.03), ("5", (0, 7), 0.05)),
    *(("sus4", (0, 5, 7), 0.07), ("dim", (0, 3, 6), 0.05), ("m7b5", (0, 3, 6, 10), 0.06)),
    *(("aug", (0, 4, 8), 0.08), ("7", (2, 4, 7, 10), 0.1), ("maj7", (2, 4, 7, 11), 0.1)),
    ("m7", (2, 3, 7, 10), 0.1),
)
BASS_SHARES = np.array([0.6, 0.2, 0.1])
NO_CHORD_FIT, HOLD_S, SHARPNESS, COMPRESSION = 0.4, 2.0, 25.0, 0.8
