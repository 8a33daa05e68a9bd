"""The ffmpeg program, as a meter that is not ours."""

import os
import re
import shutil
import subprocess

import numpy as np
import pytest

needs_ffmpeg = pytest.mark.skipif(
    not (shutil.which("ffmpeg") or os.environ.get("CI")), reason="needs the ffmpeg program"
)


def ebur128(path):
    """Loudness and true peak by the ffmpeg program, whose summary would round them to 0.1."""
    filters = "ebur128=peak=true:metadata=1,ametadata=print:file=-"
    command = ["ffmpeg", "-v", "error", "-i", path, "-af", filters, "-f", "null", "-"]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    peak = max(map(float, re.findall(r"true_peaks_ch\d+=(\S+)", log)))
    return float(re.findall(r"r128\.I=(\S+)", log)[-1]), 20 * np.log10(peak)
