"""Fills in the profile's settings. The installer and the simulator both use the result."""

from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template

from backline_mainstage.controls import INPUT_BUS, OUTPUT_BUS


@dataclass(frozen=True)
class ProfileOptions:
    input_bus: str = INPUT_BUS
    output_bus: str = OUTPUT_BUS
    manufacturer: str = "Apple Inc."
    model: str = "IAC Driver"
    experimental_actions: bool = False
    experimental_parameter: bool = False


def profile_source(options: ProfileOptions) -> bytes:
    template = Template(Path(__file__).with_name("config.lua").read_text(encoding="ascii"))
    literals = {name: _lua_literal(value) for name, value in asdict(options).items()}
    return template.substitute(literals).encode()


def _lua_literal(value: str | bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    characters = (
        chr(byte) if bytes([byte]).isalnum() or byte in b" ." else f"\\{byte:03d}"
        for byte in value.encode()
    )
    return f"'{''.join(characters)}'"
