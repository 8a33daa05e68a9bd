"""htdemucs on the CPU, beside stock demucs with the same weights, threads and overlap.

Our time is a whole split_stems call through the gateway, with reading and writing the files. Stock
is `apply_model` alone, on audio that is already in memory. Both are warm.
"""

import statistics
import time
from contextlib import contextmanager

import numpy as np

from benchmarks.measuring import report, seconds_taken
from tests.stems.signals import RATE, audio_of, put, split
from tests.support.rack import running_rack

# Four chunks.
SECONDS = 23
ROUNDS = 3


@contextmanager
def contenders(folder, device):
    """A rack and a stock model with one set of weights: the published ones if they are here."""
    # Every benchmark module is imported, whichever runs, so torch waits until now.
    import torch
    from demucs.hf import load_safetensors_model

    from backline_stems import modes
    from backline_stems.settings import StemsSettings
    from backline_stems.weights import WeightsStore
    from tests.stems import shrunken
    from tests.stems.real_music import spleeter_variables

    weights, store = folder / "weights", WeightsStore(StemsSettings())
    (path,) = shrunken.paths_of(weights, modes.HTDEMUCS)
    if store.has(modes.find_mode("htdemucs")):
        path.parent.mkdir(parents=True)
        path.symlink_to(store.checkpoint(modes.HTDEMUCS, print).paths[0])
        print("  trained weights")
    else:
        shrunken.write_htdemucs(path, shrunken.FULL_HTDEMUCS)
        print("  the full-size network with random weights, since the trained ones are not here")
    (weights / "SHA256SUMS").write_text(shrunken.sums_of(weights))
    variables = spleeter_variables(folder / "cache") | {
        "BACKLINE_STEMS_WEIGHTS": weights,
        "BACKLINE_STEMS_DEVICE": device,
        "BACKLINE_STEMS_NICENESS": StemsSettings().niceness,
        "BACKLINE_STEMS_THREADS": torch.get_num_threads(),
    }
    with running_rack(folder / "workspace", services="stems", env=variables) as rack:
        yield rack, load_safetensors_model(path).to(device).eval(), weights


def song(seconds, take=0):
    """The test clip, looped. Each take starts elsewhere, so that none comes from the cache."""
    from tests.stems.real_music import true_stems

    return np.resize(np.roll(true_stems()["mix"], take * 1000, axis=0), (seconds * RATE, 2))


def stock_stems(model, mix, device):
    import torch
    from demucs.apply import apply_model

    stems = apply_model(model, torch.from_numpy(mix.T)[None], shifts=0, device=device)[0]
    return dict(zip(model.sources, stems.mT.numpy(), strict=True))


def worst_match_db(expected, found):
    from tests.stems.real_music import sdr

    return min(sdr(stem, found[name]) for name, stem in expected.items())


def timed(action, *arguments, **options):
    started = time.perf_counter()
    result = action(*arguments, **options)
    return time.perf_counter() - started, result


def run(folder):
    with contenders(folder, "cpu") as (rack, model, _):
        stock_stems(model, song(1), "cpu")
        cold, _ = timed(split, rack, file=put(rack, "first.wav", song(1)))
        laps = []
        for take in range(ROUNDS):
            file = put(rack, "song.wav", song(SECONDS, take))
            stock_s, expected = timed(stock_stems, model, song(SECONDS, take), "cpu")
            our_s, fast = timed(split, rack, file=file)
            laps.append((stock_s, our_s))
        stock_s, our_s = map(statistics.median, zip(*laps, strict=True))
        busy_ms = _call_ms_during_a_split(rack)
        split(rack, file="first.wav", precision="fp32")
        exact_s, exact = timed(split, rack, file=file, precision="fp32")

        used = fast["precision"]
        report("first call, which starts the model process: 1 s of audio", cold, "s")
        report(f"stock demucs, {SECONDS} s of audio", stock_s, "s")
        report(f"split_stems in {used}", our_s, "s")
        report(f"speed over stock, {used}", stock_s / our_s, "x", at_least=2.2)
        match = worst_match_db(expected, audio_of(rack, fast))
        report(f"worst stem against stock's fp32, {used}", match, "dB", at_least=35)
        report("speed over stock, fp32", stock_s / exact_s, "x")
        match = worst_match_db(expected, audio_of(rack, exact))
        report("worst stem against stock's fp32, fp32", match, "dB", at_least=60)
        report("a call to a backend, idle", _call_ms(rack), "ms")
        report("a call to a backend, while a split takes every core", busy_ms, "ms")


def _call_ms(rack):
    laps = []
    for _ in range(40):
        time.sleep(0.02)
        laps.append(seconds_taken(lambda: rack.call("list_split_modes")))
    return statistics.median(laps) * 1000


def _call_ms_during_a_split(rack):
    job = rack.call("split_stems", file=put(rack, "long.wav", song(120)), wait_s=0.5)["job"]
    milliseconds = _call_ms(rack)
    assert rack.call("rack_job", action="status", id=job["id"])["job"]["state"] == "running"
    rack.result("rack_job", action="cancel", id=job["id"])
    return milliseconds
