"""Choosing a device and a precision, and minding its memory."""

import ctypes
import platform

import torch

from backline_service.errors import Unavailable
from backline_stems.settings import Device

PRECISION_NAMES = {torch.float32: "fp32", torch.bfloat16: "bf16", torch.float16: "fp16"}
# A CPU gains nothing from a batch: one chunk already overflows its caches.
DEFAULT_BATCH = {"cpu": 1, "mps": 2, "cuda": 8}


def choose_device(wanted: Device) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return torch.device(next(name for name in present if present[name]))
    if not present[wanted]:
        raise Unavailable(
            f"BACKLINE_STEMS_DEVICE asks for {wanted}, but this build of torch finds no such "
            "device. Install one that does, or unset the variable."
        )
    return torch.device(wanted)


def fastest_dtype(device: torch.device) -> torch.dtype:
    """Emulated bf16 is slower than fp32, so a CPU must have the instructions."""
    if device.type != "cpu":
        return torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA has a class for it."""
    worded = any(words in str(error) for words in ("out of memory", "can't allocate memory"))
    return worded or isinstance(error, torch.OutOfMemoryError | MemoryError)


def release_freed_memory(device: torch.device) -> None:
    if device.type != "cpu":
        torch.get_device_module(device).empty_cache()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
