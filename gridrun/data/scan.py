"""The compiled loop that turns delimited text into numbers."""

from fractions import Fraction

import numpy as np
from numpy import int64, uint64
from numpy.typing import NDArray

from gridrun.arrays import Indices, Matrix
from gridrun.jit import kernel

Bytes = NDArray[np.uint8]

# The kinds of cell. Kind MISSING + i is spelt MISSING_SPELLINGS[i].
NUMBER, HARD_NUMBER, WORD, MISSING = range(4)
MISSING_SPELLINGS = (
    *("", "NA", "?", "NaN", "nan", "null", "NULL", "N/A", "n/a", "#N/A"),
    *("na", "NAN", "Null", "None", "<NA>", "."),
)
_PACKED_SPELLINGS = np.array([int.from_bytes(text.encode()) for text in MISSING_SPELLINGS])

_MAX_POWER = 250
_EXACT_POWERS = [Fraction(10) ** power for power in range(-_MAX_POWER, _MAX_POWER + 1)]
_POWERS = np.array([float(power) for power in _EXACT_POWERS])
_POWER_ERRORS = np.array([float(power - Fraction(float(power))) for power in _EXACT_POWERS])

_TAB, _NEWLINE, _SPACE, _PLUS, _MINUS, _ZERO, _E, _BACKSLASH, _APOSTROPHE = b"\t\n +-0e\\'"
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
def _is_digit(byte: int) -> bool:
    return bool(uint64(byte) - uint64(_ZERO) < _TEN)


@kernel
def _number(data: Bytes, at: uint64, point: int) -> tuple[uint64, int, float]:
    """Read as much as is a number. Returns where that ends, its kind and its value."""
    negative = data[at] == _MINUS
    at += uint64(negative | (data[at] == _PLUS))
    first, digits, power, cut_short = at, uint64(0), 0, False
    while _is_digit(data[at]):
        digits = digits * _TEN + uint64(data[at] & 15)
        at += _ONE
    n_whole = int64(at - first)
    if data[at] == point:
        at += _ONE
        while _is_digit(data[at]):
            if digits < uint64(10**18):
                digits = digits * _TEN + uint64(data[at] & 15)
                power -= 1
            else:
                cut_short = True
            at += _ONE
    valid = n_whole > 0 or power < 0
    if valid and data[at] | 32 == _E:
        at += _ONE
        sign = -1 if data[at] == _MINUS else 1
        at += uint64(data[at] == _MINUS or data[at] == _PLUS)
        exponent, valid = 0, _is_digit(data[at])
        while _is_digit(data[at]):
            exponent = min(exponent * 10 + (data[at] & 15), 10**9)
            at += _ONE
        power += sign * exponent

    if not valid or n_whole > 19:
        value = np.nan
    elif digits < uint64(2**53) and -22 <= power <= 0:
        value = int64(digits) / _POWERS[uint64(_MAX_POWER - power)]  # both are exact
    else:
        value = _nearest(digits, power, cut_short)
    kind = WORD if not valid else HARD_NUMBER if np.isnan(value) else NUMBER
    return at, kind, value * (1 - 2 * negative)


@kernel
def _copy_word(
    data: Bytes, at: int, delimiter: int, quote: int, words: Bytes, start: int
) -> tuple[int, int, int]:
    """Copy a cell without its quotes and trailing spaces.

    Returns where it ends in `data` (-1 if its quote stays open) and in `words`, and how many
    line breaks it holds.
    """
    end, breaks = start, 0
    quoted = data[at] == quote
    at += quoted
    while quoted or (data[at] != delimiter and data[at] != _NEWLINE):
        if at + 1 >= len(data):
            return -1, start, 0
        if quoted and data[at] == quote:
            at += 1
            if data[at] != quote:
                quoted = False
                continue
        elif quoted and quote == _APOSTROPHE and data[at] == _BACKSLASH:  # as ARFF escapes
            at += 1
        breaks += data[at] == _NEWLINE
        if end > start or data[at] > _SPACE:
            words[end] = data[at]
            end += 1
        at += 1
    while end > start and words[end - 1] <= _SPACE:
        end -= 1
    return at, end, breaks


@kernel
def _kind_of_word(words: Bytes, start: int, end: int) -> int:
    if end - start < 8:
        packed = 0
        for at in range(start, end):
            packed = packed * 256 + words[at]
        for spelling in range(len(_PACKED_SPELLINGS)):
            if packed == _PACKED_SPELLINGS[spelling]:
                return MISSING + spelling
    return WORD


@kernel
def scan(
    data: Bytes,
    marks: Bytes,
    numbers: Matrix,
    kinds: Bytes,
    lines: Indices,
    words: Bytes,
    places: Indices,
) -> tuple[int, int, int, int, int, int]:
    """Parse whole lines into the rows of `numbers` and `kinds`, and note each row's line.

    `marks` are the delimiter, decimal point, quote and comment character. Cells whose spelling may
    matter go to `words`, each ended by a zero, and their flat positions to `places`: text, numbers
    that Python must parse, and numbers that may be names (at a row's ends, or padded with zeros).

    Stops at the end, at an open quote, or at a row of the wrong length. Returns the rows, words,
    bytes of words, bytes of data and lines that are done, and the wrong length or else 0.
    """
    delimiter, point, quote, comment = marks[0], marks[1], marks[2], marks[3]
    tab = _SPACE if delimiter == _TAB else _TAB  # padding, unless it is the delimiter
    width = numbers.shape[1]
    row = n_words = filled = line = 0
    at, last = uint64(0), uint64(len(data) - 1)
    while at <= last:
        done = (row, n_words, filled, int(int64(at)), line)
        commented = data[at] == comment
        column = used = 0
        while True:
            while data[at] == _SPACE or data[at] == tab:
                at += _ONE
            start = int(int64(at))
            quoted = data[at] == quote
            at += uint64(quoted)
            padded = (data[at] == _ZERO) & _is_digit(data[min(at + _ONE, last)])
            at, kind, value = _number(data, at, point)
            if quoted and kind != WORD:
                kind = kind if data[at] == quote else WORD
                at += uint64(kind != WORD)
            while data[at] != delimiter and data[at] != _NEWLINE:
                if data[at] != _SPACE and data[at] != tab:
                    kind = WORD
                    break
                at += _ONE

            if kind != NUMBER or padded or column < 2 or column >= width - 1:
                stop, end, breaks = _copy_word(data, start, delimiter, quote, words, filled)
                if stop < 0:
                    return (*done, 0)
                at, line = uint64(stop), line + breaks
                kind = _kind_of_word(words, filled, end) if kind == WORD else kind
                if kind < MISSING and column < width:
                    words[end], places[n_words] = 0, row * width + column
                    filled, n_words = end + 1, n_words + 1
            if column < width:
                numbers[uint64(row), uint64(column)] = value if kind == NUMBER else np.nan
                kinds[uint64(row), uint64(column)] = kind
            column += 1
            used = used if kind == MISSING else column
            at += _ONE
            if data[at - _ONE] == _NEWLINE:
                break

        fits = used <= width <= column
        if used == 0 or (commented and (comment != ord("#") or not fits)):
            n_words, filled = done[1], done[2]
        elif fits:
            lines[row] = done[4]
            row += 1
        else:
            return (*done, column)
        line += 1
    return row, n_words, filled, int(int64(at)), line, 0
