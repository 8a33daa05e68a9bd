"""The stems backend, and the DAW backend's tools for audio files. No DAW project is touched."""

from collections.abc import Sequence
from dataclasses import dataclass

from backline.opendaw.v1 import audio_pb2 as audio
from backline.stems.v1 import stems_pb2 as stems
from backline_service.jobs import Progress
from backline_show.backends.peer import Peer

_SPLIT = "/backline.stems.v1.StemsService/SplitStems"
_AUDIO = "/backline.opendaw.v1.AudioService/"


@dataclass(frozen=True)
class Split:
    # The recording without the stems.
    rest: str
    paths: dict[str, str]
    warnings: list[str]


@dataclass(frozen=True)
class Pulse:
    bpm: float
    confidence: float
    steady: bool
    beats_per_bar: int
    beats_s: list[float]
    first_downbeat_s: float
    meter: str = ""
    # Those of the beats that start a bar. Without them, all bars are alike.
    downbeats_s: Sequence[float] = ()
    downbeat_confidence: float = 1.0


@dataclass(frozen=True)
class Master:
    path: str
    seconds: float
    lufs: float | None
    true_peak_dbtp: float
    warnings: list[str]


class Studio:
    def __init__(self, stems_peer: Peer, daw_peer: Peer) -> None:
        self.stems, self.daw = stems_peer, daw_peer

    async def split(self, file: str, mode: str, names: Sequence[str], progress: Progress) -> Split:
        request = stems.SplitStemsRequest(file=file, mode=mode, stems=names)
        done = await self.stems.run_job(_SPLIT, request, stems.SplitStemsResponse, progress)
        paths = {stem.name: stem.path for stem in done.stems}
        return Split(done.residual.path, paths, list(done.warnings))

    async def pulse(
        self, file: str, bpm: float | None, progress: Progress, meter: str = ""
    ) -> Pulse | None:
        request = audio.AudioAnalyzeRequest(files=[file], measures=["beats"], bpm=bpm, meter=meter)
        done = await self.daw.run_job(
            _AUDIO + "AudioAnalyze", request, audio.AudioAnalyzeResponse, progress
        )
        tempo = done.files[0].tempo
        if not tempo.beats_s:
            return None
        return Pulse(
            tempo.bpm,
            tempo.confidence,
            tempo.steady,
            tempo.beats_per_bar,
            list(tempo.beats_s),
            tempo.first_downbeat_s,
            tempo.meter,
            list(tempo.downbeats_s),
            tempo.downbeat_confidence,
        )

    async def master(self, file: str, folder: str, lufs: float, progress: Progress) -> Master:
        """The master keeps the file's name."""
        request = audio.AudioMasterRequest(files=[file], folder=folder, lufs=lufs)
        done = await self.daw.run_job(
            _AUDIO + "AudioMaster", request, audio.AudioMasterResponse, progress
        )
        made = done.files[0]
        measured = made.lufs if made.HasField("lufs") else None
        return Master(made.path, made.seconds, measured, made.true_peak_dbtp, list(made.warnings))
