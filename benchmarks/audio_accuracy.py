"""Tempo, key, beats, chords and bass lines, heard in a render of every style of daw_generate.

The analysis was tuned on seeds 1 and 2. For other seeds: python -m benchmarks.audio_accuracy 7 8
"""

import sys
import tempfile
from pathlib import Path
from statistics import fmean

from backline_music.styles import styles
from benchmarks.measuring import report
from tests.opendaw.generated_songs import (
    beat_error_s,
    chord_share,
    generate,
    key_is_right,
    note_f1,
    tempo_is_right,
    timed_notes,
)
from tests.support.rack import running_rack

# What is scored, and the target for its share of the songs.
SHARES = {
    "tempo within 1%, or double or half and flagged": 90,
    "tempo within 1% outright": None,
    "the key or its relative": 85,
    "the key outright": None,
    "given the tempo: every beat within 20 ms, to the last": None,
    "given the tempo: the first downbeat and the meter": None,
    "time in which the chord's root and third are right": None,
}


def run(folder, seeds=(101,)):
    with running_rack(folder / "workspace", services="opendaw") as rack:
        scores = {
            f"{style} {seed}": _scores(rack, generate(rack, style, seed))
            for seed in seeds
            for style in styles()
            if not styles()[style].four_part  # It has no bass track to score.
        }
    *shares, bass = zip(*scores.values(), strict=True)
    report("songs of eight bars", len(scores), "")
    for (what, target), values in zip(SHARES.items(), shares, strict=True):
        report(what, 100 * fmean(values), "%", at_least=target)
        if target and not all(values):
            wrong = [name for name, right in zip(scores, values, strict=True) if not right]
            print(f"    not in: {', '.join(wrong)}")
    report("bass line, note F1: the mean", fmean(bass), "", at_least=0.9)
    report(f"bass line, note F1: the worst, {list(scores)[bass.index(min(bass))]}", min(bass), "")


def _scores(rack, song):
    def heard(*measures, **hint):
        reply = rack.call("audio_analyze", files=[song.files["mix"]], measures=measures, **hint)
        return reply["files"][0]

    unaided, hinted = heard("tempo", "key", "chords"), heard("beats", bpm=song.bpm)["tempo"]
    tempo, key = unaided.get("tempo"), unaided.get("key")
    per_bar = song.meter.signature_of(1).numerator
    reaches_the_end = hinted["beats_s"][-1] > (8 * per_bar - 1.5) * 60 / song.bpm
    bass = rack.call("audio_transcribe", file=song.files["Bass"], kind="melody", bpm=song.bpm)
    return (
        tempo_is_right(tempo, song.bpm),
        tempo_is_right(tempo and {"bpm": tempo["bpm"]}, song.bpm),
        key_is_right(key, song.key),
        key_is_right(key and key | {"relative": key["name"]}, song.key),
        reaches_the_end and beat_error_s(hinted["beats_s"], song.bpm) < 0.02,
        hinted["first_downbeat_s"] < 0.02 and hinted["beats_per_bar"] == per_bar,
        chord_share(unaided.get("chords", []), song),
        note_f1(timed_notes(bass), song.notes["Bass"]),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), [int(seed) for seed in sys.argv[1:]] or (101,))
