"""Digests of source code, so that neither cached results nor compiled kernels outlive it."""

import hashlib
import re
import sys
from functools import cache
from pathlib import Path

# Far quicker than parsing, and a false match can only add a file.
_IMPORT = re.compile(r"(?:from +(\.*)([\w.]*) +import|import) +(\([^)]*\)|(?:.*\\\r?\n)*.*)")


def source_digest(module_name: str) -> str:
    """A hash of an imported module's file and of the files beside it that it imports.

    Imports are followed, at any depth, within the folder that holds the module's top package.
    An installed library is instead known by its version and the one file.
    """
    return (_own_digest if module_name.startswith("gridrun.") else _digest)(module_name)


def _digest(module_name: str) -> str:
    path = Path(sys.modules[module_name].__file__ or "")
    package = module_name.partition(".")[0]
    root = path.parents[module_name.count(".") + (path.stem == "__init__")]
    installed = root.name in ("site-packages", "dist-packages")
    version = getattr(sys.modules.get(package), "__version__", None)
    if path.suffix != ".py" or (installed and version and package != "gridrun"):
        return f"{version}-{hashlib.sha256(path.read_bytes()).hexdigest()}"

    only = package if installed or package == "gridrun" else None
    contents: dict[Path, bytes] = {}
    pending = [path]
    while pending:
        if (file := pending.pop()) not in contents:
            contents[file] = file.read_bytes()
            pending += filter(Path.is_file, _imported(file, contents[file], root, only))
    return hashlib.sha256(b"\0".join(sorted(contents.values()))).hexdigest()


# A plug-in is imported afresh by each run's children, but gridrun's own code stays as loaded.
_own_digest = cache(_digest)


@cache
def _imported(file: Path, content: bytes, root: Path, only: str | None) -> list[Path]:
    """The files under `root` that a file imports, or those of the package `only`."""
    found: list[Path] = []
    for dots, module, rest in _IMPORT.findall(content.decode(errors="replace")):
        base = file.parents[min(len(dots), len(file.parents)) - 1] if dots else root
        names = [f"{module}.{name}".strip(".") for name in re.findall(r"\w[\w.]{,99}", rest)]
        for parts in (name.split(".") for name in filter(None, [module, *names])):
            if dots or only in (None, parts[0]):
                stem = base.joinpath(*parts)
                found += filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"])
    return found
