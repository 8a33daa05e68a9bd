"""Choosing a device and a precision, and minding its memory."""

import ctypes
import platform
from collections.abc import Callable

import torch

from backline_service.errors import Unavailable
from backline_stems.settings import Device

PRECISION_NAMES = {torch.float32: "fp32", torch.bfloat16: "bf16", torch.float16: "fp16"}
# The most chunks at once. A CPU gains nothing from a batch: one chunk already overflows its caches.
# Past 16 a song is too few batches for its files to be written while the next is computed.
DEFAULT_BATCH = {"cpu": 1, "mps": 2, "cuda": 16}
# The rest is for stems on their way to the files, and for gaps between tensors.
USABLE_SHARE = 0.7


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


def peak_bytes(device: torch.device, work: Callable[[], object]) -> int:
    """The most that `work` adds to a CUDA device's memory. Others do not tell, and give 0."""
    if device.type != "cuda":
        return 0
    torch.cuda.reset_peak_memory_stats(device)
    before = torch.cuda.memory_allocated(device)
    work()
    return torch.cuda.max_memory_allocated(device) - before


def batch_that_fits(device: torch.device, chunk_bytes: int) -> int:
    most = DEFAULT_BATCH[device.type]
    if not chunk_bytes:
        return most
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    free = torch.cuda.mem_get_info(device)[0] + cached
    return max(1, min(most, int(USABLE_SHARE * free / chunk_bytes)))


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA has a class for it."""
    worded = any(words in str(error) for words in ("out of memory", "can't allocate memory"))
    return worded or isinstance(error, torch.OutOfMemoryError | MemoryError)


def release_freed_memory(device: torch.device) -> None:
    if device.type != "cpu":
        torch.get_device_module(device).empty_cache()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
