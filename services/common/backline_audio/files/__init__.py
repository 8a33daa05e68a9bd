"""Audio files in and out. Samples are float32, shaped (frames, channels), full scale at 1."""

from backline_audio.files.decode import Audio, AudioReader, probe, read_audio
from backline_audio.files.encode import AudioWriter, Encoding, open_writer, write_audio
from backline_audio.files.source import AudioInfo, Samples, UnreadableAudio
