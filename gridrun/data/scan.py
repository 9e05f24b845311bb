"""The compiled loop that splits delimited text into cells."""

import numpy as np
from numpy import int64, uint64

from gridrun.arrays import Indices, Matrix
from gridrun.data.decimals import Bytes, any_number, is_digit, plain_numbers
from gridrun.jit import kernel

# The kinds of cell. Kind MISSING + i is spelt MISSING_SPELLINGS[i].
NUMBER, HARD_NUMBER, WORD, MISSING = range(4)
MISSING_SPELLINGS = (
    *("", "NA", "?", "NaN", "nan", "null", "NULL", "N/A", "n/a", "#N/A"),
    *("na", "NAN", "Null", "None", "<NA>", "."),
)
_PACKED_SPELLINGS = np.array([int.from_bytes(text.encode()) for text in MISSING_SPELLINGS])

_TAB, _NEWLINE, _SPACE, _ZERO, _HASH, _BACKSLASH, _APOSTROPHE = b"\t\n 0#\\'"
_ONE = uint64(1)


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
        while commented and comment != _HASH and data[at] != _NEWLINE:  # a name may start with #
            at += _ONE
        column = used = 0
        while True:
            if 2 <= column < width - 1:
                inner = numbers[row, column : width - 1]
                at, count = plain_numbers(data, at, delimiter, point, inner)
                for _ in range(count):
                    kinds[uint64(row), uint64(column)] = NUMBER
                    column = used = column + 1
            while data[at] == _SPACE or data[at] == tab:
                at += _ONE
            start = int(int64(at))
            quoted = data[at] == quote
            at += uint64(quoted)
            padded = (data[at] == _ZERO) & is_digit(data[min(at + _ONE, last)])
            at, valid, value = any_number(data, at, point)
            kind = WORD if not valid else HARD_NUMBER if np.isnan(value) else NUMBER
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
        if used == 0 or (commented and not fits):
            n_words, filled = done[1], done[2]
        elif fits:
            lines[row] = done[4]
            row += 1
        else:
            return (*done, column)
        line += 1
    return row, n_words, filled, int(int64(at)), line, 0
