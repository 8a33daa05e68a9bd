"""What a produced song should be, measured in its render."""

import numpy as np
from scipy.signal import butter, sosfilt

from backline_audio.metering.meter import Meter
from backline_music.notation import MeterChange, MeterMap, TempoMap, parse_range, parse_signature
from backline_music.styles import styles
from tests.opendaw.daw_client import RATE, Song, during

ARRIVALS = ("Chorus", "Drop", "Solo")
BASS_HZ = 100


def lufs(audio):
    meter = Meter(RATE, 2)
    meter.add(audio)
    return meter.finish().lufs


def side_under_mid_db(audio):
    mid, side = (np.mean((audio[:, 0] + sign * audio[:, 1]) ** 2.0) for sign in (1, -1))
    return 10 * np.log10(mid / (side + 1e-20))


def produce(rack, style, seed, form=""):
    """The song, and the start and end of each section in seconds, with its name."""
    song = Song(rack)
    part = {"kind": "song", "style": style, "options": {"form": form} if form else {}}
    (made,) = song.generate(parts=[part], seed=seed, produce=True)["parts"]
    meter = MeterMap([MeterChange(1, parse_signature(styles()[style].meter))])
    tempo = TempoMap.constant(made["bpm"])
    spans = [(each["name"], parse_range(each["range"], meter, tempo)) for each in made["sections"]]
    return song, [(name, tempo.seconds_at(x.start), tempo.seconds_at(x.end)) for name, x in spans]


def rendered(song, **output):
    reply = song.rack.finished("daw_render", project=song.name, outputs=[{"bits": 32, **output}])
    return reply["outputs"]


def figures(song, sections):
    """`lift` is the least by which a chorus or drop is over the verse or build that leads to it."""
    (output,) = rendered(song)
    audio = song.frames(output)
    levels = [lufs(during(audio, start, end)) for _, start, end in sections]
    lifts, leading = [], []
    for (name, _, _), level in zip(sections, levels, strict=True):
        if name.startswith(ARRIVALS):
            lifts += [level - each for each in leading]
            leading = []
        else:
            leading.append(level)
    bass = sosfilt(butter(4, BASS_HZ, fs=RATE, output="sos"), audio, axis=0)
    return {
        "lift": min(lifts, default=None),
        "side": side_under_mid_db(audio),
        "bass_side": side_under_mid_db(bass),
        "peak": output["true_peak_dbtp"],
        "loudest": max(levels),
    }


def faults(found):
    checks = {
        "lift": found["lift"] is None or found["lift"] >= 2,
        "side": 8 <= found["side"] <= 16,
        "bass_side": found["bass_side"] >= 24,
        "peak": found["peak"] < 0,
    }
    return {name: found[name] for name, holds in checks.items() if not holds}
