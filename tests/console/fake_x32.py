"""An X32 on loopback that can drop and reorder packets. It shares no table with the driver.

Like the real desk it answers no write and no unknown address, and keeps floats in fixed steps.
"""

import math
import random
import socket
import struct
import threading
from contextlib import contextmanager

from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import build_msg

NAMES = [
    "Kick",
    "Snare",
    "Hi-Hat",
    "Rack Tom",
    "Floor Tom",
    "Overhead L",
    "Overhead R",
    "Bass",
    "Guitar",
    "Acoustic",
    "Keys",
    "Synth",
    "Lead Vocal",
    "Backing 1",
    "Backing 2",
    "Playback",
]
CHANNELS = [f"/ch/{n:02}" for n in range(1, 33)]
AUX_INPUTS = [f"/auxin/{n:02}" for n in range(1, 9)]
SOURCES = CHANNELS + AUX_INPUTS + [f"/fxrtn/{n:02}" for n in range(1, 9)]
BUSES = [f"/bus/{n:02}" for n in range(1, 17)]
MAINS = ["/main/st", "/main/m"]
OUTPUTS = BUSES + [f"/mtx/{n:02}" for n in range(1, 7)] + MAINS
STEPS = {"fader": 1023, "level": 160, "mlevel": 160, "pan": 100, "trim": 144, "f": 200, "g": 120}
UNITY = 0.75


def factory_values():
    values = {}

    def put(roots, below, **leaves):
        values.update({f"{r}{below}/{leaf}": v for r in roots for leaf, v in leaves.items()})

    dcas = [f"/dca/{n}" for n in range(1, 9)]
    envelope = {"attack": 0.0, "hold": 0.5, "release": 0.5}
    put(SOURCES + OUTPUTS + dcas, "/config", name="")
    put(dcas, "", on=1, fader=UNITY)
    put(SOURCES + OUTPUTS, "/mix", on=1, fader=767 / 1023)
    put([*SOURCES, *BUSES, "/main/st"], "/mix", pan=0.5)
    put(SOURCES + BUSES, "/mix", st=1, mono=0, mlevel=0.0)
    put(SOURCES + OUTPUTS, "/grp", dca=0, mute=0)
    put(CHANNELS + AUX_INPUTS, "/preamp", trim=0.5, invert=0)
    put(CHANNELS, "/preamp", hpon=0, hpslope=2, hpf=0.0)
    put([f"/headamp/{n:03}" for n in range(128)], "", gain=12 / 72, phantom=0)
    put(CHANNELS, "/gate", on=0, mode=3, thr=0.375, range=1.0, **envelope)
    put(CHANNELS + OUTPUTS, "/dyn", on=0, mode=0, thr=0.7, ratio=5, mgain=0.0, **envelope)
    put(SOURCES + OUTPUTS, "/eq", on=1)
    for band in range(1, 7):
        put(OUTPUTS + (SOURCES if band < 5 else []), f"/eq/{band}", type=2, f=0.5, g=0.5, q=0.5)
    for bus in range(1, 17):
        senders = SOURCES + (BUSES + MAINS if bus < 7 else [])
        put(
            senders,
            f"/mix/{bus:02}",
            on=1,
            level=0.0,
            **({"type": 4, "pan": 0.5} if bus % 2 else {}),
        )
    names = dict(zip(CHANNELS, NAMES, strict=False)) | {"/main/st": "Main"}
    return values | {f"{root}/config/name": name for root, name in names.items()} | _patch()


def _patch():
    values = {f"{root}/config/source": n for n, root in enumerate(CHANNELS + AUX_INPUTS, 1)}
    values |= {f"/fx/{n}/source/{side}": 12 + n for n in range(1, 5) for side in "lr"}
    values |= {f"/config/mute/{n}": 0 for n in range(1, 7)}
    values |= {f"/config/linkcfg/{part}": 1 for part in ("hadly", "eq", "dyn", "fdrmute")}
    for bank, count in {"ch": 32, "aux": 8, "fx": 8, "bus": 16, "mtx": 6}.items():
        values |= {f"/config/{bank}link/{n}-{n + 1}": 0 for n in range(1, count, 2)}
    for index, block in enumerate(("1-8", "9-16", "17-24", "25-32", "AUX")):
        values[f"/config/routing/IN/{block}"] = index % 4
        values[f"/config/routing/PLAY/{block}"] = 0 if block == "AUX" else 16 + index
    values |= {f"/config/userrout/in/{n:02}": 0 for n in range(1, 33)}
    sources = {"main": [*range(4, 18), 1, 2], "aux": [0] * 6, "p16": range(26, 42), "aes": [0, 0]}
    for bank, patched in sources.items():
        for n, source in enumerate(patched, 1):
            values |= {f"/outputs/{bank}/{n:02}/src": source, f"/outputs/{bank}/{n:02}/pos": 8}
    return values | {"/config/routing/routswitch": 0, "/-prefs/rta/source": 0}


def fader_gain(position):
    segments = ((0.5, 40, -30), (0.25, 80, -50), (0.0625, 160, -70), (0, 480, -90))
    slope, offset = next((slope, offset) for low, slope, offset in segments if position >= low)
    return 10 ** ((slope * position + offset) / 20) if position else 0


class FakeX32:
    def __init__(self, listener):
        self._socket = listener
        self.address = f"x32://127.0.0.1:{listener.getsockname()[1]}"
        # Every write that arrived, as address and value, even one that was then dropped.
        self.received = []
        # A desk whose name says emulator counts as simulated.
        self.name = "Backline emulator"
        self.reset()

    def reset(self):
        self.values = factory_values()
        # The level of the signal at each channel's socket.
        self.sources_db = dict.fromkeys(CHANNELS[:16], -20)
        # Each is given a packet's address, and whether it is a write, and says whether to lose it.
        self.drop_request = self.drop_reply = lambda address, is_write: False
        # How many later packets overtake each request, and each reply.
        self.delay_request = self.delay_reply = lambda address, is_write: 0
        self._held = []

    @property
    def writes(self):
        return len(self.received)

    def spoil_network(self, seed, loss):
        """Lose that share of reads and replies, and reorder everything."""
        chance = random.Random(seed)
        self.drop_request = lambda address, is_write: not is_write and chance.random() < loss
        self.drop_reply = lambda address, is_write: chance.random() < loss
        self.delay_request = self.delay_reply = lambda address, is_write: chance.choice((0, 0, 1))

    def serve(self):
        while True:
            packet, peer = self._socket.recvfrom(4096)
            if not packet:
                return
            message = OscMessage(packet)
            is_write = bool(message.params) and message.address != "/meters"
            if is_write:
                self.received.append((message.address, message.params[0]))
            overtaken, self._held = self._held, []
            if not self.drop_request(message.address, is_write):
                delay = self.delay_request(message.address, is_write)
                self._after(delay, self._handle, message, is_write, peer)
            for delay, action, arguments in overtaken:
                self._after(delay - 1, action, *arguments)

    def _after(self, delay, action, *arguments):
        if delay:
            self._held.append((delay, action, arguments))
        else:
            action(*arguments)

    def _handle(self, message, is_write, peer):
        address = message.address
        if address == "/meters":
            levels = self.banks()[message.params[0]]
            blob = struct.pack(f"<i{len(levels)}f", len(levels), *levels)
            self._reply(message.params[0], [blob], peer)
        elif address == "/info":
            self._reply(address, ["V2.07", self.name, "X32", "4.06"], peer)
        elif address in self.values and is_write:
            self._store(address, message.params[0])
        elif address in self.values:
            self._reply(address, [self.values[address]], peer)

    def _store(self, address, value):
        if type(value) is not type(self.values[address]):
            return
        if steps := STEPS.get(address.rpartition("/")[2]):
            value = round(min(1, max(0, value)) * steps) / steps
        self.values[address] = value

    def _reply(self, address, arguments, peer):
        # A tilde in a name goes out as the Latin-1 byte for é.
        packet = build_msg(address, arguments).dgram
        packet = packet.replace(b"~", b"\xe9") if address.endswith("/name") else packet
        if not self.drop_reply(address, False):
            self._after(self.delay_reply(address, False), self._socket.sendto, packet, peer)

    def banks(self):
        values = self.values
        inputs, gates, left, right = [], [], 0, 0
        for root in CHANNELS:
            db = self.sources_db.get(root, -128) + 36 * values[f"{root}/preamp/trim"] - 18
            shut = values[f"{root}/gate/on"] and db < 80 * values[f"{root}/gate/thr"] - 80
            inputs.append(10 ** (db / 20))
            gates.append(10 ** (-(3 + 57 * values[f"{root}/gate/range"]) / 20) if shut else 1)
            level = inputs[-1] * gates[-1] * self._gain(root) * values[f"{root}/mix/st"]
            left += (level * math.cos(values[f"{root}/mix/pan"] * math.pi / 2)) ** 2
            right += (level * math.sin(values[f"{root}/mix/pan"] * math.pi / 2)) ** 2
        main = [math.sqrt(side) * self._gain("/main/st") for side in (left, right)]
        return {
            "/meters/0": inputs + [0] * 38,
            "/meters/1": inputs + gates + [1] * 32,
            "/meters/2": [0] * 22 + main + [0] + [1] * 24,
        }

    def _gain(self, root):
        return fader_gain(self.values[f"{root}/mix/fader"]) * self.values[f"{root}/mix/on"]


@contextmanager
def fake_x32():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        desk = FakeX32(listener)
        thread = threading.Thread(target=desk.serve, daemon=True)
        thread.start()
        try:
            yield desk
        finally:
            listener.sendto(b"", listener.getsockname())
            thread.join()
