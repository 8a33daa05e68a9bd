"""The service's own settings, from `BACKLINE_PLAYER_*` variables."""

import sys
from pathlib import Path
from typing import Literal

from backline_service.settings import RackSettings


class PlayerSettings(RackSettings):
    # Only this audio system's devices are offered.
    player_audio_api: Literal["coreaudio", "alsa", "jack"] | None = None
    player_midi_api: Literal["coremidi", "alsa", "jack"] = (
        "coremidi" if sys.platform == "darwin" else "alsa"
    )
    # Where the simulated device writes what it plays.
    player_recording: Path | None = None

    @property
    def simulated(self) -> bool:
        return self.simulate and not self.player_audio_api
