"""Fitting a model to this machine's memory."""

import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass

from nbagent.core.errors import NbagentError
from nbagent.core.wording import byte_size

# llama.cpp's working buffers, and the Python process or the GPU driver around them.
_HOST_OVERHEAD = 0.5e9
_GPU_OVERHEAD = 1.0e9
_CPU_CACHE_BUDGET = 0.7e9
_CONTEXT_SIZES = (16384, 8192, 4096)
_SMALLEST_CONTEXT = 512


@dataclass(frozen=True)
class Shape:
    file_bytes: int
    layers: int
    cache_bytes_per_token: int
    trained_context: int


@dataclass(frozen=True)
class Plan:
    context: int
    # One more than the model's layers means all of it, the output layer too.
    gpu_layers: int


def typical_memory(file_bytes: float) -> float:
    return file_bytes + _CPU_CACHE_BUDGET + _HOST_OVERHEAD


def chosen_context() -> int | None:
    wanted = os.environ.get("NBAGENT_CONTEXT")
    if wanted and not (wanted.isdecimal() and int(wanted) >= _SMALLEST_CONTEXT):
        raise NbagentError(f"NBAGENT_CONTEXT must be {_SMALLEST_CONTEXT} or more, not {wanted}.")
    return int(wanted) if wanted else None


def _context_sizes(shape: Shape) -> list[int]:
    sizes = [chosen] if (chosen := chosen_context()) else _CONTEXT_SIZES
    return [min(size, shape.trained_context) for size in sizes]


def _weights_and_cache(shape: Shape, context: int) -> int:
    return shape.file_bytes + context * shape.cache_bytes_per_token


def gpu_memory(shape: Shape, context: int) -> float:
    """What the whole model takes on a GPU, at most."""
    return _weights_and_cache(shape, context) + _GPU_OVERHEAD


def plan(name: str, shape: Shape, free_gpu: float, free_host: float) -> Plan:
    sizes = _context_sizes(shape)
    for context in sizes:
        if gpu_memory(shape, context) <= free_gpu:
            return Plan(context, shape.layers + 1)
    modest = (size for size in sizes if size * shape.cache_bytes_per_token <= _CPU_CACHE_BUDGET)
    context = next(modest, sizes[-1])
    total = _weights_and_cache(shape, context)
    per_layer = total / (shape.layers + 1)
    gpu_layers = max(0, int((free_gpu - _GPU_OVERHEAD) // per_layer))
    needed = total - gpu_layers * per_layer + _HOST_OVERHEAD
    if needed > free_host:
        raise NbagentError(
            f"{name} needs {byte_size(needed)} of memory, and {byte_size(free_host)} is free. "
            "Close other kernels, or choose a smaller model from %nbagent models."
        )
    return Plan(context, gpu_layers)


def _nvidia_gpu() -> str | None:
    if not (program := shutil.which("nvidia-smi")):
        return None
    try:
        query = [program, "--query-gpu=name", "--format=csv,noheader"]
        listed = subprocess.run(query, capture_output=True, text=True, timeout=5, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return next(iter(listed.stdout.splitlines()), None)


def unused_gpu_advice(version: str) -> str | None:
    """What to tell a user whose llama-cpp-python, of this version, has no GPU support."""
    if platform.system() == "Darwin" and platform.machine() == "arm64":
        gpu, backend = "Apple GPU", "METAL"
    elif name := _nvidia_gpu():
        gpu, backend = name, "CUDA"
    else:
        return None
    return (
        f"This build of llama-cpp-python cannot use your {gpu}. To fix that, run: "
        f'CMAKE_ARGS="-DGGML_{backend}=on" "{sys.executable}" -m pip install --force-reinstall '
        f"--no-cache-dir --no-deps llama-cpp-python=={version}"
    )
