"""The console service's settings."""

from pathlib import Path

from pydantic import Field

from backline_service.settings import RackSettings

DEFAULT_CONSOLE = "http://127.0.0.1:8080"


class ConsoleSettings(RackSettings):
    console: str | None = Field(default=None, validation_alias="OPENMIXER_CONSOLE")
    console_ca_file: Path | None = None
    # A JSON object. It is read with the address, so that a mistake shows in rack_status.
    console_headers: str = "{}"

    @property
    def address(self) -> str | None:
        """None means the practice desk."""
        return self.console or (None if self.simulate else DEFAULT_CONSOLE)
