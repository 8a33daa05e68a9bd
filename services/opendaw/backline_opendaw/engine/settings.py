"""Where the engine finds its browser and keeps its build."""

from pathlib import Path

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class EngineSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BACKLINE_", env_ignore_empty=True, populate_by_name=True
    )

    # A path, or a name on PATH. When it is set no other browser is considered.
    chromium: str | None = None
    cache_home: Path = Field(default=Path("~/.cache"), validation_alias="XDG_CACHE_HOME")
    playwright_browsers: Path | None = Field(
        default=None, validation_alias="PLAYWRIGHT_BROWSERS_PATH"
    )

    @property
    def cache(self) -> Path:
        return self.cache_home.expanduser().resolve() / "backline" / "opendaw"
