"""audio_transcribe, as far as it runs in the side process."""

from pathlib import Path

from backline.opendaw.v1 import audio_pb2 as pb
from backline_audio.metering.progress import Progress
from backline_audio.transcription.timing import Timing
from backline_audio.transcription.transcriber import transcribe
from backline_opendaw.serving.audio_batch import rounded


def run(
    path: Path, kind: str, timing: Timing, progress: Progress
) -> tuple[pb.AudioTranscribeResponse, str]:
    """The response, and a sound that suits a new track."""
    found = transcribe(path, kind, timing, progress)
    response = pb.AudioTranscribeResponse(
        count=found.count,
        confidence=rounded(found.confidence),
        quantize=found.quantize,
        notes=found.notes,
        grid=found.grid,
        chords=found.chords,
        warnings=found.warnings,
    )
    if found.count:
        placing = pb.AudioTranscribeResponse(
            bpm=rounded(found.clock.bpm),
            bpm_confidence=rounded(found.bpm_confidence),
            sig=str(found.clock.meter.signature_of(1)),
            start_s=rounded(found.clock.seconds[0], 3),
        )
        response.MergeFrom(placing)
    return response, found.sound
