"""Chooses torch's build. PyPI's for Linux brings gigabytes of CUDA, and needs a recent card."""

import os
import subprocess
import sys

INDEX = "https://download.pytorch.org/whl/{build}"
PYPI = "pypi"
# Each build with its least driver and its range of compute capabilities.
GPU_BUILDS = ((PYPI, 580, 7.5, 99.0), ("cu126", 525, 5.0, 9.0))
_QUERY = ("nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader")


def build_for_this_machine() -> str:
    if sys.platform != "linux":
        return PYPI
    try:
        listed = subprocess.run(_QUERY, capture_output=True, text=True, timeout=30, check=True)
        return build_for(listed.stdout)
    except (OSError, ValueError, subprocess.SubprocessError):
        return "cpu"


def build_for(listed: str) -> str:
    """From nvidia-smi's line for each card. The best card decides."""
    cards = [line.split(",") for line in listed.splitlines() if line.strip()]
    capability, driver = max((float(card), int(driver.split(".")[0])) for card, driver in cards)
    suiting = (
        name
        for name, least, low, high in GPU_BUILDS
        if driver >= least and low <= capability <= high
    )
    return next(suiting, "cpu")


def attempts(build: str, version: str) -> list[list[str]]:
    """pip's arguments for each place to try: the user's own sources, then PyTorch's index."""
    if build == PYPI:
        # Three signs, or a +cpu build that is already there would pass for it.
        return [[f"torch==={version}"]]
    index = os.environ.get("TORCH_SOURCE") or INDEX.format(build=build)
    requirement = f"torch=={version}+{build}"
    return [[requirement], [requirement, "--index-url", index, "--retries=2"]]
