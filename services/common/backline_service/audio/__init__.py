"""Audio files in and out. Samples are float32, shaped (frames, channels), full scale at 1."""

from backline_service.audio.decode import Audio, AudioReader, probe, read_audio
from backline_service.audio.encode import AudioWriter, Encoding, open_writer, write_audio
from backline_service.audio.source import AudioInfo, Samples, UnreadableAudio

__all__ = [
    "Audio",
    "AudioInfo",
    "AudioReader",
    "AudioWriter",
    "Encoding",
    "Samples",
    "UnreadableAudio",
    "open_writer",
    "probe",
    "read_audio",
    "write_audio",
]
