"""Two loops that are compiled for this CPU on first use, where torch's many small steps cost more
than the work: attention over scattered slots, and rounding to 8 bits.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba import extending
from numba.core import cgutils
from torch import Tensor

_WORTH_A_THREAD = 2**19  # numbers read
_intrinsic: Any = extending.intrinsic  # numba supplies the first argument, which its type hints omit
# These liberties let sums be vectorized, and still let NaN through.
_compiled = numba.njit(
    nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"}
)


def attend_listed(queries: Tensor, layer: Tensor, tasks: np.ndarray, slots: np.ndarray) -> Tensor:
    """softmax(q K') V for each task, which is (row of `queries`, start, end in `slots`).

    Queries are float32 and already scaled. Keys and values are read where they lie: gathering them for
    torch takes longer than the attention itself.
    """
    _, heads, width = queries.shape
    out = torch.from_numpy(np.zeros((len(tasks), heads, width), np.float32))
    shares = _shares(int((tasks[:, 2] - tasks[:, 1]).sum()) * heads * width)
    cuts = -(-shares // len(tasks))  # with fewer tokens than threads, each token's heads are shared out
    _share_out(_attention(width), shares, queries.numpy(), _array(layer), tasks, slots, out.numpy(), cuts)
    return out


def round_rotated(rows: Tensor, largest: int, shift: int, out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rotate each row, and write it to the bytes `out` as whole numbers within `shift` ± `largest`.

    The rotation is Hadamard's, in blocks of the largest power of two that divides the width. Returns
    each row's scale, and the sum of its whole numbers before the shift.
    """
    source, out = _array(rows).reshape(-1, out.shape[-1]), out.reshape(-1, out.shape[-1])
    scales, sums = np.empty(len(out), np.float32), np.empty(len(out), np.float32)
    _share_out(_round_rotated, _shares(out.size), source, largest, shift, out, scales, sums)
    return scales, sums


def _array(tensor: Tensor) -> np.ndarray:
    tensor = tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor.float()
    return tensor.contiguous().numpy()


def _shares(work: int) -> int:
    return max(1, min(torch.get_num_threads(), work // _WORTH_A_THREAD))


def _share_out(kernel: Callable[..., None], shares: int, *arguments: Any) -> None:
    others = [_threads().submit(kernel, *arguments, shares, share) for share in range(1, shares)]
    try:
        kernel(*arguments, shares, 0)
    finally:
        for other in others:
            other.result()


@cache
def _threads() -> ThreadPoolExecutor:
    """Python's own, since a second OpenMP runtime beside torch's aborts on some systems."""
    return ThreadPoolExecutor(thread_name_prefix="kernels")


@_intrinsic
def _float(context: Any, number: Any) -> Any:
    """A float32 as it is. A uint16 as the bits of a bfloat16, which are a float32's upper half."""

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if number == numba.float32:
            return arguments[0]
        bits = builder.zext(arguments[0], target.get_value_type(numba.uint32))
        return builder.bitcast(builder.shl(bits, bits.type(16)), target.get_value_type(numba.float32))

    return numba.float32(number), generate


@_intrinsic
def _prefetch(context: Any, array: Any, index: Any) -> Any:
    """Start fetching array[index]. The CPU cannot guess where the next slot lies."""

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = target.make_array(array)(target, builder, arguments[0])
        place = cgutils.get_item_pointer(
            target, builder, array, data, cgutils.unpack_tuple(builder, arguments[1])
        )
        word = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [builder.bitcast(place, cgutils.voidptr_t), word(0), word(3), word(1)])

    return numba.void(array, index), generate


@_compiled
def _softmax(scores: Any) -> None:
    top, total = scores.max(), np.float32(0)
    for i in range(len(scores)):
        scores[i] = np.exp(scores[i] - top)
        total += scores[i]
    scores /= total


@cache
def _attention(width: int) -> Callable[..., None]:
    """The width of a head is fixed at compile time, so that the inner loops unroll."""

    @_compiled
    def kernel(
        queries: Any, stored: Any, tasks: Any, slots: Any, out: Any, cuts: int, shares: int, share: int
    ) -> None:
        heads = queries.shape[1]
        stored_head = np.arange(heads) // (heads // stored.shape[2])
        line = 64 // stored.itemsize
        for piece in range(share, len(tasks) * cuts, shares):
            task, cut = divmod(piece, cuts)
            row, start, end = tasks[task]
            first, last = heads * cut // cuts, heads * (cut + 1) // cuts
            weights = np.empty((heads, end - start), np.float32)
            for place in range(start, end):
                slot, coming = slots[place], slots[min(place + 1, end - 1)]
                for head in range(first, last):
                    source, total = stored_head[head], np.float32(0)
                    for i in range(0, width, line):
                        _prefetch(stored, (coming, 0, source, i))
                    for i in range(width):
                        total += queries[row, head, i] * _float(stored[slot, 0, source, i])
                    weights[head, place - start] = total
            for head in range(first, last):
                _softmax(weights[head])
            for place in range(start, end):
                slot, coming = slots[place], slots[min(place + 1, end - 1)]
                for head in range(first, last):
                    source, weight = stored_head[head], weights[head, place - start]
                    for i in range(0, width, line):
                        _prefetch(stored, (coming, 1, source, i))
                    for i in range(width):
                        out[task, head, i] += weight * _float(stored[slot, 1, source, i])

    return kernel


@_compiled
def _round_rotated(
    rows: Any, largest: int, shift: int, out: Any, scales: Any, sums: Any, shares: int, share: int
) -> None:
    count, width = rows.shape
    block = width & -width
    x, y = np.empty(width, np.float32), np.empty(width, np.float32)
    half = width // 2
    for row in range(count * share // shares, count * (share + 1) // shares):
        source, target = rows[row], out[row]
        for i in range(width):
            x[i] = _float(source[i])
        # Pease's form of the transform: every stage has the same simple shape, which vectorizes.
        stage = 1
        while stage < block:
            sums_half, differences = y[:half], y[half:]
            for i in range(half):
                sums_half[i] = x[2 * i] + x[2 * i + 1]
                differences[i] = x[2 * i] - x[2 * i + 1]
            x, y, stage = y, x, 2 * stage
        top, bits = np.int32(0), x.view(np.int32)
        for i in range(width):  # sizes of floats compare as their bits do
            top = max(top, np.int32(bits[i] & 0x7FFFFFFF))
        bits = y.view(np.int32)
        bits[0] = top
        scale = (y[0] + np.float32(1e-30)) / np.float32(largest)
        total, inverse = np.float32(0), np.float32(1) / scale
        for i in range(width):
            whole = np.rint(x[i] * inverse)
            total += whole
            target[i] = np.int32(whole) + np.int32(shift)
        scales[row], sums[row] = scale / np.sqrt(block), total
