"""The service's own settings, from `BACKLINE_MAINSTAGE_*` variables."""

import sys
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from backline_mainstage.controls import INPUT_BUS, OUTPUT_BUS
from backline_service.errors import InvalidArgument
from backline_service.settings import RackSettings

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

    @property
    def simulated(self) -> bool:
        return self.simulate and not _DEVICE_SETTINGS & self.model_fields_set


def read_settings() -> MainstageSettings:
    try:
        settings = MainstageSettings()
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidArgument(f"BACKLINE_{str(fault['loc'][0]).upper()}: {fault['msg']}.") from None
    if settings.mainstage_input == settings.mainstage_output:
        raise InvalidArgument("The input and the output must be two different buses.")
    return settings
