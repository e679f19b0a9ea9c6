"""Which device a local model runs on, and in what precision."""

from __future__ import annotations

from typing import Literal

#: "upcast" keeps weights in 16 bits and computes in float32, widening a slice at a time.
Precision = Literal["float32", "bfloat16", "float16", "upcast"]


def best_device() -> str:
    """CUDA, then MPS, then CPU."""
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def best_precision(device: str) -> Precision:
    """The fastest way to hold weights in 16 bits. Emulated bfloat16 is several times too slow."""
    import torch

    if device.startswith("cuda"):
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    if device == "mps":
        return "float16"
    features = torch.cpu.get_capabilities()
    return "bfloat16" if features.get("avx512_bf16") or features.get("amx_bf16") else "upcast"
