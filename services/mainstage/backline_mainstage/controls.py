"""The bus names and controllers that the profile and the service agree on."""

from typing import NamedTuple

# Named as MainStage sees them: we send on the first and listen on the second.
INPUT_BUS = "MS Bridge Input"
OUTPUT_BUS = "MS Bridge Output"

CONTROL_CHANNEL = 16
PARAMETER = "mapped_parameter_1"
PARAMETER_CONTROL = 90
METRONOME_TOGGLE = "metronome_toggle"
REQUIRED_CAPABILITIES = frozenset({"selection", "patch_list", "raw_midi_cc"})


class Action(NamedTuple):
    name: str
    control: int
    experimental: bool

    @property
    def capability(self) -> str:
        return f"action_{self.name}"


ACTIONS = {
    action.name: action
    for action in (
        Action("metronome", 80, experimental=False),
        Action("panic", 85, experimental=True),
        Action("master_mute", 86, experimental=True),
        Action("play_stop", 87, experimental=True),
    )
}
