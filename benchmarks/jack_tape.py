"""Records the player's first three JACK ports, and when each period began, until its input ends.

jack_rec tells no time. Usage: python -m benchmarks.jack_tape STEM, for STEM.wav and STEM.npy.
"""

import ctypes
import ctypes.util
import gc
import sys
import time

import numpy as np
import soundfile

AUDIO, IS_INPUT, NO_NEW_SERVER = b"32 bit float mono audio", 1, 1


def record(stem):
    jack, pointer = ctypes.CDLL(ctypes.util.find_library("jack")), ctypes.c_void_p
    for name in ("jack_client_open", "jack_port_register", "jack_port_get_buffer"):
        getattr(jack, name).restype = pointer
    client = pointer(jack.jack_client_open(b"tape", NO_NEW_SERVER, None))
    rate, flags, none = (
        jack.jack_get_sample_rate(client),
        ctypes.c_ulong(IS_INPUT),
        ctypes.c_ulong(),
    )
    ports = [
        pointer(jack.jack_port_register(client, b"%d" % n, AUDIO, flags, none)) for n in range(3)
    ]
    periods, starts = [], []

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint32, pointer)
    def process(frames, _):
        starts.append(time.time() - jack.jack_frames_since_cycle_start(client) / rate)
        buffers = (jack.jack_port_get_buffer(port, frames) for port in ports)
        periods.append(b"".join(ctypes.string_at(buffer, 4 * frames) for buffer in buffers))
        return 0

    gc.disable()
    jack.jack_set_process_callback(client, process, None)
    jack.jack_activate(client)
    for number in range(3):
        assert not jack.jack_connect(client, b"PortAudio:out_%d" % number, b"tape:%d" % number)
    print("recording", flush=True)
    sys.stdin.read()
    jack.jack_client_close(client)
    sound = np.frombuffer(b"".join(periods), np.float32).reshape(len(periods), 3, -1)
    soundfile.write(f"{stem}.wav", sound.transpose(0, 2, 1).reshape(-1, 3), rate, "FLOAT")
    np.save(f"{stem}.npy", starts)


if __name__ == "__main__":
    record(sys.argv[1])
