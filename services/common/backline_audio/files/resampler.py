"""FFmpeg's resampler, freed as soon as it is dropped."""

import gc

import av
from av.filter import Graph


class Resampler:
    """PyAV's keeps a filter graph, whose filters point back at it. Python collects such a cycle
    by the count of its objects, and so long after their buffers and threads have piled up."""

    def __init__(self, format: str, layout: str | None = None, rate: int | None = None) -> None:
        self._resampler = av.AudioResampler(format, layout, rate, threads=1)

    def resample(self, frame: av.AudioFrame | None) -> list[av.AudioFrame]:
        return self._resampler.resample(frame)

    def __del__(self) -> None:
        # The graph, and its tables of filters, have no names in Python.
        graphs = [each for each in gc.get_referents(self._resampler) if isinstance(each, Graph)]
        for table in gc.get_referents(*graphs):
            if isinstance(table, dict | list):
                table.clear()
