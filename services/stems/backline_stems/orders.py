"""What the service and the model process say to each other."""

from pathlib import Path

from pydantic import BaseModel

from backline_service.errors import RackError
from backline_stems.settings import Precision


class BadWeights(RackError):
    code = "bad_weights"


class Checkpoint(BaseModel, frozen=True):
    """A network's files, found and checked. Equal checkpoints are the same network."""

    name: str
    architecture: str
    paths: tuple[Path, ...]
    hashes: tuple[str, ...]


class OrderPart(BaseModel):
    checkpoint: Checkpoint
    stems: dict[str, list[str]]


class Order(BaseModel):
    """Write each of `stems`, and the residual, into `folder` as NAME.wav."""

    source: Path
    folder: Path
    parts: list[OrderPart]
    stems: list[str]
    remainder: str | None
    precision: Precision
    overlap: float
    # Whether a network whose config asks for more overlap gets it.
    published_overlap: bool = False
    # Whether another order comes at once, for which the device should keep its working memory.
    more_follow: bool = False


class Level(BaseModel):
    peak: float
    rms: float


class Separation(BaseModel):
    rate: int
    channels: int
    frames: int
    device: str
    precision: str
    # By stem, with the residual last.
    levels: dict[str, Level]
    warnings: list[str]


class Report(BaseModel):
    """Progress, a separation or an error. Only programs written for the first release use it."""

    fraction: float = 0
    message: str = ""
    separation: Separation | None = None
    error_code: str | None = None
