"""Speed and memory of analysis and mastering, on real music, and what they cost an edit."""

import itertools
import statistics
import time

import numpy as np
import psutil

from backline_audio.files import Encoding, open_writer, read_audio
from benchmarks.measuring import medians_ms, report, seconds_taken
from tests.opendaw.audio_signals import real_clip
from tests.support.rack import running_rack

SONG_S, SET_S = 120, 720
POLL_S = 0.02


def run(folder):
    with running_rack(folder / "workspace", services="opendaw") as rack:
        for name, seconds in (("clip", 6), ("song", SONG_S), ("set", SET_S)):
            _write_loop(rack.workspace / f"{name}.wav", seconds)
        cold = seconds_taken(lambda: rack.call("audio_analyze", files=["clip.wav"]))
        report("first call, which starts the side process: a 6 s clip", cold, "s")
        _speed(rack)
        _memory(rack)
        _edits(rack)


def _write_loop(path, seconds):
    """Each pass has another offset and level, so that an encoder never sees the same frames."""
    clip, random = read_audio(real_clip()), np.random.default_rng(1)
    with open_writer(path, rate=clip.rate, channels=2, encoding=Encoding()) as writer:
        while (left := seconds * clip.rate - writer.frames) > 0:
            excerpt = clip.samples[random.integers(2000, 4000) : 6 * clip.rate][:left]
            writer.write(excerpt * np.float32(random.uniform(0.5, 0.9)))


def _speed(rack):
    def timed(what, tool, target=None, **arguments):
        seconds = seconds_taken(lambda: rack.call(tool, **arguments))
        report(what, SONG_S / seconds, "x", at_least=target)

    song = {"files": ["song.wav"]}
    everything = ["loudness", "spectrum", "stereo", "beats", "key", "chords", "sections"]
    timed("loudness and peak, times real time", "audio_analyze", 100, measures=["loudness"], **song)
    timed(
        "every measure and a picture",
        "audio_analyze",
        20,
        measures=everything,
        picture=True,
        **song,
    )
    for format in ("wav", "flac", "mp3"):
        timed(f"master to -11 LUFS, {format}", "audio_master", 30, lufs=-11, format=format, **song)
    timed("master with a tonal match, wav", "audio_master", 30, reference="clip.wav", **song)
    for kind in ("drums", "melody", "chords", "notes"):
        timed(f"transcribe {kind}", "audio_transcribe", 20, file="song.wav", kind=kind)


def _memory(rack):
    def peak_mb(tool, name, **arguments):
        # A new process each time, since one that has grown would hide the next job's needs.
        for process in rack.child("opendaw").children():
            process.terminate()
            psutil.wait_procs([process])
        worker, call, peak = rack.child("opendaw"), rack.begin(tool, files=[name], **arguments), 0
        while not call.done():
            peak = max([peak, *(each.memory_info().rss for each in worker.children())])
            time.sleep(POLL_S)
        assert call.result().structured_content["job"]["state"] == "done"
        return peak / 1e6

    for tool, arguments in (("audio_analyze", {"measures": ["loudness"]}), ("audio_master", {})):
        song, whole_set = (peak_mb(tool, name, **arguments) for name in ("song.wav", "set.wav"))
        report(f"{tool}: peak memory for {SONG_S // 60} minutes", song, "MB")
        report(f"{tool}: for {SET_S // 60} minutes, against that", whole_set / song, "x", under=1.1)


def _edits(rack):
    rack.call("daw_tracks", items=[{"name": "Bass"}])
    levels = itertools.cycle(range(-20, 0))

    def edit():
        rack.call("daw_mix", items=[{"track": "Bass", "db": next(levels)}])

    (quiet,) = medians_ms(edit, rounds=100)
    job = rack.call("audio_master", files=["set.wav"], format="mp3", wait_s=1)["job"]
    busy = 1000 * statistics.median(seconds_taken(edit) for _ in range(100))
    rack.result("rack_job", action="cancel", id=job["id"])
    report("a fader edit during a master, against one without", busy / quiet, "x")
