"""Digests of source code, so that neither cached results nor compiled kernels outlive it."""

import ast
import hashlib
import sys
from functools import cache
from pathlib import Path


def source_digest(module_name: str) -> str:
    """A hash of an imported module's file and of the files beside it that it imports.

    Imports are followed, at any depth, within the folder that holds the module's top package.
    An installed library is instead known by its version and the one file.
    """
    path = Path(sys.modules[module_name].__file__ or "")
    package = module_name.partition(".")[0]
    root = path.parents[module_name.count(".") + (path.stem == "__init__")]
    installed = root.name in ("site-packages", "dist-packages")
    version = getattr(sys.modules.get(package), "__version__", None)
    if installed and version and package != "gridrun":
        return f"{version}-{_read(path)[0]}"

    digests: dict[Path, str] = {}
    pending = [path]
    while pending:
        file = pending.pop()
        if file in digests:
            continue
        digests[file], imports = _read(file)
        for level, name in imports:
            if level == 0 and installed and name.partition(".")[0] != package:
                continue
            stem = (file.parents[level - 1] if level else root).joinpath(*name.split("."))
            pending += filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"])
    return hashlib.sha256("".join(sorted(digests.values())).encode()).hexdigest()


def _read(path: Path) -> tuple[str, list[tuple[int, str]]]:
    """A file's hash, and the (relative level, dotted name) of all it may import."""
    return _parse(path.read_bytes(), path.suffix == ".py")


@cache
def _parse(content: bytes, is_python: bool) -> tuple[str, list[tuple[int, str]]]:
    imports = []
    statements: list[ast.AST] = [ast.parse(content)] if is_python else []
    for node in statements:
        if isinstance(node, ast.Import):
            imports += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = node.module or ""
            names = [module, *(f"{module}.{alias.name}" for alias in node.names)]
            imports += [(node.level, name) for name in names if name]
        for block in ("body", "orelse", "finalbody", "handlers"):
            statements += getattr(node, block, [])
    return hashlib.sha256(content).hexdigest(), imports
