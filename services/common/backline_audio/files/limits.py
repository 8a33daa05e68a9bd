"""The audio that the rack reads and writes, set well above real use."""

from backline_service.errors import LimitExceeded

MIN_RATE = 1_000
MAX_RATE = 768_000
MAX_CHANNELS = 64
MAX_HOURS = 12
# Streaming has no such limit. This is 1 GiB of float32, or 46 minutes of stereo at 48 kHz.
MAX_SAMPLES_IN_MEMORY = 2**28
# 120 dB over full scale. Anything louder is not audio, and its square would overflow.
MAX_AMPLITUDE = 1e6


def check_layout(subject: str, rate: int, channels: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise LimitExceeded(
            f"{subject} has a sample rate of {rate} Hz. The range is {MIN_RATE} to {MAX_RATE}."
        )
    if not 1 <= channels <= MAX_CHANNELS:
        raise LimitExceeded(f"{subject} has {channels} channels. The range is 1 to {MAX_CHANNELS}.")


def check_length(subject: str, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise LimitExceeded(f"{subject} is longer than the limit of {MAX_HOURS} hours. Split it.")
