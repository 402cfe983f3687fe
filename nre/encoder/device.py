"""Choosing the device that runs the encoder, and what differs between devices."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from nre.errors import NreError

if hasattr(os, "register_at_fork"):
    # OpenMP's threads do not survive a fork, and a child that waited for them would hang.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def choose_device(name: str | None) -> torch.device:
    """Without a name, CUDA if torch reports it, and else the CPU."""
    chosen = name or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(chosen)
        with enough_memory():
            torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        problem = f"The device {name} cannot be used" if name else "CUDA is reported, but cannot be used"
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise NreError(f"{problem}: {reason}. `--device cpu` runs on the processor.") from None
    return device


@contextmanager
def enough_memory() -> Iterator[None]:
    """Reports a full GPU as such."""
    try:
        yield
    except RuntimeError as error:
        # Only torch's own allocator raises OutOfMemoryError; CUDA and cuBLAS have their own words.
        if not any(words in str(error) for words in ("out of memory", "CUBLAS_STATUS_ALLOC_FAILED")):
            raise
        raise NreError("The GPU's memory is full. Free some, or use `--device cpu`.") from None


@contextmanager
def predicting() -> Iterator[None]:
    """Without autograd's bookkeeping, which a small batch would notice."""
    with enough_memory(), torch.inference_mode():
        yield


@contextmanager
def deterministic(device: torch.device) -> Iterator[None]:
    """Makes CUDA add in a fixed order, as the CPU does anyway, so that a seed gives one model."""
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


@cache
def training_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 on a processor with instructions for it, where it multiplies about four times as fast."""
    is_native = torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if device.type == "cpu" and is_native else torch.float32
