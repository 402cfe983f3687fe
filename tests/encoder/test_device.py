import pytest
import torch

from nre.encoder.device import choose_device, deterministic, enough_memory
from nre.errors import NreError


def cuda_fails(monkeypatch, error):
    def zeros(*_, **__):
        raise error

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "zeros", zeros)


def test_an_unknown_device():
    with pytest.raises(NreError, match="abacus"):
        choose_device("abacus")


def test_cuda_that_is_reported_but_unusable(monkeypatch):
    cuda_fails(monkeypatch, RuntimeError("CUDA error: no kernel image is available\nCompile with..."))
    with pytest.raises(
        NreError, match=r"^CUDA is reported, but .* no kernel image is available\. `--device cpu`"
    ):
        choose_device(None)


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("CUDA error: out of memory")]
)
def test_a_full_gpu(monkeypatch, error):
    cuda_fails(monkeypatch, error)
    with pytest.raises(NreError, match="memory is full"):
        choose_device(None)


def test_another_fault_is_not_blamed_on_memory():
    with pytest.raises(RuntimeError, match="size"), enough_memory():
        torch.zeros(2) + torch.zeros(3)


def test_determinism_lasts_only_for_the_block(monkeypatch):
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":16:8")
    with deterministic(torch.device("cuda")):
        assert torch.are_deterministic_algorithms_enabled()
    assert not torch.are_deterministic_algorithms_enabled()
