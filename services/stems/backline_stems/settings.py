"""The stem service's own `BACKLINE_STEMS_*` variables."""

from pathlib import Path
from typing import Literal

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "fp32"]
Quality = Literal["fast", "best"]

BEST_OVERLAP = 0.5

# Left alone, glibc returns each large tensor to the kernel, which must then clear its pages again.
# Its caches of small blocks pin the gaps between aligned ones, which makes the heap creep upward.
_MALLOC = ("mmap_max=0", f"trim_threshold={2**40}", "hugetlb=1", "tcache_count=0", "mxfast=0")
ALLOCATOR_VARIABLES = {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{each}" for each in _MALLOC)}


class StemsSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BACKLINE_STEMS_", env_ignore_empty=True)

    # A folder of the user's, looked in first and never written.
    weights: Path | None = None
    # A server laid out like that folder, asked instead of the publishers.
    mirror: str | None = None
    cache_home: Path = Field(default=Path("~/.cache"), validation_alias="XDG_CACHE_HOME")
    device: Device = "auto"
    precision: Precision = "auto"
    overlap: float = Field(default=0.25, ge=0, le=0.75)
    # Chunks in one pass through a network. The default is what fits the device.
    batch: int | None = Field(default=None, ge=1, le=256)
    threads: int | None = Field(default=None, ge=1, le=1024)
    # The model takes every core, and must give way to the console, MainStage and the user's audio.
    niceness: int = Field(default=10, ge=0, le=19)
    keep_warm_s: float = Field(default=600, ge=0, allow_inf_nan=False)
    # The address of a Ray cluster.
    cluster: str | None = None

    def overlap_for(self, quality: Quality | None) -> tuple[float, bool]:
        """The least overlap, and whether a network's own config may raise it."""
        if quality == "best":
            return max(self.overlap, BEST_OVERLAP), True
        return self.overlap, quality is None and "overlap" not in self.model_fields_set

    @property
    def downloads(self) -> Path:
        return self.cache_home.expanduser().resolve() / "backline" / "stems"
