"""The part of audio_outline and audio_piece that runs in a side process."""

from pathlib import Path

from backline.opendaw.v1 import preview_pb2 as pb
from backline_audio.files.pieces import MARGIN_S, PIECE_S, encode_pieces
from backline_audio.metering.overview import overview_of
from backline_service.jobs import Progress


def outline(path: Path, progress: Progress) -> bytes:
    found = overview_of(path, progress)
    return pb.AudioOutlineResponse(
        seconds=found.seconds,
        channels=found.channels,
        lufs=None if found.lufs is None else round(found.lufs, 2),
        peak=found.peak,
        peaks=found.peaks,
        piece_s=PIECE_S,
        margin_s=MARGIN_S,
    ).SerializeToString()


def pieces(path: Path, first: int, progress: Progress) -> dict[int, bytes]:
    return encode_pieces(path, first, progress)
