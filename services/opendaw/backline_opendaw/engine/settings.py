"""Where the engine finds its browser and keeps its build, and how it renders."""

from pathlib import Path
from typing import Literal

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class EngineSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BACKLINE_", env_ignore_empty=True, populate_by_name=True
    )

    # A path, or a name on PATH. When it is set no other browser is considered.
    chromium: str | None = None
    # "never" is the engine's stock single pass, with nothing cached or reused.
    render_split: Literal["auto", "always", "never"] = "auto"
    render_cache_mb: int = Field(default=4096, ge=0)
    # By default, as many as the cores and memory allow.
    render_workers: int | None = Field(default=None, ge=1, le=64)
    # A General MIDI .sf2 file, or "none". By default the system's FluidR3, or else a download.
    sound_bank: str = ""
    # With "none" nothing is downloaded.
    sound_bank_url: str = (
        "https://github.com/pianobooster/fluid-soundfont/releases/download/v3.1/FluidR3_GM.sf2"
    )
    cache_home: Path = Field(default=Path("~/.cache"), validation_alias="XDG_CACHE_HOME")
    playwright_browsers: Path | None = Field(
        default=None, validation_alias="PLAYWRIGHT_BROWSERS_PATH"
    )

    @property
    def cache(self) -> Path:
        return self.cache_home.expanduser().resolve() / "backline" / "opendaw"
