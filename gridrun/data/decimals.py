"""Compiled parsing of decimal numbers, rounded exactly as Python's `float` rounds them."""

from fractions import Fraction

import numpy as np
from numpy import int64, uint64
from numpy.typing import NDArray

from gridrun.arrays import Vector
from gridrun.jit import inlined, kernel

Bytes = NDArray[np.uint8]

_MAX_POWER = 100
_EXACT_POWERS = [Fraction(10) ** power for power in range(-_MAX_POWER, _MAX_POWER + 1)]
_POWERS = np.array([float(power) for power in _EXACT_POWERS])
_POWER_ERRORS = np.array([float(power - Fraction(float(power))) for power in _EXACT_POWERS])

_PLUS, _MINUS, _ZERO, _E = b"+-0e"
_ONE, _TEN = uint64(1), uint64(10)  # unsigned positions spare Numba a check for negative ones


@kernel
def _halves(value: float) -> tuple[float, float]:
    """Two numbers of 26 bits that sum to `value`, so that their products are exact."""
    spread = value * 134217729.0
    high = spread - (spread - value)
    return high, value - high


@kernel
def _nearest(digits: uint64, power: int, cut_short: bool) -> float:
    """The double nearest to digits × 10^power, or NaN where that is too close to call.

    The product is taken to about 100 bits (Dekker 1971).
    """
    if abs(power) > _MAX_POWER:
        return np.nan
    value, scale = float(digits), _POWERS[_MAX_POWER + power]
    product = value * scale
    a, b = _halves(value)
    c, d = _halves(scale)
    rest = a * c - product + a * d + b * c + b * d
    rest += value * _POWER_ERRORS[_MAX_POWER + power] + int64(digits - uint64(value)) * scale
    doubt = product * (2e-18 if cut_short else 1e-29)
    return product + rest if product + (rest - doubt) == product + (rest + doubt) else np.nan


@kernel
def is_digit(byte: int) -> bool:
    return bool(uint64(byte) - uint64(_ZERO) < _TEN)


@inlined
def _more_digits(data: Bytes, at: uint64, digits: uint64) -> tuple[uint64, uint64]:
    """Where a run of digits ends, and `digits` with them appended."""
    while is_digit(data[at]):
        digits = digits * _TEN + uint64(data[at] & 15)
        at += _ONE
    return at, digits


@kernel
def any_number(data: Bytes, at: uint64, point: int) -> tuple[uint64, bool, float]:
    """Read as much as is a number.

    Returns where that ends, whether it is one, and its value, or NaN if Python must decide.
    """
    negative = data[at] == _MINUS
    at += uint64(negative | (data[at] == _PLUS))
    first, power, cut_short = at, 0, False
    at, digits = _more_digits(data, at, uint64(0))
    n_whole = int64(at - first)
    if data[at] == point:
        at += _ONE
        while is_digit(data[at]):
            if digits < uint64(10**18):
                digits = digits * _TEN + uint64(data[at] & 15)
                power -= 1
            else:
                cut_short = True
            at += _ONE
    valid = bool(n_whole > 0 or power < 0)
    if valid and data[at] | 32 == _E:
        at += _ONE
        sign = -1 if data[at] == _MINUS else 1
        at += uint64(data[at] == _MINUS or data[at] == _PLUS)
        exponent, valid = 0, is_digit(data[at])
        while is_digit(data[at]):
            exponent = min(exponent * 10 + (data[at] & 15), 10**9)
            at += _ONE
        power += sign * exponent

    value = _nearest(digits, power, cut_short) if valid and n_whole <= 19 else np.nan
    return at, valid, -value if negative else value


@kernel
def plain_numbers(
    data: Bytes, at: uint64, delimiter: int, point: int, values: Vector
) -> tuple[uint64, int]:
    """Fill `values` for as long as cells are like -12.345, as nearly all are.

    Returns where the first other cell starts, and how many were read.
    """
    for filled in range(len(values)):
        negative = data[at] == _MINUS
        start = at + uint64(negative)
        end, digits = _more_digits(data, start, uint64(0))
        n_whole, n_decimals = end - start, uint64(0)
        unpadded = (n_whole == _ONE) | ((n_whole > _ONE) & (data[start] != _ZERO))
        if data[end] == point:
            start = end + _ONE
            end, digits = _more_digits(data, start, digits)
            n_decimals = end - start
        if not unpadded or data[end] != delimiter or n_whole + n_decimals > 19:
            return at, filled
        if digits < uint64(2**53):
            value = int64(digits) / _POWERS[uint64(_MAX_POWER) + n_decimals]  # both are exact
        else:
            value = _nearest(digits, -int(int64(n_decimals)), False)
            if np.isnan(value):
                return at, filled
        values[filled] = value * (1 - 2 * negative)
        at = end + _ONE
    return at, len(values)
