"""Digests of source code, so that neither cached results nor compiled kernels outlive it."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
_INERT = {
    _PACKAGE / f"{name}.py"
    for name in ("core/errors", "kernels/cache", "kernels/source", "grid/sealed")
}
NUMERICAL = ("numpy", "scipy", "numba", "scikit-learn", "dask-ml")  # what gridrun computes with

# Far quicker than parsing, and a false match can only add a file.
_IMPORT = re.compile(
    r"(?:from +(\.*)([\w.]*) +import|import(?:_module|__)?)(?: +|(?=\())"
    r"(\([^)]*\)|(?:.*\\\r?\n)*.*)"
)
_STRING = r"""(("{3}|'{3}|"|')(?:\\[\s\S]|[^\\])*?\2)"""
_DOCSTRING = re.compile(r'(\A|: *\n)\s*r?"""[\s\S]*?"""')


def source_digest(module_name: str) -> str:
    """A hash of all that decides what an imported module computes."""
    return _hash(repr(sorted(sources(module_name).items())).encode())


def sources(module_name: str) -> dict[str, str]:
    """A hash of a module with the files that it imports, and the versions of its libraries.

    Imports are followed at any depth and anywhere on `sys.path`, but not into a library.
    """
    return (_own_sources if module_name.startswith("gridrun.") else _sources)(module_name)


def _sources(module_name: str) -> dict[str, str]:
    path = Path(sys.modules[module_name].__file__ or "")
    package = module_name.partition(".")[0]
    root = path.parents[module_name.count(".") + path.name.startswith("__init__.")]
    version = getattr(sys.modules.get(package), "__version__", None)
    libraries = _installed(package, root)
    if path.suffix != ".py" or (libraries and version):
        return libraries | {module_name: f"{version}-{_hash(path.read_bytes())}"}

    contents: dict[Path, bytes] = {}
    pending = [path, *_files(root / package, module_name.split(".")[1:])]
    while pending:
        if (file := pending.pop()) in contents or file in _INERT:
            continue
        is_own = file.is_relative_to(_PACKAGE)
        contents[file] = _own_code(file) if is_own else file.read_bytes()
        for level, top, *rest in _imports(contents[file]) if file.suffix == ".py" else ():
            if level:
                pending += _files(file.parents[min(level, len(file.parents)) - 1] / top, rest)
            elif top == "gridrun" or not is_own:
                for home in _homes(top):
                    libraries |= (library := _installed(top, home.parent))
                    pending += _files(home, rest) if top == package or not library else []
    # In a plug-in's own hash, gridrun's files would stop `gridrun panel` after each upgrade.
    own = sorted(contents.pop(file) for file in list(contents) if file.is_relative_to(_PACKAGE))
    if own:
        libraries |= numerical_versions() | {"gridrun": _hash(*own)}
    return libraries | {module_name: _hash(*sorted(contents.values()))}


# A plug-in is imported afresh by each run's children, but gridrun's own code stays as loaded.
_own_sources = cache(_sources)


@cache
def numerical_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in NUMERICAL}


@cache
def _own_code(file: Path) -> bytes:
    """One of gridrun's own files, less its comments, docstrings and blank lines."""
    code = re.sub(rf"{_STRING}|#.*", r"\1", file.read_text(encoding="utf-8"))
    return re.sub(rf"{_STRING}|\s+(?=\n)", r"\1", _DOCSTRING.sub(r"\1", code)).strip().encode()


@cache
def _imports(content: bytes) -> set[tuple[Any, ...]]:
    """For each name that may be an imported module: its leading dots' number, and its parts."""
    found = set()
    for dots, module, rest in _IMPORT.findall(content.decode(errors="replace")):
        names = [f"{module}.{name}".strip(".") for name in re.findall(r"\w[\w.]{,99}", rest)]
        found |= {(len(dots), *name.split(".")) for name in [module, *names] if name or dots}
    return found


def _homes(package: str) -> list[Path]:
    """Where a top-level module is, with no suffix. It is not imported."""
    with suppress(ImportError, ValueError):
        if package not in sys.stdlib_module_names and (spec := find_spec(package)):
            beside = [Path(spec.origin).with_name(package)] if spec.origin else []
            return list(map(Path, spec.submodule_search_locations or beside))
    return []


def _files(home: Path, parts: Sequence[str]) -> Iterator[Path]:
    """The files that importing a module within `home` runs."""
    stem = home.joinpath(*parts)
    names = [f"{stem}{suffix}" for suffix in (".py", "/__init__.py", *EXTENSION_SUFFIXES)]
    yield from map(Path, filter(os.path.isfile, names))
    for depth in range(len(parts) if home != _PACKAGE else 0):
        if (above := home.joinpath(*parts[:depth], "__init__.py")).is_file():
            yield from [above] if above.stat().st_size else []


def _installed(package: str, root: Path) -> dict[str, str]:
    """The versions of the library in `root` that provides `package`, and of all that it needs."""
    is_library = package != "gridrun" and root.is_dir()
    return dict(_versions(package, root, root.stat().st_mtime_ns)) if is_library else {}


@cache
def _versions(package: str, root: Path, changed: int) -> dict[str, str]:
    # Debian's packages have no RECORD. Outside site-packages, top_level.txt means a working copy.
    listings = ["RECORD", "top_level.txt"][: 1 + root.name.endswith("-packages")]
    provides = re.compile(rf"\n{re.escape(package)}[/.\n]").search
    pending = [
        library
        for library in metadata.distributions(path=[str(root)])
        if any(provides(f"\n{library.read_text(name)}") for name in listings)
    ]
    found: dict[str, str] = {}
    while pending:
        about = (library := pending.pop()).metadata
        if about["Name"] not in found:
            found[about["Name"]] = about["Version"]
            if library.read_text("direct_url.json"):  # from a folder or git: one version, any code
                files = re.findall(r".*\.py,.*", library.read_text("RECORD") or "")
                found[about["Name"]] += f"-{_hash(*map(str.encode, sorted(files)))}"
            for need in about.get_all("Requires-Dist", []):
                if "extra ==" not in need:
                    pending += islice(metadata.distributions(name=re.split(r"[^\w.-]", need)[0]), 1)
    return found


def _hash(*contents: bytes) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()
