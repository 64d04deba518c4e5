"""Eight floats that numba treats as one number.

The engine's loops are a few dozen points long, too short for automatic vectorisation. `Lanes`
values support arithmetic and comparisons, with each other and with scalars, and LLVM maps them
to whatever vector instructions the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8
Lanes = Any

_Ir = Any  # llvmlite's and numba's objects, which have no annotations

_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_FLAGS = ir.VectorType(ir.IntType(1), WIDTH)
_INT32 = ir.IntType(32)


class _VectorType(types.Type):
    pass


_lanes = _VectorType("Lanes")
_mask = _VectorType("Mask")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: _Ir, numba_type: _Ir) -> None:
        super().__init__(manager, numba_type, _FLOATS if numba_type == _lanes else _FLAGS)


def _repeat(builder: _Ir, value: _Ir) -> _Ir:
    empty = ir.Constant(ir.VectorType(value.type, WIDTH), None)
    first = builder.insert_element(empty, value, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT32, WIDTH), None))


def _widen(context: _Ir, builder: _Ir, signature: _Ir, values: _Ir) -> list[_Ir]:
    """Return a call's arguments with each scalar repeated across the lanes."""
    return [
        _repeat(builder, context.cast(builder, value, kind, types.float64))
        if isinstance(kind, types.Number)
        else value
        for kind, value in zip(signature.args, values, strict=True)
    ]


def _call(builder: _Ir, name: str, result: _Ir, *arguments: _Ir, **options: _Ir) -> _Ir:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments, **options)


def _define_operator(symbol: _Ir, operand: _Ir, result: _Ir, emit: Callable[..., _Ir]) -> None:
    @type_callable(symbol)
    def infer(context: _Ir) -> _Ir:
        return lambda left, right: result if operand in (left, right) else None

    @lower_builtin(symbol, _VectorType, _VectorType)
    @lower_builtin(symbol, _VectorType, types.Number)
    @lower_builtin(symbol, types.Number, _VectorType)
    def lower(context: _Ir, builder: _Ir, signature: _Ir, values: _Ir) -> _Ir:
        return emit(builder, *_widen(context, builder, signature, values))


def _arithmetic(instruction: str) -> Callable[..., _Ir]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",))


def _comparison(sign: str) -> Callable[..., _Ir]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _lanes, _lanes, _arithmetic(_code))
    _define_operator(getattr(operator, "i" + _name), _lanes, _lanes, _arithmetic(_code))
for _name, _code in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _define_operator(getattr(operator, _name), _lanes, _mask, _comparison(_code))
_define_operator(operator.and_, _mask, _mask, lambda builder, a, b: builder.and_(a, b))


def _lanewise(signature: _Ir, emit: Callable[..., _Ir]) -> _Ir:
    def lower(context: _Ir, builder: _Ir, signature: _Ir, values: _Ir) -> _Ir:
        return emit(builder, *_widen(context, builder, signature, values))

    return signature, lower


def _address(context: _Ir, builder: _Ir, signature: _Ir, values: _Ir) -> tuple[_Ir, _Ir]:
    """Return a vector pointer to ``array[index]``, and the index along the last axis."""
    array_type, index_type = signature.args[:2]
    if isinstance(index_type, types.BaseTuple):
        pairs = list(zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True))
    else:
        pairs = [(values[1], index_type)]
    index = [context.cast(builder, value, kind, types.int64) for value, kind in pairs]
    array = context.make_array(array_type)(context, builder, values[0])
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, _FLOATS.as_pointer()), index[-1]


def _before(builder: _Ir, start: _Ir, stop: _Ir) -> _Ir:
    remaining = _repeat(builder, builder.sub(stop, start))
    return builder.icmp_signed("<", ir.Constant(_INTEGERS, list(range(WIDTH))), remaining)


@intrinsic
def load(typing: _Ir, array: _Ir, index: _Ir) -> _Ir:
    """Read eight values from ``array[index]`` onwards. The array must hold them all."""

    def lower(context: _Ir, builder: _Ir, signature: _Ir, values: _Ir) -> _Ir:
        return builder.load(_address(context, builder, signature, values)[0], align=8, typ=_FLOATS)

    return _lanes(array, index), lower


@intrinsic
def load_until(typing: _Ir, array: _Ir, index: _Ir, stop: _Ir, fill: _Ir) -> _Ir:
    """Read like `load`, but give `fill` from position `stop` of the last axis on."""

    def lower(context: _Ir, builder: _Ir, signature: _Ir, values: _Ir) -> _Ir:
        pointer, start = _address(context, builder, signature, values)
        wanted = _before(builder, start, values[2])
        rest = _repeat(builder, values[3])
        name = f"llvm.masked.load.v{WIDTH}f64.p0"
        return _call(builder, name, _FLOATS, pointer, _INT32(8), wanted, rest)

    return _lanes(array, index, types.int64, types.float64), lower


@intrinsic
def store(typing: _Ir, array: _Ir, index: _Ir, value: _Ir) -> _Ir:
    """Write eight values from ``array[index]`` onwards. The array must have room for them."""

    def lower(context: _Ir, builder: _Ir, signature: _Ir, values: _Ir) -> _Ir:
        pointer = _address(context, builder, signature, values)[0]
        builder.store(values[2], pointer, align=8)
        return context.get_dummy_value()

    return types.none(array, index, _lanes), lower


@intrinsic
def add_to(typing: _Ir, array: _Ir, index: _Ir, value: _Ir) -> _Ir:
    """Add to eight values from ``array[index]`` onwards."""

    def lower(context: _Ir, builder: _Ir, signature: _Ir, values: _Ir) -> _Ir:
        pointer = _address(context, builder, signature, values)[0]
        old = builder.load(pointer, align=8, typ=_FLOATS)
        builder.store(_arithmetic("fadd")(builder, old, values[2]), pointer, align=8)
        return context.get_dummy_value()

    return types.none(array, index, _lanes), lower


@intrinsic
def first_lanes(typing: _Ir, number: _Ir) -> _Ir:
    """Mark the first `number` lanes."""

    def lower(context: _Ir, builder: _Ir, signature: _Ir, values: _Ir) -> _Ir:
        return _before(builder, values[0].type(0), values[0])

    return _mask(types.int64), lower


@intrinsic
def spread(typing: _Ir, value: _Ir) -> _Ir:
    """Put one number in every lane."""
    return _lanewise(_lanes(types.float64), lambda builder, repeated: repeated)


@intrinsic
def where(typing: _Ir, mask: _Ir, yes: _Ir, no: _Ir) -> _Ir:
    """Choose lane by lane, like `numpy.where`."""
    return _lanewise(_lanes(mask, yes, no), lambda builder, *values: builder.select(*values))


@intrinsic
def magnitude(typing: _Ir, value: _Ir) -> _Ir:
    """Take absolute values."""
    name = f"llvm.fabs.v{WIDTH}f64"
    return _lanewise(_lanes(value), lambda builder, v: _call(builder, name, _FLOATS, v))


@intrinsic
def total(typing: _Ir, value: _Ir) -> _Ir:
    """Add the lanes together."""

    def emit(builder: _Ir, vector: _Ir) -> _Ir:
        name = f"llvm.vector.reduce.fadd.v{WIDTH}f64"
        double = ir.DoubleType()
        return _call(builder, name, double, double(-0.0), vector, fastmath=("reassoc",))

    return _lanewise(types.float64(value), emit)


@intrinsic
def count(typing: _Ir, mask: _Ir) -> _Ir:
    """Count the marked lanes."""

    def emit(builder: _Ir, flags: _Ir) -> _Ir:
        bits = builder.zext(builder.bitcast(flags, ir.IntType(WIDTH)), ir.IntType(64))
        return builder.ctpop(bits)

    return _lanewise(types.int64(mask), emit)


@intrinsic
def low_bits_as_exponent(typing: _Ir, value: _Ir) -> _Ir:
    """Move each float's lowest bits into its exponent field, to form a power of two."""

    def emit(builder: _Ir, vector: _Ir) -> _Ir:
        bits = builder.bitcast(vector, _INTEGERS)
        return builder.bitcast(builder.shl(bits, ir.Constant(_INTEGERS, [52] * WIDTH)), _FLOATS)

    return _lanewise(_lanes(value), emit)
