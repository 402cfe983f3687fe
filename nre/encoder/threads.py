"""Keeping the numeric libraries' threads out of each other's way."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from threadpoolctl import ThreadpoolController

if hasattr(os, "register_at_fork"):
    # OpenMP's threads do not survive a fork, and a child that waited for them would hang.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


@cache
def _numpy_pools() -> ThreadpoolController:
    return ThreadpoolController().select(internal_api="openblas")


@contextmanager
def small_matrices() -> Iterator[None]:
    """The modules multiply many small matrices, for which waking numpy's threads costs more than it saves."""
    with _numpy_pools().limit(limits=1):
        yield
