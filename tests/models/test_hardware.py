import os
from pathlib import Path

import pytest

from nbagent import NbagentError
from nbagent.models.hardware import Plan, Shape, plan, unused_gpu_advice

QWEN3_8B = Shape(
    file_bytes=5_000_000_000, layers=36, cache_bytes_per_token=147_456, trained_context=40_960
)


@pytest.mark.parametrize(
    ("free_gpu", "expected"),
    [
        (80e9, Plan(16384, 37)),
        (8e9, Plan(8192, 37)),
        (4e9, Plan(4096, 19)),
        (1e9, Plan(4096, 0)),
        (0, Plan(4096, 0)),
    ],
)
def test_what_fits_is_offloaded(free_gpu, expected):
    assert plan("m", QWEN3_8B, free_gpu, 16e9) == expected


def test_too_little_memory_is_refused_unless_the_gpu_takes_the_rest():
    with pytest.raises(NbagentError, match=r"m needs 6\.1 GB of memory, and 4\.0 GB is free"):
        plan("m", QWEN3_8B, 0, 4e9)
    assert plan("m", QWEN3_8B, 4e9, 4e9).gpu_layers == 19


def test_the_context_can_be_set(monkeypatch):
    monkeypatch.setenv("NBAGENT_CONTEXT", "999999")
    assert plan("m", QWEN3_8B, 0, 99e9).context == 40_960
    monkeypatch.setenv("NBAGENT_CONTEXT", "big")
    with pytest.raises(NbagentError, match="NBAGENT_CONTEXT"):
        plan("m", QWEN3_8B, 0, 99e9)


def test_an_unused_gpu_comes_with_the_command_that_fixes_it(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Linux")
    monkeypatch.setenv("PATH", os.getcwd())
    assert unused_gpu_advice("1.2") is None
    Path("nvidia-smi").write_text("#!/bin/sh\necho NVIDIA T4\n")
    Path("nvidia-smi").chmod(0o755)
    advice = unused_gpu_advice("1.2")
    assert all(part in advice for part in ("NVIDIA T4", "-DGGML_CUDA=on", "llama-cpp-python==1.2"))
