"""A fault that was found, and the words for where it is."""

from dataclasses import dataclass

TONAL = ("mud", "boom", "harsh", "thin", "dull", "resonance")
KINDS = (*TONAL, "hum", "noise", "clipping", "squashed", "phase", "dropout")


@dataclass(frozen=True, kw_only=True)
class Problem:
    kind: str
    low_hz: float
    high_hz: float
    hz: float | None = None  # the centre, or for thin and dull the corner
    start_s: float
    end_s: float
    amount: float
    unit: str = "dB"
    severity: float  # about 1 for a fault that anyone would hear; it only ranks
    text: str


def spoken_hz(hz: float) -> str:
    rounded = float(f"{hz:.2g}" if hz < 100 else f"{hz:.3g}")
    return f"{rounded:g} Hz" if rounded < 1000 else f"{hz / 1000:.1f} kHz"
