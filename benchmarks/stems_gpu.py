"""htdemucs on a CUDA GPU, beside stock demucs with the same weights and overlap."""

import statistics

import numpy as np

from benchmarks.measuring import report
from benchmarks.stems import contenders, song, stock_stems, timed, worst_match_db
from tests.stems.signals import RATE, audio_of, put, split

SECONDS = 240
ROUNDS = 3


def run(folder):
    import torch

    if not torch.cuda.is_available():
        print("  skipped: there is no CUDA GPU")
        return
    print(f"  {torch.cuda.get_device_name()}")
    compare(folder, "cuda", SECONDS)


def compare(folder, device, seconds):
    with contenders(folder, device) as (rack, model, weights):
        in_memory = _engine(weights, device)
        laps = []
        for take in range(1 + ROUNDS):
            mix = song(seconds, take)
            stock_s, expected = timed(stock_stems, model, mix, device)
            engine_s, _ = timed(in_memory, mix)
            call_s, result = timed(split, rack, file=put(rack, "song.wav", mix))
            laps.append((stock_s, engine_s, call_s))
        stock_s, engine_s, call_s = map(statistics.median, zip(*laps[1:], strict=True))
        match = worst_match_db(expected, audio_of(rack, result))
    report("stock demucs, over real time", seconds / stock_s, "x")
    report(
        "speed over stock, from memory to memory as stock is", stock_s / engine_s, "x", at_least=5
    )
    report("speed over stock, a whole call with its files", stock_s / call_s, "x", at_least=3)
    report(f"worst stem against stock's fp32, {result['precision']}", match, "dB", at_least=35)


def _engine(weights, device):
    from backline_stems import modes
    from backline_stems.engine.chunks import overlap_add
    from backline_stems.engine.entry import open_workers
    from backline_stems.settings import StemsSettings
    from tests.stems.shrunken import checkpoint_in

    settings = StemsSettings(device=device, cluster=None, overlap=0.25)
    workers, checkpoint = open_workers(settings), checkpoint_in(weights, modes.HTDEMUCS)
    workers.begin([checkpoint], "auto")
    layout, memory = workers.layout(checkpoint), workers.memory

    def answer(chunks):
        return workers.run(checkpoint, [[0], [1], [2], [3]], chunks, memory)

    def separate(mix):
        blocks = np.array_split(mix.T, len(mix) // RATE, axis=1)
        joined = overlap_add(
            blocks, answer, layout.chunk, settings.overlap, centred=True, memory=memory
        )
        downloads = [memory.download(lambda block=block: [block]) for block in joined]
        return [downloaded() for downloaded in downloads]

    return separate
