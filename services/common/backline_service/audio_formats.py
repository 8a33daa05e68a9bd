"""The endings of the audio files that the rack reads. A file that is named is read by content."""

# Those from .mp4 on may be videos, whose first audio track is read.
AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".bwf", ".rf64", ".bw64", ".w64", ".aif", ".aiff", ".aifc", ".caf"),
    *(".flac", ".mp3", ".aac", ".m4a", ".ogg", ".oga", ".opus", ".mka", ".weba"),
    *(".mp4", ".m4v", ".mov", ".webm", ".mkv"),
)


def is_audio_name(name: str) -> bool:
    return name.lower().endswith(AUDIO_SUFFIXES)
