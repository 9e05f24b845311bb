"""Opening a file, compressed or not, and naming it in any error."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import IO, Any

from gridrun.core.errors import InputError, some
from gridrun.data.tables.limits import MAX_CHARACTERS, MAX_LINE, check_size

BLOCK = 1 << 20
_WILDCARD = re.compile(r"[*?]|\[.+\]")


def _only_member(stream: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(stream)
    names = [name for name in archive.namelist() if name[-1] != "/" and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"The archive holds {len(names)} files ({some(names)}). Unpack it first.")
    return archive.open(names[0])


_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


def existing(path: object, several: bool = False) -> Path:
    """A file's path. With `several`, it may be that of a folder, or a pattern."""
    file = Path(str(path)).expanduser()
    if several and (file.is_dir() or (not file.exists() and _WILDCARD.search(str(file)))):
        return file
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name a file in it.")
    if not file.exists():
        beside = [other.name for other in file.parent.glob("*")]
        near = get_close_matches(file.name, beside, n=1)
        hint = f" Did you mean {file.with_name(near[0])}?" if near else ""
        raise InputError(f"There is no file {file}.{hint}")
    return file


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path


def extension(path: Path) -> str:
    """The extension under any compression."""
    return _unpacked(path).suffix.lower()


def stem(path: Path) -> str:
    """The name without its extension and compression: `a.v2` for `a.v2.csv.gz`.

    A folder has its whole name, and a pattern that of the folder in which it starts.
    """
    while _WILDCARD.search(str(path)) and not path.exists():
        path = path.parent
    return path.resolve().name if path.is_dir() else _unpacked(path).stem


@contextmanager
def blaming(path: Path, name: str | None = None) -> Iterator[None]:
    """Turn whatever goes wrong with a file into one line that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name or path.name or path}: {error}") from error
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not text in the expected encoding. Save it as UTF-8, or set "
            "dataset.encoding (such as cp1252 or utf-16)."
        ) from error
    except (OSError, EOFError, csv.Error, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path}: {error}. Is it damaged or cut short?") from error


@dataclass
class Text:
    """A stream of text that is read in whole lines, with a count of the lines and share read."""

    stream: IO[str]
    share_read: Callable[[], float] = lambda: 1.0
    line: int = 1  # the number of the next line
    ending: str = ""  # the last few lines that were read
    share: float = 1.0  # of the file, as far as the last block
    _ahead: str = ""  # read from the stream, and taken as far as `_taken`
    _taken: int = 0
    _characters: int = 0

    def peek(self, lines: int = 1) -> str:
        """The unread text, without consuming it: `lines` lines or more, if 16 blocks hold them."""
        text = self._ahead[self._taken :] or self._read()
        while not re.match(rf"(?:.*+\n){{{lines}}}", text) and len(text) < 16 * BLOCK:
            if not (more := self._read()):
                break
            text += more
        self._ahead, self._taken = text, 0
        return text

    def __iter__(self) -> Iterator[str]:
        while self._taken < len(self._ahead) or self.peek():
            start, self._taken = self._taken, self._ahead.index("\n", self._taken) + 1
            self.line += 1
            yield self._ahead[start : self._taken]

    def skip_peeked(self, n_lines: int) -> range:
        """Consume all that `peek` gave, which is so many lines, and return their numbers."""
        self._taken, self.line = len(self._ahead), self.line + n_lines
        return range(self.line - n_lines, self.line)

    def projected(self, count: int) -> float:
        """Extrapolate a count so far to the whole file."""
        # The file is read ahead of the count, so this errs low.
        return count / self.share

    def _read(self) -> str:
        text = self.stream.read(BLOCK) + self.stream.readline(MAX_LINE)
        check_size(len(text) - text.rfind("\n"), MAX_LINE, "characters in a line")
        self._characters, self.share = self._characters + len(text), self.share_read()
        check_size(self.projected(self._characters), MAX_CHARACTERS, "characters")
        if "\0" in text:
            raise UnicodeError
        self.ending = text[-10_000:] or self.ending
        if not text.isascii():
            text = text.replace("\N{NO-BREAK SPACE}", " ").replace("\N{MINUS SIGN}", "-")
        return text + "\n" if text and text[-1] != "\n" else text


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[Text]:
    size = path.stat().st_size
    with ExitStack() as stack:
        raw = stack.enter_context(path.open("rb"))
        unpack = _UNPACKERS.get(path.suffix.lower())
        try:
            stream = io.TextIOWrapper(unpack(raw) if unpack else raw, encoding or "utf-8-sig")
        except LookupError as error:
            raise InputError(f"There is no encoding {encoding!r}.") from error
        yield Text(stack.enter_context(stream), lambda: raw.tell() / size if size else 1.0)


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for a library to parse."""
    if path.suffix.lower() in _UNPACKERS:
        raise InputError("This kind of file is not read compressed. Unpack it first.")
    with path.open("rb") as stream, parsing(path):
        yield stream


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """Around a library's parser, which may raise anything if the file is damaged."""
    try:
        yield
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())
        raise InputError(f"This is not a readable {extension(path)} file ({reason}).") from error
