"""Keeping numpy's threads out of torch's way."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _numpy_pools() -> ThreadpoolController:
    return ThreadpoolController().select(internal_api="openblas")


@contextmanager
def small_matrices() -> Iterator[None]:
    """numpy's threads would spin after each small product, on the cores that the encoder needs next."""
    with _numpy_pools().limit(limits=1):
        yield
