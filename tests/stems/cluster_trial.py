"""The body of test_cluster.py. Its fixed ports are safe only inside that test's namespace.

It imports no torch, which takes seconds: the test compares the stems that it leaves with demucs's.
"""

import os
import secrets
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from tests.stems.real_music import spleeter_variables
from tests.stems.signals import (
    RATE,
    assert_adds_up,
    audio_of,
    model_process,
    noise,
    put,
    refusal,
    split,
)
from tests.support.rack import running_rack
from tests.support.waiting import eventually

HEAD = "127.0.0.1:6379"
SOUNDING = 5 * RATE


def start_node(folder, name, *options):
    """Each node has a cache of its own, as a separate machine would."""
    common = ["--node-ip-address=127.0.0.1", "--num-cpus=1", "--object-store-memory=200000000"]
    command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--disable-usage-stats"]
    log = folder / f"{name}.log"
    with log.open("w") as output:
        node = psutil.Popen(
            [*command, *common, *options, "--block"],
            env=os.environ | {"XDG_CACHE_HOME": str(folder / name), "PYTHONUNBUFFERED": "1"},
            stdout=output,
            stderr=output,
        )

    def started():
        assert node.poll() is None, log.read_text()
        return "Ray runtime started" in log.read_text()

    eventually(started, f"the {name} node", 180)
    return node


def actors_of(node):
    return [each for each in node.children(recursive=True) if "ClusterWorker" in each.cmdline()[0]]


def trial(folder, rack, ray_folder):
    # The silence is cheap, and keeps the job running for as long as the kill may take to come.
    mix = np.pad(noise(SOUNDING), ((0, 120 * RATE), (0, 0)))
    put(rack, "short.wav", mix[:100_000])
    assert "cannot be joined" in refusal(rack, file="short.wav")["message"]

    options = ("--head", "--include-dashboard=false", f"--temp-dir={ray_folder}")
    head = start_node(folder, "head", *options)
    second = start_node(folder, "second", f"--address={HEAD}")
    result = split(rack, file="short.wav", precision="fp32")
    assert result["device"] == "cpu x2", result
    assert all(list((folder / name).rglob("by-hash/*")) for name in ("head", "second"))
    assert not any("libtorch" in each.path for each in model_process(rack).memory_maps())
    (survivor,), (victim,) = actors_of(head), actors_of(second)

    # Held still, the second node's worker is sure to have chunks when its node dies.
    put(rack, "long.wav", mix)
    job = rack.call("split_stems", file="long.wav", precision="fp32", wait_s=0)["job"]

    def state():
        return rack.call("rack_job", action="status", id=job["id"])["job"]

    eventually(lambda: state()["progress"] > 0, "progress", 180)
    victim.suspend()
    assert state()["state"] == "running"
    for process in [second, *second.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: state()["state"] == "done", "the split", 180)

    result = rack.call("rack_job", action="wait", id=job["id"])
    assert "1 of the cluster's workers died" in result["warnings"][-1], result
    assert actors_of(head) == [survivor]
    stems = audio_of(rack, result)
    assert_adds_up(stems, mix)
    heard = {name: audio[: SOUNDING + RATE] for name, audio in (stems | {"mix": mix}).items()}
    np.savez(folder / "heard.npz", **heard)


def main(folder):
    assert os.getpid() == 1, "run it through test_cluster.py"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.environ |= {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_worker_niceness": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(16),
    }
    variables = spleeter_variables(folder / "cache") | {
        "BACKLINE_STEMS_WEIGHTS": folder / "weights",
        "BACKLINE_STEMS_CLUSTER": HEAD,
    }
    with (
        # Ray puts sockets here, so the path must be short.
        TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as ray_folder,
        running_rack(folder / "workspace", services="stems", env=variables) as rack,
    ):
        try:
            trial(folder, rack, ray_folder)
        finally:
            print(rack.log()[-5000:])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
