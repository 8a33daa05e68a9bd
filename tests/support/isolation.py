"""Runs a command where only its own loopback can be reached."""

import os
import shutil
import subprocess

# When the first process of a PID namespace ends, the kernel ends all the others.
ISOLATED = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
if os.geteuid():
    ISOLATED += ["--user", "--map-current-user", "--keep-caps"]


def can_isolate():
    present = shutil.which("unshare") and shutil.which("ip")
    return present and not subprocess.run([*ISOLATED, "true"], capture_output=True).returncode
