"""Audio devices: PortAudio's, and the simulated one. Only the engine's process loads this."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread
from typing import Any, Protocol

import numpy as np

from backline_audio.files import Samples
from backline_player.naming import index_called
from backline_service.errors import Unavailable, quoted

# Short enough for a prompt start, and long enough for a callback in Python on a busy machine.
LATENCY_S = 0.04
SIMULATED_FRAMES = 1024
# Longer silences are cut to this, so that a recording does not grow between songs.
RECORDED_SILENCE_S = 2
_SYSTEMS = {"coreaudio": "Core Audio", "alsa": "ALSA", "jack": "JACK"}
# These accept any number of channels, and fold them onto whatever is playing.
_ALSA_MIXERS = {
    *("default", "sysdefault", "pulse", "pipewire", "dmix", "upmix", "vdownmix"),
    *("samplerate", "speexrate", "lavrate", "speex"),
}

# Takes the block to fill, when it will leave on the monotonic clock, and whether the last was late.
Fill = Callable[[Samples, float, bool], None]


@dataclass(frozen=True)
class Device:
    name: str
    outputs: int
    rate: int
    system: str
    is_default: bool

    @property
    def remixes(self) -> bool:
        return self.system == "ALSA" and self.name in _ALSA_MIXERS


class AudioSystem(Protocol):
    def devices(self) -> list[Device]: ...

    def find(self, name: str) -> Device: ...

    def playing(self, device: Device, outputs: int, fill: Fill) -> AbstractContextManager[None]: ...


class PortAudio:
    def __init__(self, api: str | None) -> None:
        try:
            import sounddevice
        except (ImportError, OSError):
            raise Unavailable(
                "Playback needs PortAudio and the sounddevice package. On Debian and Ubuntu, "
                "install libportaudio2."
            ) from None
        self._library: Any = sounddevice
        self._indices: dict[Device, int] = {}
        for number, system in enumerate(sounddevice.query_hostapis()):
            if api and not system["name"].startswith(_SYSTEMS[api]):
                continue
            is_default_system = api or number == sounddevice.default.hostapi
            for facts in map(sounddevice.query_devices, system["devices"]):
                if outputs := facts["max_output_channels"]:
                    is_default = (
                        bool(is_default_system)
                        and facts["index"] == system["default_output_device"]
                    )
                    rate = round(facts["default_samplerate"])
                    device = Device(facts["name"], outputs, rate, system["name"], is_default)
                    self._indices[device] = facts["index"]

    def devices(self) -> list[Device]:
        return list(self._indices)

    def find(self, name: str) -> Device:
        devices = self.devices()
        if name:
            return devices[index_called(name, [each.name for each in devices], "audio device")]
        if default := next((each for each in devices if each.is_default), None):
            return default
        raise Unavailable(
            "This machine has no default audio device. show_play's `outputs` lists the devices."
        )

    @contextmanager
    def playing(self, device: Device, outputs: int, fill: Fill) -> Iterator[None]:
        def callback(out: Samples, frames: int, times: Any, status: Any) -> None:
            ahead_s = times.outputBufferDacTime - times.currentTime
            # Some drivers give no times.
            leaves_at = time.monotonic() + (ahead_s if 0 < ahead_s < 1 else stream.latency)
            out.fill(0)
            fill(out, leaves_at, status.output_underflow)

        try:
            stream = self._library.OutputStream(
                device=self._indices[device],
                samplerate=device.rate,
                channels=outputs,
                dtype="float32",
                latency=LATENCY_S,
                dither_off=True,
                callback=callback,
            )
            stream.start()
        except self._library.PortAudioError as error:
            raise Unavailable(
                f"The audio device {quoted(device.name)} cannot be opened: {error.args[0]}."
            ) from None
        # After an error the device has gone, and closing it could hang.
        yield
        stream.close()


class Simulator:
    """A device that answers to any name. It appends to its recording in raw 32-bit floats."""

    DEVICE = Device("Simulated interface", 32, 48_000, "simulator", is_default=True)

    def __init__(self, recording: str | None) -> None:
        self._recording = recording

    def devices(self) -> list[Device]:
        return [self.DEVICE]

    def find(self, name: str) -> Device:
        return self.DEVICE

    @contextmanager
    def playing(self, device: Device, outputs: int, fill: Fill) -> Iterator[None]:
        closing = Event()

        def run(record: Callable[[bytes], object]) -> None:
            due, sounded_at = time.monotonic(), float("-inf")
            while not closing.wait(due - time.monotonic()):
                block = np.zeros((SIMULATED_FRAMES, outputs), np.float32)
                due += SIMULATED_FRAMES / device.rate
                fill(block, due, False)
                sounded_at = due if block.any() else sounded_at
                if due - sounded_at < RECORDED_SILENCE_S:
                    record(block.tobytes())

        with ExitStack() as stack:
            record: Callable[[bytes], object] = len
            if self._recording:
                record = stack.enter_context(Path(self._recording).open("ab", buffering=0)).write
            clock = Thread(target=run, args=[record], daemon=True)
            clock.start()
            stack.callback(clock.join)
            stack.callback(closing.set)
            yield
