"""The practice desk as a program of its own, and a line to it that bypasses the rack."""

import subprocess
import sys
from contextlib import contextmanager

import httpx


class PracticeDesk:
    def __init__(self, process, client):
        self.process = process
        self.client = client
        self.address = str(client.base_url).removesuffix("/api/")

    def state(self, path):
        return self.client.get(path).raise_for_status().json()["state"]

    def patch(self, path, delta):
        return self.client.patch(path, json=delta).raise_for_status().json()["state"]

    @property
    def counters(self):
        return self.state("/practice/counters")

    @property
    def writes(self):
        return self.counters["writes"]

    def reset(self):
        self.patch("/practice/engine", {"on": True})
        self.patch("/surface/preferences", {"confirmConfigApply": True, "confirmMute": False})
        self.patch("/scenes/scene-1/recall", {"running": True})


@contextmanager
def practice_desk(port=0, inputs=16):
    command = [sys.executable, "-m", "backline_console.practice"]
    command += ["--port", str(port), "--inputs", str(inputs)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            with httpx.Client(base_url=f"{address}/api", trust_env=False, timeout=60) as client:
                yield PracticeDesk(process, client)
        finally:
            process.terminate()
