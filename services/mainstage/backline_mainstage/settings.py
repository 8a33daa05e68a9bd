"""The service's own settings, from `BACKLINE_MAINSTAGE_*` variables."""

import shlex
import sys
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError, field_validator

from backline_mainstage.controls import INPUT_BUS, OUTPUT_BUS
from backline_service.errors import InvalidArgument
from backline_service.settings import RackSettings, explain

_DEVICE_SETTINGS = {"mainstage_input", "mainstage_output", "mainstage_midi_api"}


class MainstageSettings(RackSettings):
    mainstage_input: str = INPUT_BUS
    mainstage_output: str = OUTPUT_BUS
    mainstage_midi_api: Literal["coremidi", "alsa", "jack"] = (
        "coremidi" if sys.platform == "darwin" else "alsa"
    )
    mainstage_concert: Path | None = None
    mainstage_timeout_s: float = Field(default=3.0, gt=0, le=30)
    # Command-line options for the simulator.
    mainstage_simulator: str = ""

    @field_validator("mainstage_simulator")
    @classmethod
    def _check_quoting(cls, options: str) -> str:
        shlex.split(options)
        return options

    @property
    def simulated(self) -> bool:
        return self.simulate and not _DEVICE_SETTINGS & self.model_fields_set


def read_settings() -> MainstageSettings:
    try:
        settings = MainstageSettings()
    except ValidationError as error:
        raise InvalidArgument(explain(error)) from None
    if settings.mainstage_input == settings.mainstage_output:
        raise InvalidArgument("The input and the output must be two different buses.")
    return settings
