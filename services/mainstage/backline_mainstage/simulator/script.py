"""One copy of a device profile, in a Lua set up as MainStage's is."""

from typing import Any

from lupa import lua52

# Converting in Lua is many times faster than crossing into Python for every byte.
_CONVERSIONS = b"""
local function flatten(value, into)
  if type(value) == 'table' then
    for _, entry in ipairs(value) do flatten(entry, into) end
  elseif type(value) == 'string' then
    into[#into + 1] = value
  elseif value >= 0 then -- A negative number is a pause.
    into[#into + 1] = string.char(value)
  end
  return into
end
local function to_bytes(midi) return table.concat(flatten(midi, {})) end
local function to_event(bytes)
  local event = {}
  for position = 1, #bytes do event[position - 1] = string.byte(bytes, position) end
  return event
end
io, os, python, require, package, dofile, loadfile, debug = nil
MIDI_LSB, MIDI_MSB, MIDI_Wildcard = 'LSB', 'MSB', 'Wildcard'
function string.crunch(text, longest) return string.sub(text, 1, longest) end
return to_bytes, to_event
"""


class Script:
    def __init__(self, source: bytes, lua: Any = lua52) -> None:
        self._lua = lua.LuaRuntime(encoding=None)
        self._to_bytes, self.event = self._lua.execute(_CONVERSIONS)
        self._globals = self._lua.globals()
        self._globals[b"settriggertimer"] = self._arm
        self._in_timer = False
        # The delay last asked for. The host takes it, and restarts the timer.
        self.timer_ms: float | None = None
        self._lua.execute(source)

    def call(self, callback: str, *arguments: Any) -> Any:
        """A callback that the profile does not define returns nil."""
        function = self._globals[f"controller_{callback}".encode()]
        self._in_timer = callback == "timer_trigger"
        return function(*map(self.to_lua, arguments)) if function else None

    def midi_of(self, returned: Any, port: str | None) -> bytes:
        """What a callback's result sends to `port`. Any other port name sends nothing."""
        if returned is None or returned[b"outport"] != (port and port.encode()):
            return b""
        return bytes(self._to_bytes(returned[b"midi"] or self._lua.table()))

    def to_lua(self, value: Any) -> Any:
        if isinstance(value, dict):
            entries = {key.encode(): self.to_lua(entry) for key, entry in value.items()}
            return self._lua.table_from(entries)
        if isinstance(value, list):
            return self._lua.table_from([self.to_lua(entry) for entry in value])
        return value.encode() if isinstance(value, str) else value

    def _arm(self, milliseconds: float) -> None:
        if not self._in_timer:
            self.timer_ms = milliseconds
