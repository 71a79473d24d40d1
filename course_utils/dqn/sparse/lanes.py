"""A few dozen floats as one value, for Numba.

A sum held in an array goes to memory and back for every term. Held in one of these it stays in the
processor's vector registers, whichever kind it has.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import models, register_model

compiled = njit(cache=True, nogil=True, error_model="numpy")  # on first use, and kept on disk
unsigned = np.uint64  # Numba checks a signed index for being negative at every use
FLOAT, INT32 = ir.FloatType(), ir.IntType(32)
ANY_ORDER = ("contract", "reassoc", "nsz")
intrinsic: Any = extending.intrinsic  # its own annotations do not drop the first argument


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes({width})")


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(FLOAT, lanes.width))


def address(context: Any, builder: Any, array_type: Any, array: Any, start: Any, vector_type: Any) -> Any:
    first = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(first, [start]), vector_type.as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, start: Any, width: Any) -> Any:
    """array[start : start + width], unchecked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector_type = context.get_value_type(signature.return_type)
        source = address(context, builder, array, values[0], values[1], vector_type)
        return builder.load(source, align=4, typ=vector_type)

    return Lanes(width.literal_value)(array, types.intp, width), emit


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """array[start : start + width] = lanes, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target = address(context, builder, array, values[0], values[1], values[2].type)
        builder.store(values[2], target, align=4)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """total + factor * lanes"""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        blank = ir.Constant(values[0].type, None)
        everywhere = ir.Constant(ir.VectorType(INT32, total.width), None)
        spread = builder.shuffle_vector(builder.insert_element(blank, values[1], INT32(0)), blank, everywhere)
        return builder.fadd(values[0], builder.fmul(spread, values[2], flags=ANY_ORDER), flags=ANY_ORDER)

    return total(total, types.float32, lanes), emit


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(FLOAT, [FLOAT, values[0].type])
        add_up = cgutils.get_or_insert_function(
            builder.module, kind, f"llvm.vector.reduce.fadd.v{left.width}f32"
        )
        return builder.call(add_up, [FLOAT(0), builder.fmul(*values, flags=ANY_ORDER)], fastmath=ANY_ORDER)

    return types.float32(left, right), emit
