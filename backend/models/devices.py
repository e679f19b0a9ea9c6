"""All that depends on the hardware: which device, in what precision, and what to do when it is full.

torch is imported only when it is needed, since the dispatcher and the pages use this module too.
"""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, Literal

import psutil

from ..errors import InputError

#: "upcast" keeps weights in 16 bits and computes in float32, widening a slice at a time.
Precision = Literal["float32", "bfloat16", "float16", "upcast", "int8"]
#: The memory of a loaded model against that of its 16-bit weights, where they differ.
RELATIVE_SIZE = {"float32": 2.0, "int8": 0.6}
#: Bytes of weights. Below this, the cost of each call outweighs much of what int8 saves.
INT8_FROM = 10**9
#: What a run may ask for.
Wish = Literal["auto", "gpu", "cpu"]

_COUNT_GPUS = """
import torch
print(*["cuda"] * torch.cuda.device_count() or ["mps"] * torch.backends.mps.is_available())
"""
# torch raises a plain RuntimeError on the CPU and MPS, and so do CUDA's own libraries.
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "alloc_failed")


def best_device(wish: Wish = "auto") -> str:
    """CUDA, then MPS, then CPU. METHODLAB_DEVICE=cpu leaves the GPUs alone."""
    if "cpu" not in (wish, os.environ.get("METHODLAB_DEVICE")):
        import torch

        if torch.cuda.is_available():
            return "cuda"
        if torch.backends.mps.is_available():
            return "mps"
    if wish == "gpu":
        raise InputError("The run asks for a GPU, and torch finds none that it can use here.")
    return "cpu"


def with_float64(device: str) -> str:
    """The device, or the CPU in place of MPS, which has no float64."""
    return "cpu" if device == "mps" else device


def gpus() -> list[str]:
    """Each usable GPU, as "cuda:<id>" or "mps". Another process asks torch, so this one stays light."""
    possible = shutil.which("nvidia-smi") or Path("/dev/kfd").exists() or sys.platform == "darwin"
    if not possible or os.environ.get("METHODLAB_DEVICE") == "cpu":
        return []
    found = subprocess.run([sys.executable, "-c", _COUNT_GPUS], capture_output=True, text=True).stdout.split()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")  # a batch system may have lent only some
    ids = visible.split(",") if visible else range(len(found))
    return [f"cuda:{i}" if kind == "cuda" else kind for kind, i in zip(found, ids, strict=False)]


def confined_to(gpu: str) -> dict[str, str]:
    """The environment in which a process sees only this one of `gpus()`."""
    kind, _, number = gpu.partition(":")
    return {"CUDA_VISIBLE_DEVICES": number.strip()} if kind == "cuda" else {}


def describe(device: str) -> str:
    """The hardware's own name, for a run's record."""
    if device.startswith("cuda"):
        import torch

        return torch.cuda.get_device_name(device)
    return f"{platform.machine()}, {os.cpu_count()} cores"


def memory(device: str) -> int:
    """How many bytes the device has. MPS shares the machine's."""
    if device.startswith("cuda"):
        import torch

        return torch.cuda.get_device_properties(device).total_memory
    return psutil.virtual_memory().total


def free_memory(device: str) -> int:
    """How many more bytes this process could take."""
    if device.startswith("cuda"):
        import torch

        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + unused
    return psutil.virtual_memory().available


def best_precision(device: str) -> Precision:
    """The fastest way to hold weights in 16 bits. Emulated bfloat16 is several times too slow."""
    import torch

    if device.startswith("cuda"):
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    if device == "mps":
        return "float16"
    return "bfloat16" if _cpu_has_bfloat16() else "upcast"


def writing_precision(device: str, choice: str, size: int, room: float) -> Precision:
    """The user's choice where the device has it, and else the fastest, for weights of `size` bytes.

    The order is that of `python -m benchmarks.inference_precision`. It is not timed afresh at each start,
    because a busy moment would then change the replies.
    """
    onednn = device == "cpu" and has_onednn()
    if onednn and (choice == "int8" or (choice == "auto" and size >= INT8_FROM)):
        return "int8"
    if choice != "float32" and (half := best_precision(device)) != "upcast":
        return half
    return "float32" if device != "cpu" or size * RELATIVE_SIZE["float32"] <= room else "upcast"


def plain_precision(device: str) -> Precision:
    """The fastest of transformers' own."""
    return "float32" if (best := best_precision(device)) == "upcast" else best


def scoring_precision(device: str) -> Precision:
    """Scores meet thresholds that were set in float32, so a CPU keeps to its arithmetic."""
    return "upcast" if device == "cpu" else best_precision(device)


@cache
def has_onednn() -> bool:
    """Whether torch has oneDNN's x86 kernels for this CPU. Its others are not known to be faster."""
    import torch

    return torch.backends.mkldnn.is_available() and bool(torch.cpu.get_capabilities().get("avx2"))


def can_pack(precision: Precision) -> bool:
    return has_onednn() and (precision == "float32" or (precision == "bfloat16" and _cpu_has_bfloat16()))


def cache_bytes(device: str) -> float:
    """The most that one model's batch may hold of keys and values."""
    return min(memory(device) / 8, 4e9) if device == "cpu" else memory(device) / 8


def _cpu_has_bfloat16() -> bool:
    import torch

    features = torch.cpu.get_capabilities()
    native = bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    return native and has_onednn() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def mixed_precision(device: str) -> AbstractContextManager[Any]:
    """Compute a float32 network's products in bfloat16 where the hardware has it, else change nothing.

    float16 is left out because training in it needs a scaled loss.
    """
    import torch

    kind = device.partition(":")[0]
    native = _cpu_has_bfloat16() if kind == "cpu" else best_precision(device) == "bfloat16"
    return torch.autocast(kind, torch.bfloat16, enabled=native)


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether the error, or one that led to it, says that a device or the machine is full."""
    if error is None:
        return False
    said = isinstance(error, RuntimeError) and any(words in str(error).lower() for words in _OUT_OF_MEMORY)
    return said or isinstance(error, MemoryError) or is_out_of_memory(error.__cause__ or error.__context__)


def memory_advice(on_gpu: bool) -> str:
    last = "run it with the device 'cpu'" if on_gpu else "use fewer workers"
    return f"Try a smaller model, a smaller batch or shorter texts, or {last}."


def release_memory() -> None:
    """Hand the memory of dropped tensors back to the GPU."""
    if torch := sys.modules.get("torch"):
        if torch.cuda.is_initialized():
            torch.cuda.empty_cache()
        elif torch.backends.mps.is_available():
            torch.mps.empty_cache()
