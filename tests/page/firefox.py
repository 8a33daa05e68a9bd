"""A stock Firefox, driven by its Marionette protocol. Playwright needs a build of its own."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.support.waiting import eventually

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PULSEAUDIO = shutil.which("pulseaudio")
PREFERENCES = {
    "marionette.port": 0,
    # No name leads anywhere but to this machine.
    "network.dns.forceResolve": "127.0.0.1",
    "network.trr.mode": 5,
    "network.proxy.type": 0,
}


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._read()
        self._ask("NewSession", timeouts={"implicit": 30_000, "script": 60_000})

    def goto(self, url):
        self._ask("Navigate", url=url)

    def evaluate(self, expression):
        return self._ask("ExecuteScript", script=f"return (\n{expression}\n)", args=[])["value"]

    def find(self, xpath):
        """Waits for it."""
        (element,) = self._ask("FindElement", using="xpath", value=xpath)["value"].values()
        return element

    def click(self, xpath):
        self._ask("ElementClick", id=self.find(xpath))

    def _ask(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert not error, error["message"]
        return result

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))


@contextmanager
def firefox(folder):
    """With a silent sound card, without which its audio clock would stand still."""
    pulse, profile = folder / "pulse", folder / "profile"
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "PULSE_SERVER": f"unix:{pulse}"}
    modules = ["module-null-sink", f"module-native-protocol-unix socket={pulse} auth-anonymous=1"]
    speakers = [PULSEAUDIO, "-n", "--exit-idle-time=-1", *(f"--load={each}" for each in modules)]
    profile.mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    port = profile / "MarionetteActivePort"
    with _running(speakers, environment):
        eventually(pulse.exists, "PulseAudio")
        with _running([FIREFOX, "--headless", "--marionette", "--profile", profile], environment):
            number = int(eventually(lambda: port.exists() and port.read_text(), "Firefox"))
            with socket.create_connection(("127.0.0.1", number)) as link:
                yield Firefox(link.makefile("rwb"))


@contextmanager
def _running(command, environment):
    with subprocess.Popen(command, env=environment) as process:
        try:
            yield
        finally:
            process.terminate()
