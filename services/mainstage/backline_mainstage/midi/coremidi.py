"""What CoreMIDI knows about an endpoint and rtmidi does not tell. It only reads."""

from ctypes import (
    CDLL,
    POINTER,
    byref,
    c_bool,
    c_char_p,
    c_double,
    c_int32,
    c_long,
    c_uint32,
    c_ulong,
    c_void_p,
    create_string_buffer,
)
from typing import Literal, NamedTuple

from backline_mainstage.midi.endpoints import Endpoint
from backline_service.errors import Unavailable

IAC_DRIVER = "com.apple.AppleMIDIIACDriver"
MIDI_FRAMEWORK = "/System/Library/Frameworks/CoreMIDI.framework/CoreMIDI"
FOUNDATION_FRAMEWORK = "/System/Library/Frameworks/CoreFoundation.framework/CoreFoundation"
_UTF_8 = 0x08000100

Direction = Literal["Destination", "Source"]


class Description(NamedTuple):
    """`bus` is the short name that a profile must use. The rest decides which profile loads."""

    endpoint: Endpoint
    bus: str
    manufacturer: str
    model: str
    device: str


class CoreMidi:
    def __init__(self) -> None:
        self._midi = midi = CDLL(MIDI_FRAMEWORK)
        self._foundation = foundation = CDLL(FOUNDATION_FRAMEWORK)
        for function, result, arguments in (
            (midi.MIDIGetDestination, c_uint32, [c_ulong]),
            (midi.MIDIGetSource, c_uint32, [c_ulong]),
            (midi.MIDIEndpointGetEntity, c_int32, [c_uint32, POINTER(c_uint32)]),
            (midi.MIDIEntityGetDevice, c_int32, [c_uint32, POINTER(c_uint32)]),
            (midi.MIDIObjectGetIntegerProperty, c_int32, [c_uint32, c_void_p, POINTER(c_int32)]),
            (midi.MIDIObjectGetStringProperty, c_int32, [c_uint32, c_void_p, POINTER(c_void_p)]),
            (foundation.CFStringGetCString, c_bool, [c_void_p, c_char_p, c_long, c_uint32]),
            (foundation.CFRelease, None, [c_void_p]),
            (foundation.CFRunLoopRunInMode, c_int32, [c_void_p, c_double, c_bool]),
        ):
            function.restype, function.argtypes = result, arguments  # type: ignore[assignment]

    def catch_up(self) -> None:
        """A process sees changes to the MIDI set-up only while its run loop turns."""
        mode = c_void_p.in_dll(self._foundation, "kCFRunLoopDefaultMode")
        self._foundation.CFRunLoopRunInMode(mode, 0, False)

    def describe(self, direction: Direction, index: int, port_name: str) -> Description:
        """`index` is rtmidi's, which is CoreMIDI's own."""
        endpoint = getattr(self._midi, f"MIDIGet{direction}")(index)
        unique_id = self._unique_id(endpoint)
        if unique_id is None:
            raise Unavailable(f"CoreMIDI gives no unique ID for {port_name!r}.")
        # A virtual port has neither entity nor device, and leaves these at 0.
        entity, device = c_uint32(), c_uint32()
        self._midi.MIDIEndpointGetEntity(endpoint, byref(entity))
        self._midi.MIDIEntityGetDevice(entity, byref(device))

        def inherited(key: str) -> str:
            owners = (endpoint, entity.value, device.value)
            return next(filter(None, (self._text(owner, key) for owner in owners)), "")

        identity = Endpoint(
            port_name,
            unique_id,
            self._unique_id(entity.value),
            self._unique_id(device.value),
            inherited("DriverOwner"),
        )
        return Description(
            identity,
            bus=inherited("Name"),
            manufacturer=inherited("Manufacturer"),
            model=inherited("Model"),
            device=self._text(device.value, "Name"),
        )

    def _key(self, name: str) -> c_void_p:
        return c_void_p.in_dll(self._midi, f"kMIDIProperty{name}")

    def _unique_id(self, owner: int) -> int | None:
        value = c_int32()
        failed = self._midi.MIDIObjectGetIntegerProperty(owner, self._key("UniqueID"), byref(value))
        return None if failed else value.value

    def _text(self, owner: int, key: str) -> str:
        string = c_void_p()
        failed = self._midi.MIDIObjectGetStringProperty(owner, self._key(key), byref(string))
        if failed or not string:
            return ""
        buffer = create_string_buffer(4096)
        copied = self._foundation.CFStringGetCString(string, buffer, len(buffer), _UTF_8)
        self._foundation.CFRelease(string)
        return buffer.value.decode() if copied else ""
