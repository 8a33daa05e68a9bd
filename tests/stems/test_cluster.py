"""Two Ray nodes in a network namespace of their own, from which nothing else can be reached."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.rack import REPOSITORY

# When the first process of a PID namespace ends, the kernel ends all the others.
ISOLATED = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
if os.geteuid():
    ISOLATED += ["--user", "--map-current-user", "--keep-caps"]


def can_isolate():
    present = shutil.which("unshare") and shutil.which("ip")
    return present and not subprocess.run([*ISOLATED, "true"], capture_output=True).returncode


@pytest.mark.timeout(600)
@pytest.mark.skipif(not can_isolate(), reason="needs network namespaces")
def test_a_split_survives_the_death_of_a_node(tmp_path, shrunken_weights):
    command = [sys.executable, "-m", "tests.stems.cluster_trial", tmp_path, shrunken_weights]
    trial = subprocess.run([*ISOLATED, *command], cwd=REPOSITORY, capture_output=True, text=True)
    assert trial.returncode == 0, trial.stdout + trial.stderr
